"""The decoders by name. A new one is a `TrainedDecoder` and a line in `REPRESENTATIONS`."""

from numviz.lab.decoders.base import Decoder, Setup, TrainedDecoder
from numviz.lab.decoders.names import DECODERS, Design, decoder_for, decoder_name

__all__ = [
    "DECODERS",
    "Decoder",
    "Design",
    "Setup",
    "TrainedDecoder",
    "decoder_for",
    "decoder_name",
]
