"""Images, checked by matplotlib's own measure of each text and not by the layout's."""

import itertools
import random
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from numviz import InputError
from numviz.figures import FIGURES, PAPER_FIGURES, get_figure
from numviz.figures.chart import Axis, Chart, Grid, Label, Panel, Rule, Series, Table
from numviz.render.formats import read_width
from numviz.render.image import drawn, to_image
from numviz.render.image.looks import Looks


def checked_texts(chart, width, title="", bare=True):
    """Every text, after a check that each is whole, legible and clear of the others."""
    with drawn(chart, title, width=width, bare=bare) as figure:
        figure.set_dpi(144)
        renderer = FigureCanvasAgg(figure).get_renderer()
        texts = [text for text in figure.findobj(Text) if text.get_text().strip()]
        boxes = [text.get_window_extent(renderer).padded(-0.5) for text in texts]
        if width:
            assert figure.get_figwidth() == pytest.approx(width)
    for text, box in zip(texts, boxes, strict=True):
        assert text.get_size() >= 7, text
        assert figure.bbox.contains(*box.p0) and figure.bbox.contains(*box.p1), text
    for (first, a), (second, b) in itertools.combinations(zip(texts, boxes, strict=True), 2):
        assert not a.overlaps(b), (first, second)
    return [text.get_text() for text in texts]


def charts_of(name):
    figure = get_figure(name)
    for texts in [{}, *figure.presets.values()]:
        settings = figure.read(texts)
        if not (texts and figure.slow and figure.slow(settings)):
            yield figure.for_print(settings)


@pytest.mark.slow
@pytest.mark.parametrize("name", FIGURES)
def test_no_text_is_small_clipped_or_overlapped(name):
    for chart, width in itertools.product(charts_of(name), (3.25, 6.75)):
        assert checked_texts(chart, width)
    for width in (None, 3.25):
        checked_texts(chart, width, get_figure(name).heading, bare=False)


@pytest.mark.parametrize("view", ["map", "surface"])
@pytest.mark.parametrize("width", [3.25, 6.75])
def test_maps_and_surfaces_name_their_axes_and_marks(view, width):
    chart = get_figure("explorer").chart(view=view, precision="float16")
    panel, texts = chart.panels[0], " ".join(checked_texts(chart, width))
    assert all(name in texts for name in (panel.x.label, panel.y.label, *panel.grid.mark_names))
    assert ("Cut off" in texts) == (view == "surface")


@pytest.mark.parametrize("name", PAPER_FIGURES)
@pytest.mark.parametrize("width", [3.25, 6.75])
def test_the_papers_figures_lose_no_label_and_have_one_notation(name, width):
    from numviz.writing.numbers import E_NOTATION, raised

    chart = next(charts_of(name))
    texts = " ".join(checked_texts(chart, width))
    for panel in chart.panels:
        for text in [*(label.text for label in panel.labels), *(r.label for r in panel.rules)]:
            assert raised(text) in texts
    assert not E_NOTATION.search(texts)
    assert "Reconstructed" not in texts


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_long_and_crowded_texts_fit(seed):
    draw = random.Random(seed)

    def text(most):
        return " ".join("W" * draw.randint(1, 14) for _ in range(draw.randint(1, most)))

    def axis():
        ticks = [(at, text(3)) for at in range(draw.choice([0, 0, 3, 25]))]
        return Axis(text(6), ticks=ticks)

    panels = [
        Panel(
            axis(),
            axis(),
            [Series(text(9), [0, 2], [0, 10.0 ** draw.randint(-9, 30)]) for _ in range(3)],
            text(8),
            [Rule("x", 1, text(2)), Rule("y", 0, text(2))],
            [Label(draw.random(), 0, text(2)) for _ in range(6)],
        )
        for _ in range(draw.randint(1, 5))
    ]
    table = Table([text(2) for _ in range(5)], [[text(4) for _ in range(5)]] * 2, caption=text(30))
    chart = Chart(panels, table, [(text(5), text(3))], [text(40)])
    checked_texts(chart, draw.choice([2.5, 3.25, 6.75, None]), text(20), bare=False)


@pytest.mark.parametrize("kind", ["line", "points", "bars"])
def test_series_differ_by_more_than_colour(kind):
    colours = ["ink", "red", "teal", "olive", "red", "green", "blue", "pink"]
    for count in range(2, len(colours) + 1):
        series = [Series(str(i), [0, 1], [0, i], c, kind) for i, c in enumerate(colours[:count])]
        looks = Looks([Panel(Axis(), Axis(), series)])
        assert len({looks.of(one) for one in series}) == count


def test_a_band_is_never_dashed():
    bands = [Series(name, [0, 1], [0, 0], name, size=8) for name in ("red", "sky")]
    looks = Looks([Panel(Axis(), Axis(), bands)])
    assert [looks.of(band).dash for band in bands] == ["solid", "solid"]


def test_the_default_sizes():
    sizes = {"fig1": (12, 5.2), "fig3": (10, 5.2), "fig6": (7.5, 5.2)}
    for name, size in sizes.items():
        with drawn(next(charts_of(name)), get_figure(name).heading) as figure:
            assert tuple(figure.get_size_inches()) == pytest.approx(size)


def test_a_path_and_a_symmetric_log_axis_are_drawn():
    x = np.linspace(1, 2, 5)
    path = Series("path", x, x, "red", z=x)
    for surface in (False, True):
        grid = Grid(x, x, np.outer(x, x), Axis("z", range=(1, 4)), surface=surface)
        images = [
            to_image(Chart([Panel(Axis(), Axis(), [Series(**s)], grid=grid)]), dpi=30)
            for s in ({"name": "path", "x": x, "y": y, "z": path.z} for y in (x, x[::-1]))
        ]
        assert images[0] != images[1]
    signed = Panel(Axis(symlog=1), Axis(), [Series("a", [-1e6, 0, 1e6], [1, 0, 1])])
    assert {"−10⁶", "0", "10⁶"} <= set(checked_texts(Chart([signed]), 3.25))


def test_control_characters_give_valid_svg():
    odd = "a\x1b\x00--\ud800￿b"
    panel = Panel(Axis(odd, ticks=[(0, odd)]), Axis(), [Series(odd, [0, 1], [0, 1])], odd)
    svg = to_image(Chart([panel], Table([odd], [[odd]]), notes=[odd]), odd, format="svg")
    assert ElementTree.fromstring(svg).tag.endswith("svg")


def test_an_svg_clips_to_boxes_that_a_browser_accepts():
    svg = ElementTree.fromstring(to_image(next(charts_of("fig1")), format="svg"))
    boxes = svg.findall(".//{*}clipPath/{*}rect")
    assert len(boxes) == 3
    assert all(float(box.get(side)) > 0 for box in boxes for side in ("width", "height"))


def test_widths():
    widths = [read_width(text) for text in ("3.25in", "8.255 cm", "234.8775pt", "column")]
    assert widths == pytest.approx([3.25] * 4)
    for text, cause in (("3.25", "not a width"), ("1in", "outside"), ("nanin", "not a width")):
        with pytest.raises(InputError, match=cause):
            read_width(text)
