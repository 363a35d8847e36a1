"""The lesson, as a student goes through it."""

from pathlib import Path

from playwright.sync_api import expect

from numviz.lesson import CORE, link_prefix
from tests.support import LiveFigure

LAPTOP = {"viewport": {"width": 1366, "height": 768}}


def test_from_the_first_step_to_the_summary(open_page):
    page = open_page("lesson", **LAPTOP)
    for step in CORE:
        figure = LiveFigure(page, link_prefix(step.id))
        expect(figure.root.locator(".nv-panel")).to_be_in_viewport(ratio=1)
        expect(figure.root).not_to_contain_text("✓")
        right = step.answer()[0]
        options = page.locator(".st-key-lesson_question")
        options.get_by_role(
            "button", name="v = 9" if step is CORE[0] else right, exact=True
        ).click()
        expect(figure.root).to_contain_text(f"✓ {right}")
        options.get_by_role("button", name="summary" if step is CORE[-1] else "Next step").click()
    expect(page.get_by_test_id("stAlert")).to_have_text(
        "You answered 11 of 12 rightly. Worth another look: step 1."
    )
    with page.expect_download() as started:
        page.get_by_role("button", name="Worksheet").click()
    assert "Homework" in Path(started.value.path()).read_text(encoding="utf-8")
    page.get_by_role("button", name="Clear my answers").click()
    page.wait_for_url(lambda url: "answers" not in url)


def test_answers_and_settings_last_over_a_reload_and_another_page(open_page):
    page = open_page("lesson?step=4&slots.loss=mse")
    LiveFigure(page, "step4").type("pred", 3500)
    page.get_by_role("button", name="9000").click()
    verdict = "You chose “9000”. The answer: 1999."
    expect(page.get_by_test_id("stAlert")).to_contain_text(verdict)
    page.wait_for_url("**lesson.answers=carry3*")
    page.reload()
    expect(page.get_by_test_id("stAlert")).to_contain_text(verdict)
    assert LiveFigure(page, "step4").value("pred") == "3500"

    page.get_by_role("link", name="More on its own page").click()
    slots = LiveFigure(page, "slots")
    assert [slots.value(name) for name in ("pred", "target")] == ["3500", "2000"]
    assert "slots.loss" not in page.url
    expect(slots.root).to_be_in_viewport()
    page.reload()
    LiveFigure(page, "slots")
    page.get_by_role("link", name="Guided lesson").click()
    page.get_by_role("button", name="10 ✕").last.click()
    expect(page.get_by_test_id("stAlert")).to_contain_text(verdict)
    page.get_by_role("button", name="Ask again").click()
    expect(page.get_by_role("button", name="9000")).to_be_visible()


def test_on_a_phone_the_next_step_opens_at_its_top(open_page):
    page = open_page("lesson?lesson.answers=loss1", viewport={"width": 390, "height": 844})
    LiveFigure(page, "step-loss")
    page.get_by_role("button", name="Next step").click()
    LiveFigure(page, "step-slope")
    expect(page.get_by_role("heading", name="2. Training")).to_be_in_viewport()


def test_an_unknown_step_or_answer_gives_the_first_question(open_page):
    page = open_page("lesson?step=**99**&lesson.answers=loss7,,x")
    expect(page.get_by_test_id("stAlert")).to_contain_text("no step **99**, so this is the first")
    expect(page.get_by_role("button", name="v = 6")).to_be_visible()


def test_an_answer_brings_the_chart_back_to_the_questions_setting(open_page):
    page = open_page("lesson?step=exponent")
    figure = LiveFigure(page, "step2").type("exponent", 0.8)
    page.get_by_role("button", name="t = 1e6").click()
    expect(page.get_by_test_id("stAlert")).to_contain_text("Right: t = 1e6")
    expect(figure.root).to_contain_text("✓ t = 1e6")
    assert figure.wait().value("exponent") == "1.2" and "step2." not in page.url
    figure.type("exponent", 0.8)
    expect(figure.root).to_contain_text("The question's “Exponent” is 1.2")
    expect(figure.root).not_to_contain_text("✓")


def test_back_returns_to_the_step_before_and_keeps_the_answers(open_page):
    page = open_page("lesson?step=slope")
    for label in ("MSE at 8", "Next step", "The whale"):
        page.get_by_role("button", name=label).click()
    page.go_back()
    expect(page.get_by_test_id("stAlert")).to_contain_text("Right: MSE at 8")
    expect(page.get_by_role("button", name="3 ✓")).to_be_visible()
