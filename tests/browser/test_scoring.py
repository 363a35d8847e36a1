import contextlib
import csv
import io
import json
import re
import time
from pathlib import Path
from urllib.error import HTTPError

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tests.support import LiveFigure, fetch, free_port, running_app


def upload(page, text, encoding="utf-8", name="results.csv", chooser=0):
    LiveFigure(page, "score")
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode(encoding)}
    page.locator("input[type=file]").nth(chooser).set_input_files(file)
    expect(main(page)).to_contain_text(name)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def main(page):
    return page.get_by_test_id("stMain")


def table(page, key):
    return page.locator(f'[data-figure="{key}"] table')


def mae(page):
    return table(page, "means").locator("tr", has_text="MAE").first


def reading(page):
    return page.get_by_role("region", name="The first rows")


def choose(page, label, option):
    box = page.get_by_test_id("stSelectbox").filter(has_text=label).get_by_role("combobox")
    box.hover()  # Scrolling to it would close its list, so that comes first.
    box.click()
    page.get_by_role("option", name=option, exact=True).click()


def answer(page, button):
    expect(page.get_by_test_id("stAlert").first).not_to_contain_text("--")
    page.get_by_role("button", name=button).click()


def add(page, label, text):
    field = page.get_by_test_id("stMultiSelect").filter(has_text=label).get_by_role("combobox")
    # The list closes if the page still moves, as it does while a section unfolds.
    for _ in range(10):
        field.click()
        field.fill(text)
        with contextlib.suppress(PlaywrightTimeout):
            page.get_by_role("option").filter(has_text=text).click(timeout=6000)
            break
        field.fill("")
    field.press("Escape")


def test_an_upload_is_scored_and_every_row_comes_back(open_page):
    page = open_page("score")
    expect(main(page)).to_contain_text("'pred_digits' is better than 'pred_decade'")
    upload(page, "Run 7\n\nItem;Y_True;y_pred\n=1+1;1.000;999\nb;2,5;250\nc;4;n/a\n", "utf-16")
    expect(main(page)).to_contain_text("header in line 3. Decimal comma, from '2,5' in line 5")
    expect(reading(page)).to_contain_text("Run 7 (above the header)")
    expect(table(page, "problems")).to_contain_text("'n/a' is not a number")
    expect(table(page, "carries")).to_contain_text("7.20013")
    expect(mae(page)).to_contain_text("124.25 on 2 of 3")

    LiveFigure(page, "score").type("gain", 0)
    expect(table(page, "means").locator("tr", has_text="T2")).to_contain_text("T20 on 2 of 3")
    with page.expect_download() as started:
        page.get_by_role("button", name="Per-row results").click()
    rows = list(csv.DictReader(io.StringIO(Path(started.value.path()).read_text("utf-8-sig"))))
    assert [(row["line"], row["Item"]) for row in rows] == [("4", "'=1+1"), ("5", "b"), ("6", "c")]
    assert rows[1]["mall_t2"] == "0"


def test_a_file_and_its_answers_last_and_the_next_file_starts_afresh(open_page):
    page = open_page("score")
    upload(page, "a;b\n1,234;2,468\n")
    expect(main(page)).to_contain_text("Set “Target” to name the target")
    choose(page, "Target", "a")
    expect(main(page)).to_contain_text("may be 1234 or 1.234")
    answer(page, "Read 1.234")
    expect(table(page, "worst")).to_contain_text("2.468")

    page.get_by_role("link", name="Landscape").click()
    expect(reading(page)).to_have_count(0)
    page.get_by_role("link", name="Predictions").click()
    expect(table(page, "worst")).to_contain_text("2.468")
    page.reload()
    expect(table(page, "worst")).to_contain_text("2.468")

    upload(page, "\n", name="nothing.csv")
    expect(main(page)).to_contain_text("The file is empty")
    expect(table(page, "worst")).to_contain_text("2.468")
    upload(page, "target,pred\n1.250,3.750\n", name="next.csv")
    expect(mae(page)).to_contain_text("2.5")


def test_a_link_presets_the_first_file_and_adds_a_loss(open_page):
    page = open_page("score?score.decimal=comma&score.losses=asinh")
    upload(page, "target,pred\n1.250,-1.250\n")
    expect(mae(page)).to_contain_text("2500")
    expect(table(page, "means").locator("tr", has_text="asinh")).to_contain_text("6.79588")
    expect(main(page)).to_contain_text(re.compile(r"Wrong signs:\W+1"))


