import functools
import math
from decimal import Decimal

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import one_hot

from numviz import InputError, mall, nn
from numviz.nn import NumberVocabulary
from numviz.tokenizers import get_tokenizer

TEXTS = ["w", ".", "Ġ.", *"0123456789", "12", "000", "05", "999", "Ġ1", "Ġ12", "##5", "3.", "1.5"]
TEXTS += [",", "Ġ-", "Ġ", "Ġ$1", "5%", "-5", "e", "10th", "7:30"]
BPE = NumberVocabulary.from_texts(TEXTS)
# The labels here are bare numbers. tests/hf has the texts that may have been cut.
DeferredNumberLoss = functools.partial(nn.DeferredNumberLoss, whole_texts=True)


def ids(spelled):
    return torch.tensor([-100 if text == "_" else TEXTS.index(text) for text in spelled.split()])


def nst_ids(vocabulary, number):
    return torch.tensor(
        [
            1
            if token.value is None
            else int((vocabulary.values == float(token.value)).nonzero()[0])
            for token in get_tokenizer("nst3").tokenize(number)
        ]
    )


def choosing(chosen, vocabulary=BPE):
    return (5.0 * one_hot(chosen.clamp_min(0), len(vocabulary))).requires_grad_()


@pytest.mark.parametrize(
    ("spelled", "numbers"),
    [
        ("w 12 000 . 05 w", [12000.05]),
        ("1 2 w 3 . w", [12, 3]),
        ("Ġ1 Ġ12 000", [1, 12000]),
        ("3 . Ġ12", [3, 12]),
        ("3 Ġ. 5", [3, 0.5]),
        ("3 . . 5", [3]),
        ("1 _ 2", [1, 2]),
        ("1 . 2 . 3 w 4", [4]),
        ("3. 12 w 1.5 w 7", [3.12, 1.5, 7]),
        ("9 " * 41 + "w 2", [2]),
        ("w . w", []),
        ("1 , 000 , 000 . 5 , w", [1000000.5]),
        ("Ġ$1 2 5% Ġ 3.", [125, 3]),
        ("1 , 2 . 5 , 12", [1, 2.5, 12]),
        ("Ġ- 12 Ġ -5 -5", [12, 5, 5]),
        ("w . 5 Ġ- . 5", [0.5]),
        ("1 e -5 Ġ 2 e 3 Ġ 4 e", [4]),
        ("12 12 , 000 w 1 , 000 , 12 w 0 , 999 w 3 , 05 w 1.5 , 000", []),
        ("1 10th Ġ 1 7:30 0", []),
    ],
)
def test_numbers_are_found_and_decoded(spelled, numbers):
    labels = ids(spelled)
    predicted, target = DeferredNumberLoss(BPE).decode(choosing(labels), labels)
    assert target.tolist() == pytest.approx(numbers, rel=1e-14)
    assert torch.equal(predicted, target)


def test_in_wordpiece_only_a_marked_token_continues_a_number():
    criterion = DeferredNumberLoss(NumberVocabulary.from_texts(TEXTS, wordpiece=True))
    labels = ids("12 ##5 7 w 7 . 12 ##5")
    assert criterion.decode(choosing(labels), labels)[1].tolist() == pytest.approx([125, 7])


def test_commas_keep_the_places_of_digits():
    criterion, labels = DeferredNumberLoss(BPE), ids("1 , 000 , 0 0 0")
    for spelled, number in [("1 , 000 , 0 0 1", 1_000_001), ("9 , 000 , 0 0 0", 9e6)]:
        loss = criterion(choosing(ids(spelled)), labels)
        assert loss.item() == pytest.approx(mall(number, 1e6).item(), rel=1e-6)


@pytest.mark.parametrize(
    ("true", "chosen"),
    [("w Ġ- 5", "w Ġ 5"), ("w Ġ 5", "w Ġ- 5"), ("Ġ -5", "Ġ 5"), ("w Ġ1", "w Ġ-")],
)
def test_a_wrong_sign_costs_as_much_as_a_zero(true, chosen):
    criterion, labels = DeferredNumberLoss(BPE), ids(true)
    logits = (choosing(ids(chosen)) + 0.5 * choosing(labels)).detach().requires_grad_()
    loss = criterion(logits, labels)
    assert loss.item() == pytest.approx(mall(0, criterion.decode(logits, labels)[1]).item())
    loss.backward()
    assert criterion(logits - logits.grad, labels) == criterion(choosing(labels), labels) == 0


def test_a_number_does_not_run_on_into_the_next_row():
    labels = ids("w 1 2 w").reshape(2, 2)
    assert DeferredNumberLoss(BPE).decode(choosing(labels), labels)[1].tolist() == [1, 2]


