"""A chart in a bare page: the real scripts and Plotly, with no server and no controls."""

import dataclasses
import io
from importlib import resources

import numpy as np
from PIL import Image

from numviz.render import palette
from tests.support import ROOT

STATIC = ROOT / "numviz/live/static"
PLOTLY = resources.files("plotly") / "package_data/plotly.min.js"
PAGE = """<!doctype html><html lang="en"><title>A chart</title><meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<link rel="stylesheet" href="figure.css"><link rel="stylesheet" href="chart.css">
<body style="margin: 16px; background: var(--st-background-color); --st-font: sans-serif;
  --st-text-color: light-dark(#31333f, #fafafa); --st-background-color: {background};
  --st-secondary-background-color: light-dark(#f0f2f6, #262730); color-scheme: light dark">
<main><div class="nv-figure"></div></main>"""
START = """async palettes => {
    const [{ ChartView }, { readTheme }] = await Promise.all(
        ["./chart.js", "./theme.js"].map(name => import(name)));
    const root = document.querySelector(".nv-figure");
    window.picks = [];
    const onPick = (...pick) => picks.push(pick);
    window.chart = new ChartView({ share: 0.45, plotly: async () => window.Plotly, onPick });
    root.append(chart.element);
    chart.theme = readTheme(root, palettes);
}"""
DRAW = """async frame => {
    for (const { series, grid } of frame.panels)
        for (const holder of [...series, grid ?? {}])
            for (const name of ["x", "y", "z", "marks"])
                holder[name] &&= Float64Array.from(holder[name].flat());
    chart.draw(frame);
    await chart.settle();
}"""


def plain(value):
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.name != "data"]
        return {name: plain(getattr(value, name)) for name in names}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


class Drawing:
    def __init__(self, page, *, plotly=True, dark=False):
        self.page = page
        html = PAGE.replace("{background}", "#0e1117" if dark else "#fff")

        def answer(route):
            name = route.request.url.rpartition("/")[2]
            if name:
                route.fulfill(path=STATIC / name)
            else:
                route.fulfill(body=html, content_type="text/html")

        page.emulate_media(color_scheme="dark" if dark else "light")
        page.route("**/*", answer)
        page.goto("http://127.0.0.1/")
        page.evaluate(START, {"light": palette.LIGHT, "dark": palette.DARK})
        self.panels = page.locator(".nv-panel")
        if plotly:
            self.add_plotly()

    def add_plotly(self):
        self.page.add_script_tag(path=PLOTLY)

    def draw(self, chart):
        self.page.evaluate(DRAW, plain(chart))
        return self

    def rest(self):
        self.page.evaluate("async () => { await chart.settle(); await chart.settle() }")

    def pixel(self, x, y, panel=0):
        """Where a point of a flat panel lies in the window."""
        return self.page.evaluate(
            """([x, y, index]) => {
                const { box, element } = chart.panels[index];
                const { left, top } = element.getBoundingClientRect();
                return [left + box.x(x), top + box.y(y)];
            }""",
            [x, y, panel],
        )

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()
        self.rest()

    def picture(self):
        shot = self.page.screenshot()
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), dtype=int)
