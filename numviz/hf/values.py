"""Token values from any Hugging Face tokenizer, which is only read."""

import re
from typing import Any

from torch import Tensor

from numviz.errors import InputError
from numviz.hf.nst import NSTTextTokenizer, added_scheme
from numviz.nn import NumberVocabulary
from numviz.nn.separators import LOST, UNSEEN

# Special tokens that stand where text was taken out.
_GAP = re.compile(r"extra_id|fim[_-]|mask", re.IGNORECASE)


def token_values(tokenizer: Any) -> Tensor:
    """Return each id's value, which is the `values` that `numviz.nn` takes.

    `Ġ12`, `▁12` and `##12` are 12, while `nan`, `1e5`, `-1`, `²` and special tokens are words.
    After `add_nst` the NST tokens alone are numbers, as the old digits then spell dates and codes.

    Args:
        tokenizer: A Hugging Face tokenizer, which is only read.

    Returns:
        The values as float64 (V,), with NaN for a word.

    Raises:
        InputError: If a tokenizer with NST tokens was not opened as an `NSTTextTokenizer`.

    Examples:
        >>> from transformers import ByT5Tokenizer
        >>> tokenizer = ByT5Tokenizer()
        >>> token_values(tokenizer)[tokenizer.convert_tokens_to_ids(["7", "x"])].tolist()
        [7.0, nan]
    """
    return number_vocabulary(tokenizer).values


def number_vocabulary(tokenizer: Any) -> NumberVocabulary:
    """Return how the tokenizer spells numbers, for the place-aware and deferred losses.

    Args:
        tokenizer: A Hugging Face tokenizer, which is only read.

    Returns:
        A `numviz.nn.NumberVocabulary` with one entry for each id.

    Raises:
        InputError: If a tokenizer with NST tokens was not opened as an `NSTTextTokenizer`.

    Examples:
        >>> from transformers import ByT5Tokenizer
        >>> tokenizer = ByT5Tokenizer()
        >>> from numviz.nn import DeferredNumberLoss
        >>> criterion = DeferredNumberLoss(number_vocabulary(tokenizer))
    """
    if isinstance(tokenizer, NSTTextTokenizer):
        return tokenizer.vocabulary
    if added_scheme(tokenizer):
        raise InputError(
            "This tokenizer has NST tokens, but opened like this it never writes them, so a number "
            "loss would be 0. Reopen it with numviz.hf.NSTTextTokenizer.from_pretrained(folder)."
        )
    texts = token_texts(tokenizer)
    # Padding and BERT's [SEP] also follow a text that was cut short, so they prove no end.
    unsure = {tokenizer.pad_token_id, tokenizer.sep_token_id}
    for index in tokenizer.all_special_ids:
        if index in (tokenizer.eos_token_id, tokenizer.bos_token_id):
            texts[index] = ""
        elif index == tokenizer.unk_token_id:
            texts[index] = LOST
        else:
            texts[index] = UNSEEN if index in unsure or _GAP.search(texts[index]) else ""
    wordpiece = "##0" in texts and "Ġ" not in texts and "▁" not in texts
    return NumberVocabulary.from_texts(texts, wordpiece=wordpiece)


def token_texts(tokenizer: Any) -> list[str]:
    """Return each id's token. An id that the tokenizer skips has an empty text."""
    ids = tokenizer.get_vocab()
    texts = [""] * (max(ids.values()) + 1)
    for text, index in ids.items():
        texts[index] = text
    return texts
