"""What a visitor typed outlasts a tunnel and a restart of the server."""

import contextlib
import os
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.tunnel import Relay
from tests.support import LiveFigure, free_port, running_app

TUNNEL_SECONDS = int(os.environ.get("TUNNEL_SECONDS", 2))
"""Set it to 70 to outlast the app's own 60 s, in place of a session that ends after 1 s."""
BRIEF_SESSIONS = {"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"} if TUNNEL_SECONDS < 60 else {}
ROWS = "day\tcells\tdose\n1\t20\t7\n2\t750\t8\n3\t31000\t9\n4\t900000\t10\n5\t42000000\t11"


@pytest.fixture(scope="module")
def restartable():
    port = free_port()
    with contextlib.ExitStack() as running:

        def start():
            return running.enter_context(running_app(port=port, env=BRIEF_SESSIONS))

        with Relay(app := start()) as relay:

            def restart():
                nonlocal app
                assert "Traceback" not in app.log()
                running.close()
                app = start()

            yield relay, restart


@pytest.fixture
def server(restartable):
    return restartable[0].app


def tap(page, label):
    page.get_by_test_id("stMain").get_by_role("button", name=label, exact=True).click()


def answers(page):
    return parse_qs(urlsplit(page.url).query)["lesson.answers"][0]


def wait_until_connected(page):
    state = "data-test-connection-state"
    expect(page.get_by_test_id("stApp")).to_have_attribute(state, "CONNECTED")


def answer_two_steps(page):
    for label in ("v = 6", "Next step", "NTL at 15", "Next step"):
        tap(page, label)
    LiveFigure(page, "step-scale")


def paste(page):
    page.get_by_text("Or paste rows").click()
    page.get_by_label("Paste two columns").fill(ROWS)
    tap(page, "Train on these rows")
    LiveFigure(page, "own")
    page.get_by_role("combobox", name="Input").click()
    page.get_by_role("option", name="day").click()
    expect(page.get_by_role("img", name="dose against day")).to_be_visible()
    page.get_by_role("button", name="Swap").click()
    expect(page.get_by_role("img", name="day against dose")).to_be_visible()


def holds_the_pasted_rows(page):
    # A figure of an ended session cannot answer, so this waits for the new one.
    figure = LiveFigure(page, "own").type("seed", int(LiveFigure(page, "own").value("seed")) + 1)
    expect(figure.root).not_to_have_attribute("data-failed", "")
    assert b",11.0,5.0," in figure.wait().download("CSV")
    expect(page.get_by_label("Paste two columns")).to_have_value(ROWS)


def test_a_tap_in_a_tunnel_counts_and_so_does_the_first_after_it(open_page, restartable):
    relay, _ = restartable
    lesson, playground = open_page("lesson"), open_page("playground?data=Your+own+data")
    answer_two_steps(lesson)
    paste(playground)
    with relay.tunnel():
        tap(lesson, "The whale")
        lesson.wait_for_timeout(1000 * TUNNEL_SECONDS)
    expect(lesson.get_by_test_id("stAlert")).to_contain_text("Right: The whale")
    expect(lesson.locator("[data-figure]")).to_contain_text("✓ The whale")
    tap(lesson, "Summary")
    expect(lesson.get_by_test_id("stAlert")).to_contain_text("2 of 3 rightly")
    assert answers(lesson) == "loss1,slope1,scale3"
    holds_the_pasted_rows(playground)


def test_every_tab_goes_on_after_a_restart(open_page, restartable):
    lesson, elsewhere = open_page("lesson"), open_page("lesson?lesson.answers=loss2")
    playground, claims = open_page("playground?data=Your+own+data"), open_page("claims")
    answer_two_steps(lesson)
    tap(elsewhere, "Summary")
    elsewhere.get_by_role("link", name="Watch a network").click()
    LiveFigure(elsewhere, "playground")
    paste(playground)
    LiveFigure(claims, "claims").type("gain", 0)
    expect(claims.locator(".nv-turned").first).to_be_visible()

    restartable[1]()

    wait_until_connected(lesson)
    tap(lesson, "The cat")
    expect(lesson.get_by_test_id("stAlert")).to_contain_text("You chose “The cat”")
    assert answers(lesson) == "loss1,slope1,scale2"

    wait_until_connected(elsewhere)
    elsewhere.get_by_role("link", name="Guided lesson").click()
    expect(elsewhere.get_by_role("button", name="1 ✕").last).to_be_visible()

    wait_until_connected(claims)
    LiveFigure(claims, "claims").type("exponent", 1)
    expect(claims.locator("#metric")).to_have_attribute("data-verdict", "holds")

    holds_the_pasted_rows(playground)
    playground.reload()
    holds_the_pasted_rows(playground)
    tap(playground, "Remove")
    LiveFigure(playground, "example")
    expect(playground.locator("[data-figure]")).to_have_count(1)
    playground.wait_for_function("!sessionStorage.getItem('numviz-tab')")


def test_a_download_has_the_setting_of_a_request_that_failed(open_page):
    page = open_page("landscape")
    figure = LiveFigure(page, "fig1")
    failing = re.compile("/figures/fig1/(chart|sweep)")
    page.route(failing, lambda route: route.abort())
    figure.grab("exponent")(0.9)
    page.mouse.up()
    expect(figure.root).to_have_attribute("data-failed", "")
    shown = figure.value("exponent")
    assert float(shown) > 1.7 and f"fig1.exponent={shown}&" in page.url
    file = figure.download("CSV")
    page.unroute(failing)
    page.reload()
    assert LiveFigure(page, "fig1").value("exponent") == shown
    assert LiveFigure(page, "fig1").download("CSV") == file
