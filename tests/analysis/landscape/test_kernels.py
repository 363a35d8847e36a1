"""The faster kernels give what torch's own give, with two derivatives."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from numviz import loss_landscape
from numviz.analysis.landscape import first_layers, kernels
from tests.analysis.landscape.models import (
    assert_agrees,
    batches,
    cnn,
    dense_hessian,
    entropy,
    transformer,
)


@pytest.fixture
def products(monkeypatch):
    """Every linear layer counts as large. The list grows with each faster product."""
    calls = []
    monkeypatch.setattr(kernels, "_FEWEST_PRODUCTS", 0)
    monkeypatch.setattr(kernels, "_FEWEST_ROWS", 0)
    for owner, name in (kernels, "onednn_linear"), (kernels.LayerProduct, "apply"):
        run = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, run=run: calls.append(None) or run(*args))
    return calls


class Net(nn.Module):
    def __init__(self, run):
        super().__init__()
        first, second = nn.Linear(4, 9, bias=False), nn.Linear(9, 5)
        self.body = nn.Sequential(first, nn.ReLU(inplace=True), second, nn.Tanh(), nn.Linear(5, 1))
        self.run = run

    def forward(self, x):
        return self.run(self.body, x)


RUNS = {
    "plain": lambda body, x: body(x),
    "three dimensions": lambda body, x: body(torch.stack([x, -x]).transpose(0, 1)).mean(1),
    "a sum, whose gradient has no strides": lambda body, x: body[:3](x).sum(1, keepdim=True),
    "checkpointed": lambda body, x: checkpoint(body, x, use_reentrant=False),
    "under vmap": lambda body, x: torch.vmap(body)(x[:, None])[:, 0],
}


@pytest.mark.parametrize("parameters", [None, "body.2"])
@pytest.mark.parametrize("loss", [nn.MSELoss(), nn.L1Loss()])
@pytest.mark.parametrize("run", RUNS)
def test_eigenvalues_are_those_of_double_precision(run, loss, parameters, products):
    torch.manual_seed(0)
    model, x, y = Net(RUNS[run]), torch.randn(30, 4), torch.randn(30, 1)
    options = {"plane": "hessian", "size": 2, "parameters": parameters}
    found = loss_landscape(model, (x, y), [loss], **options).eigenvalues
    assert products
    products.clear()
    exact = loss_landscape(model.double(), (x.double(), y.double()), [loss], **options).eigenvalues
    assert not products
    np.testing.assert_allclose(found, exact, rtol=1e-4, atol=1e-7)


class Padded(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, batch_first=True), 1)

    def forward(self, x):
        return self.encoder(x, src_key_padding_mask=x[..., 0] == 0)[:, 0]


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
def test_a_padded_batch_keeps_its_values(products):
    torch.manual_seed(0)
    model, x, y = Padded(), torch.randn(6, 5, 4), torch.randint(4, (6,))
    x[::2, 3:] = 0
    surface = loss_landscape(model, (x, y), [entropy], size=3)
    assert_agrees(surface, "entropy", model, lambda m: entropy(m(x), y))


@pytest.mark.parametrize("make", [cnn, transformer])
def test_a_surface_is_the_plain_loops_and_the_layers_are_handed_back(make, products):
    model, x, y = make()
    surface = loss_landscape(model, (x, y), [entropy], size=3)
    assert products
    assert not any("forward" in vars(one) or one._forward_pre_hooks for one in model.modules())
    assert_agrees(surface, "entropy", model, lambda m: entropy(m(x), y))


def test_tanh_keeps_small_values_infinities_and_nan():
    sizes = torch.cat([torch.logspace(-30, 30, 2**14), torch.tensor([0, torch.inf, torch.nan])])
    values = torch.stack([sizes, -sizes])[None]
    np.testing.assert_allclose(kernels.tanh(values.clone()), np.tanh(values.double().numpy()), 1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"stride": 2, "padding": 3},
        {"dilation": 2, "groups": 2, "bias": False},
        {"padding": "same"},
        {"padding": 1, "padding_mode": "circular"},
    ],
)
@pytest.mark.parametrize("norm", [{}, {"affine": False}, {"track_running_stats": False}])
def test_layers_over_a_signal_give_what_torchs_own_give(options, norm):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv1d(4, 6, 3, **options), nn.BatchNorm1d(6, **norm), nn.MaxPool1d(2))
    x = torch.randn(5, 4, 40) + 1
    model(x)  # So that the running statistics are not 0 and 1.
    with torch.no_grad():
        expected = model.eval()(x)
        with kernels.faster(layers := kernels.convolutions(model)):
            torch.testing.assert_close(model(x), expected)
    assert model[0] in layers


CONVOLUTIONS = {
    "strided": lambda rank: getattr(nn, f"Conv{rank}d")(4, 4, 3, stride=2, padding=1),
    "grouped": lambda rank: getattr(nn, f"Conv{rank}d")(4, 4, 2, dilation=2, groups=2, bias=False),
    "circular": lambda rank: getattr(nn, f"Conv{rank}d")(4, 4, 2, 1, 1, padding_mode="circular"),
    "transposed": lambda rank: getattr(nn, f"ConvTranspose{rank}d")(4, 4, 2, 2, 1, 1, groups=2),
}


def convolved(kind, rank):
    """The layer comes twice, to meet both the data and what moves."""
    torch.manual_seed(0)
    layer, norm = CONVOLUTIONS[kind](rank), getattr(nn, f"BatchNorm{rank}d")(4)
    pool = getattr(nn, f"AdaptiveAvgPool{rank}d")(1)
    model = nn.Sequential(layer, norm, nn.Tanh(), layer, pool, nn.Flatten())
    x, y = torch.randn(6, 4, *[5] * rank) + 1, torch.randint(4, (6,))
    model(x)
    return model, x, y


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("kind", CONVOLUTIONS)
def test_a_convolutions_eigenvalues_and_surface(kind, rank, products):
    model, x, y = convolved(kind, rank)
    surface = loss_landscape(model, (x, y), [entropy], plane="hessian", size=3)
    assert products or kind == "circular"
    values = torch.linalg.eigvalsh(dense_hessian(model, x, y, entropy))
    np.testing.assert_allclose(surface.eigenvalues, values[[-1, -2]], rtol=1e-4)
    assert_agrees(surface, "entropy", model, lambda m: entropy(m(x), y))


def test_a_model_that_needs_its_channels_first_has_a_hessian():
    class Viewing(nn.Conv2d):
        def forward(self, x):
            return super().forward(self.first(x).view(len(x), -1).view(-1, 2, 4, 4)).flatten(1)

    torch.manual_seed(0)
    model, x, y = Viewing(2, 3, 4), torch.randn(9, 2, 5, 5), torch.randint(3, (9,))
    model.first = nn.Conv2d(2, 2, 2)
    found = loss_landscape(model, (x, y), [entropy], plane="hessian", size=2).eigenvalues
    values = torch.linalg.eigvalsh(dense_hessian(model, x, y, entropy))
    np.testing.assert_allclose(found, values[[-1, -2]], rtol=1e-4)


@pytest.mark.parametrize("plane", ["random", "hessian"])
@pytest.mark.parametrize(("room", "summed"), [(0, 0), (400, 1), (10**6, 3)])
def test_a_layer_that_takes_the_data_runs_only_three_times(room, summed, plane, monkeypatch):
    model, x, y = cnn()
    runs, run = [], kernels._convolution
    monkeypatch.setattr(first_layers, "_MOST_OUTPUTS", room)
    monkeypatch.setitem(kernels._KERNELS, nn.Conv2d, lambda *args: runs.append(None) or run(*args))
    surface = loss_landscape(model, batches(x, y, 8), [entropy], size=9, plane=plane)
    assert len(runs) // 81 == 3 - summed
    assert_agrees(surface, "entropy", model, lambda m: entropy(m(x), y))


def test_a_first_layer_sees_each_group_of_a_stream_and_each_view_of_it(monkeypatch):
    class Halves(nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = nn.Conv1d(2, 3, 5)

        def forward(self, x):
            return (self.layer(x[:, :2]) * self.layer(x[:, 2:]).relu_()).flatten(1)

    monkeypatch.setattr("numviz.analysis.landscape.batches.GROUP_BYTES", 1)
    monkeypatch.setattr("numviz.analysis.landscape.objective.GROUP_BYTES", 1)
    torch.manual_seed(0)
    model, x, y = Halves(), torch.randn(40, 4, 5), torch.randint(3, (40,))
    surface = loss_landscape(model, iter(batches(x, y, 8)), [entropy], size=5)
    assert_agrees(surface, "entropy", model, lambda m: entropy(m(x), y))
