"""Numbers as people type them, read exactly."""

import math
import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from numviz.errors import InputError, quoted
from numviz.writing.numbers import decimal_text

MAX_CHARACTERS = 1000

# Lower-case "m" is left out: it may be metres, milli or million.
SCALE_LETTERS = {"k": 3, "K": 3, "M": 6, "B": 9, "T": 12}
SCALE_WORDS = {
    **{"‰": -3, "%": -2, "percent": -2, "hundred": 2, "thousand": 3},
    **{"million": 6, "mn": 6, "mio": 6, "billion": 9, "bn": 9, "mrd": 9},
    **{"trillion": 12, "tn": 12, "quadrillion": 15},
    **{"lakh": 5, "lakhs": 5, "crore": 7, "crores": 7, "万": 4, "萬": 4, "億": 8, "亿": 8},
}
CURRENCY = (
    r"(?:(?:US|AU|CA|NZ|HK|[ACRS])?[$¢£¤¥֏฿₠-⃀]"
    r"|USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|BRL|SEK|NOK|DKK|PLN|Rs\.?|kr\.?|zł|Kč|円|元)"
)
SPACES = " \u00a0\u2007\u2009\u202f"
GROUP_MARKS = SPACES + "'’_٬"
"""Besides the comma and the point, these can stand between groups of three digits."""
_LOOKALIKES = str.maketrans(
    {**dict.fromkeys("−–‐‑‒﹣", "-"), **dict.fromkeys("’‘ʼ´٬", "'"), "٫": "."}
)
_SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴-⁹]+")
_PLAIN = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,4})?")
# One number as Python prints it: tensor(3.5, device='cuda:0'), np.float32(3.5), Decimal('3'), [3.].
_PRINTED = re.compile(
    rf"""(?:(?P<call>(?:np|numpy)\.\w+|(?:\w+\.)?(?:[Tt]ensor|[Aa]rray)|Decimal)\()?
    (?(call)\[*|\[+)\ *['"]?(?P<number>{_PLAIN.pattern})['"]?\ *(?(call)\]*|\]+)
    (?(call)(?:,\s*\w+=[^,]*)*\))""",
    re.VERBOSE,
)
# Short cuts for the cells that a table is full of. No currency or call is a word and a space.
_EVERYDAY = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?(?:e[+-]?[0-9]{1,2})?")
_MAY_BE_NUMBER = re.compile(r"(?![A-Za-z]{4,} )\D*\d")
_BRACKETED = re.compile(rf"({CURRENCY} ?)?\( ?([^()]*?) ?\)(\D*)")
_TRAILING_MINUS = re.compile(rf"(.*\d)-( ?{CURRENCY})?")
_NO_CENTS = re.compile(rf"(?<=\d)([.,])--?(?=( ?{CURRENCY})?$)")  # 340,- is 340,00.
_POWER_OF_TEN = r"10\ ?(?:\^|\*\*)\ ?"
_NUMBER = re.compile(
    rf"""(?P<sign>[+-])?\ ?(?:(?P<before>{CURRENCY})\ ?(?P<inner_sign>[+-])?\ ?)?
    (?: {_POWER_OF_TEN}[({{]?(?P<bare_power>[+-]?[0-9]+)[)}}]?
      | (?P<digits>[.,]?[0-9]+(?:[.,'_\ ][0-9]+)*(?:\.|,(?=[eE][+-]?[0-9]))?)
        (?: [eEdD](?P<exponent>[+-]?[0-9]+)
          | \ ?[×xX*·⋅]\ ?{_POWER_OF_TEN}[({{]?(?P<power>[+-]?[0-9]+)[)}}]? )? )
    (?:\ ?(?P<scale>(?i:{"|".join(SCALE_WORDS)})|[{"".join(SCALE_LETTERS)}])\.?)?
    (?:\ ?(?P<after>{CURRENCY}))?""",
    re.VERBOSE,
)
# Thousands, Indian lakhs, and East Asian myriads. One mark before four digits is a decimal mark.
_GROUPED = re.compile(
    r"[1-9]\d{0,2}(?P<a>\D)\d{3}(?:(?P=a)\d{3})*"
    r"|[1-9]\d?(?P<b>\D)(?:\d\d(?P=b))+\d{3}"
    r"|[1-9]\d{0,3}(?P<c>\D)\d{4}(?:(?P=c)\d{4})+"
)
_FRACTION = re.compile(r"\d*|(?:\d{3}[ _'])+\d{1,3}")


