"""The number that a written answer gives: its first, its last, or the one in its box."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from numviz.reading.numbers import SCALE_LETTERS, SCALE_WORDS
from numviz.reading.prose import Found, find_numbers, quotient, scaled

_WINDOW, _MARGIN = 48, 24
_LONGEST_BARE = 200

_ARGUMENT = r"\{(?:[^{}]|\{[^{}]{1,9}\}){1,60}\}|\d"
_FRACTION = re.compile(
    rf"(?P<minus>(?<![\w)}}])-)?(?:(?<![\d.^])(?P<whole>\d{{1,3}}) ?)?"
    rf"\\(?:[cdts]|nice)?frac ?(?P<over>{_ARGUMENT}) ?(?P<under>{_ARGUMENT})"
)
_TEXT = re.compile(r"\\(?:text[a-z]{0,6}|math[a-z]{2,4}|mbox|num) ?\{((?:[^{}]|\{,\}){0,200})\}")
_SPACING = re.compile(r"(?:\\[,;: ]|\\(?:q?quad|thinspace) ?)+")
_COMMAND = re.compile(r"\\(?!times|cdot|sqrt|frac|pi)[a-zA-Z]{2,20}(?=-?\.?\d)")
_LOOSE_MINUS = re.compile(r"([${=]|\\[(\[]) ?- (?=\d|\\[a-z]{0,4}frac)")
# A sign, unless it subtracts from a number, a bracket or a variable, or follows "plus or".
_SPELLED_MINUS = re.compile(r"(?i)(?<![\d)%] )(?<!\b[a-z] )(?<!plus or )\bminus +(?=\D?\d)")
_BOX = re.compile(r"\\(?:boxed|fbox|framebox)(?![a-z]) *(\{?)")

_PERCENT = re.compile(r"(?i)[*$} ~]{0,3}(?:[%％]|per ?cent\b)")
_LETTER = re.compile(rf"( ?)([{''.join(SCALE_LETTERS)}])(?![\w/^-])( \w)?")
# The 3 of 2√3 or π/3 is not the answer's value.
_SYMBOL = r"(?:\\pi\b|π|\\sqrt|√|\bsqrt)"
_SYMBOL_BEFORE = re.compile(rf"(?:{_SYMBOL}(?:\[\d\])? ?[{{(/]?|frac\{{|\^\{{ |\}}\{{)\Z")
_SYMBOL_AFTER = re.compile(rf" ?{_SYMBOL}|\}}\{{")

# For RE2: a plain number after a word or a colon, with no digit behind it.
_PLAIN_ENDING = (
    r"(?:^|\n|[A-Za-z:=#] |[=>])(?:\*\*)?(?:\\?\$)?(?:\\boxed\{)?"
    r"(?P<number>-?(?:[1-9]\d{0,2}(?:,\d{3}){1,4}|[1-9]\d{0,14}|0)(?:\.\d{1,17})?)"
    r"(?P<after>(?:[.,!*$}\s][\s!-/:-~]*)?)$"
)
_CHANGES_VALUE = (
    rf"^[^A-Za-z]*(?:[%\\]|[kKmMBT]\b|(?i:per ?cent|sqrt|{'|'.join(SCALE_WORDS)}))|^\}}\{{"
)
_SIGNED_BY_WORD = r"(?i)(?:minus|negative|sqrt|\\[a-z]+|[-−–]\pL{2,3}) \D{0,12}[\d,.]+\D*$"


class Answer(NamedTuple):
    value: Decimal
    other: Decimal | None = None
    """A second fair reading: 0.05 beside the 5 of 5%, or 300 kelvin beside the 300,000 of 300K."""


def last_answer(text: str, decimal: str | None = None) -> Answer | None:
    """The last number of a text. Only as much of the end is read as that takes.

    >>> last_answer(r"So 5 of 8 is \\dfrac{5}{8}.").value, last_answer("It rose by 5%").other
    (Decimal('0.625'), Decimal('0.05'))
    """
    for size in _window_sizes(text):
        part = _as_prose(text[-size:])
        numbers = find_numbers(part, decimal=decimal)
        # The window's edge may cut a number, so the answer must stand clear of it.
        if numbers and (size >= len(text) or _is_margin(part[: numbers[-1].start])):
            return _answer(part, numbers[-1])
    return None


def first_answer(text: str, decimal: str | None = None) -> Answer | None:
    """The first number of a text."""
    for size in _window_sizes(text):
        part = _as_prose(text[:size])
        numbers = find_numbers(part, decimal=decimal)
        # The next number may lend its scale, as in 6 to 8 million, so it must stand clear too.
        if numbers and (size >= len(text) or _is_margin(part[numbers[:2][-1].end :])):
            return _answer(part, numbers[0])
    return None


def boxed_answer(text: str, decimal: str | None = None) -> Answer | None:
    """The number in the last `\\boxed{…}`, or a number that stands alone without a box.

    >>> boxed_answer(r"So \\boxed{x = \\frac{3}{4}}, after 2 steps.").value
    Decimal('0.75')
    """
    if (box := _last_box(text)) is None:
        is_bare = len(text) < _LONGEST_BARE and not re.search(r"(?<![\\a-zA-Z])[a-zA-Z]{2}", text)
        return _only_answer(text, decimal) if is_bare else None
    result = re.split(r"=|≈|\\approx", box)[-1]
    return _only_answer(result, decimal) or _only_answer(_TEXT.sub(" ", result), decimal)


def plain_last_numbers(texts: pa.ChunkedArray) -> pa.ChunkedArray:
    """`last_answer` for a whole column at once, with null where an ending is not plain enough."""
    parts = pc.extract_regex(texts, _PLAIN_ENDING)
    doubtful = pc.or_(
        pc.match_substring_regex(pc.struct_field(parts, "after"), _CHANGES_VALUE),
        pc.match_substring_regex(texts, _SIGNED_BY_WORD),
    )
    return pc.if_else(
        doubtful, None, pc.replace_substring(pc.struct_field(parts, "number"), ",", "")
    )


def _window_sizes(text: str) -> Iterator[int]:
    size = _WINDOW
    while size < len(text):
        yield size
        size *= 4
    yield size


def _is_margin(text: str) -> bool:
    return len(text) >= _MARGIN and any(map(str.isalpha, text))


def _as_prose(text: str) -> str:
    """Rewrite LaTeX and a spelled minus in the forms that `find_numbers` reads."""
    if "\\" in text:
        text = _LOOSE_MINUS.sub(r"\1-", text).replace("\\!", "").replace("\\%", "%")
        text = _TEXT.sub(r"\1", _SPACING.sub(" ", text))
        text = _FRACTION.sub(_fraction_as_decimal, text)
        text = re.sub(" +", " ", _COMMAND.sub(r"\g<0> ", text))
    return _SPELLED_MINUS.sub("-", text) if "minus" in text.lower() else text


def _fraction_as_decimal(match: re.Match[str]) -> str:
    """In exponent form, which reads the same under either decimal mark."""
    terms = []
    for argument in (match["over"], match["under"]):
        text = argument.removeprefix("{").removesuffix("}").strip().replace("- ", "-")
        numbers = find_numbers(text)
        if len(numbers) != 1 or text[: numbers[0].start].strip("\\$") or text[numbers[0].end :]:
            return match[0]
        terms.append(numbers[0].value)
    over, under = terms
    if not under:
        return match[0]
    value = quotient(Decimal(match["whole"] or 0) * under + over, under)
    is_negative, digits, exponent = value.as_tuple()
    sign = "-" if is_negative != bool(match["minus"]) else ""
    return f" {sign}{''.join(map(str, digits))}e{exponent}"


def _last_box(text: str) -> str | None:
    """What the last box holds, with its nested braces. A box that is cut off holds nothing."""
    boxes = list(_BOX.finditer(text))
    if not boxes:
        return None
    rest = text[boxes[-1].end() :]
    if not boxes[-1][1]:
        return re.split(r"[\s$]", rest, maxsplit=1)[0]
    depth = 1
    for brace in re.finditer(r"(?<!\\)[{}]", rest):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return rest[: brace.start()]
    return ""


def _only_answer(text: str, decimal: str | None) -> Answer | None:
    text = _as_prose(re.sub(r"^\s*- ", "-", text))
    numbers = find_numbers(text, decimal=decimal)
    return _answer(text, numbers[0]) if len(numbers) == 1 else None


def _answer(text: str, number: Found) -> Answer | None:
    """Take in what stands around a number."""
    start, end, value = number
    if _SYMBOL_BEFORE.search(text, max(start - 12, 0), start) or _SYMBOL_AFTER.match(text, end):
        return None
    if _PERCENT.match(text, end):
        return Answer(value, scaled(value, -2))
    if not (letter := _LETTER.match(text, end)):
        return Answer(value)
    space, name, word = letter.groups()
    large = scaled(value, SCALE_LETTERS[name])
    if math.isinf(large):  # Too large for a float.
        return None
    if space:
        return Answer(value, large)
    # Units are also written without a space, as in 300K and "0.5M acid".
    return Answer(large, value if word or name == "K" else None)
