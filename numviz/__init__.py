"""See what a numeric loss and a tokenizer do before training with them.

>>> import numviz
>>> round(float(numviz.mall(2e9, 1e8)), 4)
3.1483
"""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that `numviz --help` does not wait for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
