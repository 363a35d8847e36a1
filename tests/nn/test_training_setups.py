"""Half precision, devices, torch.compile, gradient accumulation and DistributedDataParallel."""

import pickle
import runpy
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.checkpoint import checkpoint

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


class Dtypes(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        self.seen.add(getattr(result, "dtype", None))
        return result


@EVERY_LOSS
def test_an_accelerator_needs_no_float64_and_no_wait(name):
    """The meta device holds no data, so whatever would wait for an accelerator fails on it."""
    model, inputs, labels, weights = (part.to("meta") for part in problem())
    criterion = CRITERIA[name]().to("meta")
    with Dtypes() as dtypes:
        counts = criterion.count([labels], [weights], context=[labels])
        criterion(model(inputs), labels, weights, counts=counts, context=labels).backward()
    assert torch.float32 in dtypes.seen and torch.float64 not in dtypes.seen


@EVERY_LOSS
def test_an_accelerators_path_gives_the_cpus_results(name, as_on_an_accelerator):
    usual = loss_and_gradient(CRITERIA[name](), weighted=True)
    with as_on_an_accelerator():
        emulated = loss_and_gradient(CRITERIA[name](), weighted=True)
    torch.testing.assert_close(emulated, usual, rtol=1e-4, atol=1e-5)


@EVERY_LOSS
def test_torch_func_takes_gradients(name):
    model, inputs, labels, _ = problem()
    criterion, logits = CRITERIA[name](), model(inputs)
    (expected,) = torch.autograd.grad(criterion(logits, labels), logits)
    torch.testing.assert_close(torch.func.grad(criterion)(logits, labels), expected)
    each = torch.func.vmap(torch.func.grad(criterion))(logits, labels)
    torch.testing.assert_close(each[3], torch.func.grad(criterion)(logits[3], labels[3]))


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointed_chunks_do_not_keep_their_softmax(nst3, reentrant):
    criterion, head = CrossEntropyWithNumberLoss(nst3.values), torch.nn.Linear(4, len(nst3))
    chunks = [
        (torch.randn(100, 4, requires_grad=True), torch.randint(2, 99, (100,))) for _ in range(4)
    ]

    def loss(hidden, labels):
        return criterion(head(hidden), labels)

    (expected,) = torch.autograd.grad(sum(loss(*chunk) for chunk in chunks), head.weight)
    checkpoint(loss, *chunks[0], use_reentrant=reentrant)  # Its first call imports much.
    criterion = CrossEntropyWithNumberLoss(nst3.values)
    tracemalloc.start()  # The large buffers are NumPy's.
    total = sum(checkpoint(loss, *chunk, use_reentrant=reentrant) for chunk in chunks)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    # The reentrant form runs without gradients, so the next chunk reuses this one's two buffers.
    assert held < 100 * len(nst3) * 4 * (2.5 if reentrant else 0.5)
    total.backward()
    torch.testing.assert_close(head.weight.grad, expected)


@EVERY_LOSS
def test_a_pickle_and_a_module_first_used_for_inference_still_train(name):
    model, inputs, labels, _ = problem()
    with torch.inference_mode():
        criterion = pickle.loads(pickle.dumps(CRITERIA[name]()))
        criterion(model(inputs), labels)
    torch.testing.assert_close(loss_and_gradient(criterion), loss_and_gradient(CRITERIA[name]()))


@EVERY_LOSS
@pytest.mark.gpu
def test_cuda_never_waits(name):
    model, inputs, labels, _ = (part.cuda() for part in problem())
    criterion = CRITERIA[name]().cuda()
    torch.cuda.set_sync_debug_mode("error")
    try:
        criterion(model(inputs), labels).backward()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert model.weight.grad.isfinite().all()


@EVERY_LOSS
@pytest.mark.gpu
def test_cuda_agrees_with_the_cpu(name):
    on_gpu = loss_and_gradient(CRITERIA[name]().cuda(), device="cuda")
    torch.testing.assert_close(on_gpu, loss_and_gradient(CRITERIA[name]()))


@pytest.mark.slow
@EVERY_LOSS
def test_compiles_as_one_graph(name):
    torch.compiler.reset()
    compiled = torch.compile(CRITERIA[name](), fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(
        loss_and_gradient(compiled, weighted=True), loss_and_gradient(CRITERIA[name](), True)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "loss", ["ntl", "mse", "msle", "formula:k*abs(v-t)", lambda v, t: (v - t).abs().sqrt()]
)
def test_other_losses_compile(loss):
    torch.compiler.reset()
    criterion = NumberLoss(VOCABULARY.values, loss)
    compiled = torch.compile(criterion, fullgraph=True, backend="eager")
    torch.testing.assert_close(loss_and_gradient(compiled), loss_and_gradient(criterion))


@pytest.mark.slow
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


@pytest.mark.slow
@EVERY_LOSS
@pytest.mark.parametrize("split", ["one has none", "unequal", "accumulated", "compiled"])
def test_two_gloo_ranks_give_one_processs_gradient(rank_gradients, name, split):
    _, gradient = loss_and_gradient(CRITERIA[name]())
    for gradients in rank_gradients:
        torch.testing.assert_close(gradients[name, split], gradient)
