"""`number_loss` on real tokenizers, against a reference that replaces a token in the text."""

import functools
import math
import random
import re

import mpmath
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from numviz import InputError
from numviz.hf import add_nst, number_coverage, number_loss, token_values
from numviz.nn import CrossEntropyWithNumberLoss

EVERY_FAMILY = pytest.mark.parametrize("family", ["gpt2", "bert", "t5", "smollm2"])
SETTINGS = ["is {} kg", "is ${}.", "up {}% so", "a ({}) b", "at -{}, or", "{}"]


def exact_mall(v, t):
    low, high = min(v, t), max(v, t)
    if low == high:
        return mpmath.mpf(0)
    t1 = mpmath.log10(1 + (high - low) ** mpmath.mpf("1.2") / (low + high / 1000))
    return t1 + (mpmath.log10(high / low) ** 3 / 100 if low else 0)


EXACT = {"mall": exact_mall, "ntl": lambda v, t: abs(v - t)}


@functools.cache
def digits_of_tokens(tokenizer):
    """The numeric tokens, each with its digits, commas and points."""
    found = {}
    for text, index in tokenizer.get_vocab().items():
        body = text.removeprefix("Ġ")
        cores = re.findall(r"\.?[0-9][0-9,]*(?:\.[0-9]+)?\.?", body)
        if len(cores) == 1 and not re.search(r"[^\W0-9]", body) and cores[0][:-1].count(".") < 2:
            found[index] = cores[0]
    return found


@functools.cache
def criterion_for(tokenizer, name):
    return number_loss(tokenizer, name, weight=0, whole_texts=True, reduction="none")


def value_of(text):
    text = text.replace(",", "").removesuffix(".")
    return mpmath.mpf("0" + text) if text.count(".") < 2 else None


@mpmath.workdps(50)
def reference(tokenizer, text, number, logits, loss):
    """The loss at each position and its gradient."""
    start = text.index(number)
    end = start + len(number)
    encoded = tokenizer(text, return_offsets_mapping=True)
    totals, slopes = torch.zeros(len(logits), dtype=logits.dtype), torch.zeros_like(logits)
    for at, (first, last) in enumerate(encoded.offset_mapping):
        if encoded.input_ids[at] not in digits_of_tokens(tokenizer):
            continue
        odds, costs, row = {}, {}, logits[at].tolist()
        for index, digits in digits_of_tokens(tokenizer).items():
            if row[index] > -math.inf:
                v = value_of(text[start : max(first, start)] + digits + text[min(last, end) : end])
                if v is not None:
                    odds[index], costs[index] = mpmath.exp(row[index]), loss(v, value_of(number))
        whole = mpmath.fsum(odds.values())
        mean = mpmath.fsum(odds[index] * costs[index] for index in odds) / whole
        totals[at] = float(mean)
        for index in odds:
            slopes[at, index] = float(odds[index] / whole * (costs[index] - mean))
    return totals, slopes


def check(tokenizer, text, number, logits, name):
    labels = torch.tensor(tokenizer.encode(text))
    totals, slopes = reference(tokenizer, text, number, logits, EXACT[name])
    assert totals.any()
    for dtype, tolerance in [(torch.float64, 1e-9), (torch.float32, 1e-4)]:
        given = logits.to(dtype).detach().requires_grad_()
        losses = criterion_for(tokenizer, name).terms(given, labels)[1]
        (gradient,) = torch.autograd.grad(losses.sum(), given)
        # The last bit of a float64 number, which NTL shows as it is.
        rounding = 4e-16 * float(value_of(number)) if name == "ntl" else 1e-15
        limits = rounding + tolerance * totals
        assert ((losses - totals).abs() <= limits).all()
        assert ((gradient - slopes).abs() <= limits[:, None]).all()


def in_wordpiece(number):
    """Without spaces, a point or a comma may as well end a clause, so only integers are read."""
    return number.replace(",", "").partition(".")[0]


@st.composite
def numbers(draw):
    whole = draw(st.integers(0, 10 ** draw(st.integers(1, 10))))
    written = f"{whole:,}" if draw(st.booleans()) else str(whole)
    fraction = draw(st.text("0123456789", max_size=5))
    return f"{written}.{fraction}".rstrip(".")


@pytest.mark.models
@EVERY_FAMILY
@pytest.mark.parametrize("name", EXACT)
@settings(max_examples=25)
@given(number=numbers(), setting=st.sampled_from(SETTINGS), seed=st.integers(0, 999))
def test_values_and_gradients_equal_the_reference(
    tokenizer_of, family, name, number, setting, seed
):
    number = in_wordpiece(number) if family == "bert" else number
    tokenizer, text, rng = tokenizer_of(family), setting.format(number), random.Random(seed)
    ids = tokenizer.encode(text)
    logits = torch.full((len(ids), len(tokenizer)), -math.inf, dtype=torch.float64)
    for row, label in zip(logits, ids, strict=True):
        for index in [label, 500, *rng.sample(sorted(digits_of_tokens(tokenizer)), 8)]:
            row[index] = rng.randrange(-128, 128) / 64
    check(tokenizer, text, number, logits, name)


