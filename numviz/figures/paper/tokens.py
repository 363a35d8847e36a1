"""One number under every scheme, for the tokenizer page's chips."""

from dataclasses import dataclass

from numviz.errors import InputError
from numviz.figures.schemes import RARE_SCHEMES, all_schemes, needs_hub, scheme_label
from numviz.figures.settings import text, toggle
from numviz.tokenizers import Token, get_tokenizer
from numviz.tokenizers.base import Number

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

    @property
    def name(self) -> str:
        return scheme_label(self.scheme)

    @property
    def is_rare(self) -> bool:
        return self.scheme in RARE_SCHEMES

    @property
    def has_sign(self) -> bool:
        return any("-" in token.text for token in self.tokens)


def splits(number: Number, real: bool) -> list[Split]:
    """The paper's schemes first, then real models if asked for, then NST's other group sizes."""
    models = [name for name in all_schemes() if needs_hub(name)]
    return [_split(number, scheme) for scheme in (*RULES, *(models if real else []), *RARE_SCHEMES)]


def _split(number: Number, scheme: str) -> Split:
    rule = RULES.get(scheme) or (
        "at face value" if needs_hub(scheme) else "each with its magnitude"
    )
    try:
        tokenizer = get_tokenizer(scheme)
        return Split(scheme, rule, tokenizer.tokenize(number), tokenizer.notice(number))
    except InputError as error:
        return Split(scheme, rule, [], str(error))
