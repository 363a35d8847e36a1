"""The right number loss for a tokenizer, and how many of a text's numbers it will see."""

import itertools
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch

from numviz.errors import InputError
from numviz.hf.values import number_vocabulary
from numviz.losses.registry import AnyLoss
from numviz.nn import CrossEntropyWithNumberLoss, NumberVocabulary
from numviz.nn.places import PlacedTokens
from numviz.nn.reader import Found, read_numbers, reading_tokens
from numviz.nn.separators import SPACERS, TIES
from numviz.nn.spans import Text
from numviz.writing.numbers import percent_text

_PROBE = "It is 1234567 or 40 or so"
_EVERYDAY_TEXT = "It is 1,420.5 m or 1420 m long"
# Cross-entropy starts at about 10. Beside a term of this size, a step learns nothing else.
_LARGEST_TERM = 1e5
_CHARACTERS = sorted({*map(chr, range(128)), *"".join(TIES + SPACERS), *"£€¥≈±−"})
_TEXTS_AT_ONCE = 256
_MOST_EXAMPLES = 10


def number_loss(
    tokenizer: Any, loss: AnyLoss = "mall", weight: float = 0.3, **options: Any
) -> CrossEntropyWithNumberLoss:
    """Return cross-entropy + `weight` · a number loss that suits this tokenizer.

    Where numbers come in pieces the loss is place-aware: a token costs `loss` between the true
    number and the number that the token would make. After `add_nst`, tokens hold their own place.

    Args:
        tokenizer: A Hugging Face tokenizer, which is only read.
        loss: A name, a `formula:…` or an elementwise function `loss(prediction, target)`.
        weight: The factor λ of the number loss, 0 or more.
        **options: Further arguments of `numviz.nn.CrossEntropyWithNumberLoss`.

    Returns:
        A module that takes logits (..., V) and labels (...), which you have shifted.

    Raises:
        InputError: If the tokens do not show where a number ends, or if the loss grows so fast
            that a token in an everyday sentence would wreck the first step.

    Examples:
        >>> from transformers import ByT5Tokenizer
        >>> tokenizer = ByT5Tokenizer()
        >>> labels = torch.tensor([tokenizer.encode("It weighs 1450 kg.")])
        >>> logits = torch.zeros(*labels.shape, len(tokenizer), requires_grad=True)
        >>> number_loss(tokenizer, "mall", weight=0.3)(logits, labels).backward()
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
    _require_bearable(criterion, tokenizer)
    return criterion


def _require_bearable(criterion: CrossEntropyWithNumberLoss, tokenizer: Any) -> None:
    """Refuse a loss under which some token costs a fortune in an everyday sentence."""
    if criterion.form.name == "soft":  # Its costs only shape the labels.
        return
    with torch.device("cpu"):
        ids = torch.tensor(tokenizer.encode(_EVERYDAY_TEXT, add_special_tokens=False))
        targets, _ = criterion.tokens.targets(Text(ids, -100))
        costs, usable = criterion.tokens.costs(targets[targets[:, 0] >= 0], torch.float64)
        worst = max((costs if usable is None else costs[usable]).flatten().tolist(), default=0)
        term = float(criterion.combine(torch.tensor([0, worst], dtype=torch.float64)))
    if term > _LARGEST_TERM:
        raise InputError(
            f"{criterion.tokens.loss.label} grows too fast for this tokenizer: one token in place "
            f"of a piece of 1,420.5 can cost {worst:.1e}, which would wreck the first step. Choose "
            'a loss that grows like a logarithm, such as "mall" or "msle", or form="soft".'
        )


@dataclass(frozen=True)
class Coverage:
    numbers: int
    seen: int
    """Those that the loss reads with their right value."""
    misread: int
    """Values that it reads and the texts do not have, if the tokenizer rewrites the text."""
    missed: tuple[str, ...]
    """The commonest of the numbers that it does not see."""
    at_edges: int = 0
    """Those of `seen` that start or end their text, and are read only if that is sure."""

    @property
    def share(self) -> float:
        return self.seen / self.numbers if self.numbers else 1.0

    def __str__(self) -> str:
        parts = [
            f"The loss sees {self.seen:,} of {self.numbers:,} numbers ({percent_text(self.share)})."
        ]
        if self.missed:
            parts.append(f"It does not see: {'; '.join(self.missed)}.")
        if self.at_edges:
            parts.append(
                f"To see {self.at_edges:,} that start or end a text, it needs a token such as EOS "
                "beside them, or whole_texts=True."
            )
        if self.misread:
            parts.append(f"It reads {self.misread:,} that the texts do not have.")
        return " ".join(parts)


def number_coverage(tokenizer: Any, texts: str | Iterable[str]) -> Coverage:
    """Compare the numbers that `number_loss` finds in the tokens with those in the texts.

    Args:
        tokenizer: A Hugging Face tokenizer, which is only read.
        texts: One text or many.

    Returns:
        A `Coverage`, which prints as a sentence. It has the counts `numbers`, `seen`, `misread` and
        `at_edges`, the `share` seen from 0 to 1, and the commonest of the numbers `missed`.

    Raises:
        InputError: If the tokenizer has no numeric token.

    Examples:
        >>> from transformers import ByT5Tokenizer
        >>> tokenizer = ByT5Tokenizer()
        >>> print(number_coverage(tokenizer, "Version 1.2.3 costs 4.50 a month."))
        The loss sees 1 of 2 numbers (50%). It does not see: 1.2.3.
    """
    vocabulary = number_vocabulary(tokenizer)
    pieces, cautious = reading_tokens(vocabulary), reading_tokens(vocabulary, whole_texts=False)
    characters = reading_tokens(NumberVocabulary.from_texts([*_CHARACTERS, "word"]))
    letter_ids = {letter: index for index, letter in enumerate(_CHARACTERS)}
    numbers = seen = misread = at_edges = 0
    missed: Counter[str] = Counter()
    remaining = iter([texts] if isinstance(texts, str) else texts)
    while batch := list(itertools.islice(remaining, _TEXTS_AT_ONCE)):
        ids = tokenizer(batch, verbose=False)["input_ids"]
        letters = [[letter_ids.get(letter, len(letter_ids)) for letter in text] for text in batch]
        in_texts, in_tokens = read_numbers(characters, letters), read_numbers(pieces, ids)
        if not vocabulary.has_places:  # An NST token has its value wherever a text is cut.
            at_edges += _count_read(in_tokens) - _count_read(read_numbers(cautious, ids))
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
    commonest = tuple(text for text, _ in missed.most_common(_MOST_EXAMPLES))
    return Coverage(numbers, seen, misread, commonest, at_edges)


def _count_read(rows: list[list[Found]]) -> int:
    return sum(number.value is not None for row in rows for number in row)


def _rounded(value: float) -> str:
    """Sums of different tokens differ in their last bits."""
    return f"{value:.12e}"
