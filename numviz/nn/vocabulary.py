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

# WordPiece and NST do not say whether a space stood before a number's first token.
UNSPACED = "\0"
_LEADING_DIGITS = re.compile(r"[0-9]+")
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_RESERVED = re.compile(r"<.*[A-Za-z].*>|\[.*[A-Za-z].*\]")
# Byte-level BPE's space, tab, newline, return and minus sign, and SentencePiece's space.
_WRITTEN_AS = re.compile("[ĠĉĊč▁]|(âĪĴ|−)")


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
    texts: tuple[str, ...] = ()  # what each token adds to a text

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_places(self) -> bool:
        """Whether a token's value holds its place already, as in NST."""
        return bool(((self.roles == Role.DIGITS) & (self.digits == 0)).any())

    def written(self) -> Sequence[str]:
        """What each token adds to a text. A vocabulary without `texts` has them worked out."""
        if self.texts:
            return self.texts
        fields = (self.faces, self.digits, self.roles, self.follows_digits, self.follows_point)
        return [_rewritten(*entry) for entry in zip(*(x.tolist() for x in fields), strict=True)]

    @classmethod
    def from_tokens(cls, tokens: Iterable[Token | str]) -> "NumberVocabulary":
        """Describe a vocabulary built on a numviz tokenizer. A string stands for a word.

        >>> from numviz.tokenizers import get_tokenizer
        >>> len(NumberVocabulary.from_tokens(["<pad>", *get_tokenizer("nst1").vocabulary()])) > 330
        True
        """
        known = [Token(token, None) if isinstance(token, str) else token for token in tokens]
        entries = [_token_entry(token) for token in known]
        placed = any(entry.role == Role.DIGITS and entry.value != entry.face for entry in entries)
        if placed:
            entries = [entry._replace(digits=0) for entry in entries]
        return cls._from_entries(entries, [_token_text(token, placed) for token in known])

    @classmethod
    def from_texts(cls, texts: Sequence[str], *, wordpiece: bool = False) -> "NumberVocabulary":
        """Describe a digit or BPE vocabulary from its tokens' texts, in order of id.

        With `wordpiece`, only a token that starts with ## continues the digits before it.

        >>> NumberVocabulary.from_texts(["Ġ12", "##5", "1e5"]).values.tolist()
        [12.0, 5.0, nan]
        """
        ends_words = any(text.endswith("@@") and text[:-2].isdigit() for text in texts)
        return cls._from_entries(
            [_text_entry(text, wordpiece) for text in texts],
            [_written(text, wordpiece, ends_words) for text in texts],
        )

    @classmethod
    def _from_entries(cls, entries: list[_Entry], texts: list[str]) -> "NumberVocabulary":
        real, whole, flag = torch.float64, torch.int64, torch.bool
        dtypes = (real, real, whole, whole, flag, flag, whole)
        values, faces, digits, roles, follows_digits, follows_point, slots = (
            torch.tensor([entry[field] for entry in entries], dtype=dtype, device="cpu")
            for field, dtype in enumerate(dtypes)
        )
        return cls(values, faces, digits, roles, follows_digits, follows_point, slots, tuple(texts))


def _token_entry(token: Token) -> _Entry:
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


def _token_text(token: Token, placed: bool) -> str:
    if token.value is not None:
        return UNSPACED * placed + _LEADING_DIGITS.findall(token.text)[0]
    return token.text if token.text in (".", ",", "-", " -", " ") else "word"


def _written(text: str, wordpiece: bool, ends_words: bool) -> str:
    """A token's text without its vocabulary's marks. "@@" is what keeps a word from ending."""
    if byte := _BYTE.fullmatch(text):
        return chr(int(byte[1], 16))
    if _RESERVED.fullmatch(text):
        return ""
    if text.endswith("</w>"):
        text = text.removesuffix("</w>") + " "
    elif ends_words:
        text = text.removesuffix("@@") if text.endswith("@@") else text + " "
    if text.startswith("##") and (wordpiece or text[2:].isdigit()):
        text = text[2:]
    elif wordpiece and text[:1].isalnum():
        text = (UNSPACED if text[0].isdigit() else " ") + text
    return _WRITTEN_AS.sub(lambda mark: "-" if mark[1] else " ", text)


def _rewritten(face: float, digits: int, role: int, joins: bool, unspaced: bool) -> str:
    if role == Role.DIGITS:
        start = " " if not unspaced else "" if joins and digits else UNSPACED
        return start + str(int(face)).zfill(digits)
    if role == Role.POINT:
        return "." if joins else " ."
    # The digits of a mixed token are lost, so it gets a text that cannot be read.
    return "0.0.0" if role == Role.MIXED else "word"
