"""The search against full enumeration and against `generate`, and what it refuses."""

import copy
import random

import numpy as np
import pytest
import torch
import transformers
from scipy import stats
from tokenizers import Tokenizer, decoders, models

from numviz import InputError
from numviz.hf import add_nst, number_distribution
from numviz.hf.numbers import thin
from numviz.tokenizers import hub
from tests.analysis.distribution.toys import (
    END,
    Scripted,
    byte_tokenizer,
    enumerated,
    random_model,
    read,
)
from tests.hf.architectures import tiny
from tests.hub import require_hub

VOCABULARIES = {
    "digits": ["x", "0", "1", "9", ",", ".", " ", "-"],
    "bpe": ["x", "1", "19", "98", "998", " 1998", ",", ".", ",000", "5.", " $", "0x"],
    "scales": ["x", "3", "3.5", " ", " mill", "ion", " million", "s", "thousand", "."],
    "bytes": ["x", "7", " ", "-", b"\xe2", b"\x82\xac", b" \xe2\x82", b"\xac", "€"],
}


def assert_equal(numbers, masses):
    total = sum(masses.values())
    assert numbers.values.tolist() == sorted(masses)
    expected = [masses[value] / total for value in sorted(masses)]
    np.testing.assert_allclose(numbers.probabilities, expected, rtol=1e-9)
    assert numbers.number_probability == pytest.approx(total, rel=1e-9)
    assert numbers.exact_share == pytest.approx(1)


def cumulative(numbers, points):
    return np.append(0, numbers.probabilities.cumsum())[
        np.searchsorted(numbers.values, points, "right")
    ]


@pytest.mark.parametrize("kind", VOCABULARIES)
def test_it_equals_full_enumeration(kind):
    tokenizer = byte_tokenizer(VOCABULARIES[kind])
    model = random_model(tokenizer, ends_after=5)
    masses = enumerated(model, tokenizer, "x")
    numbers = number_distribution(model, tokenizer, "x")
    assert len(masses) > 5
    assert_equal(numbers, masses)
    assert numbers.mode == max(masses, key=masses.get)


def test_sentencepiece_with_byte_fallback_equals_full_enumeration():
    tokens = [END, "x", "▁", "1", "▁2", ".", "▁million", "<0xE2>", "<0x82>", "<0xAC>"]
    backend = Tokenizer(models.BPE({token: at for at, token in enumerate(tokens)}, []))
    steps = decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()
    backend.decoder = decoders.Sequence([*steps, decoders.Strip(" ", 1, 0)])
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, eos_token=END)
    model = random_model(tokenizer, ends_after=5)
    assert_equal(number_distribution(model, tokenizer, "x"), enumerated(model, tokenizer, "x"))


@pytest.mark.parametrize("is_wrapped", [True, False])
def test_nst_equals_full_enumeration(is_wrapped):
    tokenizer = add_nst(byte_tokenizer(["x", "0", ",", " ", "-", " million"]), scheme="nst3")
    names = [f"<nst3:{name}>" for name in ("002K", "001K", "999", ".", "500p")]
    unused = np.setdiff1d(range(7, len(tokenizer)), tokenizer.convert_tokens_to_ids(names))
    rng, chances = random.Random(0), {}
    used = np.setdiff1d(range(1, len(tokenizer)), unused).tolist()
    for _ in range(300):
        chances[tuple(rng.choices(used, k=rng.randint(1, 5)))] = rng.random()
    model = Scripted(tokenizer, chances)
    masses = enumerated(model, tokenizer, "x")
    assert {2999, 0.5} <= masses.keys()
    given = tokenizer if is_wrapped else tokenizer.tokenizer
    assert_equal(number_distribution(model, given, "x"), masses)


def test_spellings_add_up_and_greedy_is_not_the_mode(scripted):
    spelled = {"1998": 0.15, " 1,998.": 0.15, " $1998.0": 0.15, " 2 million": 0.35, "x": 0.2}
    numbers = scripted(spelled)
    assert_equal(numbers, {1998: 0.45, 2e6: 0.35})
    assert (numbers.greedy, numbers.mode) == (2e6, 1998)
    assert scripted({"x": 0.6, "5": 0.4}).greedy is None


def test_a_narrow_search_is_right_on_average_and_says_that_it_sampled():
    tokenizer = byte_tokenizer(VOCABULARIES["bpe"])
    model = random_model(tokenizer, ends_after=5)
    whole = number_distribution(model, tokenizer, "x")
    runs = [number_distribution(model, tokenizer, "x", width=16, seed=seed) for seed in range(60)]
    gaps = np.array([cumulative(run, whole.values) - whole.probabilities.cumsum() for run in runs])
    assert 0 < np.abs(gaps).max() < 0.15
    assert np.abs(gaps.mean(0)).max() < 0.015
    assert all(0 < run.exact_share < 1 and run.greedy == whole.greedy for run in runs)


def test_the_mode_is_found_where_every_value_is_light(scripted):
    flat = {str(value): 1.0 for value in range(100, 1000)} | {"637": 3.0}
    assert {scripted(flat, width=40, seed=seed).mode for seed in range(5)} == {637}


