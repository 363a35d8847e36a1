"""The model, its gradients and the random state are as they were, however the work ends."""

import contextlib
import copy
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from numviz import InputError, loss_landscape, open_landscape
from tests.analysis.landscape.models import assert_agrees, table_model


class Counting(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("added", torch.zeros(()))
        self.register_buffer("replaced", torch.zeros(()))

    def forward(self, x):
        self.added += 1
        self.replaced, self.last = self.replaced + 1, x
        return x


def snapshot(model, generator):
    weights = list(model.parameters())
    return (
        [(name, t.data_ptr(), t.tolist()) for name, t in model.state_dict().items()],
        [(id(w), w.requires_grad, w._version, w.grad is None or w.grad.tolist()) for w in weights],
        [(module.training, sorted(vars(module))) for module in model.modules()],
        [one.get_state().tolist() for one in (torch.default_generator, generator)],
        (random.getstate(), repr(np.random.get_state())),  # noqa: NPY002
        (torch.is_grad_enabled(), torch.backends.cudnn.enabled),
    )


@pytest.mark.slow
@pytest.mark.parametrize("plane", ["random", "hessian", "paths"])
def test_everything_is_as_it_was_also_after_ctrl_c(plane):
    model, x, y = table_model()
    model.append(Counting())
    first = {name: 2 * tensor for name, tensor in model.state_dict().items()}
    model(x).sum().backward()
    model[0].requires_grad_(False)
    model[3].eval()
    loader = DataLoader(TensorDataset(x, y), 30, shuffle=True, generator=torch.Generator())
    calls, last = 0, None

    def interrupt(*_):
        nonlocal calls
        calls += 1
        random.random()
        if calls == last:
            raise KeyboardInterrupt

    def run():
        options = {"plane": plane, "paths": [first], "size": 3, "parameters": ["0", "4"]}
        loss_landscape(model, loader, ["mall"], **options)

    model.register_forward_hook(interrupt)
    before = snapshot(model, loader.generator)
    run()
    assert snapshot(model, loader.generator) == before
    for last in range(1, calls + 1):  # noqa: B007
        calls = 0
        with pytest.raises(KeyboardInterrupt):
            run()
        assert snapshot(model, loader.generator) == before


@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.no_grad, torch.inference_mode])
def test_a_surface_keeps_its_weights_when_the_model_moves_on(mode):
    model, x, y = table_model()
    own = copy.deepcopy(model.state_dict())
    with mode():
        surface = loss_landscape(model, (x, y), ["mall"], size=2, plane="hessian")
    model.load_state_dict(surface.weights_at(1, 1))
    surface.weights_at(0, 0)["1.running_mean"].zero_()
    torch.testing.assert_close(surface.weights_at(0, 0), own, rtol=0, atol=0)
    assert not np.isnan(surface.pulls.shares["mall"]).any()


class Writing(nn.Linear):
    """A layer that constrains its own weights, in each way that people write it."""

    def __init__(self, write):
        super().__init__(9, 3)
        self.write = write

    def forward(self, x):
        with torch.no_grad():
            self.write(self.weight)
        return super().forward(x)


WRITERS = {
    "max_norm": lambda: nn.Embedding(9, 3, max_norm=1),
    "in place": lambda: Writing(lambda w: w.clamp_(-0.2, 0.2)),
    "through data": lambda: Writing(lambda w: w.data.clamp_(-0.2, 0.2)),
    "new data": lambda: Writing(lambda w: setattr(w, "data", w.renorm(2, 0, 0.3))),
    "only far out": lambda: Writing(lambda w: w.abs().max() > 0.4 and w.clamp_(-0.4, 0.4)),
    "new data, only far out": lambda: Writing(
        lambda w: w.abs().max() > 0.4 and setattr(w, "data", w.clamp(-0.4, 0.4))
    ),
}


