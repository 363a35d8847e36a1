import random
from decimal import Decimal

import pytest

import numviz
from numviz.reading import find_numbers

CASES = {
    # Scales
    "$5bn, £3.5m, $40k, $7-million and 2 hundred thousand": "5e9 3.5e6 4e4 7e6 2e5",
    "a 3m pole at 300K in 0.5M acid, Fig. 2B, 5 km, 40k steps": "3 300 0.5 2 5 4e4",
    "USD5bn, 5m USD, 2M€, US$1.2B, $3 MILLION, 30 lakh, 3万": "5e9 5e6 2e6 1.2e9 3e6 3e6 3e4",
    "$5 more, a $5 T-shirt, 3 millionaires, 2 hundredths": "5 5 3 2",
    # Signs
    "-$40, $-25, $(6.2) million, –9, €−12 million": "-40 -25 -6.2e6 -9 -12e6",
    "(7)%, ($3.1) billion, $(40), $(2 million)": "-7 -3.1e9 -40 -2e6",
    "the price ($40) of (3) items, or (5 million)": "40 3 5e6",
    "20-8, x-5, 5%-7%, - 3, =-4, (-2), **-6**, $5-$6": "20 8 5 5 7 3 -4 -2 -6 5 6",
    # Groups
    "650 000, 2 400 000 and 7{,}250": "650000 2400000 7250",
    r"1\,000; 10,\!000; 1'234.5; 12,34,567; 1.234.567,89": "1000 10000 1234.5 1234567 1234567.89",
    "in 2019 500 came; 1 2 3; 12 3456": "2019 500 1 2 3 12 3456",
    "1,2,3 at (41,87) in 1999,2000, or 3,5": "1 2 3 41 87 1999 2000 3.5",
    "9007199254740993 and .5 and 20.": "9007199254740993 0.5 20",
    # Ranges
    "6 to 8 billion and $3-4 million": "6e9 8e9 3e6 4e6",
    "between $1.5 and $2 billion; $3–4bn; from 8 to 6 million": "1.5e9 2e9 3e9 4e9 8e6 6e6",
    "from 500 to 2 million; in 2019 to 800 million; 3 and 4 million": "500 2e6 2019 8e8 3 4e6",
    "5 thousand to 2 million": "5e3 2e6",
    # Powers and fractions
    "3 × 10⁸, 10^6, 2 1/2, 3/4": "3e8 1e6 2.5 0.75",
    r"1.5 \times 10^{-3}, 2e-3, 4x10**2, 10⁻², 2^10, 6 × 10−3": ".0015 .002 400 .01 1024 .006",
    r"\frac{1}{4}, -\dfrac{7}{2}, 2\frac{1}{2}, 1½, ¾, 1/2 million": ".25 -3.5 2.5 1.5 .75 5e5",
    "12/25, 1-1/2, 5 48/2, 1/0": ".48 1.5 5 24 1 0",
    "1/3": "0.3333333333333333333333333333",
    "on 3/4/2020, in 2019/20, at 12:30": "3 4 2020 2019 20 12 30",
    # A percent sign is a unit.
    "5%, 12.5 percent": "5 12.5",
    # Answers
    r"**42**, \boxed{70000}, #### 3, is...7, \$18, 5x3": "42 70000 3 7 18 5 3",
    r"\$2 \text{ million}, **3** million, x = - 3, y=- 4, \frac12, __64__": "2e6 3e6 -3 -4 .5 64",
    "这座桥长1420米, ٤٢": "1420 42",
    # No quantities
    "Q4, H2O, v1.2, 1.2.3, x_1, m**3, s^-1, m^{2}, m², 1e999, " + "7" * 2000: "",
}


@pytest.mark.parametrize("text", CASES, ids=lambda text: text[:30])
def test_values(text):
    assert [n.value for n in numviz.find_numbers(text)] == [*map(Decimal, CASES[text].split())]


def test_a_span_holds_the_sign_and_the_scale_but_no_unit():
    text = "$5bn, -$40, $(6.2) million, (3), 6 to 8 billion, 5%, 2 1/2 m, $(40)."
    spans = [text[start:end] for start, end, _ in find_numbers(text)]
    assert spans == ["5bn", "-$40", "(6.2) million", "3", "6", "8 billion", "5", "2 1/2", "(40)"]


def test_decimal_comma():
    found = find_numbers("1.250 Stück zu 1,250 €", decimal=",")
    assert [n.value for n in found] == [1250, Decimal("1.25")]


def test_any_text_gives_ordered_spans_with_finite_values():
    pieces = [*"0123456789" * 3, *" ,.-−/()$€%^*x×e{}²½\\\n", " to ", " million", "10", "bn", "mıo"]
    rng = random.Random(0)
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 20)))
        end = 0
        for number in find_numbers(text):
            assert end <= number.start < number.end <= len(text), text
            assert number.value.is_finite()
            end = number.end


@pytest.mark.parametrize(("piece", "count"), [("1", 0), ("1.", 0), ("($", 0), ("12,", 20_000)])
def test_long_runs(piece, count):
    assert len(find_numbers(piece * 20_000)) == count
