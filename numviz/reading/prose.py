"""The numbers in running text: a sentence of a corpus, or a language model's written answer."""

import math
import re
import unicodedata
from collections.abc import Iterator
from decimal import Context, Decimal
from typing import NamedTuple

from numviz.errors import InputError
from numviz.reading.numbers import (
    CURRENCY,
    GROUP_MARKS,
    MAX_CHARACTERS,
    SCALE_WORDS,
    SPACES,
    read_number,
)

_EXACT = Context(prec=2 * MAX_CHARACTERS)
_ENDLESS = Context(prec=28)  # For 1/3.

_WORDS = {word: power for word, power in SCALE_WORDS.items() if power > 0}
# These are also units, as in 3m, 300K and 0.5M, so they are scales only next to a currency.
_LETTERS = {"k": 3, "m": 6, "mm": 6, "b": 9, "t": 12}

_LETTER = "A-Za-zÀ-ÖØ-öø-ԯ"  # Not \w: Chinese and Japanese set no space around a number.
_SPACE = f"[{SPACES}]"
_GROUP_MARK = rf"[{GROUP_MARKS}]|\\[,\ ]|,\\!"
_MINUS = "[-−–]"
_WORD = rf"(?i:{'|'.join(_WORDS)})"
_SCALE = rf"(?:(?:\*\*|__|\$)?{_SPACE}|-)?(?:\\text\{{\ ?)?{_WORD}s?(?![{_LETTER}])"
_POWER = r"[-+−]?\d{1,3}"
_RAISED = rf"""(?:\ ?\^\ ?|\*\*)(?:\{{{_POWER}\}}|\({_POWER}\)|{_POWER}(?!\.?\d))
    |[⁺⁻]?[⁰¹²³⁴-⁹]{{1,3}}"""
_NUMBER = re.compile(
    rf"""(?=[-−–(.\\\d¼-¾⅐-⅞A-Zk$¢-¥֏฿₠-⃀])                       # Passes over most text quickly.
    (?:(?<![\d{_LETTER})\]}}%°'’.^\-–])(?<![\w)]\*\*)  # Not the dash of 2-5.
        (?P<minus>{_MINUS}(?:(?:(?<==.)|(?<==\ .))\ )?))?                # But that of x = - 3.
    (?P<early_bracket>\()?
    (?:(?<![{_LETTER}])\\?(?P<currency>{CURRENCY}){_SPACE}?(?P<late_minus>{_MINUS})?(?P<bracket>\()?
      | (?:(?<![\d_^{_LETTER}])|(?<=\dx)|(?<=\W__)|(?<=^__))(?<!\d[.,])  # Not in Q4 or v1.2,
        (?<![\w)]\*\*)(?<!\w\*\*-)(?<!\^[-−{{(])(?<!\^[{{(][-−]))      # nor the power of a unit.
    (?P<figure>
        (?:(?P<whole>\d{{1,3}})(?:{_SPACE}|-(?=\d/\d(?!\d)))?)??
        (?: (?<![\d/])(?P<over>\d{{1,15}})[/⁄](?P<under>[1-9]\d{{0,14}})(?![.,/]?\d|\^)
          | \\[dt]?frac\ ?(?P<tex_over>\d|\{{\d{{1,15}}\}})
            (?P<tex_under>[1-9]|\{{[1-9]\d{{0,14}}\}})
          | (?P<glyph>[¼-¾⅐-⅞]) )
      | (?P<base>\d{{1,2}})(?P<raised>{_RAISED})
      | (?P<digits>
            (?:(?!0)\d{{1,3}}(?:(?:{_GROUP_MARK})\d{{3}}(?!\d))++
              | \d++ | (?<![\w.])(?=\.\d))
            (?:(?:[.,٫．]|\{{,\}})\d++)*+ )
        (?: \.?[eE](?P<exponent>{_POWER})(?!\d)
          | {_SPACE}?(?:[×x*·⋅]|\\times|\\cdot){_SPACE}?10(?P<power>{_RAISED}|−\d{{1,2}}(?!\d)) )? )
    (?P<closed>\)(?={_SCALE}|\ ?%)|(?(bracket)\)|(?!)))?
    (?: (?P<words>(?:{_SCALE}){{1,3}})
      | (?P<letter>(?(currency)(?:{_SPACE}?[kKmMB]|MM|mm|[btT])
                     | (?:k|[KmMB](?={_SPACE}?{CURRENCY}(?!\d)))))
        (?![\d{_LETTER}]) )?""",
    re.VERBOSE,
)
# Not in "false negative 3" or "tested negative 3 times".
_SPELLED_MINUS = re.compile(r"(?i)(?:^|[=:]|\b(?:is|was|be|equals|of)) ?(negative )$")
# A short cut for most of a corpus's numbers, which have no sign, power or scale.
_EVERYDAY = re.compile(
    r"[($]?((?:[0-9]{1,15}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4})(?:\.[0-9]{1,15})?)"
)
_RANGE = re.compile(rf"{_SPACE}?(?:[-–—~]|to|or|(?P<and>and)){_SPACE}?(?:{CURRENCY})?")


