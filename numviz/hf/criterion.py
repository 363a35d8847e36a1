"""The right number loss for a tokenizer, and how many of a text's numbers it will see."""

import itertools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from numviz.errors import InputError
from numviz.hf.nst import NSTTextTokenizer, added_scheme
from numviz.hf.values import number_vocabulary
from numviz.losses.registry import AnyLoss
from numviz.nn import CrossEntropyWithNumberLoss, NumberVocabulary
from numviz.nn.places import PlacedTokens
from numviz.nn.reader import read_numbers, reading_tokens
from numviz.writing.numbers import percent_text

_PROBE = "It is 1234567 or 40"
_TEXTS_AT_ONCE = 256
_MOST_EXAMPLES = 10


def number_loss(
    tokenizer: Any, loss: AnyLoss = "mall", weight: float = 0.3, **options: Any
) -> CrossEntropyWithNumberLoss:
    """Return cross-entropy + `weight`·a number loss that suits `tokenizer`, which is only read.

    Where numbers come in pieces the loss is place-aware: a token costs `loss` between the true
    number and the number that the token would make. After `add_nst`, tokens hold their own place.
    The options are those of `numviz.nn.CrossEntropyWithNumberLoss`.
    """
    vocabulary = number_vocabulary(tokenizer)
    criterion = CrossEntropyWithNumberLoss(vocabulary, loss, weight, **options)
    if isinstance(criterion.tokens, PlacedTokens):
        ids = tokenizer.encode(_PROBE, add_special_tokens=False)
        (read,) = read_numbers(criterion.tokens, [ids])
        if tokenizer.unk_token_id not in ids and [n.value for n in read] != [1234567, 40]:
            raise InputError(
                "This tokenizer's tokens do not show where a number ends: 1234567 becomes "
                f"{' '.join(tokenizer.tokenize('1234567'))}. Give it NST tokens with add_nst, or "
                "use face values: CrossEntropyWithNumberLoss(token_values(tokenizer))."
            )
    return criterion


@dataclass(frozen=True)
class Coverage:
    numbers: int
    seen: int
    """Those that the loss reads with their right value."""
    misread: int
    """Values that it reads and the texts do not have, as where a tokenizer drops spaces."""
    missed: tuple[str, ...]
    """The commonest of the numbers that it does not see."""

    @property
    def share(self) -> float:
        return self.seen / self.numbers if self.numbers else 1.0

    def __str__(self) -> str:
        parts = [
            f"The loss sees {self.seen:,} of {self.numbers:,} numbers ({percent_text(self.share)})."
        ]
        if self.missed:
            parts.append(f"It does not see: {'; '.join(self.missed)}.")
        if self.misread:
            parts.append(f"It reads {self.misread:,} that the texts do not have.")
        return " ".join(parts)


def number_coverage(tokenizer: Any, texts: str | Iterable[str]) -> Coverage:
    """Compare the numbers that `number_loss` finds in the tokens with those in the texts."""
    if not isinstance(tokenizer, NSTTextTokenizer) and added_scheme(tokenizer):
        tokenizer = NSTTextTokenizer(tokenizer)
    pieces = reading_tokens(number_vocabulary(tokenizer))
    characters = reading_tokens(NumberVocabulary.from_texts([*map(chr, range(128)), "word"]))
    numbers = seen = misread = 0
    missed: Counter[str] = Counter()
    remaining = iter([texts] if isinstance(texts, str) else texts)
    while batch := list(itertools.islice(remaining, _TEXTS_AT_ONCE)):
        ids = tokenizer(batch, add_special_tokens=False, verbose=False)["input_ids"]
        letters = [[min(ord(letter), 128) for letter in text] for text in batch]
        in_texts, in_tokens = read_numbers(characters, letters), read_numbers(pieces, ids)
        for text, written, found in zip(batch, in_texts, in_tokens, strict=True):
            spare = Counter(_rounded(number.value) for number in found if number.value is not None)
            for number in written:
                if number.value is not None and spare[_rounded(number.value)]:
                    spare[_rounded(number.value)] -= 1
                    seen += 1
                else:
                    missed[text[number.start : number.end]] += 1
            numbers += len(written)
            misread += spare.total()
    return Coverage(numbers, seen, misread, tuple(x for x, _ in missed.most_common(_MOST_EXAMPLES)))


def _rounded(value: float) -> str:
    """Sums of different tokens differ in their last bits."""
    return f"{value:.12e}"
