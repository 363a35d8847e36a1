import json
import re

import numpy as np
import pytest
import scipy.stats

import numviz
from numviz.analysis.report_card import report_card
from numviz.figures import get_figure
from numviz.losses import find_loss

SHAPE = (
    "zero-at-target",
    "monotone",
    "symmetric",
    "scale-invariant",
    "finite-at-zero",
    "sees-sign",
)
T1 = "log10(1 + abs(v-t)^1.2/(min(v,t) + 0.001*max(v,t)))"
T2 = "0.01*abs(log10(v)-log10(t))^3"


def failing(loss, among=SHAPE, **options):
    return [c.id for c in report_card(loss, **options) if not c.holds and c.id in among]


@pytest.mark.parametrize(
    ("loss", "constants", "expected"),
    [
        ("mall", {}, ["scale-invariant", "sees-sign"]),
        ("mall", {"exponent": 1}, ["sees-sign"]),
        ("mall", {"exponent": 0.8, "gain": 0}, ["monotone", "scale-invariant", "sees-sign"]),
        ("ntl", {}, ["scale-invariant"]),
        ("mse", {}, ["scale-invariant"]),
        ("huber", {}, ["scale-invariant"]),
        ("asinh", {}, ["scale-invariant"]),
        ("msle", {}, ["scale-invariant", "sees-sign"]),
        ("log-ratio", {}, ["finite-at-zero", "sees-sign"]),
        ("formula:max(q*(t-v),(q-1)*(t-v))", {"q": 0.9}, ["symmetric", "scale-invariant"]),
        ("formula:max(q*(t-v),(q-1)*(t-v))", {"q": 0.5}, ["scale-invariant"]),
        ("formula:2*abs(v-t)/(abs(v)+abs(t))", {}, ["finite-at-zero"]),
        ("formula:logaddexp(v-t,t-v)-log(2)", {}, ["scale-invariant"]),
        ("formula:(log(1+v)-log(1+t))^2", {}, ["scale-invariant", "sees-sign"]),
        ("formula:abs(v-t)/t", {}, ["symmetric", "finite-at-zero", "sees-sign"]),
        ("formula:abs(v-t)+0.001", {}, ["zero-at-target", "scale-invariant"]),
        ("formula:abs(v-t)*exp(-abs(v-t)/1e6)", {}, ["monotone", "scale-invariant", "sees-sign"]),
        ("formula:abs(v-t)*where(v>1e9*t,2,1)", {}, ["symmetric", "scale-invariant"]),
        ("formula:sqrt(-v-t)", {}, list(SHAPE)),
    ],
)
def test_verdicts(loss, constants, expected):
    assert failing(loss, **constants) == expected


@pytest.mark.parametrize("loss", ["mall", "msle", "formula:v-t", "formula:abs(v-t)*exp(-v/1e6)"])
def test_the_evidence_can_be_recomputed(loss):
    text = " ".join(check.evidence for check in report_card(loss))
    quoted = re.findall(r"L\(([-\d.e]+), ([-\d.e]+)\) = (-?[\d.]*\d(?:e-?\d+)?)", text)
    assert len(quoted) >= 4
    for v, t, value in quoted:
        computed = find_loss(loss).bind().values(float(v), float(t))
        assert float(computed) == pytest.approx(float(value), rel=1e-3)


def test_the_range_matters():
    slopes = ("steady-slope", "steady-log-slope", "float16", "bfloat16")
    assert failing("mall", slopes) == ["steady-slope", "float16"]
    assert failing("ntl", slopes) == ["steady-log-slope", "float16"]
    assert failing("mse", slopes, low=1, high=100) == ["steady-log-slope"]
    assert failing("mse", slopes, low=1, high=1000) == list(slopes[:3])
    assert failing("mse", low=1e-15, high=1e-13) == ["scale-invariant"]


def test_mall_typed_gets_the_same_card():
    """Its formula alone is infinite at 0, where the built-in one follows a convention."""
    built_in = {check.id: check for check in report_card("mall")}
    plain = [c.id for c in report_card(f"formula:{T1} + {T2}") if c != built_in[c.id]]
    assert plain == ["finite-at-zero"]
    whole = f"formula:where(v == t, 0, {T1}) + where(v*t > 0, {T2}, 0)"
    assert [c.verdict for c in report_card(whole)] == [c.verdict for c in built_in.values()]


