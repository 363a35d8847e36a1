"""What a tokenizer's tokens write, and which of them can change a number that has begun."""

import bisect
import functools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numviz.hf.nst import NSTTextTokenizer, added_scheme
from numviz.hf.values import token_texts
from numviz.reading.opening import Opening, read_opening

_STOP = b"\n"
"""The text of a token that writes nothing, such as the end of the text. It ends any number."""


def writing_nst(tokenizer: Any) -> Any:
    """A saved NST tokenizer that `AutoTokenizer` has opened would cut numbers the old way."""
    is_bare = added_scheme(tokenizer) and not isinstance(tokenizer, NSTTextTokenizer)
    return _reopened(tokenizer) if is_bare else tokenizer


_reopened = functools.lru_cache(maxsize=2)(NSTTextTokenizer)


def speller_of(tokenizer: Any, size: int) -> "Speller":
    """`size` is the model's number of logits, which may differ from the tokenizer's length."""
    return _cached_speller(tokenizer, size, len(tokenizer))


@functools.lru_cache(maxsize=4)
def _cached_speller(tokenizer: Any, size: int, _length_after_added_tokens: int) -> "Speller":
    return (NSTSpeller if isinstance(tokenizer, NSTTextTokenizer) else Speller)(tokenizer, size)


class Speller:
    def __init__(self, tokenizer: Any, size: int) -> None:
        self.tokenizer = tokenizer
        self.texts = (_token_bytes(tokenizer) + [_STOP] * size)[:size]
        self._ids = np.array(sorted(range(size), key=self.texts.__getitem__))
        self._sorted = sorted(self.texts)
        self._changing: dict[bytes, NDArray[np.intp]] = {}

    def read(self, path: Sequence[int]) -> Opening:
        return read_opening(self._text(path))

    def changing(self, opening: Opening) -> NDArray[np.intp]:
        """The tokens that may change this number. Any other ends it as it stands."""
        if opening.pattern not in self._changing:
            self._changing[opening.pattern] = self._find_changing(opening.pattern)
        return self._changing[opening.pattern]

    def _text(self, path: Sequence[int]) -> bytes:
        return b"".join([self.texts[token] for token in path])

    def _find_changing(self, pattern: bytes) -> NDArray[np.intp]:
        """Tokens that start alike lie together once sorted, so most are ruled out in blocks."""
        before, changes = read_opening(pattern).number, np.zeros(len(self._ids), dtype=bool)
        start = 0
        while start < len(self._sorted):
            text, end = self._sorted[start], start + 1
            for length in range(1, len(text) + 1):
                after = read_opening(pattern + text[:length])
                if after.is_settled:
                    end = bisect.bisect(self._sorted, text[:length], key=lambda t: t[:length])
                    break
            changes[start:end] = not after.is_settled or after.number != before
            start = end
        return self._ids[changes]


class NSTSpeller(Speller):
    """NST tokens are added up, not strung together, so their tokenizer writes them out."""

    def __init__(self, tokenizer: Any, size: int) -> None:
        super().__init__(tokenizer.tokenizer, size)
        self.tokenizer = tokenizer
        mark = f"<{added_scheme(tokenizer)}:"
        self._nst = {at for at, text in enumerate(self.texts) if text.startswith(mark.encode())}
        self._point = tokenizer.convert_tokens_to_ids(f"{mark}.>")
        self._commas = [at for at, text in enumerate(self.texts) if text == b","]

    def _text(self, path: Sequence[int]) -> bytes:
        first = next((at for at, token in enumerate(path) if token in self._nst), len(path))
        if first == len(path):
            return super()._text(path)
        lead, number = super()._text(path[:first]), self.tokenizer.decode(path[first:])
        # NST's point alone decodes as ".", but as "0.5" once a fraction follows.
        number = number.removesuffix(".") if path[-1] == self._point else number
        # 2K and a comma decode as "2000,", where the comma would no longer pass for a group's.
        if re.fullmatch(r"[1-9][0-9]*,", number) and not read_opening(lead).number:
            number = f"{int(number[:-1]):,},"
        return lead + number.encode()

    def _find_changing(self, pattern: bytes) -> NDArray[np.intp]:
        return np.union1d(super()._find_changing(pattern), [*self._nst, *self._commas])


def _token_bytes(tokenizer: Any) -> list[bytes]:
    """Each token is decoded after another, since some decoders drop the first one's space."""
    tokens, special = token_texts(tokenizer), set(tokenizer.all_special_ids)
    plain = (t for at, t in enumerate(tokens) if t.isascii() and t.isalnum() and at not in special)
    anchor = next(plain, tokens[-1])
    skipped = len(tokenizer.convert_tokens_to_string([anchor]))

    def written(token: str) -> bytes:
        text = tokenizer.convert_tokens_to_string([anchor, token])[skipped:]
        return _raw_bytes(token) if "\ufffd" in text else text.encode()

    return [_STOP if at in special else written(t) or _STOP for at, t in enumerate(tokens)]


def _raw_bytes(token: str) -> bytes:
    """A token that holds a part of a character, as SentencePiece or byte-level BPE names it."""
    from transformers.convert_slow_tokenizer import bytes_to_unicode

    if byte := re.fullmatch(r"<0x([0-9A-F]{2})>", token):
        return bytes.fromhex(byte[1])
    byte_of = {char: byte for byte, char in bytes_to_unicode().items()}
    return bytes(byte_of.get(char, _STOP[0]) for char in token)
