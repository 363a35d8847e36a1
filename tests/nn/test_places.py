"""The place-aware loss and the three forms, on vocabularies small enough to check by eye."""

import functools
import math
import pickle

import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy, one_hot

import numviz
from numviz import InputError
from numviz.nn import NumberVocabulary, suggest_weight
from numviz.nn.reader import read_numbers, reading_tokens

TEXTS = ["w", ".", ",", " -", *"0123456789", "05", "06", "005", "000", "001", "3.", "1.5", "▁$1"]
VOCABULARY = NumberVocabulary.from_texts(TEXTS)
# The labels here are bare numbers. tests/hf has the texts that may have been cut.
NumberLoss = functools.partial(numviz.nn.NumberLoss, whole_texts=True)
CrossEntropyWithNumberLoss = functools.partial(
    numviz.nn.CrossEntropyWithNumberLoss, whole_texts=True
)


def ids(spelled):
    return torch.tensor([-100 if text == "_" else TEXTS.index(text) for text in spelled.split()])


def cost(true, chosen, loss="mall", dtype=torch.float32, **options):
    logits = 200 * one_hot(ids(chosen), len(TEXTS)).to(dtype)
    return NumberLoss(VOCABULARY, loss, reduction="sum")(logits, ids(true), **options).item()


@pytest.mark.parametrize(
    ("true", "chosen", "expected"),
    [
        ("1 0 0 0", "1 0 0 1", 0.00043364),
        ("1 0 0 0", "1 1 0 0", 0.097228),
        ("1 0 0 0", "9 0 0 0", 1.6975),
        ("1 0 0 0", "0 0 0 0", 3.6001),
        ("3 . 1 0", "3 . 1 1", 0.00055681),
        ("3 . 1 0", "9 . 1 0", 0.57639),
        ("0 . 05", "0 . 06", 0.033238),
        ("0 . 05", "0 . 5", 0.94428),
        ("0 . 05", "0 . 005", 0.77287),
        ("1 , 000 , 000", "1 , 000 , 001", 4.3386e-7),
        ("1 , 000 , 000", "9 , 000 , 000", 2.2908),
    ],
)
def test_worked_values(true, chosen, expected, as_on_an_accelerator):
    for dtype in (torch.float32, torch.float64):
        assert cost(true, chosen, dtype=dtype) == pytest.approx(expected, rel=5e-5)
    with as_on_an_accelerator():
        assert cost(true, chosen) == pytest.approx(expected, rel=5e-5)


def test_float32_sees_the_last_of_18_digits():
    true = "1" + " 0" * 17
    assert cost(true, true[:-1] + "1") == pytest.approx(1 / 1.001e17 / math.log(10), rel=1e-4)


@pytest.mark.parametrize(
    ("true", "chosen", "gap"),
    [
        ("1 2", "3. 2", 12 - 3.2),
        ("1 2", "1 3.", 1),
        ("3. 1 4", "3 1 4", 314 - 3.14),
        ("▁$1 0", "1.5 0", 8.5),
        ("2 1.5 0", "2 1.5 7", 0.07),
    ],
)
def test_a_token_may_bring_or_lose_the_point(true, chosen, gap):
    assert cost(true, chosen, "ntl", torch.float64) == pytest.approx(gap)


def test_a_token_that_would_add_a_second_point_is_left_to_cross_entropy():
    logits = torch.randn(3, len(TEXTS), requires_grad=True)
    NumberLoss(VOCABULARY)(logits, ids("2 . 5")).backward()
    untouched = [[TEXTS[index] for index in (row == 0).nonzero()] for row in logits.grad[::2, :]]
    assert untouched == [[*TEXTS[:4], "3.", "1.5"], [*TEXTS[:4], "1.5"]]


@pytest.mark.parametrize("spelled", ["1 . 2 . 3", "1 , 0 0 , 000", "1" + " 0" * 18])
def test_what_cannot_be_read_is_counted_and_left_to_cross_entropy(spelled):
    criterion, labels = CrossEntropyWithNumberLoss(VOCABULARY), ids(spelled)
    logits = torch.randn(len(labels), len(TEXTS))
    torch.testing.assert_close(criterion(logits, labels), cross_entropy(logits, labels))
    assert criterion.coverage(ids(f"7 w {spelled} w 1 2")).tolist() == [2, 1]


@example([".", "1-.", "0"])
@example(["x", ".05.", "3"])
@given(st.lists(st.text("0012345679" * 2 + "..,,, -e$x", min_size=1, max_size=4), max_size=12))
def test_however_a_text_is_cut_no_number_gets_another_value(pieces):
    def numbers(texts):
        tokens = reading_tokens(NumberVocabulary.from_texts([*texts, "0"]))
        (found,) = read_numbers(tokens, [range(len(texts))])
        return found

    text = "".join(pieces)
    by_letter, by_piece = numbers(list(text)), numbers(pieces)
    assert len(by_piece) == len(by_letter)
    for whole, cut in zip(by_letter, by_piece, strict=True):
        if whole.value is not None:
            digits = text[whole.start : whole.end].replace(",", "")
            assert whole.value in [
                pytest.approx(float(x + digits)) for x in ("", ".")[: 1 + digits.isdigit()]
            ]
        assert cut.value is None or cut.value == pytest.approx(whole.value)


