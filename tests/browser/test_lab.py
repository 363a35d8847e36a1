import json
import re
from pathlib import Path

from playwright.sync_api import expect

from numviz.lab.runs import run_from_bytes
from tests.lab.conftest import toy_rows
from tests.support import LiveFigure, running_app

LONG_JOB = "lab?lab.decoders=median,nst-mall&lab.seeds=5&lab.epochs=100&lab.patience=100"
# The worker yields to everything else on a busy machine.
TRAINING = 240_000
HOUSE = "*As she says, the house is [MASK] units.*"


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click(timeout=TRAINING)


def choose_file(page, label, name, data):
    chooser = page.get_by_test_id("stFileUploader").filter(has_text=label)
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
    chooser.locator("input[type=file]").set_input_files(file)


def upload(page, name, text):
    page.get_by_text("Your own corpus").click()
    choose_file(page, "Train on", name, text.encode())
    expect(page.get_by_text(f"On {name}")).to_be_visible()


def test_the_number_line_follows_a_typed_number(open_page):
    page = open_page("number_line")
    line = LiveFigure(page, "line").type("number", "2 million")
    expect(line.root.get_by_role("row", name="nst")).to_contain_text("2M │ 000K │ 000")
    expect(line.root.get_by_role("row", name="vocab-am")).to_contain_text("5,000,000")
    line.type("number", "-1")
    expect(line.root).to_contain_text("has no decade")


def test_training_on_an_upload_that_no_one_else_sees(open_page):
    page = open_page("lab?lab.decoders=median,digit")
    rows = (json.dumps({"text": f"*{text}*", "value": value}) for text, value in toy_rows(480))
    upload(page, "*mine*.jsonl", "\n".join(rows))
    press(page, "Train")
    sentence = page.get_by_label("A sentence with one")
    sentence.fill(HOUSE, timeout=TRAINING)
    press(page, "Fill the mask")
    expect(LiveFigure(page, "filled").root.get_by_role("row", name="Digits")).to_contain_text(
        "7,300"
    )

    table = LiveFigure(page, "standings").root
    expect(table.get_by_role("row").nth(1)).to_contain_text("Digitsdigit100.0%")
    expect(page.get_by_text("336 train, 48 dev, 96 test.")).to_be_visible()
    assert LiveFigure(page, "curves").plotted()[0][0][0] == "Digits"
    assert "Benford" in LiveFigure(page, "predictions").plotted()[1][2][0]
    assert float(LiveFigure(page, "probe").readouts()["Highest F1"]) > 0.9
    with page.expect_download() as started:
        page.get_by_role("button", name="This run").click()
    saved = Path(started.value.path()).read_bytes()
    assert run_from_bytes(saved).decoder_name == "digit"

    sentence.fill("No gap.")
    press(page, "Fill the mask")
    expect(page.get_by_text("has no [MASK]")).to_be_visible()
    page.get_by_text("Median", exact=True).first.click()
    expect(table).to_contain_text("read as the median")

    page.reload()
    expect(page.get_by_text("On *mine*.jsonl, for")).to_be_visible()
    choose_file(page, "Train on", "words.txt", b"No number here.")
    expect(page.get_by_text("On words.txt, for")).to_be_visible()
    press(page, "Train")
    expect(page.get_by_text("Your earlier results are kept.")).to_be_visible(timeout=TRAINING)
    expect(table).to_contain_text("Trained on *mine*.jsonl")

    other = open_page("lab?lab.decoders=median,digit")
    LiveFigure(other, "reported")
    assert not re.search(r"\bmine\b", other.locator("body").inner_text())
    expect(other.get_by_text("Which wins")).to_have_count(0)
    other.get_by_text("Reopen a saved run").click()
    choose_file(other, "A run from", "half.safetensors", saved[:-9] + b"123456789")
    expect(other.get_by_text("is damaged")).to_be_visible()
    choose_file(other, "A run from", "digit.safetensors", saved)
    other.get_by_label("A sentence with one").fill(HOUSE)
    press(other, "Fill the mask")
    expect(LiveFigure(other, "reopened").root).to_contain_text("7,300")


def test_the_controls_ask_for_parts_and_take_a_formula(open_page):
    page = open_page(
        "lab?lab.representations=digit,xval&lab.losses=formula:abs(v-t)^p&lab.extras=place"
    )
    expect(page.get_by_text("To train:")).to_contain_text(
        "Digits · Digits + abs(v-t)^p · Digits + place-aware abs(v-t)^p · One scalar + abs(v-t)^p"
    )
    controls = LiveFigure(page, "lab")
    expect(controls.control("p")).to_be_visible()
    expect(controls.root.locator("[data-name=decoders]")).to_have_count(0)
    controls.control("extras").get_by_text("Place-aware", exact=True).click()
    expect(page.get_by_text("To train:")).not_to_contain_text("place-aware")


def test_a_job_outlasts_a_reload_a_second_one_waits_and_cancel_keeps_the_finished_runs(open_page):
    page, other = open_page(LONG_JOB), open_page("lab")
    LiveFigure(page, "lab")
    expect(page.get_by_role("button", name="Cancel")).to_be_disabled()
    press(page, "Train")
    expect(page.get_by_text("training NST tokens + MALL")).to_be_visible(timeout=TRAINING)
    page.reload()
    expect(page.get_by_text("training NST tokens + MALL")).to_be_visible()
    expect(page.locator('[data-figure="curves"]')).to_be_visible(timeout=TRAINING)
    frames = int(LiveFigure(page, "curves").root.get_attribute("data-frames"))
    expect(page.locator('[data-figure="curves"]')).not_to_have_attribute("data-frames", str(frames))

    other.get_by_text("Choose the decoders").click()
    upload(other, "words.txt", "No number here.")
    press(other, "Train")
    expect(other.get_by_text("1 job is ahead of yours")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_text("Cancelled. The finished runs are below.")).to_be_visible()
    expect(other.get_by_text("words.txt has no usable row")).to_be_visible(timeout=TRAINING)


def test_the_operator_can_turn_training_off(open_page):
    with running_app(env={"NUMVIZ_TRAINING": "off"}) as app:
        page = open_page("lab", app=app)
        LiveFigure(page, "reported")
        expect(page.get_by_text("Training is turned off")).to_be_visible()
        expect(page.get_by_role("button", name="Train", exact=True)).to_have_count(0)


def test_a_reload_after_a_job_has_lost_nothing(open_page):
    page = open_page("lab?lab.decoders=median")
    LiveFigure(page, "lab")
    press(page, "Train")
    expect(page.get_by_label("A sentence with one")).to_be_visible(timeout=TRAINING)
    page.reload()
    expect(page.get_by_label("A sentence with one")).to_be_visible()
    expect(page.get_by_text("The server has lost")).to_have_count(0)