def test_thinning_keeps_every_running_sum_within_one_step():
    rng = np.random.default_rng(0)
    weights = rng.pareto(1, 500)
    places, kept = thin(weights, 20, rng, favourites=[int(weights.argmin())])
    step = np.median(kept)
    assert len(places) == 20 and weights.min() in kept and weights.max() in kept
    assert np.abs(np.bincount(places, kept, 500).cumsum() - weights.cumsum()).max() < step


@pytest.mark.parametrize(
    "name", ["LlamaForCausalLM", "Gemma2ForCausalLM", "BloomForCausalLM", "MambaForCausalLM"]
)
def test_each_kind_of_cache_gives_what_no_cache_gives(name):
    tokenizer = byte_tokenizer(["x", "1", "2"])
    options = {"sliding_window": 3} if name.startswith("Gemma") else {}
    model = tiny(name, vocab_size=6, initializer_range=0.3, **options).eval()
    numbers = number_distribution(model, tokenizer, "xxxx", width=64)
    ids = torch.tensor([tokenizer.encode("xxxx121")])
    with torch.no_grad():
        p = model(ids, use_cache=False).logits[0].softmax(-1)
    expected = p[3, 2] * p[4, 3] * p[5, 2] * p[6, [0, 1, 4, 5]].sum()
    found = numbers.probabilities[numbers.values == 121] * numbers.number_probability
    assert found == pytest.approx(float(expected), rel=0.01)


def test_the_model_and_the_random_state_stay_as_they_were(letters):
    model = random_model(letters).train()
    model.transformer.h[0].eval()
    weights = copy.deepcopy(model.state_dict())
    states = torch.get_rng_state(), random.getstate(), str(np.random.get_state())  # noqa: NPY002
    first, again, other = (
        number_distribution(model, letters, "x", width=12, seed=seed, phantoms=True)
        for seed in (0, 0, 1)
    )
    assert first.masses == again.masses != other.masses
    assert model.training and not model.transformer.h[0].training
    assert all(torch.equal(weights[name], x) for name, x in model.state_dict().items())
    assert torch.equal(states[0], torch.get_rng_state())
    assert states[1:] == (random.getstate(), str(np.random.get_state()))  # noqa: NPY002


def test_a_chat_is_its_template_applied(letters):
    tokenizer, model = copy.deepcopy(letters), random_model(letters, ends_after=9)
    question = [{"role": "user", "content": "mil"}]
    with pytest.raises(InputError, match="no chat template"):
        number_distribution(model, tokenizer, question)
    tokenizer.chat_template = (
        "{% for m in messages %}x{{ m.content }},{% endfor %}{{ 'x' if add_generation_prompt }}"
    )
    begun = [*question, {"role": "assistant", "content": "on"}]
    for chat, text in ((question, "xmil,x"), (begun, "xmil,xon")):
        chatted, plain = (number_distribution(model, tokenizer, p, width=8) for p in (chat, text))
        assert chatted.masses == plain.masses


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        (" \n", "is empty"),
        ([], "is empty"),
        ("x 19", "ends inside a number"),
        ("x" * 20, "too long: it has 20 tokens"),
        ("x" * 15, "too long: .* only 1 more"),
        (["x", "xx"], "one text, or a list of messages"),
        (None, "one text"),
    ],
)
def test_a_bad_prompt_is_refused_with_its_cause(letters, prompt, cause):
    with pytest.raises(InputError, match=cause):
        number_distribution(random_model(letters, n_positions=16), letters, prompt)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("BertForMaskedLM", "a masked model"),
        ("T5ForConditionalGeneration", "an encoder-decoder model"),
        ("GPT2Model", "without a language head"),
    ],
)
def test_other_kinds_of_model_are_refused(letters, name, cause):
    with pytest.raises(InputError, match=cause):
        number_distribution(tiny(name), letters, "x")


def test_a_model_that_writes_no_number_or_never_stops(scripted):
    with pytest.raises(InputError, match="No number comes next"):
        scripted({"x": 1})
    endless = scripted({"0." + "3" * 100: 1})
    assert endless.values == pytest.approx([1 / 3]) and endless.exact_share == 0


@pytest.mark.models
def test_distilgpt2_agrees_with_generate():
    require_hub(name := "distilbert/distilgpt2")
    tokenizer, model = hub.load_tokenizer(name), hub.load_model(name, "AutoModelForCausalLM")
    numbers = number_distribution(model, tokenizer, "Price: $")
    inputs = tokenizer(["Price: $"] * 150, return_tensors="pt")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        written = model.generate(
            **inputs, do_sample=True, top_k=0, max_new_tokens=4, pad_token_id=0
        )
    texts = tokenizer.batch_decode(written[:, inputs.input_ids.shape[1] :])
    samples = np.sort([value for value in map(read, texts) if value is not None])
    theirs = np.searchsorted(samples, samples, "right") / len(samples)
    assert np.abs(cumulative(numbers, samples) - theirs).max() < stats.kstwo.ppf(
        0.999, len(samples)
    )
    assert numbers.number_probability == pytest.approx(len(samples) / 150, abs=0.05)
    greedy = model.generate(inputs.input_ids[:1], do_sample=False, max_new_tokens=8, pad_token_id=0)
    assert numbers.greedy == read(tokenizer.decode(greedy[0, inputs.input_ids.shape[1] :]))
