"""A real model's next number, from the offer of its download to its chart."""

import pytest
from playwright.sync_api import expect

from tests.stand_in_hub import MODEL, stand_in_hub
from tests.support import LiveFigure, running_app

pytest.importorskip("transformers")


def test_a_model_is_fetched_when_asked_and_then_answers_a_prompt(tmp_path, open_page):
    from tests.analysis.distribution.toys import byte_tokenizer, random_model

    tokenizer = byte_tokenizer("x12 e")
    random_model(tokenizer, n_positions=64).save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    with (
        stand_in_hub(tmp_path / "model") as hub,
        running_app(env=hub.variables(tmp_path / "cache")) as app,
    ):
        page = open_page("next_number?numbers.prompt=xx", app=app)
        figure = LiveFigure(page, "numbers")
        expect(figure.root).to_contain_text("Choose a model")
        figure.control("model").get_by_text(MODEL).click()
        expect(figure.root).to_contain_text("is not on this server")
        assert "model.safetensors" not in hub.fetched

        figure.root.get_by_role("button", name="Download it").click()
        expect(figure.root).not_to_contain_text("Choose a model")  # The made-up chart says this.
        expect(figure.root).to_contain_text("Phantoms with independent digits")
        assert float(figure.wait().readouts()["Median"]) >= 1
        assert b"independent,12.0," in figure.download("CSV")

        figure.control("prompt").locator("input, textarea").fill("x 12")
        page.keyboard.press("Enter")
        expect(figure.root).to_contain_text("The prompt ends inside a number")
        assert "Traceback" not in app.log()