pieces = st.sampled_from([*"0159", "12", "000", "05", "999"])
pairs = st.lists(st.tuples(pieces, pieces), min_size=1, max_size=5)


@given(pairs, pairs)
def test_decoding_equals_reading_the_joined_text(whole, fraction):
    predicted, true = zip(*whole, (".", "."), *fraction, strict=True)
    numbers = DeferredNumberLoss(BPE).decode(
        choosing(ids(" ".join(predicted))), ids(" ".join(true))
    )
    expected = [float(Decimal("".join(texts))) for texts in (predicted, true)]
    assert torch.cat(numbers).tolist() == pytest.approx(expected, rel=1e-14, abs=0)


def test_nst_values_are_summed(nst3):
    labels, chosen = nst_ids(nst3, "12345678.9012"), nst_ids(nst3, "13000001.5004")
    loss = DeferredNumberLoss(nst3)(choosing(chosen, nst3), labels)
    assert loss.item() == pytest.approx(mall(13000001.5004, 12345678.9012).item(), rel=1e-6)


def test_the_mean_is_over_numbers_and_tokens_share_their_number():
    labels, logits = ids("1 2 w 5"), choosing(ids("1 8 w 7"))
    assert DeferredNumberLoss(BPE, "ntl")(logits, labels) == (6 + 2) / 2
    assert DeferredNumberLoss(BPE, "ntl", reduction="none")(logits, labels).tolist() == [3, 3, 0, 2]


@pytest.mark.parametrize("surrogate", ["expected", "printed"])
def test_the_gradient_is_the_stated_surrogate(surrogate):
    labels, chosen = ids("2 000"), ids("1 999")
    logits = choosing(chosen)
    DeferredNumberLoss(BPE, surrogate=surrogate)(logits, labels).backward()

    copy = choosing(chosen)
    faces = BPE.values.masked_fill(torch.tensor(["." in text for text in TEXTS]), math.nan)
    p = copy.masked_fill(faces.isnan(), -math.inf).softmax(-1)
    handle = p[[0, 1], chosen] if surrogate == "printed" else p @ faces.nan_to_num().float()
    (-mall(1999, 2000) / 2 * handle.sum()).backward()
    torch.testing.assert_close(logits.grad, copy.grad, rtol=1e-4, atol=1e-9)


def one_step(vocabulary, labels, first, second, surrogate):
    """Start nearly undecided between two numbers; decode before and after a step."""
    criterion = DeferredNumberLoss(vocabulary, surrogate=surrogate)
    logits = 4 * choosing(first, vocabulary) + 3.999 * choosing(second, vocabulary)
    (slope,) = torch.autograd.grad(criterion(logits, labels), logits)
    stepped = logits - 0.1 * slope / slope.abs().max()
    return [criterion.decode(x, labels)[0].item() for x in (logits, stepped)]


@pytest.mark.parametrize(("start", "nearer"), [(2100, 3200), (8700, 7600)])
def test_a_step_moves_toward_the_target_from_both_sides(nst3, start, nearer):
    numbers = (5500, start, nearer)
    spellings = [
        (nst3, [nst_ids(nst3, number) for number in numbers]),
        (BPE, [ids(" ".join(str(number))) for number in numbers]),
    ]
    for vocabulary, spelled in spellings:
        before, after = one_step(vocabulary, *spelled, "expected")
        assert before == start
        assert abs(after - 5500) < abs(before - 5500)


def test_the_printed_surrogate_reinforces_an_under_prediction():
    assert one_step(BPE, ids("5"), ids("2"), ids("3"), "printed") == [2, 2]
    assert one_step(BPE, ids("5"), ids("8"), ids("7"), "printed") == [8, 7]


@pytest.mark.parametrize("spelled", ["w w", "_ _", "1 2"])
def test_no_number_or_no_error_gives_zero(spelled):
    logits = choosing(ids(spelled))
    loss = DeferredNumberLoss(BPE)(logits, ids(spelled))
    loss.backward()
    assert loss == 0
    assert not logits.grad.any()


def test_values_alone_are_refused():
    with pytest.raises(InputError, match="NumberVocabulary"):
        DeferredNumberLoss(BPE.values)


@pytest.mark.parametrize(
    "text", ["nan", "inf", "1e5", "²", "٣", "1_0", "-1", "+1", "12\n", "", "##"]
)
def test_look_alikes_are_not_numbers(text):
    assert NumberVocabulary.from_texts([text]).values.isnan().all()


def test_space_and_continuation_marks_are_not_part_of_the_value():
    texts = ["Ġ12", "▁12", "##12", " 12", "012", "▁1.5"]
    assert NumberVocabulary.from_texts(texts).values.tolist() == [12] * 5 + [1.5]
