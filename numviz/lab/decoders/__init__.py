"""The decoders by name. A new one is a subclass of `TrainedDecoder` and a line in `DECODERS`."""

import difflib
import statistics
from collections.abc import Callable
from functools import partial

from numviz.errors import InputError, quoted
from numviz.lab import bins
from numviz.lab.decoders.base import Decoder, Setup, TrainedDecoder
from numviz.lab.decoders.constant import Constant
from numviz.lab.decoders.dexp import DExp, DExpMedian
from numviz.lab.decoders.nst import NST
from numviz.lab.decoders.scalar import Scalar
from numviz.lab.decoders.spelled import Spelled
from numviz.lab.decoders.vocab import DecadeVocabulary, FrequencyVocabulary
from numviz.lab.spelling import SPELLINGS

__all__ = ["DECODERS", "Decoder", "Setup", "TrainedDecoder", "decoder_name"]

_NST_LOSSES = {
    "nst": partial(NST),
    "nst-ntl": partial(NST, loss="ntl"),
    "nst-mall": partial(NST, loss="mall"),
    "nst-mall-deferred": partial(NST, loss="mall", deferred=True),
}

DECODERS: dict[str, Callable[[Setup], Decoder]] = {
    "mean": partial(Constant, statistic=statistics.mean),
    "median": partial(Constant, statistic=statistics.median),
    "mode": partial(Constant, statistic=statistics.mode),
    **{name: partial(Spelled, spelling=spelling) for name, spelling in SPELLINGS.items()},
    "vocab-am": partial(DecadeVocabulary, mantissa=bins.ARITHMETIC_MANTISSA),
    "vocab-gm": partial(DecadeVocabulary, mantissa=bins.GEOMETRIC_MANTISSA),
    "vocab-21": FrequencyVocabulary,
    "vocab-21-paper": partial(FrequencyVocabulary, edges=bins.PAPER_EDGES),
    "dexp": DExp,
    "dexp-median": DExpMedian,
    **_NST_LOSSES,
    **{
        f"{name}-{geometry}": partial(make, geometry=geometry)
        for geometry in ("triangle", "repair")
        for name, make in _NST_LOSSES.items()
    },
    **{f"xval-{loss}": partial(Scalar, loss=loss) for loss in ("mse", "msle", "mall")},
}


def decoder_name(typed: str) -> str:
    """The key in `DECODERS` that a person means: "NST+MALL" is "nst-mall"."""
    name = typed.strip().lower().replace("+", "-").replace("_", "-")
    if name in DECODERS:
        return name
    near = difflib.get_close_matches(name[:40], DECODERS, n=1)
    hint = f" Did you mean {near[0]}?" if near else ""
    raise InputError(f"Unknown decoder {quoted(typed)}.{hint} Choose from {', '.join(DECODERS)}.")
