"""A surface's values, against a plain loop, for the models, data and losses that people have."""

import functools
import re

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader, TensorDataset

import numviz
from numviz import InputError, loss_landscape
from numviz.analysis.landscape import batches as batching
from numviz.analysis.landscape import compute, criteria, grid, objective
from tests.analysis.landscape.models import (
    assert_agrees,
    batches,
    cnn,
    entropy,
    table_model,
    transformer,
)

PLANES = ("random", "hessian")


@pytest.mark.parametrize("plane", PLANES)
def test_every_kind_of_loss_on_a_table_model(plane):
    model, x, y = table_model()
    losses = {
        "name": ("mall", numviz.mall),
        "formula": ("formula:abs(v-t)^p", lambda v, t: (v - t).abs()),
        "bare formula": ("max(v/t, t/v)", lambda v, t: torch.maximum(v / t, t / v)),
        "partial": (functools.partial(numviz.huber, delta=2), nn.HuberLoss(delta=2)),
        "module": (nn.MSELoss(), lambda v, t: (v - t) ** 2),
        "summing module": (nn.L1Loss(reduction="sum"), lambda v, t: (v - t).abs()),
        "elements": (lambda v, t: (v.log() - t.log()) ** 2,) * 2,
        "mean": (lambda v, t: (v - t).abs().mean(),) * 2,
        "column": (lambda v, t: (v[:, 0] - t).abs(), lambda v, t: (v - t).abs()),
        "in place": (lambda v, t: v.sub_(t).abs(), lambda v, t: (v - t).abs()),
        "looks": (lambda v, t: (v - t).abs()[v > 0].mean(), lambda v, t: (v - t).abs()),
    }
    given = {name: loss for name, (loss, _) in losses.items()}
    surface = loss_landscape(model, batches(x, y, 25), given, size=7, plane=plane)
    assert list(surface.values) == list(losses)
    for name, (_, plain) in losses.items():
        assert_agrees(surface, name, model, lambda m, plain=plain: plain(m(x)[:, 0], y).mean())
        assert surface.centre[name] == surface.values[name][3, 3]


@pytest.mark.parametrize("plane", PLANES)
@pytest.mark.parametrize("make", [cnn, transformer])
def test_a_cnn_and_a_transformer(make, plane):
    model, x, y = make()
    loader = DataLoader(TensorDataset(x, y), 7, shuffle=True)
    losses = ["cross-entropy", nn.CrossEntropyLoss(), entropy]
    surface = loss_landscape(model, loader, losses, size=4, span=0.5, plane=plane)
    assert list(surface.values) == ["cross-entropy", "CrossEntropyLoss", "entropy"]
    for name in surface.values:
        assert_agrees(surface, name, model, lambda m: entropy(m(x), y))
    assert surface.centre["entropy"] == pytest.approx(entropy(model.eval()(x), y).item(), 1e-5)


def test_ignored_labels_and_class_weights_weigh_a_batch_as_torch_does():
    model, x, y = cnn()
    y = y.clone()
    y[:9] = -100
    weight = torch.tensor([1.0, 5.0, 0.2])
    losses = [nn.CrossEntropyLoss(weight), lambda v, t: functional.cross_entropy(v, t, weight)]
    surface = loss_landscape(model, batches(x, y, 7), losses, size=3)
    for name in surface.values:
        assert_agrees(surface, name, model, lambda m: functional.cross_entropy(m(x), y, weight))


@pytest.mark.parametrize(
    "form",
    [
        lambda x, y: (x, y),
        lambda x, y: [x, y[:, None]],
        lambda x, y: (x.double().numpy(), y.double().numpy()),
        lambda x, y: ({"input": x}, y),
        lambda x, y: {"input": x, "labels": y},
        lambda x, y: TensorDataset(x, y),
        lambda x, y: batches(x, y, 30),
        lambda x, y: batches(x, y, 1),
        lambda x, y: iter(batches(x, y, 59)),
        lambda x, y: [(x[:0], y[:0]), (x, y)],
    ],
)
def test_every_form_of_data_gives_one_surface(form):
    model, x, y = table_model()
    surface = loss_landscape(model, form(x, y), ["mall", nn.L1Loss()], size=3)
    assert_agrees(surface, "mall", model, lambda m: numviz.mall(m(x)[:, 0], y).mean())
    assert_agrees(surface, "L1Loss", model, lambda m: (m(x)[:, 0] - y).abs().mean())