def test_context_supplies_digits_that_have_no_label():
    assert cost("0 _ 0", "0 0 1", "ntl", context=ids("1 0 0 0")) == pytest.approx(1)
    assert cost("0 _ _", "1 0 0", "ntl", context=ids("1 0 0 0")) == pytest.approx(100)
    with pytest.raises(InputError, match="at least as long"):
        cost("1 2", "1 2", context=ids("1"))


def test_numbers_of_one_token_cost_their_face_values():
    plain = NumberVocabulary.from_texts(["w", "0", " 7", "12", "999"])
    logits, labels = torch.randn(5, 5), torch.tensor([1, 0, 4, 2, 0])
    torch.testing.assert_close(*(NumberLoss(x)(logits, labels) for x in (plain, plain.values)))


@pytest.mark.parametrize("form", ["expected", "soft", "mean"])
def test_gradcheck(form):
    labels = ids("w 1 2 . 5 _ 3. 05 w ▁$1 , 000").reshape(2, 6)
    logits = torch.randn(2, 6, len(TEXTS), dtype=torch.float64, requires_grad=True)
    criterion = CrossEntropyWithNumberLoss(VOCABULARY, form=form, word_penalty=0.5)
    assert torch.autograd.gradcheck(lambda x: criterion(x, labels), logits, fast_mode=True)


def test_soft_labels_with_a_squared_error_are_gaussian_cross_entropy():
    logits, labels, digits = torch.randn(4, 10), torch.tensor([0, 3, 3, 9]), torch.arange(10.0)
    gaussian = torch.distributions.Normal(labels[:, None].float(), 1.5).log_prob(digits).softmax(1)
    soft = NumberLoss(digits, "mse", form="soft", temperature=2 * 1.5**2)
    torch.testing.assert_close(soft(logits, labels), cross_entropy(logits, gaussian))
    cold = NumberLoss(digits, "mse", form="soft", temperature=1e-37)
    torch.testing.assert_close(cold(logits, labels), cross_entropy(logits, labels))


def test_the_loss_on_the_mean_cannot_see_two_equal_peaks():
    logits = torch.zeros(3, len(TEXTS)).fill_(-math.inf)
    logits[[0, 1, 1, 2], ids("1 2 8 0")] = 0
    assert NumberLoss(VOCABULARY, "ntl", form="mean")(logits, ids("1 5 0")) == 0
    assert NumberLoss(VOCABULARY, "ntl")(logits, ids("1 5 0")) == 30 / 3


def pinball(v, t, q=0.9):
    return torch.maximum(q * (t - v), (q - 1) * (t - v))


@pytest.mark.parametrize("form", ["expected", "soft", "mean"])
def test_any_kind_of_loss_takes_its_constants(form, monkeypatch):
    monkeypatch.setitem(numviz.losses.LOSSES, "tilted", numviz.losses.find_loss(pinball))
    registered = numviz.register_loss("tilted", pinball)
    logits, labels = torch.randn(4, len(TEXTS)), ids("1 2 . 5")
    expected = NumberLoss(VOCABULARY, lambda v, t: pinball(v, t, 0.25), form=form)(logits, labels)
    for loss in ("tilted", pinball, "formula:max(q*(t-v), (q-1)*(t-v))"):
        criterion = NumberLoss(VOCABULARY, loss, constants={"q": 0.25}, form=form)
        torch.testing.assert_close(criterion(logits, labels), expected)
    torch.testing.assert_close(pickle.loads(pickle.dumps(criterion))(logits, labels), expected)
    bound = NumberLoss(VOCABULARY, registered.bind(q=0.25), form=form)
    torch.testing.assert_close(bound(logits, labels), expected)


@pytest.mark.parametrize("loss", ["log-ratio", "formula:exp(abs(v-t))"])
def test_a_loss_without_a_cost_for_everyday_numbers_is_refused(loss):
    with pytest.raises(InputError, match="which this vocabulary can write"):
        NumberLoss(VOCABULARY, loss)


def test_a_weight_can_be_suggested_for_a_criterion():
    logits, labels = torch.randn(6, len(TEXTS)), ids("w 1 2 . 5 w")
    criterion = CrossEntropyWithNumberLoss(VOCABULARY, "ntl", alpha=0.5)
    expected = suggest_weight(VOCABULARY, logits, labels, loss="ntl")
    assert suggest_weight(criterion, logits, labels) == expected
    assert criterion.alpha == 0.5
