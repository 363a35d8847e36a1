"""An author's own title, axis labels and series names."""

import html
from pathlib import Path

import matplotlib
import pytest
from matplotlib import font_manager
from matplotlib.text import Text

from numviz import InputError
from numviz.figures import get_figure
from numviz.figures.chart import Axis, Chart, Label, Panel, Series, Table
from numviz.render.data import to_csv
from numviz.render.image import drawn, to_image


def printed(chart, **options):
    with drawn(chart, **options) as figure:
        return [text.get_text() for text in figure.findobj(Text)]


def lines(*names, **more):
    series = [Series(name, [0, 1], [0, 1]) for name in names]
    return Chart([Panel(Axis("x"), Axis("y"), series)], **more)


def legend(chart):
    return [trace.name for trace in chart.to_plotly().select_traces({"showlegend": True})]


def test_each_panel_can_have_its_own_words_even_on_a_shared_axis():
    chart = get_figure("fig1").chart()
    own = chart.reworded(
        title="Mine", x_label="Mass", y_label=[None, "Second"], panel_titles=["", None, "Large"]
    )
    texts = printed(own)
    assert texts.count("Mass") == 3 and {"Mine", "Loss", "Second", "Large"} <= {*texts}
    assert [text for text in texts if "Target" in text] == ["Target t = 1"]
    assert own.to_plotly().layout.title.text == "Mine"
    assert chart.panels[0].x.label == "Prediction v"


@pytest.mark.parametrize("name", ["fig8", "fig5", "best_guess", "playground", "logits", "table1"])
def test_a_series_is_renamed_wherever_it_shows_but_not_in_the_csv(name):
    figure = get_figure(name)
    chart = figure.for_print(figure.settings())
    chart.notes = []
    own = chart.reworded(series={"MALL": "=Ours"}, title=None)
    before, after = " ".join(printed(chart)), " ".join(printed(own))
    assert "MALL" in before and "MALL" not in after and "=Ours" in after
    assert to_csv(own) == to_csv(chart)


def test_hover_texts_and_direct_labels_follow_and_names_can_be_swapped():
    one = Series("up", [0], [0], hover=["up at 0, not upper"])
    panel = Panel(Axis(), Axis(), [one, Series("down", [0], [0])], labels=[Label(0, 0, "down")])
    [own] = Chart([panel]).reworded(series={"up": "down", "down": r"\1 up"}).panels
    assert [s.label for s in own.series] == ["down", r"\1 up"]
    assert own.series[0].hover == ["down at 0, not upper"] and own.labels[0].text == r"\1 up"


def test_a_name_leaves_longer_names_short_words_and_numbers_alone():
    table = Table(["Model", "Error of a model"], [["a", "1"], ["base large", "1.5"]])
    chart = lines("a", "1", "base", "base large", table=table)
    own = chart.reworded(series={"a": "First", "1": "One", "base": "Small"})
    assert legend(own) == ["First", "One", "Small", "base large"]
    assert own.table.columns == table.columns
    assert own.table.rows == [["First", "1"], ["base large", "1.5"]]


def test_the_csvs_name_works_too_and_an_empty_name_leaves_the_legend():
    chart = get_figure("fig3").chart()
    assert legend(chart.reworded(series={"nst3 + MALL": "Ours", "BPE (R2L) + NTL": ""})) == ["Ours"]


def test_a_map_and_a_surface_take_a_label_for_their_scale():
    for view in ("map", "surface"):
        chart = get_figure("explorer").chart(view=view, losses="mall")
        assert "Steepness" in printed(chart.reworded(scale_label="Steepness"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ({"series": {"nope": "x"}}, "no series 'nope'. The series are 'up', 'down'."),
        ({"series": {"up": "down"}}, "would both be named 'down'"),
        ({"y_label": ["one", "two"]}, "no text named 'y2'. There are title, x1, y1, panel1."),
        ({"scale_label": "z"}, "no text named 'scale'"),
        ({"title": "x" * 201}, "longer than 200 characters"),
        ({"title": 5}, "must be text"),
    ],
)
def test_a_refusal_names_its_cause(words, message):
    with pytest.raises(InputError, match=message):
        lines("up", "down").reworded(**words)


def test_markup_stays_text():
    text = r"$5 or $\frac <b>&amp; Ж λ"
    own = lines("up").reworded(title=text, x_label=text, series={"up": text})
    assert printed(own).count(text) == 3 and to_image(own, format="svg")
    title = own.to_plotly().layout.title.text
    assert html.unescape(title) == text and not {"$", "<"} & {*title}


def test_a_letter_that_the_usual_font_lacks_needs_an_installed_font(monkeypatch):
    own, installed = lines("up").reworded(x_label="の"), []
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: installed)
    with pytest.raises(InputError, match=r"No font .* has 'の'"):
        to_image(own)
    assert to_image(lines("up").reworded(title="の"), bare=True)
    installed.append(str(Path(matplotlib.get_data_path(), "fonts/ttf/STIXGeneral.ttf")))
    assert b"STIXGeneral" in to_image(own, format="pdf")
