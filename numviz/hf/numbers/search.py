"""The prefix tree over a model's next tokens.

At each depth the model runs once, on all branches that are still writing a number. The probability
of every token that ends a branch's number is added to that value exactly. Of the tokens that go on,
the heavy ones become branches as they are, and a sample stands for the rest.
"""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from numviz.argument_values import USUAL_WIDTH
from numviz.errors import InputError
from numviz.hf.numbers.branches import Branches, evaluating
from numviz.hf.numbers.prompts import Prompt
from numviz.hf.numbers.speller import speller_of
from numviz.hf.numbers.thinning import thin
from numviz.reading.opening import Opening

MOST_TOKENS, MOST_CHARACTERS = 32, 64
"""A number that is still going on at either length is read as it stands."""
_READ_PER_BRANCH = 8
"""So many candidates are read as text for each branch that is kept."""
_MOST_CUT_OFF = 0.01
_THOROUGH_WIDTH = 256


class Branch(NamedTuple):
    path: tuple[int, ...]
    opening: Opening
    probability: float
    """The model's, for this path."""
    weight: float
    """What it counts for: more than its probability if it stands for branches that were dropped."""
    parent: int = 0
    """The row of the branch that it grew from."""

    @property
    def is_exact(self) -> bool:
        return self.weight == self.probability


@dataclass
class Search:
    """What the search found. Its probabilities are the model's own, not yet given a number."""

    masses: dict[Decimal, float] = field(default_factory=lambda: defaultdict(float))
    reached: dict[Decimal, float] = field(default_factory=lambda: defaultdict(float))
    """The probability of the spellings that were followed: the least that a value really has."""
    exact_mass: float = 0.0
    number_probability: float = 0.0
    """Counted at the first digit, so that sampling the later ones does not disturb it."""
    greedy: Decimal | None = None
    leads: dict[bytes, float] = field(default_factory=lambda: defaultdict(float))
    """The probability of each way to lead up to the first digit, such as " " and " $"."""

    def add(self, branch: Branch, share: float = 1.0, *, is_cut_off: bool = False) -> None:
        """Count this share of a branch for the number as it stands."""
        if branch.weight * share and (value := branch.opening.value) is not None:
            self.masses[value] += branch.weight * share
            self.reached[value] += branch.probability * share
            self.exact_mass += branch.weight * share * (branch.is_exact and not is_cut_off)


