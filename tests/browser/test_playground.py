"""The playground in the browser."""

import re

from playwright.sync_api import expect

from numviz.analysis.scoring import score_file
from tests.support import LiveFigure

ROWS = "day\tcells\n1\t20\n2\t750\n3\t31000\n4\t900000\n5\t42000000"


def test_scrubbing_asks_nothing_and_only_the_step_is_swept(open_page):
    page = open_page("playground")
    figure, asked = LiveFigure(page, "playground"), []
    trained = figure.readouts()
    page.on("request", lambda request: asked.append(request.url))
    figure.control("span").get_by_role("slider").hover()
    drag = figure.grab("step")
    drag(0)
    expect(figure.control("step").locator("input[type=text]")).to_have_value("0")
    assert len(set(figure.readouts().values())) == 1
    drag(0.3)
    drag(1)
    page.mouse.up()
    assert figure.wait().readouts() == trained
    [only] = (url for url in asked if "/figures/" in url)
    assert re.search(r"/sweep/[^?]*step\?", only)


def test_a_formula_trains_and_the_address_repeats_the_run(open_page):
    page = open_page("playground?playground.losses=ntl&playground.seed=4")
    figure = LiveFigure(page, "playground").formula("abs(log(v/t))").choose("view", "map")
    found = figure.readouts()
    assert len(found) == 2 and all("decades off" in text for text in found.values())
    expect(figure.root).to_contain_text("first and last weights")
    page.reload()
    assert LiveFigure(page, "playground").readouts() == found


def test_pasted_rows_last_and_a_file_replaces_them(open_page):
    page = open_page("playground")
    page.get_by_role("link", name="a table of your own").click()
    page.get_by_text("Or paste rows").click()
    rows = page.get_by_label("Paste two columns")
    rows.fill("1\n2\n3")
    page.get_by_role("button", name="Train on these rows").click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("needs two columns or more")
    expect(rows).to_have_value("1\n2\n3")
    rows.fill(ROWS)
    page.get_by_role("button", name="Train on these rows").click()
    expect(
        LiveFigure(page, "own").root.get_by_role("img", name="cells against day")
    ).to_be_visible()
    page.reload()
    assert b"mall,5.0,42000000.0," in LiveFigure(page, "own").download("CSV")
    expect(rows).to_have_value(ROWS)

    file = "Jahr;Umsatz\n1;1,250\n2;2,500\n3;3,750\n4;9,000\n"
    page.locator("input[type=file]").set_input_files(
        {"name": "sales.csv", "mimeType": "text/csv", "buffer": file.encode()}
    )
    expect(page.get_by_test_id("stAlert")).to_contain_text("may be 1250 or 1.250")
    page.get_by_role("button", name="Read 1.250").click()
    assert b"mall,1.0,1.25," in LiveFigure(page, "own").download("CSV")


def test_columns_are_shown_and_can_be_swapped_and_a_long_paste_is_refused(open_page):
    page = open_page("playground")
    page.get_by_role("link", name="a table of your own").click()
    page.get_by_text("Or paste rows").click()
    rows, train = page.get_by_label("Paste two columns"), page.get_by_text("Train on these rows")
    rows.fill("\n".join("\t".join(line.split("\t")[::-1]) for line in ROWS.splitlines()))
    train.click()
    expect(page.get_by_text("It begins 20; 750; 31000")).to_be_visible()
    expect(page.get_by_role("img", name="day against cells").first).to_be_visible()
    page.get_by_role("button", name="Swap").click()
    expect(page.get_by_role("img", name="cells against day").first).to_be_visible()
    rows.fill("1" * 100_001)
    train.click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("the limit is 100,000")
    assert b"mall,5.0,42000000.0," in LiveFigure(page, "own").download("CSV")


def test_a_row_that_may_be_a_total_is_a_choice(open_page):
    page = open_page("your_table")
    page.get_by_text("Or paste rows").click()
    page.get_by_label("Paste two columns").fill("x,y\n1,3\n2,5\n4,9\n8,30\n15,47")
    page.get_by_role("button", name="Train on these rows").click()
    page.get_by_role("button", name="Keep it as data").click()
    assert b"mall,15.0,47.0," in LiveFigure(page, "own").download("CSV")
    page.get_by_text("How the table is read").click()
    page.get_by_text("Totals are data").click()
    page.get_by_role("button", name="Leave it out").click()
    expect(page.get_by_text("Left out as no data")).to_be_visible()
    assert b"mall,15.0," not in LiveFigure(page, "own").download("CSV")


def test_a_table_is_compared_after_a_question_and_a_cancelled_run(open_page):
    page = open_page("your_table?fit.losses=mall")
    rows = "".join(f"{'AB'[n % 2]};{n if n % 9 else ''};{n * n},250\n" for n in range(1, 31))
    page.locator("input[type=file]").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": f"shop;day;sales\n{rows}".encode()}
    )
    page.get_by_role("button", name="Read 1.250").click()
    expect(page.get_by_text("shop (categories), day (numbers)")).to_be_visible()
    compare = page.get_by_role("button", name="Compare", exact=True)
    compare.click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("Cancelled.")
    compare.click()
    verdict = page.get_by_text("6 held-out rows were judged")
    expect(verdict).to_contain_text("MALL does not beat the baseline", timeout=300_000)
    with page.expect_download() as download:
        page.get_by_role("button", name="Held-out predictions").click()
    scores = score_file(download.value.path())
    assert [model.name for model in scores.models] == ["pred_mall", "pred_baseline"]
    page.get_by_role("button", name="Copy as Python").click()
    expect(page.get_by_test_id("stCode")).to_contain_text("prepare_table('a.csv', 'sales'")
    page.reload()
    expect(verdict).to_be_visible()
