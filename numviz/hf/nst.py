"""NST for a real model: numbers in running text become NST tokens, and come back as they were."""

import copy
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.hf.initialisation import initialise_rows
from numviz.nn import NumberVocabulary
from numviz.tokenizers import NSTTokenizer, Token, get_tokenizer, hub
from numviz.tokenizers.base import POINT, plain_text

# nst5 would add 600,000 tokens.
SCHEMES = ("nst1", "nst2", "nst3", "nst4")
# The quantifiers are possessive, so that no part of 1.2.3 or 3.5kg can match by itself.
_STANDING_ALONE = re.compile(
    r"""
    (?<![\w.]) (?<!\w-) (?<!\d[,:/]) (?<!\d[eE]\+)
    (?> [1-9][0-9]{0,2} (?:,[0-9]{3})+ | [1-9][0-9]{0,17} | 0 ) (?:\.[0-9]{1,15})?+
    (?!\w) (?![-.,:/]\d)
    """,
    re.VERBOSE,
)


def add_nst(
    tokenizer: Any, model: Any = None, *, scheme: str = "nst3", normalize: bool = False
) -> "NSTTextTokenizer":
    """Add the NST vocabulary to a copy of `tokenizer`, and grow `model`'s embeddings in place.

    A new embedding starts from the model's own for the token's digits and magnitude.
    """
    nst = get_tokenizer(scheme) if scheme.lower() in (*SCHEMES, "tst") else None
    if not isinstance(nst, NSTTokenizer):
        raise InputError(f"A model can take {', '.join(SCHEMES)}, not {quoted(scheme)}.")
    if isinstance(tokenizer, NSTTextTokenizer) or added_scheme(tokenizer):
        raise InputError("This tokenizer has NST already. Reopen it with NSTTextTokenizer.")
    tokens = [POINT, *nst.vocabulary()]
    names = [_name(nst, token) for token in tokens]
    added = hub.import_transformers().AddedToken
    extended = copy.deepcopy(tokenizer)
    extended.add_tokens([added(name, normalized=False) for name in names])
    if model is not None:
        initialise_rows(model, tokenizer, tokens, extended.convert_tokens_to_ids(names), nst.size)
    return NSTTextTokenizer(extended, normalize=normalize)


def added_scheme(tokenizer: Any) -> str | None:
    """Return the NST scheme that a Hugging Face tokenizer has been given, if any."""
    added = tokenizer.get_added_vocab()
    return next((scheme for scheme in SCHEMES if f"<{scheme}:.>" in added), None)


class NSTTextTokenizer:
    """Wraps a tokenizer that `add_nst` has extended, also one that was saved and loaded again.

    A number becomes NST tokens only if it will come back letter for letter. `normalize` takes
    1,000 and 2.50 too, which come back as 1000 and 2.5. A minus sign stays an ordinary token.
    """

    def __init__(self, tokenizer: Any, *, normalize: bool = False) -> None:
        scheme = added_scheme(tokenizer)
        if scheme is None:
            raise InputError("This tokenizer has no NST tokens. Add them with add_nst.")
        self.tokenizer = _keeping_spaces(tokenizer)
        self.normalize = normalize
        self._nst = NSTTokenizer(int(scheme.removeprefix("nst")))
        self._any_name = re.compile(rf"<{scheme}:[\w.]+>")
        self._touching = re.compile(rf"{self._any_name.pattern}(?={self._any_name.pattern})")
        ids = tokenizer.get_vocab()
        self._tokens = {ids[_name(self._nst, t)]: t for t in [POINT, *self._nst.vocabulary()]}
        self.vocabulary = NumberVocabulary.from_tokens(
            self._tokens.get(index, "") for index in range(max(ids.values()) + 1)
        )

    @property
    def values(self) -> Tensor:
        """Each id's value. The tokenizer's old digit tokens count as words."""
        return self.vocabulary.values

    def __len__(self) -> int:
        return len(self.vocabulary)

    def __call__(self, text: str | Sequence[str], **options: Any) -> Any:
        """Like calling the tokenizer itself, with its options for padding and tensors."""
        marked = self.mark(text) if isinstance(text, str) else [self.mark(one) for one in text]
        return self.tokenizer(marked, **options)

    def encode(self, text: str, **options: Any) -> list[int]:
        return self.tokenizer.encode(self.mark(text), **options)

    def mark(self, text: str) -> str:
        """Write each plain number as the names of its tokens: 2000 as <nst3:002K><nst3:000>."""
        if name := self._any_name.search(text):
            raise InputError(f"The text holds {quoted(name[0])}, which is an NST token's name.")
        return _STANDING_ALONE.sub(self._marked_number, text)

    def decode(self, ids: Iterable[int] | Tensor, **options: Any) -> str:
        """Return the text. Tokens are added up into one number for as long as their slots fall."""
        kept: list[int] = []
        numbers: list[list[Token]] = []
        slot = None
        for index in ids.tolist() if isinstance(ids, Tensor) else ids:
            token = self._tokens.get(index)
            # The point lies between slots 0 and −1.
            previous, slot = slot, token and (-0.5 if token.slot is None else token.slot)
            if token and previous is not None and slot is not None and slot < previous:
                numbers[-1].append(token)
                continue
            # One id holds each number's place, so that the tokenizer decides on the spacing.
            kept.append(index)
            if token:
                numbers.append([token])
        options.setdefault("clean_up_tokenization_spaces", False)
        spelled = map(self._spelled, numbers)
        # A model may write one number straight after another, and 5, 2000 must not read as 52000.
        text = self._touching.sub(r"\g<0> ", self.tokenizer.decode(kept, **options))
        return self._any_name.sub(lambda name: next(spelled, name[0]), text)

    def _marked_number(self, match: re.Match[str]) -> str:
        value = Decimal(match[0].replace(",", ""))
        if value >= 10**18 or not (self.normalize or plain_text(value) == match[0]):
            return match[0]
        return "".join(_name(self._nst, token) for token in self._nst.tokenize(value))

    def _spelled(self, tokens: list[Token]) -> str:
        return "." if tokens == [POINT] else plain_text(self._nst.decode(tokens))


def _name(nst: NSTTokenizer, token: Token) -> str:
    """Not the bare text: an added token "345" would also capture the digits of dates and codes."""
    padded = re.sub(r"^[0-9]+", lambda digits: digits[0].zfill(nst.size), token.text)
    return f"<{nst.name}:{padded}>"


def _keeping_spaces(tokenizer: Any) -> Any:
    """T5's kind of tokenizer drops the space before an added token and invents one after it.

    "1 2 3" would come back as 123, so return a copy that leaves those spaces as they are.
    """
    from tokenizers import Regex, pre_tokenizers

    current = getattr(getattr(tokenizer, "backend_tokenizer", None), "pre_tokenizer", None)
    if not isinstance(current, pre_tokenizers.Sequence):
        return tokenizer
    steps: Any = current
    if [type(step).__name__ for step in steps] != ["WhitespaceSplit", "Metaspace"]:
        return tokenizer
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(r"\s+(?=\s)"), "removed"),
            pre_tokenizers.Metaspace(prepend_scheme="first"),
        ]
    )
    return tokenizer
