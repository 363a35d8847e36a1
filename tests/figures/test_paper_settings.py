"""The paper's figures away from their defaults: other losses, captions, notices and controls."""

import numpy as np
import pytest
import torch

from numviz import InputError
from numviz.analysis.aggregation.sum_figure import moving_average
from numviz.analysis.aggregation.sums import aggregated_loss
from numviz.analysis.aggregation.tokens_view import splits
from numviz.figures import get_figure
from numviz.figures.settings import Slider, controls_of, with_value
from numviz.render.data import to_csv

SCALED = "formula:k*abs(v-t)"


def words_of(name, **texts):
    figure = get_figure(name)
    return " ".join([figure.title, figure.look_for, *figure.caption(figure.read(texts))])


def lines_of(chart):
    return {s.name: s for panel in chart.panels for s in panel.series if s.kind == "line"}


@pytest.mark.parametrize("name", ["fig3", "fig4", "fig5", "fig6", "fig7", "fig8", "fig9"])
def test_a_typed_loss_joins_a_figure_with_its_slider(name):
    figure = get_figure(name)
    usual, once, twice = (
        lines_of(figure.chart(**values))
        for values in ({}, *({"losses": SCALED, "k": k} for k in (1, 2)))
    )
    added = once.keys() - usual.keys()
    assert added and all(np.array_equal(usual[key].y, once[key].y) for key in usual)
    for key in added:
        np.testing.assert_allclose(twice[key].y, 2 * once[key].y)
    assert isinstance(controls_of(figure.read({"losses": SCALED}))["k"], Slider)


@pytest.mark.parametrize("name", ["slots", "boundary"])
def test_a_function_scores_tokens(name):
    def absolute(v, t):
        return (v - t).abs()

    figure = get_figure(name)
    assert figure.chart(loss=absolute).readouts == figure.chart(loss="ntl").readouts
    assert "no finite value for" in figure.chart(loss="log-ratio").notes[0]


def test_a_loss_without_a_value_is_noted_while_the_others_draw():
    chart = get_figure("fig6").chart(losses="formula:sqrt(v-t)")
    assert "has no finite value" in chart.notes[0]
    assert np.isfinite(lines_of(chart)["MALL"].y).all()
    assert "has no finite value" in get_figure("fig5").chart(losses="log-ratio").notes[0]


@pytest.mark.parametrize("pairing", ["auto", "position"])
@pytest.mark.parametrize(("target", "high"), [(1, 10**9), (4321, 10**6), (10**12, 1000)])
def test_figure_5_sums_what_the_library_sums(target, high, pairing):
    curves = "nst-mall,bpe-mall"
    lines = lines_of(
        get_figure("fig5").chart(target=target, high=high, pairing=pairing, curves=curves)
    )
    for scheme in ("nst3", "bpe-r2l"):
        raw = lines[f"{scheme} + MALL, raw"]
        v = torch.from_numpy(raw.x).long()
        expected = aggregated_loss(v, torch.tensor(target), scheme, pairing=pairing)
        np.testing.assert_allclose(raw.y, expected, rtol=1e-10)


def test_a_gap_or_a_huge_value_stays_in_its_window():
    values = np.array([1e30, np.nan, 1, 2, 3, 4])
    assert moving_average(values, 3)[3:].tolist() == [2, 3, 3.5]


def test_legends_use_the_papers_words_and_the_csv_keeps_its_names():
    chart = get_figure("fig5").chart(window=7)
    labels = [series.label for series in lines_of(chart).values()]
    assert labels[1::2] == ["BPE (R2L) + NTL, 7-point average", "TST + MALL, 7-point average"]
    assert '"nst3 + MALL, average"' in to_csv(chart)


def test_figures_3_and_4_offer_every_pair():
    figure = get_figure("fig3")
    lines = lines_of(figure.chart(**next(iter(figure.presets.values()))))
    assert list(lines) == ["bpe-r2l + NTL", "nst3 + NTL", "bpe-r2l + MALL", "nst3 + MALL"]
    falls = [bool((np.diff(line.y) < 0).any()) for line in lines.values()]
    assert falls == [True, False, True, False]


def test_figure_2_names_its_curves_unless_they_coincide():
    def names(**values):
        return [label.text for label in get_figure("fig2").chart(**values).panels[0].labels]

    assert len(names()) == 11 and names()[0] == "s = 10⁻¹⁵"
    assert names(exponent=1) == ["every s"]


def test_figure_10_marks_its_triple_and_can_collapse():
    figure = get_figure("fig10")
    before, _, triple = figure.chart().panels
    frame = before.series[-1]
    assert (min(frame.x), max(frame.x)) == triple.x.range
    assert np.ptp(triple.x.range) == pytest.approx(np.ptp(triple.y.range))
    collapsed = figure.chart(**figure.presets["Collapse scores 0"])
    curve, readouts = collapsed.panels[1].series[1], dict(collapsed.readouts)
    assert np.ptp(curve.x) == np.ptp(curve.y) == 0
    assert readouts["Triangle Loss"].endswith("→ 0") and readouts["Variance"].endswith("→ 0.000")


def test_captions_follow_the_settings():
    assert "5 starred cells" in words_of("table1")
    starred = sum(
        "*" in cell for row in get_figure("table1").chart(exponent=1).table.rows for cell in row
    )
    assert starred > 5 and f"{starred} starred cells" in words_of("table1", exponent="1")
    changed = words_of("fig6", low="1e-3", high="1e9", target="12345")
    assert "33" not in changed and "the target is 12345, v runs from 0.001 to 1e9" in changed
    assert "998" in words_of("fig3") and "998" not in words_of("fig3", target="500")
    assert "2.1485" in words_of("boundary") and "1999" not in words_of("boundary", target="5")
    assert get_figure("fig1").chart(target=12345).panels[1].title == "Target t = 12345"


