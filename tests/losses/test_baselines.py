import math

import mpmath
import numpy as np
import pytest
import scipy.special
import torch
from sklearn import metrics

import numviz
from numviz.devices import choose_device
from numviz.losses import LOSSES, get_loss
from numviz.numerics.gradients import loss_or_slope

V, T = 10 ** np.random.default_rng(0).uniform(-3, 6, (2, 500))


def test_against_scikit_learn_and_scipy():
    assert numviz.msle(V, T, base=math.e).mean() == pytest.approx(
        metrics.mean_squared_log_error(T, V), rel=1e-12
    )
    assert numviz.mse(V, T).mean() == pytest.approx(metrics.mean_squared_error(T, V))
    assert numviz.ntl(V, T).mean() == pytest.approx(metrics.mean_absolute_error(T, V))
    np.testing.assert_allclose(numviz.huber(V, T, delta=2), scipy.special.huber(2, V - T))
    np.testing.assert_allclose(numviz.log_ratio(V, T), abs(np.log10(V / T)))


@pytest.mark.parametrize(("v", "t"), [(1e-12, 1e-6), (1e15 + 1, 1e15), (-3, 5), (0, 1e-15)])
def test_msle_keeps_its_digits(v, t):
    with mpmath.workdps(60):
        expected = ((mpmath.log1p(abs(v)) - mpmath.log1p(t)) / mpmath.ln(10)) ** 2
    assert float(numviz.msle(v, t, check=False)) == pytest.approx(float(expected), rel=1e-12, abs=0)


@pytest.mark.parametrize("name", LOSSES)
def test_gradcheck(name):
    v = torch.tensor([0.5, 3.0, 1.3], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: get_loss(name)(x, 1.0), v)


@pytest.mark.parametrize("name", LOSSES)
def test_closed_form_slopes_equal_autograd(name):
    loss, random = LOSSES[name], np.random.default_rng(1)
    t, far = torch.tensor(10 ** random.uniform(-15, 18, (2, 900)))
    cases = [(v, t) for v in (far, t * (1 + 1e-9), t * 0.7, t, 0 * t)] + [(far, 0 * t)]
    if not loss.needs_magnitudes:
        cases += [(-far, t), (far, -t), (-far, -t)]
    for constants in [{}, *({key: 1.0 if key != "base" else 2} for key in loss.constants)]:
        for v, t in cases:
            expected = loss_or_slope(get_loss(name, check=False, **constants), v, t, "dv")
            # Where T1 is flat its slope is a difference of two terms of size 1 / max(v, t).
            noise = 1e-13 / torch.maximum(v, t) if name == "mall" else 0
            error = (loss.slope(v, t, **constants) - expected).abs()
            assert (error <= 1e-9 * expected.abs() + noise).all()


@pytest.mark.parametrize("name", LOSSES)
def test_the_printed_formula_is_the_function(name):
    loss, v, t = LOSSES[name], torch.tensor(V), torch.tensor(T)
    assert loss.formula.defaults == loss.bind().constants
    torch.testing.assert_close(loss.formula(v, t), loss.function(v, t), rtol=1e-9, atol=0)


@pytest.mark.parametrize(
    ("v", "t", "scale"),
    [
        *[(1e9, 1e8, 1), (1e-3, 0, 1), (1e-3, 0, 1e-3), (-1e6, 1e6, 1), (1e15 + 1, 1e15, 1)],
        *[(-1e15 - 1, -1e15, 3), (1e-12, 1.5e-12, 1), (1e200, 1.1e200, 1), (-2, 1e-9, 1)],
    ],
)
def test_asinh_equals_mpmath(v, t, scale):
    with mpmath.workdps(60):
        apart = mpmath.asinh(mpmath.mpf(v) / scale) - mpmath.asinh(mpmath.mpf(t) / scale)
        expected = float(abs(apart) / mpmath.ln(10))
    assert float(numviz.asinh(v, t, scale=scale)) == pytest.approx(expected, rel=1e-12, abs=0)


def test_a_model_at_zero_moves_under_msle():
    v = torch.zeros((), dtype=torch.float64, requires_grad=True)
    numviz.msle(v, 7, base=math.e).backward()
    assert float(v.grad) == pytest.approx(-2 * math.log(8))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", LOSSES)
def test_a_slip_in_shapes_is_refused_but_a_grid_is_not(name):
    column, row = torch.ones(3, 1), torch.ones(3)
    with pytest.raises(numviz.InputError, match=r"broadcast to \(3, 3\)"):
        get_loss(name)(column, row)
    assert get_loss(name)(column, row[None]).shape == (3, 3)
    assert get_loss(name)(column, torch.ones(4)).shape == (3, 4)


def test_msle_warns_of_a_sign():
    with pytest.warns(UserWarning, match="compares sizes"):
        assert numviz.msle(-0.5, 0.5) == 0


def test_unknown_names():
    with pytest.raises(numviz.InputError, match="Choose from mall"):
        get_loss("mal")
    with pytest.raises(numviz.InputError, match="no constant 'gain'"):
        get_loss("ntl", gain=1)


def test_devices(caplog, monkeypatch):
    monkeypatch.delenv("NUMVIZ_DEVICE", raising=False)
    assert choose_device().type == ("cuda" if torch.cuda.is_available() else "cpu")
    assert choose_device("mps").type == "cpu"
    assert "no float64" in caplog.text
    monkeypatch.setenv("NUMVIZ_DEVICE", "cuda:99")
    with pytest.raises(numviz.InputError, match="not available"):
        choose_device()
    assert choose_device("cpu").type == "cpu"