def test_a_long_stream_is_read_once_and_waits_on_disk(monkeypatch):
    monkeypatch.setattr(batching, "GROUP_BYTES", 9000)
    monkeypatch.setattr(objective, "GROUP_BYTES", 9000)
    model, x, y = table_model()

    def stream():
        reused = torch.empty(6, 4)
        for some, targets in batches(x, y, 6):
            yield reused.copy_(some), targets

    surface = loss_landscape(model, stream(), ["ntl"], size=3, plane="hessian")
    assert_agrees(surface, "ntl", model, lambda m: (m(x)[:, 0] - y).abs().mean())
    monkeypatch.setattr(batching, "MOST_DISK_BYTES", 10**5)
    with pytest.raises(InputError, match="Give a sample"):
        loss_landscape(model, iter(lambda: (x, y), None), ["ntl"])


def test_large_data_is_run_in_pieces_unless_that_would_change_the_loss(monkeypatch):
    monkeypatch.setattr(objective, "CPU_ROOM", 600)
    model, x, y = table_model(1000)
    rows = []
    model.register_forward_pre_hook(lambda _, args: rows.append(len(args[0])))
    surface = loss_landscape(model, (x, y), [nn.L1Loss()], size=3)
    assert max(rows) <= 100
    assert_agrees(surface, "L1Loss", model, lambda m: (m(x)[:, 0] - y).abs().mean())

    def root(v, t):
        return (v - t).square().mean().sqrt()

    surface = loss_landscape(model, (x, y), [root], size=3)
    assert_agrees(surface, "root", model, lambda m: root(m(x)[:, 0], y))


def test_a_large_model_steps_along_each_row(monkeypatch):
    monkeypatch.setattr(grid, "_LONG_WEIGHTS", 0)
    model, x, y = table_model()
    surface = loss_landscape(model, batches(x, y, 25), ["mall"], size=11)
    assert_agrees(surface, "mall", model, lambda m: numviz.mall(m(x)[:, 0], y).mean())


@pytest.mark.parametrize("plane", PLANES)
@pytest.mark.parametrize("rows", [40, 3000])
@pytest.mark.parametrize("kind", ["chain", "residual", "views", "wide"])
def test_the_shortcuts_give_the_plain_loops_values(kind, rows, plane):
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            width = {"wide": 64, "views": 16}.get(kind, 4)
            self.conv, self.inner = nn.Conv2d(1, 4, 1), nn.Linear(4, width)
            self.outer = nn.Linear(width, 64 if kind == "wide" else 3)

        def forward(self, x):
            if kind == "views":
                return self.outer(self.conv(x.view(-1, 1, 2, 2)).view(-1, 16))[:, 0]
            hidden = functional.gelu(self.inner(x)) * 2
            return self.outer(hidden + x if kind == "residual" else hidden).relu()

    _, x, _ = table_model(rows)
    model = Model()
    y = torch.rand_like(model(x))
    surface = loss_landscape(model, (x, y), ["mse", nn.MSELoss()], size=3, plane=plane)
    for name in surface.values:
        assert_agrees(surface, name, model, lambda m: (m(x) - y).square().mean())


def test_long_work_shows_a_bar(monkeypatch, capsys):
    model, x, y = table_model()
    monkeypatch.setattr(compute, "_QUIET_SECONDS", 0)
    for progress in (True, False):
        loss_landscape(model, (x, y), ["mall"], size=5, progress=progress)
        assert ("0/25" in capsys.readouterr().err) == progress


