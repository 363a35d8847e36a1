import math

import pytest
import torch

from numviz import InputError
from numviz.nn import NumberVocabulary, TriangleLoss, repair_embedding
from numviz.tokenizers import get_tokenizer

VALUES = [2, math.nan, 0, 1, 0]
TABLE = [[2.0, 0], [9, 9], [0, 0], [1, 3], [7, 7]]


@pytest.mark.parametrize(("scheme", "triples"), [("nst3", 10_988), ("nst1", 296)])
def test_one_zero_is_kept(scheme, triples):
    values = NumberVocabulary.from_tokens(get_tokenizer(scheme).vocabulary()).values
    assert TriangleLoss(values, reduction="none")(torch.randn(len(values), 2)).shape == (triples,)


def test_neighbours_are_by_value_and_words_get_no_gradient():
    embedding = torch.nn.Embedding.from_pretrained(torch.tensor(TABLE), freeze=False)
    loss = TriangleLoss(VALUES)(embedding)
    loss.backward()
    assert loss == 9
    assert embedding.weight.grad.tolist() == [[0, -3], [0, 0], [0, -3], [0, 6], [0, 0]]


def test_gradcheck(values):
    table = torch.randn(len(values), 3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(TriangleLoss(values), table)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_repair_moves_interior_numeric_rows_only(dtype):
    embedding = torch.nn.Embedding.from_pretrained(torch.tensor(TABLE, dtype=dtype), freeze=False)
    repair_embedding(embedding, VALUES, alpha=0.5, steps=2)
    assert embedding.weight.tolist() == [*TABLE[:3], [1, 0.75], TABLE[4]]


def test_mistakes_are_named():
    with pytest.raises(InputError, match="three different values"):
        TriangleLoss([1, 1, 2])
    with pytest.raises(InputError, match="at least 4 rows"):
        TriangleLoss(VALUES)(torch.zeros(3, 2))
