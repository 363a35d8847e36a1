"""Torch modules for training with numeric losses.

`values` has one entry for each vocabulary id: the token's value, or NaN for a word. `logits` is
(..., V) and `labels` is (...). The losses do not shift: `logits[i]` is scored against `labels[i]`.

>>> import torch
>>> from numviz.nn import NumberLoss
>>> values = [float("nan"), 1, 2, 3]
>>> NumberLoss(values, loss="ntl")(torch.zeros(1, 4), torch.tensor([1]))
tensor(1.)
"""

from numviz.nn.balance import suggest_weight
from numviz.nn.deferred import DeferredNumberLoss
from numviz.nn.expected import CrossEntropyWithNumberLoss, NumberLoss
from numviz.nn.triangle import TriangleLoss, repair_embedding
from numviz.nn.values import ordered_ids
from numviz.nn.vocabulary import NumberVocabulary

__all__ = [
    "CrossEntropyWithNumberLoss",
    "DeferredNumberLoss",
    "NumberLoss",
    "NumberVocabulary",
    "TriangleLoss",
    "ordered_ids",
    "repair_embedding",
    "suggest_weight",
]
