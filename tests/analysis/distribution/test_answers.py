"""What follows from a distribution: its answers, independent digits, phantoms and chart."""

import io
import itertools
import math
import re

import numpy as np
import pandas as pd
import pytest

import numviz
from numviz import InputError
from numviz.hf import add_nst, number_distribution
from numviz.render.data import to_csv
from numviz.render.image import to_image
from tests.analysis.distribution.toys import Scripted, random_model

TORN = {" 1999": 0.5, " 2000": 0.5}


def test_quantiles_and_best_guesses(scripted):
    numbers = scripted({"1": 0.2, "2": 0.4, "9": 0.2, "x": 0.2})
    assert numbers.quantile([0, 0.25, 0.26, 0.5, 0.76, 1]).tolist() == [1, 1, 2, 2, 9, 9]
    assert numbers.best_guess("ntl") == numbers.mode == numbers.median == 2
    assert numbers.best_guess("mse") == pytest.approx(3.5)
    assert numbers.best_guess("formula:(log(v)-log(t))^2") == pytest.approx(36**0.25)
    assert numbers.expected_loss("ntl", 4) == pytest.approx(3)
    assert numbers.expected_loss("formula:max(v-t,0)", 4) == pytest.approx(1.25)
    with pytest.raises(InputError, match="between 0 and 1"):
        numbers.quantile(50)


def test_mall_is_taken_over_a_few_negative_numbers_but_not_over_many(scripted):
    few = scripted({"-5": 0.01, "7": 0.99})
    assert few.best_guess("mall") == 7
    assert few.expected_loss("mall", 8) == pytest.approx(float(numviz.mall(7, 8)))
    assert "without the 1.0% of negative" in few.chart().notes[0]
    many = scripted({"-5": 0.4, "7": 0.6})
    with pytest.raises(InputError, match="40% of the model's numbers are negative"):
        many.best_guess("mall")
    assert many.best_guess("asinh") == 7


def test_independent_digits_keep_shapes_and_multiply_marginals(scripted):
    chances = {"19": 0.1, "20": 0.3, "-19": 0.1, "1.5": 0.1, "2.70": 0.1, "1 million": 0.3}
    independent = scripted(chances).independent
    expected = {10: 0.075, 19: 0.025, 20: 0.225, 29: 0.075, -19: 0.1, 1e6: 0.3}
    expected |= dict.fromkeys([1.5, 1.7, 2.5, 2.7], 0.05)
    found = dict(zip(independent.values.tolist(), independent.probabilities, strict=True))
    assert found == pytest.approx(expected)
    assert isinstance(independent, numviz.hf.NumberDistribution)
    assert (independent.mode, independent.exact_share) == (1e6, pytest.approx(1))


def test_too_many_independent_values_are_sampled(scripted):
    independent = scripted({str(digit) * 8: 1 for digit in range(1, 10)}).independent
    assert len(independent.values) <= 10_000 and independent.exact_share == 0
    assert independent.values @ independent.probabilities == pytest.approx(55_555_555, rel=1e-3)


def test_the_phantoms_of_1999_and_2000(scripted):
    assert scripted(TORN).phantoms is None
    numbers = scripted(TORN, phantoms=True)
    mixes = {float("".join(digits)) for digits in itertools.product("12", *["09"] * 3)}
    assert {phantom.value for phantom in numbers.phantoms.examples} == mixes - {1999, 2000}
    assert numbers.phantoms[:2] == (pytest.approx(14 / 16), 0)


def test_phantoms_with_nst(letters):
    tokenizer = add_nst(letters)
    chances = {" 19": 0.49, " 20": 0.49, " 10": 0.0199, " 29": 0.0001}
    numbers = number_distribution(Scripted(tokenizer, chances), tokenizer, "x", phantoms=True)
    assert numbers.phantoms.examples == (pytest.approx((29, 0.4901**2, 0.0001)),)


@pytest.mark.parametrize("spelling", ["{}", " ${:,}", " {:,}.0"])
def test_a_value_that_the_search_missed_is_no_phantom(scripted, spelling):
    flat = {spelling.format(value): 1 for value in range(1000, 4000)}
    numbers = scripted(flat, width=12, phantoms=True)
    assert len(numbers.values) < 100 < len(numbers.independent.values)
    assert numbers.phantoms.probability == 0


