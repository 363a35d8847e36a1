from playwright.sync_api import expect

from numviz.analysis.report_card.figure import FIRST_FORMULA
from tests.support import LiveFigure

PASTED = """def pinball(y_true, y_pred, q=0.8):
    e = y_true - y_pred  # positive, if too low
    return K.mean(K.maximum(q * e, (q - 1) * e), axis=-1)
"""


def go_to_the_race(page):
    page.get_by_role("link", name="Losses and slopes").click()
    page.get_by_role("link", name="Explorer").click()
    page.get_by_test_id("stMain").locator('a[href*="race"]').first.click()
    return LiveFigure(page, "race")


def test_pasted_code_is_typeset_judged_and_raced(open_page):
    page = open_page("own_loss")
    report = LiveFigure(page, "report").formula(PASTED)
    expect(report.control("loss").locator("math")).to_contain_text("max")
    expect(report.root).to_contain_text("the 80% quantile")
    expect(report.type("q", 0.25).root).to_contain_text("too high costs more")
    page.reload()
    expect(LiveFigure(page, "report").root).to_contain_text("the 25% quantile")
    assert LiveFigure(page, "report").formula(PASTED.replace("0.8", "0.7")).value("q") == "0.7"
    expect(go_to_the_race(page).control("losses").locator("math")).to_contain_text("max")


def test_pasted_code_joins_a_list_of_losses(open_page):
    explorer = LiveFigure(open_page("explorer?explorer.losses=mall"), "explorer").formula(PASTED)
    assert explorer.value("q") == "0.8" and len(explorer.plotted()[0]) == 2


def test_the_first_formula_follows_the_visitor_without_being_typed(open_page):
    page = open_page("own_loss")
    LiveFigure(page, "report").type("p", 2)
    race = go_to_the_race(page)
    expect(race.root.locator(f'input[value="formula:{FIRST_FORMULA}"]')).to_be_checked()
    assert race.wait().value("p") == "2"