def test_all_losses_share_one_forward_pass():
    def passes(losses, size):
        model, x, y = cnn()
        calls = []
        model.register_forward_hook(lambda *_: calls.append(1))
        loss_landscape(model, (x, y), losses, size=size)
        return len(calls)

    assert passes([entropy] * 3, 5) - passes([entropy] * 3, 3) == 25 - 9


class Odd(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.kind, self.unused = kind, nn.Linear(2, 2)
        self.lstm, self.head = nn.LSTM(4, 4), nn.utils.parametrizations.weight_norm(nn.Linear(4, 1))

    def forward(self, x, shift=0):
        if self.kind == "rows interact":
            x = self.lstm(x)[0]
        if self.kind == "overwrites":
            x /= 2
        if self.kind == "branches" and self.head(x).sum() > 0:
            x = -x
        if self.kind == "differentiates":
            with torch.enable_grad():
                x = x.clone().requires_grad_()
                (x,) = torch.autograd.grad(self.head(x.sin()).sum(), x, create_graph=True)
        found = self.head(x + shift).squeeze()
        return {"tuple": (found, x), "dict": {"x": x, "logits": found}}.get(self.kind, found)


@pytest.mark.parametrize("plane", PLANES)
@pytest.mark.parametrize(
    "kind", ["rows interact", "overwrites", "branches", "differentiates", "tuple", "dict"]
)
def test_unusual_models(kind, plane):
    _, x, y = table_model()
    model, before = Odd(kind), x.clone()
    surface = loss_landscape(model, ((x, 1), y), ["mse", nn.MSELoss()], size=3, plane=plane)
    assert torch.equal(x, before)
    pick = {"tuple": lambda out: out[0], "dict": lambda out: out["logits"]}.get(kind, lambda v: v)
    for name in surface.values:
        assert_agrees(surface, name, model, lambda m: (pick(m(x.clone(), 1)) - y).square().mean())


def test_a_loss_may_read_the_weights_or_the_whole_output():
    _, x, y = table_model()
    model = nn.Linear(4, 1)

    def decayed(v, t, m=model):
        return (v - t).abs().mean() + m.weight.square().sum()

    surface = loss_landscape(model, (x, y), [decayed], size=3)
    assert_agrees(surface, "decayed", model, lambda m: decayed(m(x)[:, 0], y, m))
    model = Odd("dict")
    surface = loss_landscape(model, (x, y), [lambda out, t: out["logits"] * out["x"][:, 0]], size=3)
    assert_agrees(surface, "loss", model, lambda m: (m(x)["logits"] * x[:, 0]).mean())


def test_a_model_that_draws_in_eval_mode_gets_the_same_noise_at_every_point():
    class Noisy(nn.Linear):
        def forward(self, x):
            return 0 * super().forward(x) + torch.randn(len(x), 1)

    _, x, y = table_model()
    assert np.ptp(loss_landscape(Noisy(4, 1), (x, y), ["mse"], size=3).values["mse"]) == 0


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.parametrize("wrap", [torch.jit.script, nn.DataParallel, torch.compile])
def test_wrapped_models(wrap):
    model, x, y = table_model()
    expected = loss_landscape(model, (x, y), ["ntl"], size=3).values["ntl"]
    wrapped = wrap(model)
    surface = loss_landscape(wrapped, (x, y), ["ntl"], size=3)
    np.testing.assert_allclose(surface.values["ntl"], expected, rtol=1e-5)
    assert wrapped.training
    wrapped.load_state_dict(surface.weights_at(1, 1))


@pytest.mark.parametrize("plane", PLANES)
def test_half_precision(plane):
    model, x, y = table_model()
    model, x = model.bfloat16(), x.bfloat16()
    surface = loss_landscape(model, (x, y), ["mse"], size=3, plane=plane)
    assert_agrees(surface, "mse", model, lambda m: (m(x)[:, 0].float() - y).square().mean())


def test_a_point_where_any_example_has_no_finite_loss_has_no_value():
    torch.manual_seed(0)
    model, x = nn.Linear(2, 1), torch.rand(20, 2)
    nn.init.ones_(model.weight)
    nn.init.constant_(model.bias, 0.1)
    losses = {
        "mall": "mall",
        "function": numviz.mall,
        "raises": lambda v, t: numviz.mall(v, t),
        "infinite": lambda v, t: 1 / v.clamp_min(0),
        "mse": "mse",
    }
    surface = loss_landscape(model, (x, x.sum(1)), losses, size=7, span=2)
    weights = [[surface.weights_at(at, up)["weight"] for at in surface.x] for up in surface.y]
    negative = np.array([[bool((x @ w.T + 0.1 < 0).any()) for w in row] for row in weights])
    assert 0 < negative.sum() < negative.size
    for name in losses:
        assert (np.isnan(surface.values[name]) == (negative & (name != "mse"))).all()


def test_outputs_and_targets_may_differ_where_a_function_pairs_them_itself():
    _, x, y = table_model()
    model = nn.Linear(4, 2)

    def gaussian(out, t):
        return out[:, 1:] + (out[:, :1] - t).square() / out[:, 1:].exp()

    surface = loss_landscape(model, (x, y[:, None]), [gaussian], size=3)
    assert_agrees(surface, "gaussian", model, lambda m: gaussian(m(x), y[:, None]).mean())


@pytest.mark.parametrize("loss", ["mse", nn.MSELoss(), lambda v, t: (v.exp() - t).abs()])
@pytest.mark.parametrize(("width", "shape"), [(3, (8, 1)), (1, (8, 3)), (8, (8,)), (1, (1, 8))])
def test_shapes_that_would_broadcast_are_refused(loss, width, shape):
    message = rf"{re.escape(str((8, width)))} and {re.escape(str(shape))}.*broadcast"
    with pytest.raises(InputError, match=message):
        loss_landscape(nn.Linear(4, width), (torch.rand(8, 4), torch.rand(shape)), [loss])


X, Y = torch.ones(8, 4), torch.arange(8.0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data": []}, "empty"),
        ({"data": DataLoader(TensorDataset(X, Y), 9, drop_last=True)}, "empty"),
        ({"data": iter([])}, "once it has been read"),
        ({"data": X}, "data is a Tensor"),
        ({"data": [(X, Y, Y)]}, "2 parts, but has 3"),
        ({"data": DataLoader(X, 4)}, "A batch is a Tensor"),
        ({"data": {"input": X}}, "no targets, only input"),
        ({"data": (X[:, :3], Y)}, r"model failed on inputs of shape \(8, 3\)"),
        ({"data": (X, Y[:7])}, r"\(8, 1\) and \(7,\)"),
        ({"losses": []}, "1 to 12 losses"),
        ({"losses": ["nmse"]}, "Unknown loss"),
        ({"losses": [nn.MSELoss]}, "is no loss"),
        ({"losses": [lambda v: v]}, "loss failed on.*TypeError"),
        ({"losses": [lambda v, t: None]}, "must return a tensor"),
        ({"losses": [lambda v, t: v.squeeze() - t], "data": (X, Y[:, None])}, "broadcast"),
        ({"losses": [lambda v, t: (v - t).sum()], "data": [(X, Y)] * 2}, "returns a sum"),
        ({"losses": ["cross-entropy"], "data": (X, torch.full((8,), -100))}, "is ignored"),
        ({"model": lambda x: x}, "torch.nn.Module"),
        ({"model": nn.ReLU()}, "no floating-point parameters"),
        ({"model": nn.LazyLinear(1)}, "no values yet"),
        ({"plane": "pca"}, "Unknown plane"),
        ({"plane": "paths"}, "needs checkpoints"),
        ({"size": 1}, "size must"),
        ({"size": 4.5}, "size must"),
        ({"span": float("nan")}, "span must"),
        ({"seed": -1}, "seed must"),
        ({"device": "gpu"}, "device 'gpu'"),
        ({"parameters": "head"}, "'head', which is no parameter"),
        ({"parameters": []}, "is empty"),
        ({"parameters": "bias"}, "moves none"),
    ],
)
def test_bad_input_gets_a_message_that_names_the_cause(changes, message):
    with pytest.raises(InputError, match=message):
        loss_landscape(**{"model": nn.Linear(4, 1), "data": (X, Y), "losses": ["mse"]} | changes)


