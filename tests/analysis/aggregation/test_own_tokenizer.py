"""A tokenizer with slots need not cut in threes."""

from decimal import Decimal

import pytest
import torch

from numviz.analysis.aggregation.sums import aggregated_loss, compare
from numviz.analysis.boundary.outcomes import softmax_boundary
from numviz.tokenizers import Token, Tokenizer, base


class FaceValues(Tokenizer):
    name, has_slots = "faces", True

    def __init__(self, size):
        self.size = size

    def tokenize(self, number):
        whole, fraction = base.digits_of(base.exact(number))
        before = base.groups_from_right(whole, self.size)
        groups = before + base.groups_from_left(fraction, self.size)
        tokens = [Token(g, Decimal(g), len(before) - 1 - i) for i, g in enumerate(groups)]
        return base.assemble(False, tokens[: len(before)], tokens[len(before) :])

    def decode(self, tokens):
        return Decimal("".join(base.texts_of(tokens)))

    def vocabulary(self):
        return []


@pytest.mark.parametrize(
    ("size", "candidates", "outcomes"),
    [(1, [19, 20], "10 19 20 29"), (2, ["199.5", "200.5"], "100.5 199.5 200.5 299.5")],
)
def test_the_boundary_puts_each_group_in_its_place(size, candidates, outcomes):
    result = softmax_boundary(candidates, candidates[1], scheme=FaceValues(size))
    assert " ".join(str(outcome.value) for outcome in result.outcomes) == outcomes


@pytest.mark.parametrize("size", [1, 2, 4])
def test_the_default_batch_keeps_slots(size):
    tokenizer, numbers = FaceValues(size), [7, 123456, 0.25, 19.5, 0]
    batch = aggregated_loss(torch.tensor(numbers), torch.tensor(20.125), tokenizer, "ntl")
    assert batch.tolist() == [compare(n, 20.125, tokenizer, "ntl").aggregated for n in numbers]
