"""A pasted loss gives what its own library computes, or is refused with the cause."""

import math
import textwrap
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from latex2mathml.converter import convert
from sklearn import metrics

from numviz import InputError
from numviz.figures import get_figure
from numviz.figures.settings import controls_of
from numviz.losses import find_loss, get_loss
from numviz.losses.formula import Formula

V, T = np.random.default_rng(0).uniform(0.1, 6, (2, 200))


def mean_of(text):
    loss = find_loss(f"formula:{text}")
    assert ElementTree.fromstring(convert(loss.latex)) is not None
    assert find_loss(loss.name) is loss and "\n" not in loss.name
    scope = {"torch": torch}
    exec(loss.formula.python("copied", {}), scope)
    losses = loss.bind()(V, T)
    torch.testing.assert_close(scope["copied"](torch.tensor(V), torch.tensor(T)), losses)
    return float(losses.mean())


@pytest.mark.parametrize(
    "text",
    [
        *["abs(v-target)", "abs(v-y)", "abs(y_pred-y_true)", "abs(pred-label)", "abs(x-y)"],
        *["abs(input-target)", "abs(ŷ-y)", "loss = abs(y_hat - t)", "return abs(preds - targets)"],
    ],
)
def test_the_usual_names(text):
    assert Formula(text).tree == Formula("abs(v-t)").tree
    assert get_loss(f"formula:{text}")(70, 5) == 65


@pytest.mark.parametrize(
    "code",
    [
        "(pred - target).abs().mean()",
        "(pred - target).pow(2).mean(dim=-1)",
        "torch.clamp(pred - target, min=0.5) + torch.clamp(target - pred, max=1, min=-1)",
        "(pred - target).clamp(0, 2) + pred.clamp_min(3) + target.clip(max=2)",
        "torch.max(0.9 * (target - pred), -0.1 * (target - pred))",
        "torch.max(pred - target, torch.zeros_like(pred)) + pred.min(torch.tensor(2.0))",
        "(pred > target).double() * 3 + (pred <= 2).to(pred.dtype)",
        "pred.where(pred < target, target * 2)",
        "torch.where((pred > 1) & ~(target > 3) | (pred > 5), pred, -target)",
        "F.relu(pred - target) + F.softplus(target - pred)",
        "0.3 * F.mse_loss(pred, target) + F.l1_loss(pred.log1p(), target.log1p()) / 2",
        "F.huber_loss(pred, target, delta=2, reduction='none') * target",
        "torch.nn.functional.smooth_l1_loss(pred, target, beta=0.5)",
        "1 - torch.cos(math.pi * (pred - target) / 180) + torch.sin(pred - target) ** 2",
        "((pred - target + 2) % 4 - 2).abs() + torch.floor(pred) + torch.erf(target)",
        "(pred.squeeze() - target.view(-1).detach()).square().mean()",
    ],
)
def test_torch(code):
    scope = {"torch": torch, "F": torch.nn.functional, "math": math}
    expected = eval(code, scope | {"pred": torch.tensor(V), "target": torch.tensor(T)})
    assert mean_of(code) == pytest.approx(float(expected.mean()), rel=1e-12)


@pytest.mark.parametrize(
    "code",
    [
        "np.mean(np.maximum(y_true - y_pred, 0), axis=0)",
        "np.mean((np.log1p(y_pred) - np.log1p(y_true)) ** 2)",
        "100 * np.mean(np.abs((y_true - y_pred) / np.clip(y_true, 1, None)))",
        "np.clip(y_pred, a_min=-np.inf, a_max=y_true) + np.power(np.e, -y_true)",
        "(y_pred > y_true) * 2 + (y_pred < 1).astype(int)",
        "np.abs(np.arctan2(np.sin(y_pred - y_true), np.cos(np.deg2rad(y_pred - y_true))))",
    ],
)
def test_numpy(code):
    expected = eval(code, {"np": np, "y_pred": V, "y_true": T})
    assert mean_of(code) == pytest.approx(np.mean(expected), rel=1e-12)


