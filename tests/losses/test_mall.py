import math

import mpmath
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import numviz
from numviz import InputError, mall, mall_terms
from numviz.losses.in_place import BLOCK_SIZE

magnitudes = st.floats(-15, 18).map(lambda power: 10**power)


def exact_terms(v, t, exponent=1.2, floor=1e-3, gain=0.01, power=3.0):
    with mpmath.workdps(80):
        v, t = mpmath.mpf(v), mpmath.mpf(t)
        if v == t:
            return 0.0, 0.0
        t1 = mpmath.log1p(abs(v - t) ** exponent / (min(v, t) + floor * max(v, t))) / mpmath.ln(10)
        t2 = gain * abs(mpmath.log10(v / t)) ** power if v and t else 0
        return float(t1), float(t2)


def assert_exact(v, t, **constants):
    """Both the path with a graph and the one without."""
    pairs = zip(np.ravel(v).tolist(), np.ravel(t).tolist(), strict=True)
    expected = np.array([exact_terms(*pair, **constants) for pair in pairs]).T
    for needs_grad in (False, True):
        pred = torch.tensor(np.ravel(v), dtype=torch.float64, requires_grad=needs_grad)
        terms = torch.stack(mall_terms(pred, np.ravel(t), **constants)).detach()
        np.testing.assert_allclose(terms, expected, rtol=1e-9)
        total = mall(pred, np.ravel(t), **constants).detach()
        np.testing.assert_allclose(total, expected.sum(0), rtol=1e-9)


@pytest.mark.parametrize(
    ("v", "t", "t1", "t2", "total"),
    [
        (999, 1e-12, 3.6000, 33.7471, 37.3471),
        (2e-5, 1e-6, 0.4939, 0.0220, 0.5159),
        (2e9, 1e8, 3.1262, 0.0220, 3.1483),
        (0, 1, 3.0004, 0, 3.0004),
        (1e-15, 1, 3.0004, 33.7500, 36.7504),
        (1e18, 1e-15, 6.6000, 359.3700, 365.9700),
        (0, 0, 0, 0, 0),
    ],
)
def test_reference_values(v, t, t1, t2, total):
    assert [*map(float, mall_terms(v, t)), float(mall(v, t))] == pytest.approx(
        [t1, t2, total], abs=5e-5
    )
    assert_exact(v, t)


def test_whole_range_and_next_to_the_target():
    random = np.random.default_rng(0)
    t = 10 ** random.uniform(-15, 18, 2000)
    near = t * (1 + random.choice([-1, 1], 2000) * 10 ** random.uniform(-15.5, -0.1, 2000))
    for v in (10 ** random.uniform(-15, 18, 2000), near, np.nextafter(t, np.inf), t, 0 * t):
        assert_exact(v, t)


@given(magnitudes, magnitudes, st.floats(0.5, 2), st.floats(1e-9, 1), st.floats(1, 5))
def test_any_constants(v, t, exponent, floor, power):
    assert_exact([v, 0, t], [t, t, v], exponent=exponent, floor=floor, gain=0.3, power=power)


def test_values_far_outside_the_papers_range():
    assert_exact([1e300, 1e-300, 0, 5, 1e-200, 0], [1e-300, 1e-290, 1e-250, 7, 0, 1e250])


def test_several_blocks_broadcast_and_strided():
    v = torch.logspace(-15, 18, 2 * BLOCK_SIZE + 6, dtype=torch.float64)[::2]
    v[5] = 0
    t = torch.tensor([[0.0], [1.0], [1e9]], dtype=torch.float64)
    with_graph = mall(v.clone().requires_grad_(), t).detach()
    torch.testing.assert_close(mall(v, t), with_graph, rtol=1e-11, atol=0)
    torch.testing.assert_close(mall(v.float(), t.float()), with_graph.float(), rtol=1e-4, atol=1e-7)


