import csv
import io
import math
import random
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from numviz.writing import tables
from numviz.writing.latex import latex_text
from numviz.writing.numbers import (
    exact_text,
    fixed_text,
    grouped,
    percent_text,
    raised,
    short_text,
)


def random_floats():
    draw = random.Random(0)
    for _ in range(5000):
        digits = draw.randint(1, 17)
        mantissa = draw.choice([draw.randrange(10**digits), 10**digits - 1, 10**digits + 1])
        yield float(f"{draw.choice('+-')}{mantissa}e{draw.randint(-25, 8)}")


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (1234, "1234"),
        (998001.0, "998001"),
        (1234.5678, "1.23e3"),
        (998.999999999999, "999.0"),
        (0.99999, "1.00"),
        (0.5, "0.5"),
        (12345678, "1.23e7"),
        (1e18, "1e18"),
        (1.00001e18, "1.00e18"),
        (-0.0, "0"),
        (np.float64(0.00012345), "0.000123"),
        (Decimal("1.0000000000000000001"), "1.00"),
        (math.inf, "> 1e308"),
        (math.nan, "no value"),
        (None, "no value"),
    ],
)
def test_short_text(value, text):
    assert short_text(value, 3) == text


@pytest.mark.parametrize("digits", [1, 3, 4, 6])
def test_a_rounded_number_has_a_point_and_only_true_digits(digits):
    for value in random_floats():
        text = short_text(value, digits)
        if float(text) != value:
            written = Decimal(text).as_tuple()
            assert "." in text and len(written.digits) >= digits, (value, text)
            assert (
                abs(Decimal(text) - Decimal(f"{value:.15g}")) <= Decimal(10) ** written.exponent / 2
            )


def test_a_half_rounds_away_from_zero_in_every_form():
    for half in range(5, 990, 10):
        up = half // 10 + 1
        assert percent_text(half / 1000) == percent_text(1 - (1 - half / 1000) + 1e-16) == f"{up}%"
        assert fixed_text(-1 - half / 1000, 2) == f"-1.{up:02}"
        assert short_text(float(f"1.{half:03}e20"), 3) == f"1.{up:02}e20"
    assert percent_text(0.5 * (1 - 0.55)) == "23%" and fixed_text(0.0625) == "0.063"


def test_exact_text_reads_back():
    assert all(float(exact_text(value)) == value for value in random_floats())
    values = (1e-15, 0.001, 1200.0, 12345.0, 1e6, 1001000.0, 9007199254740993, Decimal("2.50"))
    texts = "1e-15 0.001 1200 12345 1e6 1001000 9007199254740993 2.5"
    assert " ".join(map(exact_text, values)) == texts


def test_something_is_never_shown_as_nothing_or_everything():
    assert [fixed_text(x) for x in (0, 0.25, 1.234e-5, 1e200)] == [
        *("0.000", "0.250", "1.23e-5", "1e200")
    ]
    assert [percent_text(x) for x in (0, 0.004, 0.46, 0.996, 1)] == [
        *("0%", "< 1%", "46%", "> 99%", "100%")
    ]


def test_powers_are_raised_only_in_numbers():
    assert raised("t = 1e-6, 3.6e18. a1e5 run/1e5") == "t = 10⁻⁶, 3.6×10¹⁸. a1e5 run/1e5"
    assert grouped("1001000.12345 1000") == "1,001,000.12345 1000"


def test_python_and_arrow_escape_the_same_cells():
    safe = ["-1E5", "+.5", "-3", "a=b", ""]
    risky = ["=1+1", " =cmd", "-1+2", "@a", "\tx", "＝1", "-", "-1\n", "-١"]
    cells = pa.array(safe + risky)
    rules = (tables.SPREADSHEET_RUNS, tables.SPREADSHEET_NUMBER)
    by_arrow = pc.and_not(*(pc.match_substring_regex(cells, rule) for rule in rules))
    assert by_arrow.to_pylist() == [False] * len(safe) + [True] * len(risky)
    assert [tables.spreadsheet_text(c) for c in safe + risky] == safe + [f"'{c}" for c in risky]


def test_csv_keeps_precision_and_gaps():
    text = tables.csv_table([["a", "b", "c", "d"], [0.1 + 0.2, math.nan, True, "=x,y"]])
    assert list(csv.reader(io.StringIO(text)))[1] == ["0.30000000000000004", "", "true", "'=x,y"]


def test_markdown_keeps_a_cell_in_its_column():
    text = tables.markdown_table([["a", "b"], ["|v|", "1\n2"]], "right")
    assert text.split("\n") == ["|     a |   b |", "| ----: | --: |", r"| \|v\| | 1 2 |"]


@pytest.mark.slow
def test_latex():
    assert latex_text(r"5% of a_b \x 1e-6 10⁻³") == (
        r"5\% of a\_b \textbackslash{}x $10^{-6}$ 10$^{-3}$"
    )
    lines = tables.latex_table([["a", "b"], ["1 *", "2"]], "* Differs.", booktabs=True).split("\n")
    assert lines[4:8] == [
        r"1\rlap{$^*$} & 2 \\",
        r"\bottomrule",
        r"\noalign{\smallskip}",
        r"\multicolumn{2}{l}{\footnotesize\strut $^*$Differs.} \\",
    ]