class Reading(NamedTuple):
    """An exact value, and a sentence on how it was read if the spelling was unusual."""

    value: Decimal
    note: str | None


class NumberError(InputError):
    """Text that is no number. `cause` completes a sentence that begins with the text."""

    def __init__(self, text: str, cause: str) -> None:
        super().__init__(f"{quoted(text)} {cause}." if text.strip() else "No number was given.")
        self.cause = cause


def read_number(text: str, *, decimal: str | None = None) -> Reading:
    """Read a text that is one number, exactly, in any of the ways that people type one.

    Args:
        text: At most 1,000 characters. It may have grouped digits, a currency, a power of ten, a
            scale such as "million", or a percent sign: "5%" is 0.05.
        decimal: The decimal mark, "." or ",". Without it the text decides, and where it cannot,
            as in 1,234 and 1.234, the mark is the point.

    Returns:
        The `value` as a `Decimal`, and a `note` on how an unusual spelling was read, or None.

    Raises:
        InputError: If the text is no number, or its size is beyond a 64-bit float.

    Examples:
        >>> read_number("1.234.567,89").value
        Decimal('1234567.89')
        >>> read_number("3 million").note
        "Read '3 million' as 3000000 (million is 1e6)."
    """
    if len(text) > MAX_CHARACTERS:
        raise NumberError(text, f"is too long: a number has at most {MAX_CHARACTERS:,} characters")
    text = text.strip()
    if decimal != "," and _PLAIN.fullmatch(text):
        return Reading(_in_range(Decimal(text), text), None)
    if printed := _PRINTED.fullmatch(text):
        value, remarks = _in_range(Decimal(printed["number"]), text), ["as Python prints it"]
    else:
        value, remarks = _read_spelled(text, decimal)
    note = f"Read {quoted(text)} as {decimal_text(value)} ({'; '.join(remarks)})."
    return Reading(value, note if remarks else None)


def nearest_float(text: str, decimal: str | None = None) -> float:
    """What `read_number` reads, as a float, and NaN where it refuses."""
    try:
        return float(read_number(text, decimal=decimal).value)
    except InputError:
        return math.nan


def is_number(text: str) -> bool:
    """Whether `read_number` takes this text."""
    if len(text) < 30 and _EVERYDAY.fullmatch(text):
        return True
    return bool(_MAY_BE_NUMBER.match(text)) and not math.isnan(nearest_float(text))


def _read_spelled(text: str, decimal: str | None) -> tuple[Decimal, list[str]]:
    tidy = _NO_CENTS.sub(r"\g<1>00", _tidy(text))
    # As accounts write a loss: (40), $(40), (7)% or 40-.
    bracketed, trailing = _BRACKETED.fullmatch(tidy), _TRAILING_MINUS.fullmatch(tidy)
    negated = bracketed or trailing
    parts = _NUMBER.fullmatch("".join(negated.groups("")) if negated else tidy)
    if parts is None:
        raise NumberError(text, _why_no_number(tidy))
    signs = [sign for sign in (parts["sign"], parts["inner_sign"], negated and "-") if sign]
    if len(signs) > 1:
        raise NumberError(text, "has more than one sign")

    power_text = parts["exponent"] or parts["power"] or parts["bare_power"]
    digits, remarks = _read_digits(parts["digits"] or "1", decimal, bool(power_text), text)
    power = int(power_text or 0)
    if abs(power) > 9999:
        raise NumberError(text, _OUT_OF_RANGE)
    if power_text and not parts["exponent"]:
        remarks.append("a power of ten")
    if scale := parts["scale"]:
        shift = SCALE_LETTERS.get(scale) or SCALE_WORDS.get(scale.lower())
        if shift is None:  # Matching without case lets the Turkish dotless i through.
            raise NumberError(text, "is not a number")
        power += shift
        remarks.append(f"{scale} is 1e{shift}")
    if parts["before"] or parts["after"]:
        remarks.append("currency dropped")
    if negated:
        remarks.append("brackets mean minus" if bracketed else "the minus stands last")
    if any(char.isdecimal() and not char.isascii() for char in text):
        remarks.append("digits of another script")
    return _in_range(Decimal(f"{''.join(signs)}{digits}e{power}"), text), remarks


