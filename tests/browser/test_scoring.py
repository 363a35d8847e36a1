import csv
import io
import time
from pathlib import Path
from urllib.error import HTTPError

import pytest
from playwright.sync_api import expect

from tests.support import LiveFigure, fetch, running_app


def upload(page, text, encoding="utf-8"):
    LiveFigure(page, "score")
    file = {"name": "results.csv", "mimeType": "text/csv", "buffer": text.encode(encoding)}
    page.locator("input[type=file]").set_input_files(file)


def table(page, key):
    return page.locator(f'[data-figure="{key}"] table')


def test_an_upload_is_scored_and_every_row_comes_back(open_page):
    page = open_page("score")
    expect(table(page, "means")).to_contain_text("pred_decade")
    upload(page, "Run 7\n\nItem;Y_True;y_pred\n=1+1;1.000;999\nb;2,5;250\nc;4;n/a\n", "utf-16")
    expect(table(page, "problems")).to_contain_text("'n/a' is not a number")
    expect(table(page, "carries")).to_contain_text("7.20013")
    expect(table(page, "means").locator("tr", has_text="MAE").first).to_contain_text("124.25")

    LiveFigure(page, "score").type("gain", 0)
    expect(table(page, "means").locator("tr", has_text="T2").locator("td").nth(1)).to_have_text("0")
    with page.expect_download() as started:
        page.get_by_role("button", name="Per-row results").click()
    rows = list(csv.DictReader(io.StringIO(Path(started.value.path()).read_text("utf-8-sig"))))
    assert [(row["line"], row["Item"]) for row in rows] == [("4", "'=1+1"), ("5", "b"), ("6", "c")]
    assert rows[1]["mall_t2"] == "0"


def test_what_a_file_leaves_open_is_settled_on_the_page(open_page):
    page = open_page("score")
    upload(page, "a;b\n1,234;2,468\n")
    expect(page.get_by_test_id("stAlert")).to_contain_text("--target")
    page.get_by_test_id("stSelectbox").get_by_role("combobox").click()
    page.get_by_role("option", name="a", exact=True).click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("--decimal comma reads 1.234")
    LiveFigure(page, "score").choose("decimal", "comma")
    expect(table(page, "worst")).to_contain_text("2.468")


def test_markup_in_a_file_stays_text(open_page):
    page = open_page("score")
    cell, name = "<img src=x> **b** [l](x)", r"<i>m</i> [l](x) $\nope$"
    upload(page, f"item,target,{name}\n{cell},1,20\nb,2,{cell}\nc,3,4\n")
    expect(table(page, "worst")).to_contain_text(cell)
    expect(table(page, "problems")).to_contain_text(cell)
    expect(page.get_by_test_id("stAlert").first).to_contain_text("<i>m</i> [l](x)")
    expect(page.locator('[data-figure="predictions"]')).to_contain_text(name)
    assert not page.get_by_test_id("stMain").locator('img[src="x"], a[href="x"], i:text("m")').all()
    assert LiveFigure(page, "predictions").download("PNG").startswith(b"\x89PNG")


def test_a_file_with_nothing_to_draw_and_an_empty_one(open_page):
    page = open_page("score")
    upload(page, "target,prediction\n-1,-2\n0,0\n")
    expect(page.get_by_test_id("stMain")).to_contain_text("0 of 2 rows are drawn")
    expect(table(page, "decade-means")).to_contain_text("0 or less")
    upload(page, "\n")
    expect(page.get_by_test_id("stAlert")).to_contain_text("The file is empty")


def test_an_idle_server_forgets_the_upload_of_a_closed_tab(browser):
    def keep_asking(url):
        for _ in range(90):
            fetch(url)
            time.sleep(1)

    with running_app(env={"STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1"}) as app:
        page, asked = browser.new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(app.url + "score")
        upload(page, "target,mine\n1,2\n")
        expect(table(page, "means")).to_contain_text("mine")
        LiveFigure(page, "predictions")
        own_chart = next(url for url in reversed(asked) if "/private-" in url)
        assert fetch(own_chart)
        page.close()
        with pytest.raises(HTTPError) as refused:
            keep_asking(own_chart)
        assert b"session has ended" in refused.value.read()
        assert "Traceback" not in app.log()