@pytest.mark.gpu
def test_a_gpu_gives_the_same_plane():
    model, x, y = table_model()
    here, there = (loss_landscape(model, (x, y), ["mall"], device=d) for d in (None, "cuda"))
    np.testing.assert_allclose(there.values["mall"], here.values["mall"], rtol=1e-3)
    assert next(model.parameters()).is_cpu


def test_targets_that_are_not_finite_are_counted_before_the_model_runs():
    model, x, y = table_model()
    y[[3, 40, 59]] = torch.tensor([np.nan, np.inf, -np.inf])
    model.register_forward_pre_hook(lambda *_: pytest.fail("The model ran."))
    for data in ((x, y), DataLoader(TensorDataset(x, y), 16), (x.numpy(), y.numpy())):
        with pytest.raises(InputError, match="NaN or infinity, 3 in all"):
            loss_landscape(model, data, ["mse"])


@pytest.mark.parametrize(
    ("loss", "bias", "target", "cause"),
    [
        ("mall", -99, 1, "negative outputs"),
        ("mall", 99, -1, "negative targets"),
        (nn.L1Loss(), np.nan, 1, "outputs that are NaN or infinite"),
        ("log(v*t)", 99, -1, "an example outside its domain"),
    ],
)
def test_a_loss_without_a_value_at_the_model_names_the_cause(loss, bias, target, cause):
    model, y = nn.Linear(2, 1), torch.ones(8)
    model.bias.data[0], y[-1] = bias, target
    surface = loss_landscape(model, (torch.ones(8, 2), y), {"it": loss}, size=3)
    said = f"it has no value at the model, because of {cause}"
    assert np.isnan(surface.values["it"]).all()
    assert f"{said}>" in repr(surface) and f"{said}." in surface.chart().notes


