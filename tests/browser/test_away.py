"""A live figure away from the app: in a file with no network, and in a real JupyterLab."""

import contextlib
import os
import subprocess
import sys
import time

import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

from numviz.figures import get_figure
from numviz.live.standalone import to_html
from tests.support import PATIENCE, ROOT, LiveFigure, fetch, free_port

# The frame that the canvas was last given, which a page without Plotly shows nowhere else.
WATCH = """const assign = Object.assign;
Object.assign = (target, ...rest) => {
    if (rest[0]?.frame?.panels) window.drawn = rest[0].frame;
    return assign(target, ...rest);
};"""
CELLS = """import numviz
def scaled(v, t, k=2.0):
    return k * (v - t).abs()
live = numviz.show("explorer", losses=[scaled], quantity="loss")
live
---
print("k is", live.settings["k"])
live.update(target=50)"""


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1366, "height": 1000})
    page, errors = context.new_page(), []
    page.set_default_timeout(3 * PATIENCE)
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    context.close()
    assert not errors


def test_a_file_follows_two_sliders_with_pythons_values(page, tmp_path):
    figure, file = get_figure("fig1"), tmp_path / "figure.html"
    file.write_text(to_html(figure, figure.read({"target": "7"}), ["exponent", "gain"]), "utf-8")
    requests = []
    page.context.set_offline(True)
    page.add_init_script(WATCH)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    live = LiveFigure(page, "fig1")
    expect(page.locator("#fixed")).to_contain_text("target t = 7")
    live.grab("exponent")(0.9)
    expect(live.root).to_have_attribute("data-state", "dragging")
    page.mouse.up()
    live.wait().type("gain", "0.0301")
    exponent, gain = live.value("exponent"), live.value("gain")
    assert float(exponent) > 1.7 and float(gain) == pytest.approx(0.03, abs=0.002)
    expect(live.root.get_by_role("status")).to_contain_text(f"0.0301 snapped to {gain}")
    expected = figure.chart(target=7, exponent=exponent, gain=gain).panels
    drawn = page.evaluate("drawn.panels.map(panel => panel.series.map(one => [...one.y]))")
    for panel, curves in zip(expected, drawn, strict=True):
        for series, y in zip(panel.series, curves, strict=True):
            np.testing.assert_allclose(y, series.y, rtol=2**-13)
    assert requests == [file.as_uri()]


def test_a_downloaded_file_has_the_main_slider_beside_a_second(open_page, page, tmp_path):
    figure = LiveFigure(open_page("landscape"), "fig1").press("Options")
    figure.root.get_by_label("Second slider").select_option("gain")
    for first, names in (("", ["target", "gain"]), ("floor", ["floor", "gain"])):
        figure.root.get_by_label("Slider in the HTML file").select_option(first)
        (file := tmp_path / f"with-{first}.html").write_bytes(figure.download("HTML"))
        page.goto(file.as_uri())
        controls = LiveFigure(page, "fig1").root.locator("[data-name]")
        assert controls.evaluate_all("all => all.map(one => one.dataset.name)") == names


@contextlib.contextmanager
def jupyter_lab(folder):
    port = free_port()
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    options += ["--IdentityProvider.token=test", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.news_url=None"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    homes = {f"JUPYTER_{name}_DIR": str(folder / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    env = os.environ | homes | {"PYTHONPATH": str(ROOT), "IPYTHONDIR": str(folder / "ipython")}
    lab = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], cwd=folder, env=env)
    try:
        while lab.poll() is None:
            with contextlib.suppress(OSError):
                fetch(f"http://127.0.0.1:{port}/api")
                break
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        lab.terminate()
        lab.wait(60)


def test_a_widget_in_jupyterlab_is_computed_by_the_kernel(page, tmp_path):
    cells = [nbformat.v4.new_code_cell(code) for code in CELLS.split("\n---\n")]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "a.ipynb")

    def run(cell):
        page.locator(".jp-Cell .cm-content").nth(cell).click()
        page.keyboard.press("Control+Enter")

    with jupyter_lab(tmp_path) as address:
        page.goto(f"{address}/lab/tree/a.ipynb?token=test")
        page.get_by_text("(ipykernel) | Idle").wait_for()
        run(0)
        page.locator("[data-figure]").wait_for()
        live = LiveFigure(page, "explorer")
        live.grab("k")(0.9)
        expect(live.root).to_have_attribute("data-state", "dragging")
        page.mouse.up()
        k = float(live.wait().value("k"))
        assert k != 2
        assert b"\nscaled,1e-15," in live.download("CSV")
        run(1)
        expect(page.locator(".jp-OutputArea-output").last).to_contain_text(f"k is {k}")
        expect(live.control("target").locator(".nv-value")).to_have_value("50")
        [[(_, x, y)]] = live.wait().plotted()
        assert y == pytest.approx(k * abs(np.array(x) - 50))
