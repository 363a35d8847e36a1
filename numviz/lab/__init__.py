"""Masked number prediction: corpora, encoders, decoders and training runs.

>>> from numviz import lab
>>> corpus = lab.load_corpus("synthetic")
>>> lab.score(lab.evaluate(lab.train(corpus, "median"), corpus)).n_test
600
"""

import importlib
from typing import TYPE_CHECKING

from numviz.lab.recipe import PRESETS, Recipe

if TYPE_CHECKING:
    from numviz.lab.comparison import by_decoder, compare
    from numviz.lab.corpus import Corpus, Example
    from numviz.lab.corpus_files import load_corpus
    from numviz.lab.decoders import DECODERS, decoder_for
    from numviz.lab.probe import probe_neurons
    from numviz.lab.results import difference, evaluate, score
    from numviz.lab.runs import load_run, save_run
    from numviz.lab.training import train

__all__ = [
    "DECODERS",
    "PRESETS",
    "Corpus",
    "Example",
    "Recipe",
    "by_decoder",
    "compare",
    "decoder_for",
    "difference",
    "evaluate",
    "load_corpus",
    "load_run",
    "probe_neurons",
    "save_run",
    "score",
    "train",
]

# Names load on first use, so that `numviz train --help` does not wait for torch.
_MODULES = {
    "comparison": ("by_decoder", "compare"),
    "corpus": ("Corpus", "Example"),
    "corpus_files": ("load_corpus",),
    "decoders": ("DECODERS", "decoder_for"),
    "probe": ("probe_neurons",),
    "results": ("difference", "evaluate", "score"),
    "runs": ("load_run", "save_run"),
    "training": ("train",),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