def test_the_command(cli):
    status, out, _ = cli("report", "--loss", "formula:abs(log(v/t))^p", "--set", "p=2", "--json")
    verdicts = {check["id"]: check["verdict"] for check in json.loads(out)["checks"]}
    assert not status and [verdicts[name] for name in SHAPE] == ["holds"] * 4 + ["fails"] * 2
    assert "fails  scale-invariant" in cli("report", "--low", "1e-3", "--high", "1e9")[1]
    assert "at least double" in cli("report", "--low", "5", "--high", "1")[2]
    assert "huber (delta=1)" in " ".join(cli("report", "--help")[1].split())


BELL = 10 ** scipy.stats.norm.ppf((np.arange(2001) + 0.5) / 2001)


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        (100 * BELL, (87, 100, 107, 1337)),
        (1e-6 * BELL, (1.02e-6, 1e-6, 1.34e-5, 1.34e-5)),
        ([1] * 6 + [1e12] * 4, (1.1e5, 1, 9.5e4, 4e11)),
    ],
)
def test_best_guesses(samples, expected):
    found = [numviz.best_guess(samples, loss) for loss in ("mall", "ntl", "msle", "mse")]
    assert found == pytest.approx(expected, rel=0.04 if len(samples) == 10 else 0.01)


@pytest.mark.parametrize("seed", range(8))
def test_best_guesses_equal_their_closed_forms(seed):
    random = np.random.default_rng(seed)
    sizes = 10 ** random.normal(random.uniform(-6, 9), 1.5, random.integers(20, 60))
    signed = sizes * random.choice([-1, 1], len(sizes))
    assert numviz.best_guess(signed, "ntl") == pytest.approx(np.median(signed), rel=1e-6)
    assert numviz.best_guess(signed, "mse") == pytest.approx(signed.mean(), abs=1e-6 * signed.std())
    log_mean = np.expm1(np.log1p(sizes).mean())
    assert numviz.best_guess(sizes, "msle") == pytest.approx(log_mean, rel=1e-5)
    quantile = np.quantile(signed, 0.777, method="inverted_cdf")
    assert numviz.best_guess(signed, "formula:max(q*(t-v),(q-1)*(t-v))", q=0.777) == quantile
    assert numviz.best_guess(sizes, lambda v, t: (v - 30 * t) ** 2) == pytest.approx(
        30 * sizes.mean(), rel=1e-6
    )
    grid = np.append(np.geomspace(sizes.min(), sizes.max(), 3000), sizes)
    least = numviz.mall(grid[:, None], sizes[None]).mean(1).min()
    assert numviz.mall(numviz.best_guess(sizes), sizes).mean() <= least + 1e-12


@pytest.mark.parametrize(
    ("samples", "loss", "message"),
    [
        ([], "mse", "takes 1 to"),
        ([1, np.nan], "mse", "finite"),
        (["a"], "mse", "must be numbers"),
        ([1, -2], "mall", "no value for the sample -2"),
        ([0, 1], "log-ratio", "no finite mean"),
        ([1, 2], "formula:v-t", "falls without end"),
    ],
)
def test_no_best_guess(samples, loss, message):
    with pytest.raises(numviz.InputError, match=message):
        numviz.best_guess(samples, loss)


def test_the_best_guess_presets_make_their_points():
    figure = get_figure("best_guess")
    tiny, groups, giant, pinball = (
        {name: guess for name, guess, *_ in figure.chart(**texts).data().rows}
        for texts in figure.presets.values()
    )
    assert tiny["msle"] == pytest.approx(1e-6 * np.exp(np.log(10) ** 2 / 2), rel=0.01)
    assert 1e4 < groups["mall"] < 1e6 and groups["ntl"] == 1
    assert [name for name, guess in giant.items() if guess > 200] == ["mse"]
    assert list(pinball.values()) == pytest.approx([100, 100 * 10**1.2816], rel=0.06)


def test_a_counterexample_has_the_digits_that_show_it():
    checks = report_card("formula:abs(asinh(v/s)-asinh(t/s))", s=0.001)
    (evidence,) = (check.evidence for check in checks if check.id == "scale-invariant")
    first, second = re.findall(r"= ([\d.]*\d)", evidence)
    assert first != second


def test_a_root_has_no_slope_at_the_target():
    losses = ["mall", "ntl", "asinh", "log-ratio", "formula:abs(v-t)^1.2", "formula:sqrt(abs(v-t))"]
    assert [loss for loss in losses if failing(loss, ["slope-at-target"])] == losses[-1:]