def test_table_1_never_passes_a_rounded_cell_for_an_exact_one():
    table = get_figure("table1").chart(rows="1000 : 2234; 1e200 : 1", losses="huber").table
    assert (table.rows[0][2], table.rows[9][3], table.rows[10][2]) == ("9.98e5", "1234", "> 1e308")
    assert {row for row, _ in table.marked} == {9, 10}
    assert (table.columns[-1], table.rows[9][-1]) == ("Huber", "1233.5")


@pytest.mark.parametrize(
    ("values", "notice", "outcomes"),
    [
        ({"edits": "2 = 0.9 : 0.5"}, "add up to 1.4, so they are scaled to 0.643 : 0.357", 4),
        ({"candidates": "1999,2000"}, "as 2 numbers", 4),
        ({"candidates": "199,200"}, "as one number", 1),
        ({"weights": "3,1"}, "as 2 numbers", 4),
        ({"temperature": 2}, "Temperature changes nothing", 4),
    ],
)
def test_the_boundary_says_how_it_read_its_fields(values, notice, outcomes):
    chart = get_figure("boundary").chart(**values)
    assert len(chart.notes) == 1 and notice in chart.notes[0]
    assert len(chart.to_frame()) == outcomes


@pytest.mark.parametrize(
    ("name", "field", "text"),
    [
        *(("boundary", "edits", text) for text in ("2 = 1", "3 = 1 : 1", "2", "2 = 0 : 0", "1=x")),
        *(("boundary", "weights", text) for text in ("1", "x", "-1; 1")),
        *(("boundary", "candidates", text) for text in ("", "x", "-1; 2", "1e30")),
        *(("boundary", "target", text) for text in ("x", "-1", "1e30")),
        ("slots", "pred", "x"),
        ("slots", "target", "1e30"),
        ("table1", "rows", "1 : x"),
    ],
)
def test_a_message_names_its_field(name, field, text):
    with pytest.raises(InputError) as raised:
        get_figure(name).chart(**{field: text})
    assert raised.value.setting == field


@pytest.mark.parametrize("function", ["linear", "power", "log", "mall"])
def test_no_go_shows_only_sliders_that_act(function):
    figure = get_figure("nogo")
    settings = figure.read({"function": function})
    for name, control in controls_of(settings).items():
        if isinstance(control, Slider):
            is_shown = not control.hidden and (not control.when or function in control.when[1])
            moved = figure.build(with_value(settings, name, control.stops[-1]))
            assert (to_csv(moved) != to_csv(figure.build(settings))) == is_shown, name


def test_the_tokenizers_page_knows_a_sign_and_its_rare_schemes():
    found = splits("-0.05", real=False)
    assert all(split.has_sign for split in found)
    assert not any(split.has_sign for split in splits("0.05", real=False))
    usual = [split.name for split in found if not split.is_rare]
    assert usual == ["TST", "BPE (R2L)", "BPE (L2R)", "NST (digits)"]


@pytest.mark.parametrize("slope", [1e-15, 0.003, 2e9])
def test_no_go_follows_the_slope(slope):
    chart = get_figure("nogo").chart(function="linear", slope=slope)
    readouts = dict(chart.readouts)
    assert float(readouts["F at 1000"]) == pytest.approx(1000 * slope, rel=1e-3, abs=0)
    assert float(readouts["F just below"]) == pytest.approx(1000 * slope, rel=1e-3, abs=0)
    ends = [float(end) / slope for end in readouts["A linear f runs"].split(" to ")]
    assert ends == pytest.approx([1e-15, 1e18], rel=1e-9, abs=0) and readouts["Jump"] == "0"
    sums = chart.to_frame().query("series == 'F(x)'")
    assert sums.y.tolist() == pytest.approx((slope * sums.x).tolist(), rel=1e-9, abs=0)


@pytest.mark.parametrize(("exponent", "is_endless"), [(0.5, True), (1, True), (1.05, False)])
def test_no_go_gives_no_limit_for_a_sum_that_has_none(exponent, is_endless):
    chart = get_figure("nogo").chart(function="mall", exponent=exponent)
    assert dict(chart.readouts)["F just below"].startswith(">") == is_endless
    assert len(chart.panels[0].series[1].x) == (not is_endless)


def test_the_boundary_rounds_a_half_up():
    chart = get_figure("boundary").chart(weights="1; 3")
    assert "1000\np = 0.188\nphantom" in [label.text for label in chart.panels[0].labels]
    assert "1999\np = 0.063" in [label.text for label in chart.panels[0].labels]


def test_a_negative_row_of_table_1_keeps_the_losses_that_have_a_value():
    table = get_figure("table1").chart(rows="2 : -1", losses="asinh").table
    row = dict(zip(table.columns, table.rows[-1], strict=True))
    assert (row["MSE"], row["MAE (NST)"], row["MALL"]) == ("9", "3", "no value")


def test_a_token_without_a_loss_leaves_the_decoded_loss():
    slots = dict(get_figure("slots").chart(loss="formula:abs(log10(v/t))", pred=100).readouts)
    assert (slots["Decoded"], slots["Aggregated"]) == ("1", "> 1e308")
    torn = dict(get_figure("boundary").chart(loss="formula:abs(v-t)/t").readouts)
    assert (torn["Expected decoded loss"], torn["Expected per-token loss"]) == ("0.25", "no value")


def test_a_loss_below_zero_is_named_on_a_log_axis():
    figure, loss = get_figure("fig6"), "formula:abs(v-t)-5"
    assert "goes below 0" in figure.chart(losses=loss).notes[0]
    assert not figure.chart(losses=loss, log_y=False).notes
