"""Number tokenizers, exact on decimal text."""

import functools

from numviz.errors import InputError, quoted
from numviz.tokenizers.base import Token, TokenBatch, Tokenizer
from numviz.tokenizers.bpe import BPETokenizer
from numviz.tokenizers.nst import NSTTokenizer

__all__ = [
    "SCHEMES",
    "BPETokenizer",
    "NSTTokenizer",
    "Token",
    "TokenBatch",
    "Tokenizer",
    "get_tokenizer",
]

_BUILT_IN = {
    tokenizer.name: tokenizer
    for tokenizer in (*map(NSTTokenizer, range(1, 7)), BPETokenizer("r2l"), BPETokenizer("l2r"))
}
SCHEMES = tuple(_BUILT_IN)


def get_tokenizer(scheme: str | Tokenizer) -> Tokenizer:
    """Look up a number tokenizer by its name.

    Args:
        scheme: `nst1` to `nst6` (`tst` is `nst3`), `bpe-r2l`, `bpe-l2r`, or `hf:NAME` for a
            Hugging Face model's tokenizer. A tokenizer is returned as it is.

    Returns:
        The tokenizer. Its `tokenize` takes a number or its text, and is exact on decimal text.

    Raises:
        InputError: If the scheme is unknown, or the model's tokenizer cannot be loaded.

    Examples:
        >>> [token.text for token in get_tokenizer("nst3").tokenize(12345678)]
        ['12M', '345K', '678']
    """
    if isinstance(scheme, Tokenizer):
        return scheme
    if scheme.startswith("hf:"):
        return _from_hub(scheme.removeprefix("hf:"))
    name = "nst3" if scheme.lower() == "tst" else scheme.lower()
    if name not in _BUILT_IN:
        choices = ", ".join(SCHEMES)
        raise InputError(f"Unknown scheme {quoted(scheme)}. Choose from {choices} or hf:NAME.")
    return _BUILT_IN[name]


@functools.lru_cache(maxsize=8)
def _from_hub(name: str) -> Tokenizer:
    from numviz.tokenizers.hf import HuggingFaceTokenizer

    return HuggingFaceTokenizer(name)
