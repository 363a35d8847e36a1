"""Masked sentences in three splits."""

import functools
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from numviz.errors import InputError
from numviz.lab.text import MASK, sentences
from numviz.reading import find_numbers

SPLITS = ("train", "dev", "test")
_SHARES = {"train": 0.7, "dev": 0.1, "test": 0.2}


class Example(NamedTuple):
    text: str
    value: Decimal


class Skipped(NamedTuple):
    """A row that could not be used. `place` is "line 7" or "problem 3"."""

    place: str
    reason: str


@dataclass(frozen=True)
class Corpus:
    name: str
    train: tuple[Example, ...]
    dev: tuple[Example, ...]
    test: tuple[Example, ...]
    skipped: tuple[Skipped, ...] = ()
    notes: tuple[str, ...] = ()

    @functools.cached_property
    def fingerprint(self) -> str:
        """A hash of the examples, by which a comparison recognises its earlier results."""
        content = json.dumps([self.train, self.dev, self.test], default=str)
        return hashlib.sha256(content.encode()).hexdigest()

    def report(self) -> list[str]:
        """Sentences on the size of each split, and on every kind of row that was left out."""
        sizes = ", ".join(f"{len(getattr(self, split)):,} {split}" for split in SPLITS)
        return [f"{self.name}: {sizes}.", *self.notes, *explain_skipped(self.skipped)]


def explain_skipped(skipped: Iterable[Skipped]) -> list[str]:
    places = defaultdict(list)
    for place, reason in skipped:
        places[reason].append(place)
    return [
        f"Skipped {len(found):,}: {reason} ({', '.join(found[:3])}{', …' * (len(found) > 3)})."
        for reason, found in places.items()
    ]


def split_examples(
    examples: Sequence[Example],
    splits: Sequence[str] = SPLITS,
    sources: Mapping[Example, str] | None = None,
) -> dict[str, tuple[Example, ...]]:
    """Deal examples out 70 : 10 : 20, so that no sentence stands in two splits.

    The result depends on the sentences alone, not on their order or on a seed. Examples with
    the same entry in `sources`, such as a document's name, stay together too.
    """
    groups = _sharing_a_sentence(examples, sources or {})
    if len(groups) < len(splits):
        raise InputError(
            f"The corpus has {len(groups)} different sentences to share among "
            f"{', '.join(splits)}. It needs at least {len(splits)}."
        )
    whole = sum(_SHARES[split] for split in splits)
    dealt: dict[str, list[Example]] = {split: [] for split in splits}
    # The largest groups go first, so that the small ones can even the shares out.
    for done, group in enumerate(sorted(groups, key=lambda group: -len(group).bit_length())):
        empty = [split for split in splits if not dealt[split]]
        allowed = empty if len(groups) - done <= len(empty) else splits
        fullness = {s: (len(dealt[s]) + len(group) / 2) * whole / _SHARES[s] for s in allowed}
        dealt[min(fullness, key=fullness.__getitem__)] += group
    return {split: tuple(members) for split, members in dealt.items()}


def count_shared(train: Sequence[Example], test: Sequence[Example]) -> int:
    """How many test examples are, word for word and value for value, training examples."""
    known = set(train)
    return sum(example in known for example in test)


def _sharing_a_sentence(
    examples: Sequence[Example], sources: Mapping[Example, str]
) -> list[list[Example]]:
    """Group examples that have the same text, or the same sentence under another mask."""
    ordered = sorted(examples, key=lambda e: (hashlib.sha256(e.text.encode()).digest(), e.value))
    nodes: dict[str, int] = {}
    links = [
        (row, nodes.setdefault(key, len(ordered) + len(nodes)))
        for row, example in enumerate(ordered)
        for key in (*_keys(example), sources.get(example, example.text))
    ]
    size = len(ordered) + len(nodes)
    ends = np.array(links, dtype=np.int64).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), tuple(ends)), shape=(size, size))
    groups = defaultdict(list)
    for example, label in zip(ordered, connected_components(graph)[1], strict=False):
        groups[label].append(example)
    return list(groups.values())


def _keys(example: Example) -> Iterable[str]:
    yield example.text.casefold()
    for _, sentence in sentences(example.text.replace(MASK, format(example.value, "f"))):
        pieces, done = [], 0
        # By value, so that "$1.5 million" meets the 1500000 that filled a mask.
        for start, end, value in find_numbers(sentence):
            pieces += [sentence[done:start], str(value.normalize())]
            done = end
        if pieces:
            yield "".join([*pieces, sentence[done:]]).casefold()