def default_width(model: Any) -> int:
    """A toy model is cheap to run, so it gets a wide tree, as far as its logits fit in memory."""
    weights = sum(parameter.numel() for parameter in model.parameters())
    tokens = model.get_input_embeddings().weight.shape[0]
    return max(USUAL_WIDTH, min(500_000_000 // weights, 10_000_000 // tokens, 2048))


def search_numbers(
    model: Any, tokenizer: Any, prompt: Prompt, width: int, rng: np.random.Generator
) -> Search:
    """Search with at most `width` branches at each depth, and the greedy one."""
    with evaluating(model):
        return _Tree(model, tokenizer, prompt, width, rng).search()


class _Tree:
    def __init__(
        self, model: Any, tokenizer: Any, prompt: Prompt, width: int, rng: np.random.Generator
    ) -> None:
        self.prompt, self.width, self.rng = prompt, width, rng
        self.rows = Branches(model, prompt.ids)
        self.speller = speller_of(tokenizer, self.rows.probabilities.shape[1])
        self.found = Search()

    def search(self) -> Search:
        live = [Branch((), self.speller.read(()), 1.0, 1.0)]
        greedy: Branch | None = live[0]
        for depth in itertools.count(1):
            if not np.isfinite(self.rows.probabilities[:, 0]).all():
                raise InputError("The model's logits are not finite, so it has no distribution.")
            if greedy:
                greedy = self._greedy_child(greedy, live)
            children = self._children(live)
            if depth > self.prompt.room:
                self._require_room(children)
            if depth > self.prompt.room or depth == MOST_TOKENS:
                for child in children:
                    self.found.add(child, is_cut_off=True)
                break
            live = self._thinned(children)
            if greedy and all(branch.path != greedy.path for branch in live):
                live.append(greedy)
            if not live:
                break
            self.rows.grow([branch.parent for branch in live], [branch.path[-1] for branch in live])
        return self.found

    def _greedy_child(self, greedy: Branch, live: list[Branch]) -> Branch | None:
        """It has no weight: where the sample has passed it over, it only rides along."""
        row = [branch.path for branch in live].index(greedy.path)
        path = (*greedy.path, int(self.rows.probabilities[row].argmax()))
        opening = self.speller.read(path)
        self.found.greedy = opening.value
        return Branch(path, opening, 0.0, 0.0, row) if _goes_on(opening) else None

    def _children(self, live: list[Branch]) -> list[Branch]:
        """Count the numbers that end with the next token, and return the branches that go on."""
        changing = [self.speller.changing(branch.opening) for branch in live]
        chances = []
        for branch, tokens, row in zip(live, changing, self.rows.probabilities, strict=True):
            chances.append(row[tokens].astype(np.float64))
            # Not 1 minus the others, whose rounding would list values that the model never ends on.
            row[tokens] = 0
            self.found.add(branch, float(row.sum()))
        parents = np.repeat(np.arange(len(live)), [len(tokens) for tokens in changing])
        scales = np.array([(branch.probability, branch.weight) for branch in live])
        probabilities, weights = scales[parents].T * np.concatenate(chances)
        last_tokens = np.concatenate(changing)

        # Thousands of tokens can follow each branch. They are thinned once before any text is read.
        children = []
        for place, weight in self._kept(probabilities, weights, _READ_PER_BRANCH):
            parent = int(parents[place])
            path = (*live[parent].path, int(last_tokens[place]))
            opening = self.speller.read(path)
            child = Branch(path, opening, float(probabilities[place]), weight, parent)
            if opening.number and not live[parent].opening.number:
                self.found.number_probability += weight
                self.found.leads[opening.lead] += weight
            if _goes_on(opening) and not self._is_nearly_over(child):
                children.append(child)
            else:
                self.found.add(child, is_cut_off=not opening.is_settled)
        return children

    def _is_nearly_over(self, child: Branch) -> bool:
        """After "5 million" only the likes of "aire" change the value. Sampling would err more."""
        is_light = child.weight < self.found.number_probability / self.width
        return is_light and " " in child.opening.number and self.width < _THOROUGH_WIDTH

    def _thinned(self, children: list[Branch]) -> list[Branch]:
        ordered = sorted(children, key=_outlook)
        probabilities = np.array([child.probability for child in ordered])
        kept = self._kept(probabilities, np.array([child.weight for child in ordered]), 1)
        return [ordered[place]._replace(weight=weight) for place, weight in kept]

    def _kept(
        self, probabilities: NDArray[np.float64], weights: NDArray[np.float64], per_branch: int
    ) -> list[tuple[int, float]]:
        """Choose among candidates, and return the place and the new weight of each one kept."""
        possible = np.flatnonzero(weights)
        probabilities, weights = probabilities[possible], weights[possible]
        # Where no value is heavy, a sample alone would miss the mode. So the likeliest paths stay.
        rivals = np.flatnonzero(probabilities > max(self.found.reached.values(), default=0) / 8)
        favourites = rivals[np.argsort(-probabilities[rivals], kind="stable")[: self.width // 6]]
        # Some token can always go on. A least weight lets the tree narrow and end as numbers do.
        # Before the first digit, a hundredth of what goes on stands in for the numbers' share.
        most, mass = (
            self.width * per_branch,
            max(self.found.number_probability, weights.sum() / 100),
        )
        least_step = mass * min(14 / self.width, 1) / most
        places, weights = thin(weights, most, self.rng, least_step, favourites.tolist())
        return list(zip(possible[places].tolist(), weights.tolist(), strict=True))

    def _require_room(self, unfinished: list[Branch]) -> None:
        cut_off = sum(child.weight for child in unfinished)
        if cut_off > _MOST_CUT_OFF * self.found.number_probability:
            raise InputError(
                f"The prompt is too long: after its {len(self.prompt.ids):,} tokens the model can "
                f"read only {self.prompt.room} more, and its numbers take more than that.",
                setting="prompt",
            )


def _outlook(child: Branch) -> tuple[bool, float]:
    """Sorts branches by where they may end: "12,5" near 12,500, and "1.2" among the millions."""
    opening = child.opening
    figure = opening.number.partition(" ")[0]
    if not figure:
        return False, -math.inf
    if opening.rest.startswith(b","):
        return False, float(figure + opening.rest[1:].replace(b",", b"").decode().ljust(3, "0"))
    return "." in figure or bool(opening.rest), float(opening.value or 0)


def _goes_on(opening: Opening) -> bool:
    return not opening.is_settled and len(opening.number) < MOST_CHARACTERS
