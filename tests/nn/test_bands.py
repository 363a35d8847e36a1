import copy
import math
import pickle

import pytest
import torch
from torch.nn.functional import cross_entropy

import numviz
from numviz.losses import bind_loss
from numviz.nn import CrossEntropyWithNumberLoss, NumberLoss, bands
from numviz.tokenizers import NSTTokenizer

COUNT = torch.arange(2000, dtype=torch.float64)
VOCABULARIES = {
    "nst2": lambda: torch.as_tensor(NSTTokenizer(2).token_values()),
    "integers": lambda: COUNT,
    "shuffled decades": lambda: 10 ** (30 * torch.rand(2000, dtype=torch.float64) - 15),
    "many repeats": lambda: torch.cat([COUNT[1:1200], torch.zeros(500), torch.full([500], 7)]),
    "close together": lambda: 2.0**52 + COUNT,
}


def all_costs(criterion, rows):
    return criterion.tokens.costs(rows[:, None], torch.float32)[0]


@pytest.mark.parametrize("vocabulary", VOCABULARIES)
@pytest.mark.parametrize(
    ("loss", "constants"),
    [("mall", {}), ("mall", {"exponent": 2, "power": 1}), ("mse", {}), ("huber", {"delta": 300})],
)
def test_every_pair_costs_what_the_loss_says(vocabulary, loss, constants):
    values = VOCABULARIES[vocabulary]()
    rows = torch.arange(0, len(values), 7)
    costs = all_costs(NumberLoss(values, loss, constants=constants), rows)
    exact = bind_loss(loss, **constants)(values[None], values[rows, None])
    torch.testing.assert_close(costs.double(), exact, rtol=2e-5, atol=1e-37)


def test_nst_gets_a_table_that_is_a_tenth_of_all_pairs(nst3):
    table = NumberLoss(nst3).tokens._banded
    assert sum(part.nbytes for part in vars(table).values()) < 4 * len(nst3) ** 2 / 10


def test_a_table_that_would_be_large_or_wrong_is_not_made(monkeypatch):
    def mall(v, t):
        return numviz.mall(v[None], t).float()

    assert bands.BandedCosts.build(COUNT, mall)
    assert not bands.BandedCosts.build(COUNT, lambda v, t: mall(v, t).floor())
    monkeypatch.setattr(bands, "MOST_BYTES", 1 << 20)
    assert not bands.BandedCosts.build(COUNT, mall)


def test_a_users_loss_is_never_interpolated():
    def dislikes_1234(v, t):
        return (v - t).abs() + 1e3 * (t == 1234)

    costs = all_costs(NumberLoss(COUNT, dislikes_1234), torch.tensor([1234]))
    assert costs[0, 0] == 2234


@pytest.mark.parametrize("words", [[], [0.0], [200.0]], ids=["none", "rare", "crowding out"])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_float32_step_agrees_with_the_definition_in_float64(words, weighted):
    numbers = VOCABULARIES["nst2"]()
    values = torch.cat([numbers, torch.full([len(words)], math.nan)])
    logits = torch.cat([3 * torch.randn(400, len(numbers)), torch.tensor(words).expand(400, -1)], 1)
    labels = torch.randint(len(numbers), (400,))
    weights = torch.rand(400) if weighted else torch.ones(400)
    wide = logits.double().requires_grad_()
    p = wide[:, : len(numbers)].softmax(-1)
    each = cross_entropy(wide, labels, reduction="none")
    each = each + 0.3 * (p * numviz.mall(numbers[None], numbers[labels, None])).sum(-1)
    expected = (each * weights).sum() / weights.sum()
    loss = CrossEntropyWithNumberLoss(values)(logits.requires_grad_(), labels, weights)
    (expected + loss).backward()
    assert loss.item() == pytest.approx(expected.item(), rel=1e-6)
    errors = (logits.grad - wide.grad).abs().amax(-1) / wide.grad.abs().amax(-1)
    assert errors.max() < 2e-5


def test_the_table_is_not_saved_and_changes_no_later_step():
    criterion, rows = NumberLoss(COUNT), torch.arange(0, 2000, 50)
    size = len(pickle.dumps(criterion))
    with torch.inference_mode(), torch.autocast("cpu"):
        first = all_costs(criterion, rows)
    assert len(pickle.dumps(criterion)) == size
    assert torch.equal(first, all_costs(copy.deepcopy(criterion), rows))
    criterion(torch.zeros(40, 2000, requires_grad=True), rows).backward()
