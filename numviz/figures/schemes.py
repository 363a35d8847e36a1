"""The tokenizers that a visitor may choose."""

from numviz.tokenizers import SCHEMES
from numviz.tokenizers.hub import listed_models

NST_SCHEMES = {name: name for name in SCHEMES if name.startswith("nst")}


def bpe_schemes() -> dict[str, str]:
    """Idealised BPE, and the tokenizers of the models that the operator lists."""
    names = [name for name in SCHEMES if name not in NST_SCHEMES]
    return {name: name for name in (*names, *(f"hf:{model}" for model in listed_models()))}


def all_schemes() -> dict[str, str]:
    return NST_SCHEMES | bpe_schemes()


def needs_hub(scheme: str) -> bool:
    return scheme.startswith("hf:")
