"""The loss landscape of any torch model."""

from numviz.analysis.landscape.compute import loss_landscape
from numviz.analysis.landscape.grid import grid_points
from numviz.analysis.landscape.landscape import Landscape, open_landscape
from numviz.analysis.landscape.panels import LOSS_COLOURS, surface_panels
from numviz.analysis.landscape.planes import Plane, plane_of_paths, random_plane, steps_around
from numviz.analysis.landscape.results import Heights, Pulls, TrainingPath
from numviz.analysis.landscape.saved import MOST_BYTES, to_bytes

__all__ = [
    "LOSS_COLOURS",
    "MOST_BYTES",
    "Heights",
    "Landscape",
    "Plane",
    "Pulls",
    "TrainingPath",
    "grid_points",
    "loss_landscape",
    "open_landscape",
    "plane_of_paths",
    "random_plane",
    "steps_around",
    "surface_panels",
    "to_bytes",
]
