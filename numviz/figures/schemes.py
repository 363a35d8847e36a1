"""The tokenizers that a visitor may choose, by their readable names."""

from collections.abc import Iterable

from numviz.tokenizers import SCHEMES
from numviz.tokenizers.hub import offered_models

_PAPERS_WORDS = {
    "nst3": "TST",
    "nst1": "NST (digits)",
    "bpe-r2l": "BPE (R2L)",
    "bpe-l2r": "BPE (L2R)",
}
RARE_SCHEMES = tuple(name for name in SCHEMES if name not in _PAPERS_WORDS)
"""NST's other group sizes, which the paper does not use."""


def scheme_label(scheme: str) -> str:
    """A tokenizer in the paper's words, for a legend."""
    if needs_hub(scheme):
        return scheme.removeprefix("hf:")
    return _PAPERS_WORDS.get(scheme) or f"NST (groups of {scheme[-1]})"


def scheme_options(schemes: Iterable[str]) -> dict[str, str]:
    """Each one's readable name and then its code name, with the rare ones last."""
    ordered = sorted(schemes, key=lambda name: name in RARE_SCHEMES)
    return {name: scheme_label(name) + f" · {name}" * (not needs_hub(name)) for name in ordered}


def needs_hub(scheme: str) -> bool:
    return scheme.startswith("hf:")


NST_SCHEMES = scheme_options(["nst3", "nst1", *RARE_SCHEMES])
SLOTTED_SCHEMES = scheme_options([*NST_SCHEMES, "bpe-r2l"])


def bpe_schemes() -> dict[str, str]:
    """Idealised BPE, and the tokenizers of the models that the operator lists."""
    return scheme_options(["bpe-r2l", "bpe-l2r", *(f"hf:{model}" for model in offered_models())])


def all_schemes() -> dict[str, str]:
    return scheme_options([*NST_SCHEMES, *bpe_schemes()])