@pytest.mark.models
@EVERY_FAMILY
def test_every_numeric_token_at_once(tokenizer_of, family):
    number = in_wordpiece("1,250.75") if family == "bert" else "1,250.75"
    tokenizer, text = tokenizer_of(family), f"${number}%"
    shape = len(tokenizer.encode(text)), len(tokenizer)
    logits = torch.randn(shape, generator=torch.Generator().manual_seed(0)).double()
    check(tokenizer, text, number, logits, "mall")


@pytest.mark.models
@pytest.mark.parametrize(
    ("family", "true", "chosen", "cost"),
    [
        ("smollm2", "1000", "1001", 0.00043364),
        ("smollm2", "1000", "9000", 1.6975),
        ("gpt2", "0.05", "0.5", 0.94428),
    ],
)
def test_a_token_costs_the_loss_between_whole_numbers(tokenizer_of, family, true, chosen, cost):
    tokenizer = tokenizer_of(family)
    labels, said = (torch.tensor(tokenizer.encode(f"It is {x}.")) for x in (true, chosen))
    logits = 99.0 * torch.nn.functional.one_hot(said, len(tokenizer))
    total = criterion_for(tokenizer, "mall").terms(logits, labels)[1].sum()
    assert total.item() == pytest.approx(cost, rel=5e-5)


def test_nst_tokens_keep_their_own_values(small_tokenizer):
    nst = add_nst(small_tokenizer, scheme="nst1")
    labels = torch.tensor(nst.encode("It is 1,250.5."))
    logits = torch.randn(len(labels), len(nst))
    expected = CrossEntropyWithNumberLoss(nst.values)(logits, labels)
    assert number_loss(nst)(logits, labels) == expected


def test_nst_reopened_with_autotokenizer_is_refused(small_tokenizer, tmp_path):
    add_nst(small_tokenizer, scheme="nst1").save_pretrained(tmp_path)
    reopened = pytest.importorskip("transformers").AutoTokenizer.from_pretrained(tmp_path)
    for use in (number_loss, token_values, lambda x: number_coverage(x, "It is 12 m")):
        with pytest.raises(InputError, match=r"NSTTextTokenizer\.from_pretrained"):
            use(reopened)


@pytest.mark.models
@pytest.mark.parametrize(
    ("family", "refused"), [("gpt2", {"ntl", "huber", "mse"}), ("smollm2", {"mse"})]
)
def test_a_built_in_loss_is_bearable_or_refused(tokenizer_of, family, refused):
    tokenizer = tokenizer_of(family)
    labels = torch.tensor(tokenizer.encode("The bridge is 1,420.5 m long."))
    logits = torch.zeros(len(labels), len(tokenizer), requires_grad=True)
    for name in ("mall", "msle", "asinh", "ntl", "huber", "mse"):
        if name in refused:
            with pytest.raises(InputError, match="grows too fast"):
                number_loss(tokenizer, name)
            continue
        loss = number_loss(tokenizer, name)(logits, labels)
        assert loss < 1e5 and torch.autograd.grad(loss, logits)[0].norm() < 1e5
    assert number_loss(tokenizer, "mse", form="soft")(logits, labels) < 100
    assert CrossEntropyWithNumberLoss(token_values(tokenizer), "ntl")(logits, labels).isfinite()


def test_a_fast_growing_loss_is_refused_for_nst(small_tokenizer):
    with pytest.raises(InputError, match="grows too fast"):
        number_loss(add_nst(small_tokenizer, scheme="nst1"), "ntl")


def test_a_tokenizer_that_parts_every_digit_with_a_space_is_refused():
    transformers = pytest.importorskip("transformers")
    texts = [*"itsor0123456789", *(f"{x}</w>" for x in "itsor0123456789"), "<|endoftext|>"]
    tokenizer = transformers.CLIPTokenizer(vocab={x: i for i, x in enumerate(texts)}, merges=[])
    with pytest.raises(InputError, match="where a number ends"):
        number_loss(tokenizer)


def test_coverage_names_what_the_loss_does_not_see(small_tokenizer):
    coverage = number_coverage(small_tokenizer, ["a 1,250 in v1.2.3", "", "1e-5 or 0.5, 1.2.3"])
    assert (coverage.numbers, coverage.seen, coverage.misread, coverage.share) == (5, 2, 0, 0.4)
    assert str(coverage) == "The loss sees 2 of 5 numbers (40%). It does not see: 1.2.3; 1e-5."


def test_coverage_counts_the_numbers_that_need_an_end_token(small_tokenizer):
    assert number_coverage(small_tokenizer, ["It is 72", "It is 72<|endoftext|>"]).at_edges == 1


@pytest.mark.models
def test_coverage_shows_what_wordpiece_runs_together(tokenizer_of):
    coverage = number_coverage(tokenizer_of("bert"), "It was 12. 5 more came, and 3.5 of 40 left.")
    assert (coverage.numbers, coverage.seen, coverage.misread) == (4, 1, 0)
