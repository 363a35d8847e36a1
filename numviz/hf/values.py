"""Token values from any Hugging Face tokenizer, which is only read."""

from typing import Any

from torch import Tensor

from numviz.hf.nst import NSTTextTokenizer, added_scheme
from numviz.nn import NumberVocabulary


def token_values(tokenizer: Any) -> Tensor:
    """Return each id's value in float64, with NaN for a word: the `values` of `numviz.nn`.

    `Ġ12`, `▁12` and `##12` are 12; `nan`, `1e5`, `-1`, `²` and special tokens are words. After
    `add_nst`, the NST tokens alone are numbers, since the old digits then spell dates and codes.
    """
    return number_vocabulary(tokenizer).values


def number_vocabulary(tokenizer: Any) -> NumberVocabulary:
    """Return how the tokenizer spells numbers, for the place-aware and deferred losses."""
    if isinstance(tokenizer, NSTTextTokenizer):
        return tokenizer.vocabulary
    if added_scheme(tokenizer):
        return NSTTextTokenizer(tokenizer).vocabulary
    texts = token_texts(tokenizer)
    for special in tokenizer.all_special_ids:
        texts[special] = ""
    wordpiece = "##0" in texts and "Ġ" not in texts and "▁" not in texts
    return NumberVocabulary.from_texts(texts, wordpiece=wordpiece)


def token_texts(tokenizer: Any) -> list[str]:
    """Return each id's token. An id that the tokenizer skips has an empty text."""
    ids = tokenizer.get_vocab()
    texts = [""] * (max(ids.values()) + 1)
    for text, index in ids.items():
        texts[index] = text
    return texts
