"""A model's download, as a visitor sees it."""

import pytest
from playwright.sync_api import expect

from tests.stand_in_hub import save_small_model, stand_in_hub
from tests.support import LiveFigure, running_app

pytest.importorskip("transformers")


@pytest.fixture
def cold(tmp_path):
    """The stand-in for the hub, and a server whose cache is empty."""
    save_small_model(tmp_path / "model")
    with (
        stand_in_hub(tmp_path / "model") as hub,
        running_app(env=hub.variables(tmp_path / "cache")) as app,
    ):
        yield hub, app
        assert "Traceback" not in app.log()


def test_a_download_is_offered_followed_cancelled_and_finished(cold, open_page):
    hub, app = cold
    page = open_page("aggregation?fig3.scheme=hf:test/model", app=app)
    panel = page.locator(".nv-download")
    expect(panel).to_contain_text("The tokenizer of test/model is not on this server")
    assert (
        page.request.get(f"{app.url}numviz/figures/logits/download.csv?source=model").status == 400
    )
    assert hub.fetched == []
    panel.get_by_role("button", name="Download it").click()
    expect(panel).to_have_count(0)
    assert "tokenizer.json" in hub.fetched

    page.goto(f"{app.url}triangle?view=Real+embeddings")
    expect(panel).to_contain_text("It takes about 1.1 MB")
    assert "model.safetensors" not in hub.fetched

    hub.mode = "hang"
    panel.get_by_role("button", name="Download it").click()
    expect(panel).to_contain_text("0.5 MB of about 1.1 MB")
    page.reload()
    panel.get_by_role("button", name="Cancel").click()
    expect(panel).to_contain_text("cancelled")

    hub.mode = "serve"
    panel.get_by_role("button", name="Download it").click()
    expect(page.get_by_text("100 numbers of 128 features")).to_be_visible()
    LiveFigure(page, "embeddings")