def _tidy(text: str) -> str:
    """Map spaces, dashes, apostrophes, raised and foreign digits to ASCII."""
    if not text.isascii():
        # First, or normalising would turn 10² into 102 and 1½ into 11⁄2.
        text = _SUPERSCRIPT.sub(lambda run: "^" + unicodedata.normalize("NFKC", run[0]), text)
        text = "".join(_ascii_form(char) for char in text.translate(_LOOKALIKES))
    return " ".join(text.split())


def _ascii_form(char: str) -> str:
    if char.isdecimal():
        return str(unicodedata.decimal(char))
    if unicodedata.category(char) == "Cf":  # Invisible: direction marks, zero-width spaces.
        return ""
    full_width = unicodedata.east_asian_width(char) == "F"
    return unicodedata.normalize("NFKC", char) if full_width else char


def _read_digits(
    digits: str, decimal: str | None, scientific: bool, text: str
) -> tuple[str, list[str]]:
    """Return the digits with a decimal point and no grouping, and remarks on them."""
    readings = {mark: _with_mark(digits, mark, scientific) for mark in ".,"}
    mark = decimal or ("." if readings["."] else ",")
    plain = readings[mark]
    if plain is None:
        if any(readings.values()):
            name = "point" if mark == "." else "comma"
            raise NumberError(text, f"is not a number with a decimal {name}")
        raise NumberError(text, "is not a number: its digits are not grouped in a known way")
    remarks = []
    if mark == "," and "," in digits:
        remarks.append("decimal comma")
    if not digits.replace(mark, "").isdecimal():
        guessed = decimal is None and all(readings.values()) and "," in digits
        other = f", not a decimal mark as in {readings[',']}" if guessed else ""
        remarks.append(f"the comma groups digits{other}" if guessed else "grouped digits")
    if re.match(r"0\d", digits):
        remarks.append("leading zeros dropped")
    return plain, remarks


def _with_mark(digits: str, mark: str, scientific: bool) -> str | None:
    whole, _, fraction = digits.partition(mark)
    if not _FRACTION.fullmatch(fraction):
        return None
    # Nobody groups the mantissa of 1,234E+05.
    lone_mark = scientific and re.fullmatch(r"\d+[.,]\d+", digits)
    if whole and not whole.isdecimal() and (lone_mark or not _GROUPED.fullmatch(whole)):
        return None
    return re.sub(r"\D", "", whole) + "." + re.sub(r"\D", "", fraction)


_OUT_OF_RANGE = "is out of range: a number is 0 or between 5e-324 and 1.79e308 in size"


def _in_range(value: Decimal, text: str) -> Decimal:
    if not value:
        return Decimal(0)
    if not 0 < abs(float(value)) < math.inf:
        raise NumberError(text, _OUT_OF_RANGE)
    return value


def _why_no_number(tidy: str) -> str:
    if not tidy:
        return "is empty"
    if tidy.lower().lstrip("+-") in ("inf", "infinity", "∞"):
        return "is not a finite number"
    if re.fullmatch(r"[+-]?\d+ ?[/⁄] ?\d+", tidy):
        return "is a fraction or a date: write it as a decimal number"
    return "is not a number"
