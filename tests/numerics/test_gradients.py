import mpmath
import pytest
import torch

from numviz.analysis.descent.runs import OPTIMISERS, Run, descend
from numviz.losses import LOSSES
from numviz.numerics.gradients import loss_or_slope, precision_failures


def doubles(*values):
    return torch.tensor(values, dtype=torch.float64)


@pytest.mark.parametrize(("v", "t"), [(1.1, 1), (2e-11, 1e-12), (1e3, 1e15)])
def test_malls_slope_by_the_logarithm_equals_mpmath(v, t):
    def mall(x):
        low, high = sorted([10**x, mpmath.mpf(t)])
        t1 = mpmath.log10(1 + (high - low) ** 1.2 / (low + high / 1000))
        return t1 + mpmath.log10(high / low) ** 3 / 100

    with mpmath.workdps(50):
        expected = float(mpmath.diff(mall, mpmath.log10(v)))
    assert float(
        loss_or_slope(LOSSES["mall"].bind(), doubles(v), doubles(t), "dlog")
    ) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "v", "t", "dtype", "expected"),
    [
        ("mall", 1e9 + 1, 1e9, torch.float32, (True, False)),
        ("mall", 1e9 + 1000, 1e9, torch.float32, (False, False)),
        ("mall", 1001, 1000, torch.bfloat16, (True, False)),
        ("mall", 1e-9, 1, torch.float16, (True, False)),
        ("mall", 1e5, 1, torch.float16, (False, True)),
        ("mse", 300, 1, torch.float16, (False, True)),
        ("mse", 200, 1, torch.float16, (False, False)),
        ("ntl", 5, 5, torch.float16, (False, False)),
    ],
)
def test_narrow_floats(name, v, t, dtype, expected):
    found = precision_failures(LOSSES[name].formula, doubles(v), doubles(t), "loss", dtype)
    assert tuple(map(bool, found)) == expected


def test_sgd_on_mse_follows_its_closed_form_and_diverges_past_rate_one():
    calm, wild = Run("mse", 5, 1, 0.1), Run("mse", 5, 1, 3)
    found = descend([calm, wild], in_logs=False)
    assert found[calm].values == pytest.approx([1 + 4 * 0.8**step for step in range(101)])
    assert (found[calm].failure, found[wild].failure) == (None, "diverged")
    assert len(found[wild].values) == 1 + next(n for n in range(99) if 4 * 5**n > 1e30)


def test_a_step_below_zero_leaves_malls_domain():
    run = Run("mall", 0.01, 1e-4, 0.001)
    path = descend([run], in_logs=False)[run]
    assert path.failure == "left the domain"
    assert path.values[-1] < 0 < path.values[:-1].min()


@pytest.mark.parametrize("optimiser", ["sgd", "adam"])
def test_a_run_does_not_depend_on_its_batch(optimiser):
    runs = [Run(name, 0.01, 100, 0.1 * n) for n in range(1, 20) for name in LOSSES]
    together = descend(runs, optimiser)
    for run in runs[-len(LOSSES) :]:
        assert descend([run], optimiser)[run].values.tobytes() == together[run].values.tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("optimiser", OPTIMISERS)
@pytest.mark.parametrize("in_logs", [False, True])
def test_a_run_equals_an_ordinary_autograd_loop(name, optimiser, in_logs):
    run = Run(name, 10, 3.3, 0.002)
    x, expected = doubles(1 if in_logs else 10).requires_grad_(), []
    stepper = OPTIMISERS[optimiser]([x], lr=run.rate)
    for _ in range(101):
        v = 10**x if in_logs else x
        expected.append(v.item())
        stepper.zero_grad()
        LOSSES[name].function(v, run.target).backward()
        stepper.step()
    assert descend([run], optimiser, in_logs=in_logs)[run].values == pytest.approx(expected, 1e-9)