def test_long_inputs_keep_their_digits_next_to_the_target():
    random = np.random.default_rng(2)
    t = 10 ** random.uniform(-24, 18, BLOCK_SIZE + 9)
    v = t * (1 + 10 ** random.uniform(-16.5, 3, len(t)))
    for constants in ({}, {"gain": 0.1, "floor": 1}, {"exponent": 2}):
        expected = [
            sum(exact_terms(a, b, **constants)) for a, b in zip(v[::500], t[::500], strict=True)
        ]
        np.testing.assert_allclose(mall(v, t, **constants)[::500], expected, rtol=1e-10)
    with pytest.raises(InputError, match="got -1"):
        mall(np.append(v, -1), 1)


def test_gradcheck():
    v = torch.tensor([0.5, 3.0, 1.01, 250.0], dtype=torch.float64, requires_grad=True)
    t = torch.tensor([2.0, 1.0, 1.0, 7.0], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(mall, (v, t), check_forward_ad=True)
    assert torch.autograd.gradgradcheck(mall, (v, t))


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_gradients_are_finite_at_zero_and_at_the_target(dtype):
    v = torch.tensor([0, 0, 5, 5, 1e-15, 1e18], dtype=dtype, requires_grad=True)
    t = torch.tensor([0, 5, 0, 5, 1e18, 1e-15], dtype=dtype, requires_grad=True)
    mall(v, t).sum().backward()
    assert v.grad.isfinite().all() and t.grad.isfinite().all()
    assert v.grad[1] < 0 < v.grad[2] and v.grad[3] == 0


def test_function_transforms():
    v = torch.tensor([2.0, 30.0], dtype=torch.float64)
    unchecked = lambda x: mall(x, 1.0, check=False)  # noqa: E731
    torch.testing.assert_close(torch.vmap(unchecked)(v), mall(v, 1.0))
    torch.testing.assert_close(torch.func.jacfwd(unchecked)(v), torch.func.jacrev(unchecked)(v))


@pytest.mark.parametrize("wrong", [-3.0, math.nan, math.inf])
@pytest.mark.parametrize("size", [1, 300])
def test_a_bad_value_is_named_in_either_argument(wrong, size):
    values = [0.0, *[1.0] * size, wrong]
    for function in (mall, mall_terms):
        for arguments in ((values, 2), (2, values), (torch.tensor(values, requires_grad=True), 2)):
            with pytest.raises(InputError, match=f"got {wrong}"):
                function(*arguments)


def test_types():
    assert mall(1e9 + 1, 1e9) > 0
    assert mall(np.arange(3)[::-1], [[1], [2]]).shape == (2, 3)
    assert mall(torch.empty(0), 1).shape == (0,)
    assert mall(torch.ones(2), torch.ones(2)).dtype == torch.float32
    half = mall(torch.tensor(2e4).half(), torch.tensor(1e3).half())
    assert float(half) == pytest.approx(sum(exact_terms(2e4, 1e3)), rel=1e-6)


def test_operands_are_left_unchanged():
    v, t = torch.tensor([0.0, 3.0], dtype=torch.float64), torch.tensor([2.0, 3.0]).double()
    mall(v, t)
    assert (v.tolist(), t.tolist()) == ([0, 3], [2, 3])


def test_bad_constants_and_shapes():
    with pytest.raises(InputError, match="exponent"):
        mall(1, 2, exponent=0)
    with pytest.raises(InputError, match="broadcast"):
        mall([1, 2], [1, 2, 3])


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["mall", "ntl", "mse", "msle", "huber", "log_ratio"])
def test_cuda_equals_the_cpu(name):
    v, loss = torch.logspace(-15, 18, 1000, dtype=torch.float64), getattr(numviz, name)
    result = loss(v.cuda(), 3.0)
    assert result.is_cuda
    torch.testing.assert_close(result.cpu(), loss(v, 3.0), rtol=1e-10, atol=0)