@pytest.mark.parametrize("plane", ["random", "hessian"])
@pytest.mark.parametrize("is_frozen", [False, True])
@pytest.mark.parametrize("long", [0, 2**20])
@pytest.mark.parametrize("kind", WRITERS)
def test_a_layer_that_writes_its_weights_leaves_the_users_alone(
    kind, long, is_frozen, plane, monkeypatch
):
    monkeypatch.setattr("numviz.analysis.landscape.grid._LONG_WEIGHTS", long)
    torch.manual_seed(0)
    model = nn.Sequential(WRITERS[kind]().requires_grad_(not is_frozen), nn.Linear(3, 1))
    x, y = torch.arange(9) if kind == "max_norm" else torch.randn(9, 9), torch.randn(9, 1)
    before = snapshot(model, torch.Generator())[0]
    surface = loss_landscape(model, (x, y), {"a": nn.MSELoss()}, size=9, plane=plane)
    assert snapshot(model, torch.Generator())[0] == before
    assert_agrees(surface, "a", model, lambda m: (m(x) - y).square().mean())


def test_a_model_that_replaces_a_parameter_is_refused_and_handed_back():
    model, x, y = table_model()
    weight = model[0].weight
    model[0].register_forward_pre_hook(
        lambda m, _: setattr(m, "weight", nn.Parameter(m.weight / 2))
    )
    with pytest.raises(InputError, match="replaces one of its parameters"):
        loss_landscape(model, (x, y), ["mse"])
    assert model[0].weight is weight


def test_a_model_that_was_made_in_inference_mode_gives_the_same_surface():
    model, x, y = table_model()
    with torch.inference_mode():
        loaded = copy.deepcopy(model)
    first, second = (
        loss_landscape(one, (x, y), ["mall"], size=3, plane="hessian") for one in (model, loaded)
    )
    np.testing.assert_array_equal(first.values["mall"], second.values["mall"])


def test_a_model_with_a_cache_can_still_be_trained():
    class Caching(nn.Linear):
        def forward(self, x):
            return super().forward(x) * cache.setdefault(len(x), torch.ones(len(x), 1))

    cache, (_, x, y) = {}, table_model()
    model = Caching(4, 1)
    loss_landscape(model, [(x[:20], y[:20]), (x[20:], y[20:])], ["mse"], size=3, pulls=False)
    assert {20, 40} <= cache.keys()
    assert not any(tensor.is_inference() for tensor in cache.values())


RANK = """
import os, sys, torch, numviz
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset
from tests.analysis.landscape.models import cnn

model, x, y = cnn()
rank, calls = os.environ["RANK"], []
model.register_forward_hook(lambda *_: calls.append(1))
paths = [{k: v * s for k, v in model.state_dict().items()} for s in (0.2, 0.5, 0.7)]

def run(name, model=model, data=(x, y), **options):
    calls.clear()
    numviz.loss_landscape(
        model, data, ["cross-entropy"], size=15, plane="hessian", paths=paths, **options
    ).save(f"{sys.argv[1]}/{name}-{rank}.json")
    return len(calls)

alone = run("alone", distributed=False)
assert run("shared") < 0.6 * alone
torch.distributed.init_process_group("gloo")
assert run("group", torch.nn.parallel.DistributedDataParallel(model)) < 0.6 * alone
rows = TensorDataset(x, y)
try:
    run("shards", data=DataLoader(rows, 6, sampler=DistributedSampler(rows)))
except numviz.InputError as error:
    print(error)
torch.distributed.destroy_process_group()
"""


@pytest.mark.slow
def test_two_ranks_share_the_grid(tmp_path, request):
    (script := tmp_path / "rank.py").write_text(
        f"import sys; sys.path.insert(0, {str(request.config.rootpath)!r})\n{RANK}"
    )
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    local = ["--standalone", "--local-addr=127.0.0.1"]
    done = subprocess.run([*torchrun, *local, script, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("The ranks differ in their data") == 2
    alone, *others = map(open_landscape, sorted(tmp_path.glob("*.json")))
    assert len(others) == 5
    for other in others:
        for part in (lambda s: s, lambda s: s.paths["training"]):
            ours, theirs = (part(one).values["cross-entropy"] for one in (alone, other))
            np.testing.assert_allclose(ours, theirs, rtol=1e-5)
