"""A real tokenizer gets a number as it was typed."""

import json

import pytest

from numviz.analysis.aggregation.sums import compare
from numviz.analysis.aggregation.tokens_view import splits
from numviz.cli import main
from numviz.reading import read_number
from numviz.tokenizers import get_tokenizer, hub

pytestmark = pytest.mark.models


def texts(tokens):
    return [token.text for token in tokens]


@pytest.mark.parametrize("family", ["gpt2", "bert", "t5", "smollm2"])
@pytest.mark.parametrize("typed", ["1,234,567", "0.50", "1e-7", "$799", "3 million", "-1.234,5"])
def test_the_tokens_are_the_models_own(model_name, family, typed):
    ours, theirs = get_tokenizer(f"hf:{model_name(family)}"), hub.load_tokenizer(model_name(family))
    assert texts(ours.tokenize(typed)) == theirs.tokenize(typed)
    sentence = theirs.tokenize("It is") + texts(ours.tokenize_after_space(typed))
    assert sentence == theirs.tokenize(f"It is {typed}")
    value = read_number(typed).value
    assert ours.decode(ours.tokenize(typed)) == value
    assert compare(typed, value, ours, "ntl").decoded == 0


def test_the_command_and_the_page_show_both_places(model_name, monkeypatch, capsys):
    name = model_name("gpt2")
    start, spaced = ["1", ",", "234", ",", "5", "67"], ["Ġ1", ",", "234", ",", "5", "67"]
    main(["tokenize", "1,234,567", "--scheme", f"hf:{name}", "--json"])
    printed = json.loads(capsys.readouterr().out)
    assert [[token["text"] for token in row] for row in printed.values()] == [start, spaced]
    monkeypatch.setenv(hub.MODELS_VARIABLE, name)
    shown = [split for split in splits("1,234,567", real=True) if split.name == name]
    assert [texts(split.tokens) for split in shown] == [start, spaced]
    assert not any(split.has_sign for split in splits("1e-7", real=True))
