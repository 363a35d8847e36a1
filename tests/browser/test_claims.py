from playwright.sync_api import expect

from tests.support import LiveFigure


def test_a_slider_turns_a_verdict_and_its_link_follows(open_page):
    page = open_page("claims")
    card = page.locator("#scale-invariant")
    expect(card).to_have_attribute("data-verdict", "holds under a condition")
    drag = LiveFigure(page, "claims").grab("exponent")
    drag(1 / 3)
    page.mouse.up()
    expect(card).to_have_attribute("data-verdict", "holds")
    expect(page.locator(".nv-turned", has_text="scale-invariant")).to_be_visible()

    page.reload()
    expect(card).to_have_attribute("data-verdict", "holds")
    with page.context.expect_page() as opened:
        card.get_by_role("link", name="See it").click()
    figure = LiveFigure(opened.value, "fig1")
    assert (figure.value("exponent"), figure.value("spread")) == ("1", "12")


def test_the_overview_leads_to_trials_and_cards(open_page):
    page = open_page("claims?claims.gain=nonsense")
    expect(page.locator("#metric")).to_have_attribute("data-verdict", "not reproduced")
    page.get_by_role("link", name="A true metric").click()
    expect(page.locator("#metric")).to_have_attribute("data-verdict", "holds")
    turns = LiveFigure(page, "turns")
    before = turns.plotted()
    assert turns.choose("constant", "floor").plotted() != before
    assert b"lemma-t1-bound,1e-09,not reproduced" in turns.download("CSV")
    page.get_by_role("link", name="wilson-interval").click()
    expect(page.locator("#wilson-interval")).to_be_in_viewport()
    assert LiveFigure(page, "interval").readouts()["Wilson"] == "26.9% to 37.5%"


def test_the_tuner_gives_code_for_the_chosen_values(open_page):
    tuner = LiveFigure(open_page("tuner"), "tuner")
    before = tuner.readouts()["Gain"]
    after = tuner.type("high", "1 million").type("share", 80).readouts()
    assert after["Gain"] != before and after["Magnitude"].endswith("80%")
    tuner.press("Python")
    expect(tuner.root).to_contain_text(f"gain={after['Gain']}")
    assert tuner.download("PNG").startswith(b"\x89PNG")
    expect(tuner.type("low", "1e9").root).to_contain_text("must run upward")
