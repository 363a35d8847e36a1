"""One number under every scheme, for the tokenizer page's chips."""

from dataclasses import dataclass

from numviz.errors import InputError
from numviz.figures.schemes import all_schemes, needs_hub
from numviz.figures.settings import text, toggle
from numviz.tokenizers import Token, get_tokenizer
from numviz.tokenizers.base import Number

RULES = {
    "nst3": "triads with a magnitude, also called TST",
    "bpe-r2l": "threes from the point, at face value",
    "bpe-l2r": "threes from the left, at face value",
    "nst1": "single digits with their place",
}


@dataclass(frozen=True)
class TokenizerSettings:
    number: str = text(
        "12345678.9012", "A number", limit=100, help="Also 1e-7, 1.234.567,89, $799 or 3 million."
    )
    real: bool = toggle(False, "Add real models' tokenizers")


@dataclass(frozen=True)
class Split:
    scheme: str
    rule: str
    tokens: list[Token]
    remark: str | None
    """How the tokens differ from the number, or why there are none."""


def splits(number: Number, real: bool) -> list[Split]:
    """The paper's schemes first, then real models if asked for, then NST's other group sizes."""
    models = [name for name in all_schemes() if needs_hub(name)]
    others = [name for name in all_schemes() if name not in (*RULES, *models)]
    return [_split(number, scheme) for scheme in (*RULES, *(models if real else []), *others)]


def _split(number: Number, scheme: str) -> Split:
    rule = RULES.get(scheme) or (
        "at face value" if needs_hub(scheme) else f"groups of {scheme[-1]}"
    )
    try:
        tokenizer = get_tokenizer(scheme)
        return Split(scheme, rule, tokenizer.tokenize(number), tokenizer.notice(number))
    except InputError as error:
        return Split(scheme, rule, [], str(error))
