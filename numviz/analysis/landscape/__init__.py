"""The loss landscape of any torch model."""

from numviz.analysis.landscape.compute import loss_landscape
from numviz.analysis.landscape.landscape import Landscape, open_landscape
from numviz.analysis.landscape.results import Pulls, TrainingPath
from numviz.analysis.landscape.saved import MOST_BYTES

__all__ = ["MOST_BYTES", "Landscape", "Pulls", "TrainingPath", "loss_landscape", "open_landscape"]