def test_an_unlikely_number_is_the_headline(scripted):
    numbers = scripted({"x": 0.9, "5": 0.1})
    assert numbers.headline.startswith("A number is unlikely to come next: 10.0%")
    assert numbers.headline in repr(numbers)
    assert numbers.chart().panels[0].title == "A number is unlikely here: 10.0%"


def test_a_space_at_the_end_of_the_prompt_is_named_if_a_number_is_unlikely(letters):
    model = random_model(letters, ends_after=4)
    spaced, plain = (number_distribution(model, letters, text, width=8) for text in ("x ", "x"))
    for numbers, chance, is_named in (
        (spaced, 0.1, True),
        (spaced, 0.9, False),
        (plain, 0.1, False),
    ):
        numbers.number_probability = chance
        assert ("ends in a space: try it without" in numbers.headline) == is_named


SPREAD = {str(value): 1 / (value - 90) for value in range(100, 900, 3)}


def test_a_sampled_result_says_how_rough_it_is_and_an_exact_one_does_not(scripted):
    exact, wider = scripted(SPREAD, width=2048), scripted(SPREAD, width=64)
    assert "rough" not in exact.headline and not exact.chart().notes
    for seed in range(3):
        rough = scripted(SPREAD, width=16, seed=seed)
        low, high = re.search(r"median may lie from (\d+) to (\d+)", rough.headline).groups()
        assert int(low) <= exact.median <= int(high) and wider.roughness < rough.roughness
    chart = rough.chart(loss="mse")
    assert "A larger width" in chart.notes[0] and "MSE" in chart.notes[1]
    assert dict(chart.readouts)["Best guess under MSE"].startswith("about ")


@pytest.mark.parametrize("target", [500, 1e6, -1e6])
def test_a_stem_is_one_value_and_a_sum_is_as_wide_as_its_range(scripted, target):
    numbers = scripted(SPREAD, width=16)
    panel = numbers.chart(target=target).panels[0]
    ranges, stems = panel.series[:2]
    assert "in each range" in panel.y.label and stems.x[0] == numbers.mode
    for value, height in zip(stems.x[1::3], stems.y[1::3], strict=True):
        true = SPREAD[f"{value:.0f}"] / sum(SPREAD.values())
        assert height == pytest.approx(true, rel=0.1)
    for low, high, height in zip(ranges.x[1::4], ranges.x[2::4], ranges.y[1::4], strict=True):
        inside = (low <= numbers.values) & (numbers.values < high)
        assert low < high and height == pytest.approx(numbers.probabilities[inside].sum())
    assert ranges.y[1::4].sum() > 0.95


def test_the_chart_marks_the_answers_and_exports_both_distributions(scripted):
    numbers = scripted({" 1999": 0.6, " 2000": 0.4}, phantoms=True)
    chart = numbers.chart(target=2000, loss="ntl")
    own, independent = chart.panels
    marks = {series.name: list(series.x) for series in own.series[1:]}
    assert marks == {"Median": [1999], "Greedy": [1999]} and own.rules[0].at == 2000
    assert 1000 in independent.series[1].x
    assert dict(chart.readouts)["Expected NTL"].startswith("0.6")
    table = pd.read_csv(io.StringIO(to_csv(chart)))
    assert table.groupby("distribution").size().to_dict() == {"independent": 16, "model": 2}
    assert table.loss.tolist() == (table.value - 2000).abs().tolist()
    assert numbers._repr_png_()[0].startswith(b"\x89PNG")


def test_it_is_live_in_a_notebook(scripted):
    pytest.importorskip("anywidget")
    widget = numviz.show(scripted(TORN), loss="ntl")
    widget.update(target=2001)
    assert dict(widget.chart().readouts)["Expected NTL"] == "1.5"


@pytest.mark.parametrize(
    "texts",
    [["0"], ["7"], ["0", "5 million"], ["-3", "0.001", "40"], ["-9000", "-2"], ["1", "9" * 30]],
)
def test_any_spread_lies_on_its_axis(scripted, texts):
    chart = scripted(dict.fromkeys(texts, 1), phantoms=True).chart(target=1)
    for panel in chart.panels:
        assert math.isclose(np.nansum(panel.series[0].y), 1)
        assert panel.x.range[0] < 1 < panel.x.range[1]
    assert to_image(chart, dpi=30)
