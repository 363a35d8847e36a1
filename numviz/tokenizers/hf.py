"""The `hf:NAME` scheme: a number as a real model's tokenizer splits it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import TYPE_CHECKING

from numviz.errors import InputError, quoted
from numviz.reading import read_number
from numviz.tokenizers import base, hub
from numviz.tokenizers.base import Number, Token, TokenBatch, Tokenizer
from numviz.writing.numbers import plain_text

if TYPE_CHECKING:
    from torch import Tensor

# Byte-level BPE and SentencePiece mark a leading space, WordPiece its absence, and older BPE
# vocabularies mark whether the word ends.
_MARKS = re.compile(r"(?P<space>[Ġ▁ ])?(?P<joined>##)?(?P<body>.*?)(?:</w>|@@)?", re.DOTALL)
# Not `float(text)` or \d, which also accept nan, inf, 1e5, 1_0 and other scripts' digits.
_NUMBER = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+")


def split_marks(text: str) -> tuple[str, bool, bool]:
    """Return a token's text without its marks, whether a space leads it, and whether ## does."""
    parts = _MARKS.fullmatch(text)
    assert parts is not None
    return parts["body"], bool(parts["space"]), bool(parts["joined"])


def face_value(text: str) -> Decimal | None:
    """Return the number that a token spells, or None.

    >>> [face_value(text) for text in ("Ġ12", "##05", "▁0.5", "1e5")]
    [Decimal('12'), Decimal('5'), Decimal('0.5'), None]
    """
    body = split_marks(text)[0]
    return Decimal(body) if _NUMBER.fullmatch(body) else None


class HuggingFaceTokenizer(Tokenizer):
    """Splits a text as it was typed, and any other number in plain digits.

    The number stands at the start of a text. Each token is worth its face value.
    """

    def __init__(self, model_name: str) -> None:
        self.name = f"hf:{model_name}"
        self._tokenizer = hub.load_tokenizer(model_name)

    def tokenize(self, number: Number) -> list[Token]:
        return _valued(self._split([_written(number)])[0])

    def tokenize_after_space(self, number: Number) -> list[Token]:
        # After a word, since some tokenizers treat a space that starts the text differently.
        word, both = self._split(["a", f"a {_written(number)}"])
        return _valued(both[len(word) :])

    def decode(self, tokens: Iterable[Token | str]) -> Decimal:
        spaced = self._tokenizer.convert_tokens_to_string(base.texts_of(tokens))
        text = "".join(spaced.split())  # WordPiece puts spaces around a comma or a point.
        try:
            return read_number(text).value
        except InputError:
            raise InputError(f"The tokens spell {quoted(text)}, which is not a number.") from None

    def vocabulary(self) -> list[Token]:
        """The numeric tokens, in order of id."""
        ids = self._tokenizer.get_vocab()
        tokens = (Token(text, face_value(text)) for text in sorted(ids, key=ids.__getitem__))
        return [token for token in tokens if token.value is not None]

    def tokenize_batch(self, numbers: Tensor) -> TokenBatch:
        if numbers.ndim != 1:
            raise InputError(f"A batch of numbers has one dimension, not {numbers.ndim}.")
        wrong = numbers[~(numbers.isfinite() & (numbers >= 0))]
        if len(wrong):
            raise InputError(f"A batch takes finite numbers that are 0 or more: got {wrong[0]}.")
        rows = self._split([plain_text(Decimal(str(number))) for number in numbers.tolist()])
        faces = {text: face_value(text) for text in {text for row in rows for text in row}}
        values = {text: float(face) for text, face in faces.items() if face is not None}
        return base.padded_batch(
            [[values[text] for text in row if text in values] for row in rows], numbers.device
        )

    def _split(self, texts: list[str]) -> list[list[str]]:
        if not texts:
            return []
        encoded = self._tokenizer(
            texts, add_special_tokens=False, return_attention_mask=False, verbose=False
        )["input_ids"]
        distinct = list({token for row in encoded for token in row})
        if (unknown := self._tokenizer.unk_token_id) in distinct:
            lost = next(text for text, row in zip(texts, encoded, strict=True) if unknown in row)
            raise InputError(f"{self.name} cannot spell {quoted(lost)}: it gives an unknown token.")
        names = dict(zip(distinct, self._tokenizer.convert_ids_to_tokens(distinct), strict=True))
        return [[names[token] for token in row] for row in encoded]


def _written(number: Number) -> str:
    value = base.exact(number)  # Refuses a text that is no number.
    return number.strip() if isinstance(number, str) else plain_text(value)


def _valued(texts: list[str]) -> list[Token]:
    # T5 joins the sign to the digits, as in "-3". A token's value is a magnitude.
    return [Token(text, face_value(text.replace("-", ""))) for text in texts]