@pytest.mark.parametrize("rows", [2, 4, 20, 60])
def test_a_loss_that_depends_on_the_batches_says_so(rows):
    model, x, y = table_model()
    losses = {"rmse": lambda v, t: (v - t).square().mean().sqrt(), "l1": nn.L1Loss()}
    surface = loss_landscape(model, DataLoader(TensorDataset(x, y), rows), losses, size=2)
    errors = (model.eval()(x)[:, 0] - y).numpy(force=True).reshape(-1, rows)
    assert surface.centre["rmse"] == pytest.approx(np.sqrt((errors**2).mean(1)).mean(), rel=1e-4)
    assert list(surface.notes) == ["rmse"] * (rows < 60)
    for text in (repr(surface), " ".join(surface.chart().notes)):
        assert (f"its mean over {60 // rows} batches" in text) == (rows < 60)


@pytest.mark.parametrize("name", ["l1", "MAE"])
def test_an_unknown_loss_lists_those_of_a_landscape(name):
    with pytest.raises(InputError, match=r"Unknown loss.*cross-entropy, .*MAE, is ntl"):
        loss_landscape(nn.Linear(1, 1), (torch.ones(2, 1), torch.ones(2)), [name])


@pytest.mark.parametrize("smoothing", [0, 0.2])
@pytest.mark.parametrize("weight", [None, torch.tensor([0.5, 3, 1])])
@pytest.mark.parametrize("ignored", [-100, 1])
def test_cross_entropy_at_many_points_keeps_its_options(ignored, weight, smoothing, monkeypatch):
    stacks, run = [], criteria._entropies
    monkeypatch.setattr(criteria, "_entropies", lambda *a: stacks.append(len(a[1])) or run(*a))
    model, x, y = cnn()
    y[::5] = ignored
    loss = nn.CrossEntropyLoss(weight, ignore_index=ignored, label_smoothing=smoothing)
    surface = loss_landscape(model, batches(x, y, 10), {"a": loss}, size=5)
    assert max(stacks) == 25
    assert_agrees(surface, "a", model, lambda m: loss(m(x), y))
