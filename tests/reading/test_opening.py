import random

import pytest

from numviz.reading import find_numbers
from numviz.reading.opening import ends_inside_number, read_opening


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1998", 1998),
        ("  1,998.", 1998),
        (" $1,250.50, or", 1250.5),
        (" -$40", -40),
        ("€-40", -40),
        (" −0.5", -0.5),
        ("₹ 12,50,000", 1_250_000),
        (" 3.5 million.", 3.5e6),
        (" 2 Billion", 2e9),
        ("1.5bn", 1.5e9),
        (" 5 millionaires", 5),
        (" 5 miles", 5),
        ("1999,2000", 1999),
        ("1,2,3", 1),
        ("5%", 5),
        ("007", 7),
    ],
)
def test_it_reads_what_the_reader_of_prose_reads(text, value):
    assert read_opening(text.encode()).value == value == find_numbers(text)[0].value


@pytest.mark.parametrize("text", ["", " ", " about 5", " - 5", "\n5", ".5", "$$5", "--5"])
def test_no_number_opens_these(text):
    assert read_opening(text.encode()).value is None


def test_a_settled_number_never_changes_and_a_pattern_foretells_every_change():
    rng = random.Random(0)
    pieces = [*"0125" * 3, "000", "25", *",,,..-$ s", " mill", "ion", " million", "x", "€"]
    for _ in range(20_000):
        text, more = ("".join(rng.choices(pieces, k=rng.randint(1, n))).encode() for n in (6, 3))
        before, after = read_opening(text), read_opening(text + more)
        if before.is_settled:
            assert after[:2] == before[:2], (text, more)
        elif read_opening(before.pattern + more)[:2] == (read_opening(before.pattern).number, True):
            assert after[:2] == (before.number, True), (text, more)


@pytest.mark.parametrize("text", ["in 19", "costs 3.", "is 1,", "is 1,20", "was -", "is -$", "Q4"])
def test_these_end_inside_a_number(text):
    assert ends_inside_number(text)


@pytest.mark.parametrize("text", ["in", "is $", "1, 2, ", "In 1998,", "is 3.5.", "1990-", "2+2="])
def test_these_do_not(text):
    assert not ends_inside_number(text)
