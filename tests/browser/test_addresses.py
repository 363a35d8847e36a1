"""Prefixes, links and anchors."""

import shutil
import subprocess
import time
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tests.support import LiveFigure, fetch, free_port

PREFIX = "/user/a/proxy/8501/"
STRIPPING = """daemon off; master_process off; pid pid; error_log stderr; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port};
    location / {{ return 404; }}
    location {prefix} {{
      proxy_pass {app}; proxy_http_version 1.1; proxy_buffering off;
      proxy_set_header Host $http_host;
      proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;
    }}
  }}
}}"""


def sidebar_link(page, name):
    return page.locator(f'[data-testid=stSidebarNavLink][href*="/{name}"]')


@pytest.fixture
def behind_a_prefix(server, tmp_path):
    if not shutil.which("nginx"):
        pytest.skip("needs nginx")
    port = free_port()
    (tmp_path / "nginx.conf").write_text(STRIPPING.format(port=port, prefix=PREFIX, app=server.url))
    proxy = subprocess.Popen(["nginx", "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"])
    address = f"http://127.0.0.1:{port}{PREFIX}"
    while proxy.poll() is None:
        with suppress(OSError):
            fetch(address)
            break
        time.sleep(0.1)
    yield address
    proxy.terminate()
    proxy.wait()


def test_under_a_prefix_that_the_server_never_sees(open_page, behind_a_prefix):
    page = open_page(None)
    page.goto(behind_a_prefix + "landscape")
    figure = LiveFigure(page, "fig1").type("exponent", 1)
    assert figure.plotted() and figure.download("CSV")
    page.get_by_test_id("stSidebarNavLink").first.click()
    LiveFigure(page, "ball")
    assert page.url.startswith(behind_a_prefix + "?fig1.exponent=1")
    sidebar_link(page, "claims").click()
    link = page.locator('[data-testid=stMain] a[href*="only="]').first
    assert link.evaluate("link => link.href").startswith(behind_a_prefix)


def test_settings_come_along_on_an_early_click_and_into_a_new_tab(open_page):
    page, held = open_page(None), []
    page.route("**/main.js*", lambda route: held.append(route))
    with page.expect_request("**/main.js*"):
        page.goto(page.base + "?fig1.exponent=0.6")
    sidebar_link(page, "landscape").click()
    page.wait_for_url("**/landscape*")
    expect(page.get_by_text("Loading the figure…").first).to_be_visible()
    held[0].continue_()
    figure = LiveFigure(page, "fig1")
    assert figure.value("exponent") == "0.6"
    figure.type("gain", 0)
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="6–9: baselines").click(button="middle")
    opened.value.wait_for_url("**/baselines?fig1.exponent=0.6&fig1.gain=0&v=1")


def test_an_anchor_opens_at_its_figure_and_the_header_lets_clicks_through(open_page):
    page = open_page("baselines#fig8")
    figures = [LiveFigure(page, f"fig{number}") for number in range(6, 10)]
    assert 0 <= page.locator("#fig8").bounding_box()["y"] < 100
    slider = figures[1].root.get_by_role("slider").first
    on_top = """slider => {
        slider.scrollIntoView();
        const { x, y, width, height } = slider.getBoundingClientRect();
        return y < 50 && document.elementFromPoint(x + width / 2, y + height / 2) === slider;
    }"""
    assert slider.evaluate(on_top)


def test_the_zip_names_a_figure_that_it_leaves_out_until_that_is_mended(open_page):
    page = open_page("baselines?fig6.low=100&fig6.high=1")
    figure = LiveFigure(page, "fig6")
    with page.expect_download(timeout=300_000):
        page.get_by_role("button", name="All figures as ZIP").click()
    message = page.locator(".nv-shell .nv-message")
    expect(message).to_contain_text("Figure 6")
    figure.type("high", 1000)
    expect(message).to_be_empty()


def test_a_trial_of_the_ledger_keeps_the_other_figures_settings(open_page):
    page = open_page("landscape")
    LiveFigure(page, "fig1").type("exponent", 0.6)
    sidebar_link(page, "claims").click()
    LiveFigure(page, "claims").type("power", 2)
    chip = page.get_by_role("link", name="A true metric")
    with page.context.expect_page() as opened:
        chip.click(button="middle")
    chip.click()
    for tab in (page, opened.value):
        expect(tab.locator("#metric")).to_have_attribute("data-verdict", "holds")
        assert tab.url.endswith("?claims.exponent=1&claims.gain=0&fig1.exponent=0.6&v=1")
        assert LiveFigure(tab, "claims").value("power") == "3"


def test_the_host_of_an_iframe_is_told_the_address(open_page):
    page = open_page(None)
    host = f"""<iframe src="{page.base}landscape" width="1300" height="750"></iframe><script>
        onmessage = ({{ data }}) => {{
            if (data.stCommVersion === 1 && data.type === "SET_QUERY_PARAM")
                window.query = data.queryParams;
        }};
    </script>"""
    page.goto(page.base.replace("127.0.0.1", "localhost") + "_stcore/health")  # Another origin.
    page.set_content(host)
    app = page.frame_locator("iframe")
    LiveFigure(app, "fig1").type("exponent", 1)
    page.wait_for_function("window.query === '?fig1.exponent=1&v=1'")
    sidebar_link(app, "lesson").click()
    app.get_by_role("button", name="v = 6").click()
    app.get_by_role("button", name="Next step").click()
    LiveFigure(app, "step-slope")
    page.wait_for_function("query === '?step=slope&fig1.exponent=1&lesson.answers=loss1&v=1'")
    sidebar_link(app, "landscape").click()
    app.get_by_role("link", name="6–9: baselines").click()
    LiveFigure(app, "fig6")
    assert page.evaluate("query") == "?fig1.exponent=1&lesson.answers=loss1&v=1"
