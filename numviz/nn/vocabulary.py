"""How a vocabulary spells numbers: what it takes to find and decode one of several tokens."""

import enum
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from numviz.tokenizers import Token
from numviz.tokenizers.hf import face_value, split_marks

_LEADING_DIGITS = re.compile(r"[0-9]+")


class Role(enum.IntEnum):
    """What a token is to a number. MIXED tokens, such as "3." and "1.5", hold digits and point."""

    WORD = 0
    DIGITS = 1
    POINT = 2
    MIXED = 3


class _Entry(NamedTuple):
    value: float = math.nan
    face: float = math.nan
    digits: int = 0
    role: Role = Role.WORD
    follows_digits: bool = True
    follows_point: bool = True
    slot: int = 0


@dataclass(frozen=True, eq=False)
class NumberVocabulary:
    """One entry for each vocabulary id. Build it with `from_tokens` or `from_texts`."""

    values: Tensor  # NaN for a word
    faces: Tensor  # the digits as written: 12 for the token 12M
    digits: Tensor  # places by which it shifts its neighbours; 0 for NST, whose values just add up
    roles: Tensor
    follows_digits: Tensor  # False if a space comes before it, so that it starts another number
    follows_point: Tensor
    slots: Tensor  # of NST tokens

    def __len__(self) -> int:
        return len(self.values)

    @classmethod
    def from_tokens(cls, tokens: Iterable[Token | str]) -> "NumberVocabulary":
        """Describe a vocabulary built on a numviz tokenizer. A string stands for a word.

        >>> from numviz.tokenizers import get_tokenizer
        >>> len(NumberVocabulary.from_tokens(["<pad>", *get_tokenizer("nst1").vocabulary()])) > 330
        True
        """
        entries = [_token_entry(token) for token in tokens]
        if any(entry.role == Role.DIGITS and entry.value != entry.face for entry in entries):
            entries = [entry._replace(digits=0) for entry in entries]
        return cls._from_entries(entries)

    @classmethod
    def from_texts(cls, texts: Sequence[str], *, wordpiece: bool = False) -> "NumberVocabulary":
        """Describe a digit or BPE vocabulary from its tokens' texts, in order of id.

        With `wordpiece`, only a token that starts with ## continues the digits before it.

        >>> NumberVocabulary.from_texts(["Ġ12", "##5", "1e5"]).values.tolist()
        [12.0, 5.0, nan]
        """
        return cls._from_entries([_text_entry(text, wordpiece) for text in texts])

    @classmethod
    def _from_entries(cls, entries: list[_Entry]) -> "NumberVocabulary":
        real, whole, flag = torch.float64, torch.int64, torch.bool
        dtypes = (real, real, whole, whole, flag, flag, whole)
        return cls(
            *(
                torch.tensor([entry[field] for entry in entries], dtype=dtype)
                for field, dtype in enumerate(dtypes)
            )
        )


def _token_entry(token: Token | str) -> _Entry:
    if isinstance(token, str):
        token = Token(token, None)
    if token.value is None:
        return _Entry(role=Role.POINT if token.text == "." else Role.WORD)
    face = _LEADING_DIGITS.findall(token.text)[0]
    return _Entry(float(token.value), float(face), len(face), Role.DIGITS, slot=token.slot or 0)


def _text_entry(text: str, wordpiece: bool) -> _Entry:
    body, spaced, joined = split_marks(text)
    if body == ".":
        return _Entry(role=Role.POINT, follows_digits=not spaced)
    face = face_value(text)
    if face is None or math.isinf(value := float(face)):
        return _Entry()
    if "." in body:
        return _Entry(value, math.nan, 0, Role.MIXED, not spaced, not spaced)
    continues = joined if wordpiece else not spaced
    return _Entry(value, value, len(body), Role.DIGITS, continues, not spaced)
