"""One number under every scheme, for the tokenizer page's chips."""

from dataclasses import dataclass

from numviz.errors import InputError
from numviz.figures.schemes import RARE_SCHEMES, all_schemes, needs_hub, scheme_label
from numviz.figures.settings import text, toggle
from numviz.tokenizers import Token, get_tokenizer
from numviz.tokenizers.base import Number, exact

RULES = {
    "nst3": "NST in groups of three digits, each with its magnitude",
    "bpe-r2l": "threes from right to left, at face value",
    "bpe-l2r": "threes from left to right, at face value",
    "nst1": "single digits, each with its place",
}
SIGN_NOTE = (
    "A minus sign has no value. The tokens give the number's size alone, so a loss on their values "
    "does not see the sign."
)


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
    has_sign: bool = False

    @property
    def name(self) -> str:
        return scheme_label(self.scheme)

    @property
    def is_rare(self) -> bool:
        return self.scheme in RARE_SCHEMES


def splits(number: Number, real: bool) -> list[Split]:
    """The paper's schemes first, then real models if asked for, then NST's other group sizes."""
    models = [name for name in all_schemes() if needs_hub(name)]
    schemes = (*RULES, *(models if real else []), *RARE_SCHEMES)
    return [split for scheme in schemes for split in _splits(number, scheme)]


def _splits(number: Number, scheme: str) -> list[Split]:
    """A real model's tokenizer has two: at the start of a text, and after a space."""
    rule = RULES.get(scheme) or (
        "as typed, at the start of a text" if needs_hub(scheme) else "each with its magnitude"
    )
    try:
        tokenizer = get_tokenizer(scheme)
        ways = {
            rule: tokenizer.tokenize(number),
            "as typed, after a space": tokenizer.tokenize_after_space(number),
        }
    except InputError as error:
        return [Split(scheme, rule, [], str(error))]
    remark, has_sign = tokenizer.notice(number), exact(number) < 0
    return [Split(scheme, way, tokens, remark, has_sign) for way, tokens in ways.items() if tokens]