def test_written_answers_against_a_second_file(open_page):
    page = open_page("score")
    upload(page, "id,output\n2,So it is 7 of 9.\n1,I get $5 in the end.\n")
    page.get_by_text("The targets are in another file", exact=True).click()
    upload(page, "id,answer\n1,5\n2,7\n3,8\n", name="gold.csv", chooser=1)
    expect(main(page)).to_contain_text("There are sentences in 'output'")
    choose(page, "Written answers", "The first number")
    expect(page.get_by_test_id("stMetric")).to_contain_text("66.7%")
    expect(main(page)).to_contain_text("the truth has and the predictions lack")


def test_a_doubtful_row_is_kept_or_left_out_with_a_click(open_page):
    page = open_page("score")
    text = "item,actual,forecast\napple,12,14\npear,30,33\nplum,8,9\nmelon,50,56\n"
    upload(page, text)
    expect(main(page)).to_contain_text("'melon' in line 5 is the sum")
    answer(page, "Leave it out")
    expect(mae(page)).to_have_text("MAE2")
    page.reload()
    expect(mae(page)).to_have_text("MAE2")
    add(page, "Leave out", "plum")
    expect(mae(page)).to_have_text("MAE2.5")

    upload(page, text, name="again.csv")
    answer(page, "Keep it as data")
    expect(mae(page)).to_have_text("MAE3")


def test_one_question_follows_another(open_page):
    page = open_page("score")
    rows = [("a", 1, 2000), ("a", 5, 6000), ("b", 1, 4000), ("b", 5, 8000)]
    table_ = [dict(zip(("Art", "true (kg)", "pred (g)"), row, strict=True)) for row in rows]
    upload(page, json.dumps({"first": table_[:1], "second": table_}), name="two.json")
    answer(page, "Read 'second'")
    answer(page, "Compare the values of 'Art'")
    expect(main(page)).to_contain_text("different units")
    page.get_by_text("units and totals").click()
    add(page, "Multiply", "true (kg)=1000")
    expect(mae(page)).to_have_text("MAE10003000")


def test_new_predictions_with_their_own_target_do_not_get_the_old_truth(open_page):
    page = open_page("score")
    upload(page, "id,pred\n1,11\n2,21\n")
    page.get_by_text("The targets are in another file", exact=True).click()
    upload(page, "id;target\n1;10,000\n2;20,000\n", name="gold.csv", chooser=1)
    answer(page, "Read 10.000")
    expect(mae(page)).to_have_text("MAE1")
    upload(page, "id,pred\n1,12\n2,22\n", name="second.csv")
    expect(mae(page)).to_have_text("MAE2")
    upload(page, "id,target,pred\n1,100,107\n2,200,207\n", name="third.csv")
    expect(mae(page)).to_have_text("MAE7")
    page.get_by_text("Take the targets from gold").click()
    expect(mae(page)).to_have_text("MAE142")


def test_markup_in_a_file_stays_text(open_page):
    page = open_page("score")
    cell, name = "<img src=x> **b** [l](x)", r"<i>m</i> [l](x) $\nope$"
    upload(page, f"item,target,{name}\n{cell},1,20\nb,2,{cell}\nc,3,4\n")
    for place in (table(page, "worst"), table(page, "problems"), reading(page)):
        expect(place).to_contain_text(cell)
    expect(page.get_by_test_id("stAlert").first).to_contain_text("<i>m</i> [l](x)")
    expect(page.locator('[data-figure="predictions"]')).to_contain_text(name)
    assert not main(page).locator('img[src="x"], a[href="x"], i:text-is("m")').all()
    assert LiveFigure(page, "predictions").download("PNG").startswith(b"\x89PNG")


def test_a_file_with_nothing_to_draw(open_page):
    page = open_page("score")
    upload(page, "target,prediction\n-1,-2\n0,0\n")
    expect(main(page)).to_contain_text("0 of 2 rows are drawn")
    expect(table(page, "decade-means")).to_contain_text("0 or less")


def test_a_phone_shows_both_models(open_page):
    page = open_page("score")
    page.set_viewport_size({"width": 390, "height": 844})
    for place in (table(page, "means"), reading(page)):
        box = place.get_by_text("pred_decade").first.bounding_box()
        assert box["x"] > 0 and box["x"] + box["width"] <= 390


def test_a_lost_upload_is_said_and_no_example_stands_in(browser):
    page, port = browser.new_page(), free_port()
    with running_app(port=port) as app:
        page.goto(app.url + "score")
        upload(page, "target,mine\n1,2\n")
        expect(table(page, "means")).to_contain_text("mine")
    with running_app(port=port):
        page.reload()
        expect(main(page)).to_contain_text("was lost")
        expect(table(page, "means")).to_have_count(0)
    page.close()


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