class Found(NamedTuple):
    """`text[start:end]` holds the number with its sign and its scale, and without its unit."""

    start: int
    end: int
    value: Decimal


def find_numbers(text: str, *, decimal: str | None = None) -> list[Found]:
    """Find each number that is written in digits in running text, in linear time.

    A percent sign is a unit like any other, so 5% is 5. A fraction without an end, such as 1/3,
    has 28 digits. Every other value is exact.

    Args:
        text: Text of any length.
        decimal: The decimal mark, "." or ",". With ",", 1.250 is 1250.

    Returns:
        The numbers in order, each with its `value` as a `Decimal`. `text[start:end]` holds the
        number with its sign and its scale, and without its unit.

    Examples:
        >>> [(n.start, n.end, int(n.value)) for n in find_numbers("Q4 sales: $1.5bn, up 5%.")]
        [(11, 16, 1500000000), (21, 22, 5)]
        >>> [float(n.value) for n in find_numbers("6 to 8 billion, -$40, 2 1/2 and 3 × 10⁸")]
        [6000000000.0, 8000000000.0, -40.0, 2.5, 300000000.0]
    """
    found: list[Found] = []
    unscaled = False
    for match in _NUMBER.finditer(text):
        start, end = match.span()
        everyday = decimal != "," and _EVERYDAY.fullmatch(text, start, end)
        if everyday and "negative" not in text[max(start - 10, 0) : start].lower():
            value = Decimal(everyday[1].replace(",", "")) or Decimal(0)
            found.append(Found(everyday.start(1), end, value))
            unscaled = True
            continue
        parts = list(_figures(match, decimal))
        if not parts:
            continue
        start, negative = _start_and_sign(match)
        parts[0] = Found(start, parts[0].end, _signed(parts[0].value, negative))
        power = _scale(match)
        if power and unscaled and _is_range(text, found[-1], parts[0]):
            found[-1] = found[-1]._replace(value=scaled(found[-1].value, power))
        end = match.end() if power or (negative and match["closed"]) else parts[-1].end
        parts[-1] = Found(parts[-1].start, end, scaled(parts[-1].value, power))
        found += parts
        unscaled = not power
    return [number for number in found if _fits_a_float(number.value)]


def _fits_a_float(value: Decimal) -> bool:
    return abs(value.adjusted()) < 300 or not value or 0 < abs(float(value)) < math.inf


def _figures(match: re.Match[str], decimal: str | None) -> Iterator[Found]:
    """The value before sign and scale. There are several in 1,2,3, and none in 1.2.3."""
    start, end = match.span("figure")
    if match["base"]:
        base, power = Decimal(match["base"]), _whole_number(match["raised"])
        if base:
            size = _EXACT.power(base, abs(power))
            yield Found(start, end, size if power >= 0 else quotient(Decimal(1), size))
    elif digits := match["digits"]:
        plain = re.sub(_GROUP_MARK, "", digits).replace("{,}", ",")
        if match["exponent"] and not decimal:
            plain += "e0"  # `read_number` then knows that the comma of 1,234E+05 groups nothing.
        value = None if decimal != "," and _is_pair(match) else _read(plain, decimal)
        if value is not None:
            power = _whole_number(match["exponent"] or match["power"] or "0")
            yield Found(start, end, scaled(value, power))
        elif "," in digits:
            for item in re.finditer(r"[\d.]+", digits):
                if (value := _read(item[0], ".")) is not None:
                    yield Found(start + item.start(), start + item.end(), value)
    else:
        yield from _fraction(match)


