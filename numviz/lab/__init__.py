"""Masked number prediction: corpora, encoders, decoders and training runs.

>>> from numviz import lab
>>> corpus = lab.load_corpus("synthetic")
>>> lab.score(lab.evaluate(lab.train(corpus, "median"), corpus)).n_test
600
"""

import lazy_loader

# The names in __init__.pyi load on first use, so that `numviz train --help` needs no torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