HUBER = '''
    import tensorflow as tf

    @tf.function
    def huber(y_true, y_pred, delta: float = 1.5) -> tf.Tensor:
        """Squared near the target, absolute beyond (robust)."""
        error = y_true - y_pred  # signed, not absolute
        is_small = tf.less(tf.abs(error), delta)
        return tf.reduce_mean(
            tf.where(is_small, 0.5 * tf.square(error), delta * (tf.abs(error) - 0.5 * delta)),
            axis=-1,
        )
'''
PINBALL = """
    def quantile_loss(q=0.9):
        def loss(y_true, y_pred):
            e = y_true - y_pred
            return K.mean(K.maximum(q * e, (q - 1) * e), axis=-1)
        return loss
"""
MODULE = """
    class QuantileLoss(nn.Module):
        def __init__(self, quantile=0.9):
            super().__init__()
            self.q = quantile
            self.scale = 2

        def forward(self, pred, target):
            scale = target - pred
            return self.scale * torch.max(self.q * scale, (self.q - 1) * scale).mean()
"""
MAPE = """
    def mape(y_true, y_pred):
        y_true, y_pred = np.array(y_true), np.array(y_pred)
        return np.mean(np.abs((y_true - y_pred) / y_true))
"""
MSLE = """
    def forward(self, y_pred, y_true):
        y_pred = K.clip(y_pred, K.epsilon(), None)
        loss = K.log(y_pred + 1.)
        loss -= tf.math.log(tf.cast(y_true, y_pred.dtype) + 1.)
        return self.weight * K.mean(loss ** 2)
"""


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("K.mean(K.square(y_pred-y_true))", metrics.mean_squared_error(T, V)),
        ("mae = lambda y_true, y_pred: K.abs(y_pred - y_true)", metrics.mean_absolute_error(T, V)),
        ("K.cast(y_pred > y_true, K.floatx())", np.mean(V > T)),
        ("2*v if 1 < v < t else 0", np.mean(2 * V * (V > 1) * (V < T))),
        ("(v>t)*a", np.mean(V > T)),
        ("abs(v-t)\n  + 2*t", np.mean(abs(V - T) + 2 * T)),
        (HUBER, torch.nn.functional.huber_loss(torch.tensor(V), torch.tensor(T), delta=1.5)),
        (PINBALL, metrics.mean_pinball_loss(T, V, alpha=0.9)),
        (MODULE, 2 * metrics.mean_pinball_loss(T, V, alpha=0.9)),
        (MAPE, metrics.mean_absolute_percentage_error(T, V)),
        ("v, t = t, v; v / t", np.mean(T / V)),
        ("np.sum((y_true-y_pred)**2)/len(y_true)", metrics.mean_squared_error(T, V)),
        ("(v - t).abs().sum() / t.shape[0]", metrics.mean_absolute_error(T, V)),
        (MSLE, metrics.mean_squared_log_error(T, V)),
    ],
)
def test_keras_and_whole_functions(code, expected):
    assert mean_of(textwrap.dedent(code)) == pytest.approx(float(expected), rel=1e-12)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("K.sqrt(K.mean(K.square(y_pred - y_true)))", "use of a mean depends on all the pairs"),
        ("np.sum(abs(v - t)) / np.sum(abs(t))", "use of a sum"),
        ("abs(v - t) / t.mean()", "use of a mean"),
        ("mean(v - t) * mean(v - t)", "use of a mean"),
        ("mean(v - t).square()", "use of a mean"),
        ("mean(v) - t", "use of a mean"),
        ("mean(abs(v - t)) + sum(v)", "use of a mean"),
        ("F.mse_loss(pred, target) ** 0.5", "use of a mean"),
        ("n = len(t); np.sum(abs(v - t)) / n", "write mean(x)"),
        ("np.sqrt(np.sum((v - t)**2) / len(t))", "use of a mean"),
        ("F.poisson_nll_loss(pred, target)", "'poisson_nll_loss'. Write out its formula."),
        ("np.median(abs(v - t))", "median depends on all the pairs"),
        ("np.max(v - t, 0)", "write maximum(a, b)"),
        ("torch.max(v - t, 0)", "write maximum(a, b)"),
        ("(v - t).max()", "write maximum(a, b)"),
        ("(v - t).astype(int)", "argument of astype has no meaning"),
        ("torch.round(v - t, decimals=2)", "argument of round has no meaning"),
        ("torch.add(v, t, alpha=2)", "argument of add has no meaning"),
        ("F.relu(v - t, alpha=0.1)", "argument of relu has no meaning"),
        ("mean(v - t, axis=open('x'))", "argument of mean has no meaning"),
        ("abs(v - t) / v.detach()", "slope differ"),
        ("y_pred[:, 0] - y_true", "takes no index"),
        ("t * (y_true - y_pred)", "Both t and y_true are names of the target"),
        ("abs(v-t)/y_true", "Both t and y_true"),
        ("abs(v-t)/target", "Both t and target"),
        ("abs(v-t)/Target", "Both t and Target"),
        ("abs(v-t)/(pred + 1)", "Both v and pred"),
        ("abs(v-t)*Y_pred", "Both v and Y_pred"),
        ("mean(abs(v-t))/Labels", "use of a mean"),
        ("(a - b).abs().mean()", "needs the prediction"),
        ("e = v - t\nif e > 0:\n  return e\nreturn -e", "Write a choice as where"),
        ("return v - t; return t", "name = value"),
        ("a=v*t;" + "a=a*a;" * 30 + "a", "over 1,000 parts"),
        ("#" * 5000, "the limit is 4,000"),
    ],
)
def test_what_has_no_meaning_for_one_pair_is_refused(code, cause):
    with pytest.raises(InputError) as caught:
        find_loss(f"formula:{code}")
    assert cause in str(caught.value)


def test_eps_starts_small_on_a_logarithmic_slider():
    figure, loss = get_figure("report"), "formula:abs(v-t)/(t+eps)"
    slider = controls_of(figure.read({"loss": loss}))["eps"]
    assert slider.default == 1e-8 and slider.log
    assert get_loss(loss)(1, 0) == pytest.approx(1e8)
    for stored in (0, 3.5):
        assert (
            figure.read({"loss": loss, "eps": str(stored)}).bound(loss).constants["eps"] == stored
        )


def test_beside_v_and_t_a_single_letter_stays_a_constant():
    loss = "formula:y*abs(v-t) + T + floor"
    settings = get_figure("report").read({"loss": loss, "y": "2", "formula.T": "3"})
    assert settings.bound(loss)(5, 1) == 12


def test_it_is_typeset_in_v_and_t():
    assert Formula("K.mean((y_pred > y_true) * np.pi)").latex == r"\left[v > t\right]\cdot \pi "
