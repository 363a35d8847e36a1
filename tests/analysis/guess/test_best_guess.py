import mpmath
import numpy as np
import pytest
import scipy.special
import scipy.stats

import numviz
from numviz.figures import get_figure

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
        ([1, 2], "formula:abs(v-t) - exp(v-9)", "falls without end"),
        ([1, 2], "formula:max(t-v, 0)", "stays level"),
        ([1, 2], "formula:0*v*t + 1", "every guess costs the same"),
        ([1, 2, 3, 1000], "formula:log(cosh(v-t))", "overflows .* against the sample 1000"),
        ([1, 5000], "formula:log(cosh(v-t))", "overflows"),
        ([-1, 2, 9], "formula:abs(v-t)/(v+t)", "toward a pole at 1"),
        ([1, 2, 9], "formula:log(abs(v-t))", "toward a pole"),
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


@pytest.mark.parametrize(
    ("samples", "formula", "expected"),
    [
        ([1, 2, 9], "abs(v-t)/((v+t)/2)", 2),
        ([-1, -2, -9], "-abs(v-t)/(v+t)", -2),
        ([1, 2, 9], "abs(v-t)/(20-v)", 2),
        ([1, 2, 9], "abs(v-t)/v", 9),
        ([1, 2], "(v-t+5)^2", -3.5),
        ([350, 20], "1-cos(pi*(v-t)/180)", 5),
        ([1, 2, 2, 3], "v != t", 2),
        ([1, 2, 9], "abs(v-t) - 9*(abs(v-t-3.33) < 0.001)", 4.329),
        ([0, 0, 3], "v - t*log(v)", 1),
        ([1, 2, 3, 4, 1e18], "abs(v-t)", 3),
        ([1, 2, 9, 1e18], "abs(v-t)", 5.5),
    ],
)
def test_poles_periods_and_giants_do_not_mislead(samples, formula, expected):
    assert numviz.best_guess(samples, f"formula:{formula}") == pytest.approx(expected, rel=1e-6)


def test_log_cosh_that_does_not_overflow_equals_mpmath():
    samples = [1, 2, 3, 1000]
    root = mpmath.findroot(lambda v: sum(mpmath.tanh(v - t) for t in samples), 2)
    found = numviz.best_guess(samples, "formula:logaddexp(v-t, t-v) - log(2)")
    assert found == pytest.approx(float(root), rel=1e-6)


def test_samples_that_lie_close_far_from_0():
    assert numviz.best_guess(1.7e12 + np.array([0, 1, 10]), "mse") - 1.7e12 == pytest.approx(
        11 / 3, abs=1e-3
    )


def numpy_mall(v, t, exponent=1.2):
    precision = abs(v - t) ** exponent / (np.minimum(v, t) + 0.001 * np.maximum(v, t))
    return np.log10(1 + precision) + 0.01 * abs(np.log10(v / t)) ** 3


IN_NUMPY = {
    "mall": numpy_mall,
    "huber": lambda v, t: scipy.special.huber(1, v - t),
    "formula:abs(v-t)/((v+t)/2)": lambda v, t: abs(v - t) / ((v + t) / 2),
    "formula:sqrt(abs(v-t))": lambda v, t: np.sqrt(abs(v - t)),
    "formula:log1p((v-t)^2)": lambda v, t: np.log1p((v - t) ** 2),
    "formula:min(log(v/t)^2, 1)": lambda v, t: np.minimum(np.log(v / t) ** 2, 1),
    "formula:1 - exp(-(v/t - 2)^2)": lambda v, t: 1 - np.exp(-((v / t - 2) ** 2)),
    "formula:v - t*log(v)": lambda v, t: v - t * np.log(v),
    "formula:where(v>t, 1, 5)*(v-t)^2": lambda v, t: np.where(v > t, 1, 5) * (v - t) ** 2,
}


@pytest.mark.slow
@pytest.mark.parametrize("loss", IN_NUMPY)
@pytest.mark.parametrize("count", [3, 8, 40, 200, 5000])
def test_no_guess_of_a_fine_grid_is_better(loss, count):
    random = np.random.default_rng(count)
    centres = random.uniform(-2, 4, 3)
    samples = 10 ** random.normal(random.choice(centres, count), random.uniform(0.05, 0.8))
    weights = random.uniform(0.1, 1, count)
    grid = np.append(np.geomspace(samples.min() / 10, samples.max() * 10, 2000), samples[:200])
    least = min(IN_NUMPY[loss](v, samples) @ weights for v in grid)
    found = IN_NUMPY[loss](numviz.best_guess(samples, loss, weights=weights), samples) @ weights
    assert found <= least + (1e-9 if count < 3200 else 1e-5) * abs(least)


def test_many_samples_give_the_closed_forms():
    samples = np.random.default_rng(0).standard_cauchy(50_001)
    assert numviz.best_guess(samples, "ntl") == np.median(samples)
    assert numviz.best_guess(samples, "mse") == pytest.approx(samples.mean(), rel=1e-5)
    pinball = numviz.best_guess(samples, "formula:max(q*(t-v),(q-1)*(t-v))", q=0.99)
    assert pinball == np.quantile(samples, 0.99, method="inverted_cdf")


@pytest.mark.parametrize("formula", ["0*v*t", "abs(v-t)^0", "0*log(v/t)", "0*sqrt(1e8-v^2) + t"])
def test_a_constant_loss_has_no_best_guess(formula):
    chart = get_figure("best_guess").chart(losses=f"formula:{formula}", spread=0.2)
    assert not chart.readouts
    assert chart.notes == [f"{formula} has no best guess here: every guess costs the same."]
