import contextlib
import math

import pytest
import torch

from numviz.nn import NumberVocabulary, base, deferred, fused, spans, tables
from numviz.nn import values as values_module
from numviz.tokenizers import get_tokenizer


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def as_on_an_accelerator():
    """Take the path of a device that has no float64 and must not be waited for."""

    @contextlib.contextmanager
    def emulated():
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(tables, "_FLOAT64_DEVICES", ())
            for module in (base, deferred, fused, spans, values_module):
                patch.setattr(module, "is_free_to_read", lambda *tensors: False)
            yield

    return emulated


@pytest.fixture
def values():
    """Words between the numbers, a zero, a repeated value and the whole of NST's range."""
    word = math.nan
    return torch.tensor([word, 0, 1, word, 1e-15, 7, 7, 999, word, 2e4, 999e15], dtype=torch.double)


@pytest.fixture
def batch(values):
    labels = torch.tensor([[0, 1, 2, -100, 10], [7, 7, 3, 4, 9]])
    return torch.randn(2, 5, len(values), dtype=torch.float64, requires_grad=True), labels


@pytest.fixture(scope="session")
def nst3():
    return NumberVocabulary.from_tokens(["word", ".", *get_tokenizer("nst3").vocabulary()])
