import copy
from decimal import Decimal

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional
from torch.nn.functional import one_hot

from numviz import InputError, get_tokenizer
from numviz.hf import number_vocabulary, token_values
from numviz.nn import DeferredNumberLoss, NumberLoss
from numviz.tokenizers import Tokenizer

pytestmark = pytest.mark.models
EVERY_FAMILY = pytest.mark.parametrize("family", ["gpt2", "bert", "t5", "smollm2"])


@pytest.mark.parametrize(
    ("family", "number", "tokens"),
    [
        ("gpt2", 1e6, [("1", 1), ("000000", 0)]),
        ("bert", "799", [("79", 79), ("##9", 9)]),
        ("t5", 0.50, [("▁", None), ("0.5", 0.5)]),
        ("smollm2", "-2.5", [("-", None), ("2", 2), (".", None), ("5", 5)]),
    ],
)
def test_worked_cases(model_name, family, number, tokens):
    tokenizer = get_tokenizer(f"hf:{model_name(family)}")
    assert [(token.text, token.value) for token in tokenizer.tokenize(number)] == tokens


@EVERY_FAMILY
@given(number=st.decimals(-(10**20), 10**20, places=6) | st.just(Decimal(9007199254740993)))
def test_round_trip(model_name, family, number):
    tokenizer = get_tokenizer(f"hf:{model_name(family)}")
    assert tokenizer.decode(tokenizer.tokenize(number)) == number


@EVERY_FAMILY
def test_the_batched_path_equals_the_exact_one(model_name, family):
    tokenizer = get_tokenizer(f"hf:{model_name(family)}")
    powers = 10.0 ** torch.arange(-15, 19, dtype=torch.float64)
    for numbers in (powers, (powers - 1).abs(), torch.tensor([0, 2**53 + 1]), torch.zeros(0)):
        fast, exact = (
            tokenizer.tokenize_batch(numbers),
            Tokenizer.tokenize_batch(tokenizer, numbers),
        )
        assert torch.equal(fast.values, exact.values)
        assert torch.equal(fast.present, exact.present)
    with pytest.raises(InputError, match="nan"):
        tokenizer.tokenize_batch(torch.tensor([1, torch.nan]))


def test_a_number_that_the_tokenizer_loses_is_refused(model_name):
    with pytest.raises(InputError, match="unknown token"):
        get_tokenizer(f"hf:{model_name('bert')}").tokenize(1e150)


@pytest.mark.parametrize(
    ("family", "numbers", "words"),
    [
        ("gpt2", {"Ġ12": 12, "000": 0}, ["nan", "inf", "Ġinf", "<|endoftext|>"]),
        ("bert", {"##12": 12, "1999": 1999}, ["²", "nan", "infinity", "[unused1]"]),
        ("t5", {"▁12": 12, "0.5": 0.5}, ["-3", "<extra_id_0>", "8%"]),
        ("smollm2", {"0": 0, "9": 9}, ["nan", "inf"]),
    ],
)
def test_token_values_leave_the_tokenizer_as_it_was(tokenizer_of, family, numbers, words):
    tokenizer = tokenizer_of(family)
    before = tokenizer.get_vocab()
    values = token_values(tokenizer)
    assert {text: values[before[text]].item() for text in numbers} == numbers
    assert values[[before[word] for word in words]].isnan().all()
    assert len(values) == len(tokenizer)
    assert tokenizer.get_vocab() == before


@EVERY_FAMILY
def test_the_deferred_loss_reads_numbers_in_running_text(tokenizer_of, family):
    tokenizer = tokenizer_of(family)
    text = "We sold 1234567 units at 799 each, then 12 34 more with version 1.2.3 too"
    labels = torch.tensor(tokenizer.encode(text))
    criterion = DeferredNumberLoss(number_vocabulary(tokenizer))
    _, numbers = criterion.decode(one_hot(labels, len(tokenizer)).float(), labels)
    assert numbers.tolist() == pytest.approx([1234567, 799, 12, 34])


@pytest.mark.parametrize(
    ("family", "text", "numbers"),
    [
        ("t5", "Paid $1250, up 125% (1234) to 0.05.", [1250, 125, 1234, 0.05]),
        ("bert", "In 2019, then 12. 5 more", [2019]),
    ],
)
def test_the_deferred_loss_reads_mixed_tokens_and_stops(tokenizer_of, family, text, numbers):
    tokenizer = tokenizer_of(family)
    labels = torch.tensor(tokenizer.encode(text))
    criterion = DeferredNumberLoss(number_vocabulary(tokenizer))
    found = criterion.decode(one_hot(labels, len(tokenizer)).float(), labels)[1]
    assert found.tolist() == pytest.approx(numbers)


@pytest.mark.parametrize("name", ["mse", "ntl", "huber"])
def test_the_loss_on_the_mean_equals_the_ntloss_package(tokenizer_of, name):
    ntloss = pytest.importorskip("ntloss")
    theirs = {"mse": functional.mse_loss, "ntl": functional.l1_loss, "huber": functional.huber_loss}
    tokenizer = copy.deepcopy(tokenizer_of("smollm2"))
    oracle = ntloss.NTLossDotProduct(tokenizer, reweigh=False, loss_function=theirs[name])
    torch.manual_seed(0)
    logits = torch.randn(2, 6, len(tokenizer), requires_grad=True)
    labels = oracle.number_token_ids[torch.randint(10, (2, 6))]
    labels[0, :3] = torch.tensor([-100, 500, 4000])
    both = (
        NumberLoss(token_values(tokenizer), name, form="mean")(logits, labels),
        oracle(logits, labels),
    )
    torch.testing.assert_close(*both)
    torch.testing.assert_close(*(torch.autograd.grad(x, logits) for x in both))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("family", ["gpt2", "smollm2"])
def test_ntl_equals_the_ntloss_package(tokenizer_of, family, reduction, weighted):
    ntloss = pytest.importorskip("ntloss")
    oracle = ntloss.NTLoss(copy.deepcopy(tokenizer_of(family)), reweigh=False)
    # ntloss counts the ten bare digits only, which for SmolLM2 are all that there are.
    values = token_values(tokenizer_of(family)) if family == "smollm2" else oracle.number_values
    torch.manual_seed(0)
    logits = torch.randn(2, 6, len(values), requires_grad=True)
    labels = oracle.number_token_ids[torch.randint(10, (2, 6))]
    labels[0, :3] = torch.tensor([-100, 500, 4000])
    weights = torch.rand(2, 6) if weighted else None

    theirs = oracle(logits, labels, weights, reduction=reduction)
    ours = NumberLoss(values, "ntl", reduction=reduction)(logits, labels, weights)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), logits) for x in (ours, theirs)))
