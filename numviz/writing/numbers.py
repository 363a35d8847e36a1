"""Numbers as text, for pages, images and tables alike.

A number without a decimal point is exact. A rounded one always has a point and keeps its trailing
zeros, so 1234.56 is never "1230" and 0.99999 is never "1". A half rounds away from zero, as in a
spreadsheet: 12.5% is 13%.
"""

import functools
import math
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import SupportsFloat

NO_VALUE = "no value"
RAISED_DIGITS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Not inside a word, a version or a path.
E_NOTATION = re.compile(r"(?<![\w./])(\d+(?:\.\d+)?)e([+-]?\d{1,3})(?![\w/]|\.\d)")


def exact_text(value: SupportsFloat) -> str:
    """The shortest text that reads back as the same number: 1e-15, 0.001, 1200, 1e6.

    Use it for every setting. An `int` or a `Decimal` keeps all its digits.
    """
    if isinstance(value, int | Decimal) and Decimal(value).is_finite():
        return _shortest(str(Decimal(value)))
    number = float(value)
    return _shortest(repr(number)) if math.isfinite(number) else _in_words(number)


def short_text(value: SupportsFloat | None, digits: int = 4) -> str:
    """A result for reading, to about `digits` significant digits.

    >>> [short_text(x, 3) for x in (0.5, 0.50001, 1234, 1234.56, 998001, 3.61e18, 1e400)]
    ['0.5', '0.500', '1234', '1.23e3', '998001', '3.61e18', '> 1e308']
    """
    number = math.nan if value is None else float(value)
    if value is None or not math.isfinite(number):
        return _in_words(number)
    if not number:
        return exact_text(value)
    mantissa, _, exponent = _rounded(number, f".{max(digits, 2) - 1}e").partition("e")
    power = int(exponent)
    if -5 < power < digits:
        rounded = _rounded(number, f".{max(digits - 1 - power, 1)}f")
    else:
        rounded = f"{mantissa}e{power}"
    if float(f"{number:.{len(rounded)}g}") != number:
        return rounded
    exact = exact_text(value)
    figures = exact.partition("e")[0].replace(".", "").strip("-0")
    return exact if len(figures) <= digits or len(exact) <= len(rounded) else rounded


def fixed_text(value: SupportsFloat | None, places: int = 3) -> str:
    """A result to so many decimal places, for a column. One that would read 0.000 keeps digits."""
    number = math.nan if value is None else float(value)
    if not abs(number) < 1e6 or 0 < abs(number) <= 0.5 * 10.0**-places:
        return short_text(number, 3)
    return _rounded(number, f".{places}f")


def percent_text(share: SupportsFloat | None, places: int = 0) -> str:
    """A share as a percentage. Only none is 0% and only all is 100%: near them, < 1% and > 99%."""
    percent = math.nan if share is None else 100 * float(share)
    if not math.isfinite(percent):
        return _in_words(percent)
    text, step = _rounded(percent, f".{places}f"), 10.0**-places
    if percent > 0 and float(text) == 0:
        return f"< {step:.{places}f}%"
    if percent < 100 and float(text) == 100:
        return f"> {100 - step:.{places}f}%"
    return f"{text}%"


def plain_text(value: Decimal) -> str:
    """Write a number with no exponent, no trailing zeros and no negative zero."""
    text = f"{value:f}" if value else "0"
    return text.rstrip("0").rstrip(".") if "." in text else text


def decimal_text(value: Decimal) -> str:
    """Write every digit in its place, with an exponent only where zeros would pile up."""
    return plain_text(value) if -16 <= value.adjusted() <= 20 else f"{value:e}"


def grouped(text: str) -> str:
    """Put commas in a written number of five whole digits or more: 1001000 → 1,001,000."""
    return re.sub(r"(?<![\d.])\d{5,}", lambda whole: f"{int(whole[0]):,}", text)


def power_text(power: int) -> str:
    """A power of ten, as on an axis: 1, 10³, 10⁻⁶."""
    return "1" if power == 0 else "10" + str(power).translate(RAISED_DIGITS)


def tick_text(value: float) -> str:
    """A round value on an axis, without the noise of its arithmetic: 0.3, 20,000, −2×10⁹."""
    size = float(f"{abs(value):.14g}")
    plain = grouped(plain_text(Decimal(repr(size))))
    text = (
        plain if not size or 1e-3 <= size < 1e9 else raised(f"{Decimal(repr(size)).normalize():e}")
    )
    return "−" * (value < 0) + text


def raised(text: str) -> str:
    """Set the powers of ten in a text as print does: "t = 1e-6 or 3.6e18" → 10⁻⁶, 3.6×10¹⁸."""

    def typeset(number: re.Match[str]) -> str:
        power = power_text(int(number[2]))
        return power if number[1] == "1" else f"{number[1]}×{power}"

    return E_NOTATION.sub(typeset, re.sub(r"\b10\^k\b", "10ᵏ", text))


def _rounded(number: float, spec: str) -> str:
    """Judged on 15 digits, since arithmetic leaves 0.225 as 0.22499999999999998."""
    # Away from a half, the float's own format gives the same, three times as fast.
    if (text := format(number * (1 - 1e-14) + 0.0, spec)) == format(number * (1 + 1e-14), spec):
        return text
    with localcontext(rounding=ROUND_HALF_UP):
        return format(Decimal(f"{number + 0.0:.15g}"), spec)


def _in_words(number: float) -> str:
    """True of an overflow and of a real infinity alike."""
    return NO_VALUE if math.isnan(number) else "> 1e308" if number > 0 else "< -1e308"


@functools.lru_cache(maxsize=4096)
def _shortest(text: str) -> str:
    number = Decimal(text)
    if not number:
        return "0"
    mantissa, _, _ = f"{number:e}".partition("e")
    power = number.adjusted()
    scientific = f"{plain_text(Decimal(mantissa))}e{power}"
    if not -5 < power < len(scientific) + 5:
        return scientific
    plain = plain_text(number)
    return plain if power < 5 or len(plain) <= len(scientific) else scientific
