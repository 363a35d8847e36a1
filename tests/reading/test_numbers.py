import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numviz.errors import InputError
from numviz.reading import read_number


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "No number"),
        ("  ", "No number"),
        *((text, "is not a number") for text in ("abc", "nan", "5 m", "5 Ms", "1½", "²", "e5")),
        *((text, "is not a number") for text in ("0x10", "1e", "$", "5 mıllıon", "2024-01-02")),
        *((text, "not a finite") for text in ("inf", "-Infinity", "∞")),
        *(
            (text, "not grouped")
            for text in ("1.2.3", "1 2 3", "1,23,4", "1,234 567.8", "01.02.2024")
        ),
        *((text, "out of range") for text in ("1e999999999", "1e309", "1e-400", "10^999")),
        ("(-5)", "more than one sign"),
        ("1/3", "fraction"),
        pytest.param("1" * 100_000, "at most 1,000 characters", id="100,000 digits"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read_number(text)
    assert len(str(refusal.value)) < 150


def test_the_manuals_examples_read_as_it_says():
    manual = (Path(__file__).parents[2] / "docs" / "scoring.md").read_text(encoding="utf-8")
    of_cells = manual[manual.index("| `1,234,567.89`") :]
    rows = re.findall(r"^\| (`.*`) \| (-?[\d.]+) \|$", of_cells, re.MULTILINE)
    assert len(rows) == 9
    for typed, value in rows:
        assert {read_number(text).value for text in typed[1:-1].split("`, `")} == {Decimal(value)}


def test_only_unusual_spellings_have_a_note():
    assert [read_number(text).note for text in ("12", "-0.5", "1e-15", "1.234")] == [None] * 4
    assert "as 1234" in read_number("1,234").note and "1.234" in read_number("1,234").note
    assert "decimal comma" in read_number("0,5").note
    assert "as 3000000" in read_number("3 million").note


def test_a_given_decimal_mark_is_kept():
    assert read_number("1,234", decimal=",").value == Decimal("1.234")
    assert read_number("1.234", decimal=",").value == 1234
    with pytest.raises(InputError, match="decimal point"):
        read_number("0,5", decimal=".")


@settings(max_examples=500)
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_every_float_repr_reads_as_itself(number):
    assert read_number(repr(number)) == (Decimal(repr(number)), None)


@given(st.integers(10**6, 10**60), st.integers(0, 99), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_digits_are_exact(whole, cents, marks):
    text = f"{whole:,}".replace(",", marks[0]) + f"{marks[1]}{cents:02}"
    assert read_number(text).value == Decimal(f"{whole}.{cents:02}")


PIECES = [*"0123456789.,' _+-eE×^%$€()kM²⁻٣−\u00a0", "10^", "000", "million", "999999"]


@pytest.mark.slow
@settings(max_examples=3000)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_gives_a_number_or_a_message(text):
    try:
        value = read_number(text).value
    except InputError as error:
        assert str(error).endswith(".")
    else:
        assert value.is_finite() and read_number(str(value)).value == value


def test_the_reader_imports_nothing_heavy():
    code = "import sys, numviz.reading; print({'pandas', 'pyarrow', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
