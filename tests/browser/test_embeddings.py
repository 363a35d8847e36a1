import csv
import io

import numpy as np
import pytest
import torch
from playwright.sync_api import expect

from numviz.losses import triangle
from tests.support import LiveFigure, running_app

TAB = "embeddings"
UPLOAD = f"{TAB}?table.source=upload"
TABLE = np.random.default_rng(0).normal(size=(120, 16)).cumsum(0)


def upload(page, table=TABLE, name="table.npy"):
    file = io.BytesIO()
    np.save(file, table)
    chosen = {"name": name, "mimeType": "application/octet-stream", "buffer": file.getvalue()}
    page.locator("input[type=file]").set_input_files(chosen)


def test_an_uploaded_table_is_measured_and_repaired(open_page):
    page = open_page(UPLOAD)
    upload(page, name="**mine**.npy")
    figure = LiveFigure(page, "embeddings").type("steps", 7)
    expect(page.get_by_text("120 numbers of 16 features. From '**mine**.npy'")).to_be_visible()
    rows = list(csv.DictReader(io.StringIO(figure.download("CSV").decode())))
    expected = triangle.violations(triangle.repair(torch.tensor(TABLE), 0.1, 7))
    assert [float(row["violation_after"]) for row in rows] == pytest.approx(expected, rel=1e-3)

    figure.control("alpha").locator("input[type=text]").fill("0.3")
    with page.expect_download() as download:
        page.get_by_role("button", name="Repaired table").click()
    expected = triangle.repair(torch.tensor(TABLE), 0.3, 7).numpy()
    assert np.load(download.value.path()) == pytest.approx(expected, abs=1e-4)

    rare = LiveFigure(page, "rare").press("Leave the others alone").readouts()
    before, after = map(float, rare["Distance from own row"].split("→"))
    assert after < before / 2
    assert rare["Drift of the other rows"] == "0.00"


def test_the_table_and_settings_outlast_the_other_tab_a_reload_and_a_bad_file(open_page):
    page = open_page(UPLOAD)
    upload(page)
    readouts = LiveFigure(page, "embeddings").type("alpha", 0.35).readouts()
    page.get_by_role("link", name="Next number").click()
    LiveFigure(page, "numbers")
    page.get_by_role("link", name="Embeddings").click()
    assert LiveFigure(page, "embeddings").readouts() == readouts
    assert "embeddings.alpha=0.35" in page.url
    page.reload()
    upload(page, TABLE.astype(object))
    expect(page.get_by_text("must hold real numbers")).to_be_visible()
    assert LiveFigure(page, "embeddings").readouts() == readouts

    stranger = open_page(page.url.split("/", 3)[3])
    expect(stranger.get_by_text("Row i stands for the number i")).to_be_visible()
    expect(stranger.locator('[data-figure="embeddings"]')).to_have_count(0)


def test_only_listed_models_load_and_none_is_fetched_unasked(open_page, tmp_path):
    transformers = pytest.importorskip("transformers")
    sizes = {"vocab_size": 11, "n_embd": 8, "n_layer": 1, "n_head": 1}
    vocab = {text: index for index, text in enumerate(["<|endoftext|>", *"0123456789"])}
    listed, unlisted = (str(tmp_path / name) for name in ("listed", "unlisted"))
    for folder in (listed, unlisted):
        transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)).save_pretrained(folder)
        transformers.GPT2Tokenizer(vocab=vocab, merges=[]).save_pretrained(folder)
    settings = {
        "NUMVIZ_MODELS": f"some/model,{listed}",
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_CACHE": str(tmp_path / "cache"),
    }
    with running_app(env=settings) as app:
        page = open_page(f"{TAB}?table.source={unlisted}", app=app)
        expect(page.get_by_text("Left out of this link")).to_be_visible()
        page.get_by_role("button", name="Download it").click()
        expect(page.get_by_text("could not be fetched")).to_be_visible()
        LiveFigure(page, "table").choose("source", listed)
        assert LiveFigure(page, "embeddings").readouts()["Variance kept"].endswith("%")
        expect(page.get_by_text("10 numbers of 8 features")).to_be_visible()
        assert "Traceback" not in app.log()
