"""Half precision, devices, torch.compile, gradient accumulation and DistributedDataParallel."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from numviz.nn import CrossEntropyWithNumberLoss, NumberLoss, TriangleLoss

WORKER = Path(__file__).with_name("rank_worker.py")
shared = runpy.run_path(str(WORKER))
CRITERIA, VOCABULARY, problem = shared["CRITERIA"], shared["VOCABULARY"], shared["problem"]
EVERY_LOSS = pytest.mark.parametrize("name", CRITERIA)
DEVICES = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])


def loss_and_gradient(criterion, weighted=False, device="cpu"):
    model, inputs, labels, weights = (part.to(device) for part in problem())
    loss = criterion(model(inputs), labels, weights if weighted else None)
    loss.backward()
    return loss.detach().cpu(), model.weight.grad.cpu()


@EVERY_LOSS
@DEVICES
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_loses_nothing_beyond_the_logits_own_rounding(name, device, dtype):
    model, inputs, labels, _ = (part.to(device) for part in problem())
    criterion = CRITERIA[name]().to(device)
    with torch.autocast(device, dtype):
        logits = model(inputs)
        loss = criterion(logits, labels)
    widened = logits.detach().float().requires_grad_()
    exact = criterion(widened, labels)
    assert (logits.dtype, loss.dtype) == (dtype, torch.float32)
    torch.testing.assert_close(loss, exact)
    (slope,), (exact_slope,) = (
        torch.autograd.grad(loss, logits),
        torch.autograd.grad(exact, widened),
    )
    torch.testing.assert_close(slope, exact_slope.to(dtype))


def test_float16_logits_cope_with_the_whole_nst_range(nst3):
    logits = torch.randn(3, len(nst3)).half().requires_grad_()
    loss = CrossEntropyWithNumberLoss(nst3.values)(logits, torch.tensor([2, 3, len(nst3) - 1]))
    loss.backward()
    assert loss.isfinite() and logits.grad.isfinite().all()


@EVERY_LOSS
def test_casting_the_module_does_not_round_its_values(name):
    cast = loss_and_gradient(CRITERIA[name]().bfloat16())
    torch.testing.assert_close(cast, loss_and_gradient(CRITERIA[name]()), rtol=0, atol=0)


@EVERY_LOSS
def test_every_tensor_follows_the_module_and_stays_out_of_checkpoints(name):
    criterion = CRITERIA[name]().to("meta")
    held = [x for part in criterion.modules() for x in [*vars(part).values(), *part.buffers()]]
    assert {x.device.type for x in held if isinstance(x, torch.Tensor)} == {"meta"}
    assert not criterion.state_dict()


@EVERY_LOSS
@pytest.mark.gpu
def test_cuda_agrees_with_the_cpu(name):
    on_gpu = loss_and_gradient(CRITERIA[name]().cuda(), device="cuda")
    torch.testing.assert_close(on_gpu, loss_and_gradient(CRITERIA[name]()))


@EVERY_LOSS
def test_compiles_as_one_graph(name):
    torch.compiler.reset()
    compiled = torch.compile(CRITERIA[name](), fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(
        loss_and_gradient(compiled, weighted=True), loss_and_gradient(CRITERIA[name](), True)
    )


@pytest.mark.parametrize("loss", ["ntl", "mse", "msle", lambda v, t: (v - t).abs().sqrt()])
def test_other_losses_compile(loss):
    torch.compiler.reset()
    criterion = NumberLoss(VOCABULARY.values, loss)
    compiled = torch.compile(criterion, fullgraph=True, backend="eager")
    torch.testing.assert_close(loss_and_gradient(compiled), loss_and_gradient(criterion))


@pytest.mark.skipif(not shutil.which("g++"), reason="torch's default backend needs a C++ compiler")
def test_all_losses_compile_with_the_default_backend():
    torch.compiler.reset()
    fused, deferred = CRITERIA["alpha"](), CRITERIA["deferred"]()
    triangle = TriangleLoss(VOCABULARY.values)

    def total(logits, labels, weights):
        table = logits.flatten(0, 1).T
        return fused(logits, labels, weights) + deferred(logits, labels) + 0.01 * triangle(table)

    torch.testing.assert_close(
        loss_and_gradient(torch.compile(total, fullgraph=True)),
        loss_and_gradient(total),
        rtol=1e-4,
        atol=1e-5,
    )


@EVERY_LOSS
@pytest.mark.parametrize("weighted", [False, True])
def test_accumulated_micro_batches_give_the_whole_batchs_gradient(name, weighted):
    model, inputs, labels, weights = problem()
    criterion = CRITERIA[name]()
    counts = criterion.count(labels.split(1), weights.split(1) if weighted else None)
    total = 0
    for row in range(len(labels)):
        row_weights = weights[row] if weighted else None
        loss = criterion(model(inputs[row]), labels[row], row_weights, counts=counts)
        loss.backward()
        total += loss.detach()
    torch.testing.assert_close((total, model.weight.grad), loss_and_gradient(criterion, weighted))


@pytest.fixture(scope="module")
def rank_gradients(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    ranks = [subprocess.Popen([sys.executable, WORKER, str(rank), folder]) for rank in (0, 1)]
    try:
        assert [rank.wait(timeout=120) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    return [torch.load(folder / f"{rank}.pt") for rank in (0, 1)]


@EVERY_LOSS
@pytest.mark.parametrize("split", ["one has none", "unequal", "accumulated", "compiled"])
def test_two_gloo_ranks_give_one_processs_gradient(rank_gradients, name, split):
    _, gradient = loss_and_gradient(CRITERIA[name]())
    for gradients in rank_gradients:
        torch.testing.assert_close(gradients[name, split], gradient)
