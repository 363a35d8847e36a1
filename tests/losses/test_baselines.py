import math

import mpmath
import numpy as np
import pytest
import scipy.special
import torch
from sklearn import metrics

import numviz
from numviz.analysis.gradients import loss_or_slope
from numviz.devices import choose_device
from numviz.losses import LOSSES, get_loss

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
    assert float(numviz.msle(v, t)) == pytest.approx(float(expected), rel=1e-12, abs=0)


@pytest.mark.parametrize("name", LOSSES)
def test_gradcheck(name):
    v = torch.tensor([0.5, 3.0, 1.3], dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: get_loss(name)(x, 1.0), v)


@pytest.mark.parametrize("name", [name for name, loss in LOSSES.items() if loss.slope])
def test_closed_form_slopes_equal_autograd(name):
    random = np.random.default_rng(1)
    t = torch.tensor(10 ** random.uniform(-15, 18, 900))
    far = torch.tensor(10 ** random.uniform(-15, 18, 900))
    cases = [far, t * (1 + 1e-9), t * 0.7, t, 0 * t]
    if not LOSSES[name].needs_magnitudes:
        cases.append(-far)
    for constants in [{}, *({key: 1.0 if key != "base" else 2} for key in LOSSES[name].constants)]:
        for v in cases:
            expected = loss_or_slope(get_loss(name, **constants), v, t, "dv")
            slope = LOSSES[name].slope(v, t, **constants)
            # Where T1 is flat its slope is a difference of two terms of size 1 / max(v, t).
            noise = 1e-13 / torch.maximum(v, t) if name == "mall" else 0
            assert ((slope - expected).abs() <= 1e-9 * expected.abs() + noise).all()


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