def _fraction(match: re.Match[str]) -> Iterator[Found]:
    if match["glyph"]:
        over, under = map(Decimal, unicodedata.normalize("NFKC", match["glyph"]).split("⁄"))
    else:
        over = Decimal(match["over"] or match["tex_over"].strip("{}"))
        under = Decimal(match["under"] or match["tex_under"].strip("{}"))
    start, end = match.span("figure")
    whole = Decimal(match["whole"] or 0)
    if match["whole"] and match["over"] and over >= under:  # "5 48/2" is no mixed number.
        yield Found(*match.span("whole"), whole)
        start, whole = match.start("over"), Decimal(0)
    if match["over"] and _is_year(over) and under in (over + 1, (over + 1) % 100):
        yield Found(*match.span("over"), over)
        yield Found(*match.span("under"), under)
    else:
        yield Found(start, end, quotient(whole * under + over, under))


def _start_and_sign(match: re.Match[str]) -> tuple[int, bool]:
    for sign in ("minus", "late_minus"):
        if match[sign] and not (match["early_bracket"] and sign == "minus"):
            return match.start(sign), True
    if spelled := _SPELLED_MINUS.search(match.string, max(match.start() - 20, 0), match.start()):
        return spelled.start(1), True
    # Brackets are a minus only as accounts write them: $(40), (6.2) million or (7)%.
    for bracket in ("bracket", "early_bracket"):
        if match[bracket] and match["closed"]:
            return match.start(bracket), True
    if match["bracket"] and match.string.startswith(")", match.end()):
        return match.start("figure"), True
    return match.start("figure"), False


def _scale(match: re.Match[str]) -> int:
    if match["letter"]:
        return _LETTERS[match["letter"].strip().lower()]
    # Matching without case lets the Turkish dotless i through.
    return sum(_WORDS.get(word.lower(), 0) for word in re.findall(_WORD, match["words"] or ""))


def _is_range(text: str, first: Found, second: Found) -> bool:
    """Whether `first` shares the scale of `second`: in 6 to 8 billion, not in 500 to 2 million."""
    link = _RANGE.fullmatch(text, first.end, second.start)
    if not link or _is_year(first.value) or abs(first.value) > 10 * abs(second.value):
        return False
    return not link["and"] or "between" in text[max(first.start - 14, 0) : first.start].lower()


def _is_pair(match: re.Match[str]) -> bool:
    """Whether one comma parts two numbers, as in (41,87) and 1999,2000, but not in 3,5."""
    if not re.fullmatch(r"\d+,(?!\d{3}$)\d+", match["digits"]):
        return False
    start, end = match.span("figure")
    around = match.string[start - 1 : start] + match.string[end : end + 1]
    return around in ("()", "[]") or bool(re.fullmatch(r"\d{4},\d{4}", match["digits"]))


def _read(digits: str, decimal: str | None) -> Decimal | None:
    try:
        return read_number(digits, decimal=decimal).value
    except InputError:  # A version, or hundreds of digits, which are an identifier.
        return None


def _whole_number(text: str) -> int:
    return int(re.sub(r"[^\d-]", "", unicodedata.normalize("NFKC", text).replace("−", "-")))


def quotient(over: Decimal, under: Decimal) -> Decimal:
    """Exact if it ends, and to 28 digits otherwise."""
    exact = _EXACT.divide(over, under)
    return exact if len(exact.as_tuple().digits) < MAX_CHARACTERS else _ENDLESS.divide(over, under)


def scaled(value: Decimal, power: int) -> Decimal:
    """`value` times 10 to the `power`, exactly."""
    return _EXACT.multiply(value, 10**power) if power >= 0 else value.scaleb(power, _EXACT)


def _signed(value: Decimal, negative: bool) -> Decimal:
    return value.copy_negate() if negative and value else value


def _is_year(value: Decimal) -> bool:
    return 1900 <= value <= 2100
