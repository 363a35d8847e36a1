from decimal import Decimal

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from numviz import InputError, get_tokenizer
from numviz.tokenizers import SCHEMES

NST = [scheme for scheme in SCHEMES if scheme.startswith("nst")]
decimals = st.one_of(
    st.integers(1 - 10**33, 10**33 - 1).map(lambda n: Decimal(f"{n}e-15")),
    st.builds("{}e{}".format, st.integers(0, 999), st.integers(-15, 15)).map(Decimal),
)
POWERS = [float(f"1e{power}") for power in range(-15, 18)]


def spelled(scheme, number):
    return " ".join(token.text for token in get_tokenizer(scheme).tokenize(number))


@pytest.mark.parametrize(
    ("scheme", "number", "expected"),
    [
        ("nst3", "12345678.9012", "12M 345K 678 . 901p 200pp"),
        ("tst", "1e6", "1M 000K 000"),
        ("nst1", "120.05", "1_i3 2_i2 0_i1 . 0_p1 5_p2"),
        ("bpe-r2l", "12345678.9012", "12 345 678 . 901 2"),
        ("bpe-l2r", "12345678.9012", "123 456 78 . 901 2"),
        ("nst3", "9007199254740993", "9Q 007T 199B 254M 740K 993"),
        ("nst3", "-0.5", "- 0 . 500p"),
        ("nst3", "1e-15", "0 . 000p 000pp 000ppp 000pppp 001ppppp"),
        ("nst3", "-0", "0"),
    ],
)
def test_worked_cases(scheme, number, expected):
    assert spelled(scheme, number) == expected


@pytest.mark.parametrize("scheme", SCHEMES)
def test_spelling_does_not_matter(scheme):
    assert spelled(scheme, "0.1") == spelled(scheme, "0.100") == spelled(scheme, "1e-1")


@pytest.mark.parametrize("scheme", SCHEMES)
@given(decimals)
def test_round_trip(scheme, number):
    tokenizer = get_tokenizer(scheme)
    assert tokenizer.decode(spelled(scheme, number).split()) == number


def assert_batch_is_exact(scheme, numbers):
    tokenizer = get_tokenizer(scheme)
    batch = tokenizer.tokenize_batch(numbers)
    for number, values, present in zip(numbers.tolist(), batch.values, batch.present, strict=True):
        exact = [float(t.value) for t in tokenizer.tokenize(number) if t.value is not None]
        assert values[present].tolist() == exact, number
        assert not values[~present].any()


@pytest.mark.parametrize("scheme", SCHEMES)
def test_batch_at_powers_of_ten(scheme):
    assert_batch_is_exact(scheme, torch.tensor([0, *POWERS], dtype=torch.float64))
    edges = [10**power + offset for power in range(18) for offset in (-1, 0, 1)]
    assert_batch_is_exact(scheme, torch.tensor([*edges, 10**18 - 1, 9007199254740993]))


@pytest.mark.parametrize("scheme", NST)
@given(st.lists(st.floats(1e-15, 9.9e17), min_size=1, max_size=8))
def test_batch_of_any_floats(scheme, numbers):
    assert_batch_is_exact(scheme, torch.tensor(numbers, dtype=torch.float64))


@pytest.mark.parametrize("scheme", ["bpe-r2l", "bpe-l2r"])
@given(st.lists(st.tuples(st.integers(0, 10**12), st.integers(-15, 5)), min_size=1, max_size=8))
def test_bpe_batch_of_decimals(scheme, parts):
    numbers = [float(f"{digits}e{power}") for digits, power in parts]
    assert_batch_is_exact(scheme, torch.tensor(numbers, dtype=torch.float64))


@pytest.mark.parametrize(
    ("scheme", "size", "distinct"), [("nst3", 11000, 10990), ("nst1", 330, 298)]
)
def test_vocabulary(scheme, size, distinct):
    tokenizer = get_tokenizer(scheme)
    values = [token.value for token in tokenizer.vocabulary()]
    assert (len(values), len(set(values))) == (size, distinct)
    assert tokenizer.token_values().tolist() == list(map(float, values))


def test_a_leading_group_and_its_padded_form_are_one_token():
    assert get_tokenizer("nst3").decode(["002K"]) == get_tokenizer("nst3").decode(["2K"]) == 2000


@pytest.mark.parametrize(
    "number", ["1e18", "9e-16", "-1e18", "999999999999999999.9999999999999999"]
)
def test_the_range_is_named(number):
    with pytest.raises(InputError, match=r"1e-15 up to.*1e18"):
        spelled("nst3", number)


def test_rounding_has_a_notice():
    tokenizer = get_tokenizer("nst3")
    assert "rounded to 0.123456789012346" in tokenizer.notice("0.1234567890123456")
    assert tokenizer.notice("0.123456789012345") is None


@pytest.mark.gpu
@pytest.mark.parametrize("scheme", SCHEMES)
def test_batch_on_cuda(scheme):
    assert_batch_is_exact(scheme, torch.tensor([0, 12.5, *POWERS], dtype=torch.float64).cuda())
