import importlib.util
import json
import os
import socket
import subprocess
import sys

import pytest
import torch

import numviz
from numviz import InputError
from numviz.tokenizers import hub


def test_the_operator_lists_the_models(monkeypatch):
    monkeypatch.delenv("NUMVIZ_MODELS", raising=False)
    assert hub.require_listed("openai-community/gpt2") == "openai-community/gpt2"
    monkeypatch.setenv("NUMVIZ_MODELS", " a/b, c ,,a/b")
    assert hub.listed_models() == ("a/b", "c")
    for name in ("openai-community/gpt2", "./models/mine"):
        with pytest.raises(InputError, match="NUMVIZ_MODELS"):
            hub.require_listed(name)
    monkeypatch.setenv("NUMVIZ_MODELS", "")
    assert hub.listed_models() == ()


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[hf\]"'):
        numviz.get_tokenizer("hf:some/model")
    with pytest.raises(InputError, match=r"\[hf\]"):
        numviz.hf.NumberLossTrainer  # noqa: B018


@pytest.mark.slow
def test_importing_the_package_does_not_import_transformers():
    check = "import sys, numviz.hf, numviz.nn; sys.exit('transformers' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.slow
def test_with_no_network_and_a_cold_cache_the_message_says_so(tmp_path):
    pytest.importorskip("transformers")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{unanswered.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path),
            "no_proxy": "127.0.0.1",
        }
        script = "import numviz; numviz.get_tokenizer('hf:openai-community/gpt2')"
        result = subprocess.run(
            [sys.executable, "-c", script],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert "could not be fetched" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("name", ["", "a/b/c", "no such model", "x" * 5000])
def test_a_malformed_name_is_refused(name):
    pytest.importorskip("transformers")
    with pytest.raises(InputError, match="openai-community/gpt2"):
        hub.load_tokenizer(name)


def test_pickled_weights_are_not_read(small_model, tmp_path):
    model = small_model()
    model.config.save_pretrained(tmp_path)
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="only safetensors"):
        hub.load_model(str(tmp_path))


def test_weights_are_found_without_loading_them(small_model, tmp_path):
    model = small_model()
    model.config.save_pretrained(tmp_path)
    assert not hub.has_weights(str(tmp_path))
    assert not hub.has_weights("nobody/nothing")
    model.save_pretrained(tmp_path)
    assert hub.has_weights(str(tmp_path))


def test_a_models_own_code_is_not_run(tmp_path):
    pytest.importorskip("transformers")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for load in (hub.load_config, hub.load_model, hub.load_tokenizer):
        with pytest.raises(InputError, match="runs no code"):
            load(str(tmp_path))
    assert not (tmp_path / "ran").exists()


def test_a_configuration_alone_is_no_tokenizer(small_model, tmp_path):
    small_model().config.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="no tokenizer files"):
        hub.load_tokenizer(str(tmp_path))
