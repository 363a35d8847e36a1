from playwright.sync_api import expect

from numviz.analysis.claims import CLAIMS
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
    card.get_by_text("MALL is scale-invariant").click()
    with page.context.expect_page() as opened:
        card.get_by_role("link", name="See it").click()
    figure = LiveFigure(opened.value, "fig1")
    assert (figure.value("exponent"), figure.value("spread")) == ("1", "12")


def test_trials_and_the_map_of_turns(open_page):
    page = open_page("claims?claims.gain=nonsense")
    expect(page.locator("#metric")).to_have_attribute("data-verdict", "not reproduced")
    page.get_by_role("link", name="A true metric").click()
    expect(page.locator("#metric")).to_have_attribute("data-verdict", "holds")
    turns = LiveFigure(page, "turns")
    before = turns.plotted()
    assert turns.choose("constant", "floor").plotted() != before
    assert b"lemma-t1-bound,1e-09,not reproduced" in turns.download("CSV")
    assert LiveFigure(page, "interval").readouts()["Wilson"] == "26.9% to 37.5%"


def test_the_ledger_lists_sentences_and_an_id_leads_to_its_own(open_page):
    page = open_page("claims#wilson-interval")
    expect(page.locator("#wilson-interval")).to_be_in_viewport()
    shown = page.locator(".nv-ledger").inner_text()
    assert all(claim.text in shown for claim in CLAIMS.values())
    assert not any(name in shown for name in ("lemma-", "boundary-loss", "no-go-"))


def test_the_metrics_evidence_marks_its_own_rows(open_page):
    page = open_page("claims")
    page.locator("#metric summary").click()
    with page.context.expect_page() as opened:
        page.locator("#metric").get_by_role("link", name="See it").click()
    marked = LiveFigure(opened.value, "table1").root.locator("tr:has(.nv-marked)")
    pairs = [row.locator("td").all_inner_texts()[:2] for row in marked.all()]
    assert pairs == [["1", "3"], ["1", "2"], ["2", "3"]]


def test_a_preset_keeps_the_tuners_range(open_page):
    tuner = LiveFigure(open_page("tuner"), "tuner").type("high", "5000").press("every scale")
    assert (tuner.value("high"), tuner.value("exponent")) == ("5000", "1")


def test_the_tuner_gives_code_for_the_chosen_values(open_page):
    tuner = LiveFigure(open_page("tuner"), "tuner")
    before = tuner.readouts()["Gain"]
    after = tuner.type("high", "1 million").type("share", 80).readouts()
    assert after["Gain"] != before and after["Magnitude"].endswith("80%")
    tuner.press("Python")
    expect(tuner.root).to_contain_text(f"gain={after['Gain']}")
    assert tuner.download("PNG").startswith(b"\x89PNG")
    expect(tuner.type("low", "1e9").root).to_contain_text("must run upward")
