"""Getting a process ready to build charts."""

import gc
import sys

import torch

from numviz.figures import FIGURES, get_figure
from numviz.live.sweeps import chart_packet, finished
from numviz.server.memory import reuse_freed


def warm_up() -> None:
    # The tensors are small: more threads would only take turns on the same cores.
    torch.set_num_threads(1)
    reuse_freed()
    sys.setswitchinterval(0.001)
    for figure in map(get_figure, FIGURES):
        finished(chart_packet(figure, figure.settings(), {}))
    # Walking torch's modules takes the collector a third of a second, and they never die.
    gc.collect()
    gc.freeze()
    # A sweep makes thousands of objects that die with it, and none of them needs the collector.
    gc.set_threshold(20_000)
