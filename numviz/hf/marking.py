"""Which numbers of a text become NST tokens, and where each token's digits stood."""

import bisect
import functools
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from numviz.nn.separators import SPACERS, TIES
from numviz.tokenizers import NSTTokenizer, Token
from numviz.writing.numbers import plain_text

# A letter of a script that puts spaces between words. Thai, Lao, Burmese, Khmer, Japanese,
# Chinese and Korean letters may touch a number.
_LETTER = r"[^\W\u0e01-\u0e4f\u0e81-\u0ecf\u1000-\u103f\u1780-\u17df\u3040-\u9fff\uac00-\ud7af]"
_TIE, _SPACER = ("|".join(map(re.escape, marks)) for marks in (TIES, SPACERS))
# Runs of digits that some notation ties together, as `numviz.nn.grammar` finds them.
_CHAIN = rf"[0-9]++ (?: (?:{_TIE}) [0-9]++ | (?<![0-9]{{4}}) (?:{_SPACER}) [0-9]{{3}} (?![0-9]) )*+"
# The quantifiers are possessive, so that no part of 1.2.3 or 3.5kg can match by itself.
_DIGITS = re.compile(
    rf"""
      [0-9]{{4}} ([-/]) [0-9]{{1,2}} \1 [0-9]{{1,2}} (?![0-9])      # a date
    | [0-9]{{1,2}} ([-/]) [0-9]{{1,2}} \2 [0-9]{{4}} (?![0-9])
    | [0-9]{{1,2}} (?: :[0-9]{{2}} )+ (?![0-9])                     # a time
    | [0-9]++ \. [eE] [-+]? [0-9]+                                   # 1.e5
    | (?<!{_LETTER}) (?<!\.) (?<![^\W\d]{{2}}-)                     # not COVID-19
      (?P<numbers> {_CHAIN} ) (?!{_LETTER})
    | {_CHAIN}
    """,
    re.VERBOSE,
)
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_TRIPLE = re.compile(r",[0-9]{3}(?![0-9])")
_PLAIN = re.compile(r"(?:[1-9][0-9]{0,17}|0)(?:\.[0-9]{1,15})?")


class Marked(NamedTuple):
    text: str
    ends: list[int]
    """Where each token's name ends in `text`, after a 0 for the start."""
    sources: list[int]
    """Where its digits ended in the original."""

    def source(self, offset: int) -> int:
        """The offset in the original that corresponds to one between tokens."""
        last = bisect.bisect_right(self.ends, offset) - 1
        return self.sources[last] + offset - self.ends[last]


def token_name(nst: NSTTokenizer, token: Token) -> str:
    """Not the bare text: an added token "345" would also capture the digits of dates and codes."""
    padded = re.sub(r"^[0-9]+", lambda digits: digits[0].zfill(nst.size), token.text)
    return f"<{nst.name}:{padded}>"


def mark(text: str, nst: NSTTokenizer, normalize: bool) -> Marked:
    """Write numbers as the names of their tokens.

    Grouping commas and a price's last zeros stay as ordinary text, unless `normalize` drops them.
    """
    parts, ends, sources = [], [0], [0]
    for start, end, name in _names(text, nst, normalize):
        parts += [text[sources[-1] : start], name]
        ends.append(ends[-1] + start - sources[-1] + len(name))
        sources.append(end)
    return Marked("".join([*parts, text[sources[-1] :]]), ends, sources)


def _names(text: str, nst: NSTTokenizer, normalize: bool) -> Iterator[tuple[int, int, str]]:
    for match in _DIGITS.finditer(text):
        chain, start = match["numbers"] or "", match.start()
        numbers = [chain] if _GROUPED.fullmatch(chain) else chain.split(",")
        if len(numbers) == 2 or (len(numbers) > 2 and _TRIPLE.search(chain)):
            continue  # It may be one number, as 1420,5 and 1,00,000 are.
        if not all(_PLAIN.fullmatch(number.replace(",", "")) for number in numbers):
            continue
        for number in numbers:
            # A comma can stay only where it falls between two tokens.
            if normalize or "," not in number or 3 % nst.size == 0:
                for first, last, name in _spelled(number, nst, normalize):
                    yield start + first, start + last, name
            start += len(number) + 1


def _spelled(number: str, nst: NSTTokenizer, normalize: bool) -> list[tuple[int, int, str]]:
    """Each token's name, with the stretch of `number` that it stands for."""
    value = Decimal(number.replace(",", ""))
    places = [at for at, sign in enumerate(number) if sign != ","][: len(plain_text(value))]
    tokens = nst.tokenize(value)
    whole = len(str(int(value)))
    stretches = []
    for index, token in enumerate(tokens):
        size = 1 if token.slot is None else nst.size if index else (whole - 1) % nst.size + 1
        own, places = places[:size], places[size:]
        end = own[-1] + 1 if not normalize else places[0] if places else len(number)
        stretches.append((own[0], end, token_name(nst, token)))
    return stretches


class SourceEncoding:
    """A fast tokenizer's `Encoding` of a marked text, with its offsets in the original."""

    def __init__(self, encoding: Any, sequences: list[Any]) -> None:
        """`sequences` has a `Marked` for the text and its pair, or a list of them for words."""
        self._encoding, self._sequences = encoding, sequences

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._encoding, name)

    def __len__(self) -> int:
        return len(self._encoding)

    @functools.cached_property
    def offsets(self) -> list[tuple[int, int]]:
        found = []
        for (start, end), sequence, word in self._places(self._encoding.offsets):
            if sequence is not None:
                marked = self._sequences[sequence]
                marked = marked if isinstance(marked, Marked) else marked[word]
                start, end = marked.source(start), marked.source(end)
            found.append((start, end))
        return found

    def token_to_chars(self, token: int) -> tuple[int, int] | None:
        return self._encoding.token_to_chars(token) and self.offsets[token]

    def word_to_chars(self, word: int, sequence_index: int = 0) -> tuple[int, int] | None:
        tokens = self._encoding.word_to_tokens(word, sequence_index)
        return tokens and (self.offsets[tokens[0]][0], self.offsets[tokens[1] - 1][1])

    def char_to_token(self, char: int, sequence_index: int = 0) -> int | None:
        for token, ((start, end), sequence, _) in enumerate(self._places(self.offsets)):
            if sequence == sequence_index and start <= char < end:
                return token
        return None

    def char_to_word(self, char: int, sequence_index: int = 0) -> int | None:
        token = self.char_to_token(char, sequence_index)
        return None if token is None else self._encoding.token_to_word(token)

    def _places(self, offsets: list[tuple[int, int]]) -> Iterator[tuple[Any, Any, Any]]:
        words = self._encoding.word_ids
        # Padding has no word, though it may have a sequence.
        sequences = (
            s if w is not None else None
            for s, w in zip(self._encoding.sequence_ids, words, strict=True)
        )
        return zip(offsets, sequences, words, strict=True)
