"""A live figure as one HTML file, which holds its own frames and needs no server or network."""

from collections.abc import Sequence
from html import escape
from string import Template
from typing import Any

import orjson

from numviz.figures.figure import Figure
from numviz.live import bundle
from numviz.live.markup import markup
from numviz.live.recording import record
from numviz.live.spec import mathml
from numviz.live.sweeps import Job, finished


def to_html(figure: Figure[Any], settings: Any, sliders: Sequence[str] = ()) -> str:
    """Return a live figure as one HTML file, which needs no server or network.

    Args:
        figure: What `get_figure` gave, or a `Figure` of your own.
        settings: Its settings, such as `figure.settings()` or `figure.read({"target": "5"})`.
        sliders: The names of one or two sliders that move the chart. By default the main slider
            does, for which an empty name stands too.

    Returns:
        The file's text, under 1.5 MB. If all stops would not fit, the sliders get fewer.

    Raises:
        InputError: If the figure has no such slider, or is too large for a file.

    Examples:
        >>> from numviz.figures import get_figure
        >>> figure = get_figure("fig9")
        >>> "<html" in to_html(figure, figure.settings(), ["window"])
        True
    """
    return finished(live_file(figure, settings, sliders))


def live_file(figure: Figure[Any], settings: Any, sliders: Sequence[str] = ()) -> Job[str]:
    """`to_html` as a job. If all stops would not fit, the sliders get fewer."""
    spec, frames, fixed = yield from record(figure, settings, sliders)
    return Template((bundle.STATIC / "standalone.html").read_text("utf-8")).substitute(
        title=escape(figure.heading),
        look_for=markup(figure.look_for),
        formula=mathml(figure.formula) if figure.formula else "",
        fixed=escape(f"Fixed in this file: {fixed}." if fixed else ""),
        styles=bundle.page_styles(),
        spec=orjson.dumps(spec).decode().replace("<", r"\u003c"),
        frames=frames,
        script=bundle.script(bundle.STATIC / "standalone.js"),
    )
