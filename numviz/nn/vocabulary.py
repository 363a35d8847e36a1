"""How a vocabulary spells numbers: what it takes to find and decode one of several tokens."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from numviz.tokenizers import Token
from numviz.tokenizers.hf import face_value

# WordPiece does not say whether a space stood before a number's first token.
UNSPACED = "\0"
_LEADING_DIGITS = re.compile(r"[0-9]+")
_BYTE = re.compile(r"<0x([0-9A-F]{2})>")
_RESERVED = re.compile(r"<.*[A-Za-z].*>|\[.*[A-Za-z].*\]")
# Byte-level BPE's space, tab, newline, return and minus sign, and SentencePiece's space.
_WRITTEN_AS = str.maketrans("ĠĉĊč−▁", " \t\n\r- ")
_BYTES_OF_MINUS = "âĪĴ"


@dataclass(frozen=True, eq=False)
class NumberVocabulary:
    """How a vocabulary spells numbers, which the place-aware and deferred losses need to know.

    Build it with `from_texts`, `from_tokens` or `numviz.hf.number_vocabulary`.

    Attributes:
        values: Each id's value as float64 (V,), with NaN for a word.
        texts: What each token adds to a text, such as "12" for NST's 12M.
        slots: Each token's slot if the tokens are NST's, and otherwise empty.

    Examples:
        >>> NumberVocabulary.from_texts(["cat", "7", "Ġ12", "."]).values.tolist()
        [nan, 7.0, 12.0, nan]
    """

    values: Tensor
    texts: tuple[str, ...]
    slots: tuple[int, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_places(self) -> bool:
        """Whether a token's value holds its place already, as in NST."""
        return bool(self.slots)

    @classmethod
    def from_tokens(cls, tokens: Iterable[Token | str]) -> "NumberVocabulary":
        """Describe a vocabulary built on a numviz tokenizer. A string stands for a word.

        >>> from numviz.tokenizers import get_tokenizer
        >>> len(NumberVocabulary.from_tokens(["<pad>", *get_tokenizer("nst1").vocabulary()])) > 330
        True
        """
        known = [Token(token, None) if isinstance(token, str) else token for token in tokens]
        texts = tuple(map(_token_text, known))
        values = [math.nan if token.value is None else float(token.value) for token in known]
        placed = any(x.isdigit() and float(x) != v for x, v in zip(texts, values, strict=True))
        slots = tuple(token.slot or 0 for token in known) if placed else ()
        return cls(torch.tensor(values, dtype=torch.float64, device="cpu"), texts, slots)

    @classmethod
    def from_texts(cls, texts: Sequence[str], *, wordpiece: bool = False) -> "NumberVocabulary":
        """Describe a digit or BPE vocabulary from its tokens' texts, in order of id.

        With `wordpiece`, only a token that starts with ## continues the digits before it.

        >>> NumberVocabulary.from_texts(["Ġ12", "##5", "1e5"]).values.tolist()
        [12.0, 5.0, nan]
        """
        ends_words = any(text.endswith("@@") and text[:-2].isdigit() for text in texts)
        values = torch.tensor([*map(_text_value, texts)], dtype=torch.float64, device="cpu")
        return cls(values, tuple(_written(text, wordpiece, ends_words) for text in texts))


def _text_value(text: str) -> float:
    face = face_value(text)
    return math.nan if face is None or math.isinf(float(face)) else float(face)


def _token_text(token: Token) -> str:
    if token.value is not None:
        return _LEADING_DIGITS.findall(token.text)[0]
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
    return text.replace(_BYTES_OF_MINUS, "-").translate(_WRITTEN_AS)
