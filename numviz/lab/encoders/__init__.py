"""Encoders: a masked sentence to the vector that a decoder reads."""

from numviz.lab.encoders.base import Encoder
from numviz.lab.encoders.pretrained import PretrainedEncoder
from numviz.lab.encoders.small import SmallEncoder

__all__ = ["Encoder", "PretrainedEncoder", "SmallEncoder"]
