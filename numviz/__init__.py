"""See what a numeric loss and a tokenizer do before training with them.

>>> import numviz
>>> round(float(numviz.mall(2e9, 1e8)), 4)
3.1483
"""

import importlib
import sys
from typing import TYPE_CHECKING

from numviz.errors import InputError
from numviz.moved import MovedModules

if TYPE_CHECKING:
    from numviz import nn
    from numviz.analysis.guess import best_guess
    from numviz.losses import (
        Constant,
        asinh,
        huber,
        log_ratio,
        mall,
        mall_terms,
        mse,
        msle,
        ntl,
        register_loss,
    )
    from numviz.notebook import show
    from numviz.reading import find_numbers, read_number
    from numviz.tokenizers import get_tokenizer

__version__ = "0.2.0"
__all__ = [
    "Constant",
    "InputError",
    "asinh",
    "best_guess",
    "find_numbers",
    "get_tokenizer",
    "huber",
    "log_ratio",
    "mall",
    "mall_terms",
    "mse",
    "msle",
    "nn",
    "ntl",
    "read_number",
    "register_loss",
    "show",
]

# Names load on first use, so that `numviz --help` does not wait for torch.
_HOMES = {
    **dict.fromkeys(("huber", "log_ratio", "mall", "mall_terms", "mse", "msle", "ntl"), "losses"),
    **dict.fromkeys(("Constant", "asinh", "register_loss"), "losses"),
    "best_guess": "analysis.guess",
    "show": "notebook",
    "get_tokenizer": "tokenizers",
    "find_numbers": "reading",
    "read_number": "reading",
}
_PACKAGES = ("analysis", "figures", "hf", "lab", "losses", "nn", "reading", "tokenizers")
sys.meta_path.append(MovedModules())


def __getattr__(name: str) -> object:
    if name in _PACKAGES:
        return importlib.import_module(f"numviz.{name}")
    if name in _HOMES:
        return getattr(importlib.import_module(f"numviz.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'numviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *_PACKAGES})
