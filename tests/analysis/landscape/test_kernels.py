"""The faster kernels give what torch's own give, with two derivatives."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.checkpoint import checkpoint

from numviz import loss_landscape
from numviz.analysis.landscape import kernels
from tests.analysis.landscape.models import assert_agrees, cnn, entropy, transformer


@pytest.fixture
def products(monkeypatch):
    """Every linear layer counts as large. The list grows with each faster product."""
    calls, product = [], kernels._product
    monkeypatch.setattr(kernels, "_FEWEST_PRODUCTS", 0)
    monkeypatch.setattr(kernels, "_FEWEST_ROWS", 0)
    monkeypatch.setattr(kernels, "_product", lambda *args: calls.append(None) or product(*args))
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
