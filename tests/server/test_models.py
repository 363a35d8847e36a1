"""Downloads from a stand-in for the hub, and checkpoints that lack weights."""

import errno
import shutil
import time

import pytest
import torch
from safetensors.torch import load_file, save_file

from numviz import model_files
from numviz.errors import InputError
from numviz.server import models
from numviz.tokenizers import hub
from tests.stand_in_hub import MODEL, save_small_model, stand_in_hub

pytest.importorskip("transformers")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    save_small_model(folder)
    return folder


@pytest.fixture
def remote(saved, tmp_path, monkeypatch):
    with stand_in_hub(saved) as server:
        for name, value in server.variables(tmp_path / "cache").items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("NUMVIZ_ASK_BEFORE_DOWNLOADS", "1")
        yield server


@pytest.fixture
def download(remote):
    download = models.Download(MODEL, weights=True)
    yield download
    download.cancel()


def until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def outcome(download):
    until(lambda: download.status()["state"] in ("offered", "here"))
    return download.status()


def test_nothing_is_fetched_until_asked_and_then_the_model_loads(remote, download):
    for load, weights in ((hub.load_tokenizer, False), (hub.load_model, True)):
        with pytest.raises(hub.NeedsDownload) as need:
            load(MODEL)
        assert (need.value.model, need.value.weights) == (MODEL, weights)
    assert outcome(download)["size"] == sum(map(len, remote.files.values()))
    assert remote.fetched == []

    tokenizer = models.Download(MODEL, weights=False)
    tokenizer.start()
    assert outcome(tokenizer) == {"state": "here"}
    assert "model.safetensors" not in remote.fetched and not hub.has_weights(MODEL)
    download.start()
    assert outcome(download) == {"state": "here"}
    assert hub.load_model(MODEL).config.n_embd == 128


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["refuse", "break"])
def test_a_refused_or_interrupted_download_says_so_and_can_be_repeated(remote, download, mode):
    remote.mode = mode
    download.start()
    assert "could not be fetched" in outcome(download)["message"]
    assert not hub.has_weights(MODEL) and not model_files.unfinished_files(MODEL)
    remote.mode = "serve"
    download.start()
    assert outcome(download) == {"state": "here"}


def test_a_hanging_download_shows_its_progress_and_can_be_cancelled(remote, download):
    remote.mode = "hang"
    download.start()
    until(lambda: download.status()["fetched"] > 400_000)
    assert download.status()["state"] == "fetching" and download.fetched < 0.6 * download.size
    download.cancel()
    assert outcome(download)["message"] == "The download was cancelled."
    until(lambda: not model_files.unfinished_files(MODEL))


@pytest.mark.parametrize("has_links", [True, False])
def test_progress_counts_finished_files_with_and_without_links(remote, monkeypatch, has_links):
    """Without links, as on Windows, the hub's client moves each finished file out of `blobs`."""
    monkeypatch.setenv("HF_HUB_DISABLE_SYMLINKS", str(int(not has_links)))
    remote.files["vocab.txt"], remote.mode = bytes(3_000_000), "hang"
    download = models.Download(MODEL, weights=True)
    download.start()
    try:
        until(lambda: download.status()["fetched"] > 3_400_000)
        assert download.fetched < download.size
    finally:
        download.cancel()


def test_a_hanging_download_is_given_up(remote, download, monkeypatch):
    monkeypatch.setattr(models, "STALL_SECONDS", 2)
    remote.mode = "hang"
    download.start()
    assert "sent nothing for 2 seconds" in outcome(download)["message"]


def test_an_unwritable_cache_is_named(download, tmp_path):
    (tmp_path / "cache").write_text("a file, which not even root can use as a folder")
    download.start()
    assert f"cache {tmp_path / 'cache'} cannot be written" in outcome(download)["message"]


def test_a_full_cache_is_named(remote, monkeypatch):
    def fill(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("huggingface_hub.snapshot_download", fill)
    with pytest.raises(InputError, match=r"cache .* is full"):
        model_files.fetch(MODEL, ["*"])


def rewritten(saved, folder, change):
    shutil.copytree(saved, folder, dirs_exist_ok=True)
    weights = load_file(saved / "model.safetensors")
    save_file(change(weights), folder / "model.safetensors", {"format": "pt"})
    return str(folder)


@pytest.mark.parametrize("auto_class", ["AutoModel", "AutoModelForCausalLM"])
def test_a_compiled_models_checkpoint_gives_its_own_weights(saved, tmp_path, auto_class):
    folder = rewritten(saved, tmp_path, lambda w: {f"_orig_mod.{k}": v for k, v in w.items()})
    loaded, plain = (hub.load_model(one, auto_class).state_dict() for one in (folder, str(saved)))
    torch.testing.assert_close(loaded, plain, rtol=0, atol=0)


@pytest.mark.parametrize("reports", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda weights: {f"other.{key}": value for key, value in weights.items()},
        lambda weights: {key: value for key, value in weights.items() if "c_fc" not in key},
    ],
)
def test_missing_weights_are_refused(saved, tmp_path, change, reports):
    folder = rewritten(saved, tmp_path, change)
    with pytest.raises(InputError, match="would be random"):
        hub.load_model(folder, "AutoModelForCausalLM", output_loading_info=reports)
