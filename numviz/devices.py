"""Choosing where torch computes."""

import functools
import logging
import math
import os

import torch

from numviz.errors import InputError, quoted

DEVICE_VARIABLE = "NUMVIZ_DEVICE"
GPU_VALUES = 10_000_000
"""A CPU is through with fewer values in less than the time that CUDA takes to start."""
log = logging.getLogger(__name__)


def choose_device(name: str | None = None, *, values: float = math.inf) -> torch.device:
    """Return the named device, else `NUMVIZ_DEVICE`, else the faster one for so many values."""
    name = (name or os.environ.get(DEVICE_VARIABLE) or "auto").strip().lower()
    return _resolve("cpu" if name == "auto" and values < GPU_VALUES else name)


@functools.cache
def _resolve(name: str) -> torch.device:
    if name == "auto" and torch.cuda.is_available():
        if fault := _fault("cuda"):
            log.warning("This torch cannot use the GPU (%s), so numviz computes on the CPU.", fault)
        return torch.device("cpu" if fault else "cuda")
    if name == "mps" or (name == "auto" and torch.backends.mps.is_available()):
        log.warning("Apple's MPS has no float64, so numviz computes on the CPU.")
        return torch.device("cpu")
    if name in ("auto", "cpu"):
        return torch.device("cpu")
    kind, _, index = name.partition(":")
    if kind != "cuda" or (index and not index.isdecimal()):
        raise InputError(f"Unknown device {quoted(name)}. Use auto, cpu, cuda or cuda:N.")
    count = torch.cuda.device_count()
    if int(index or 0) >= count:
        raise InputError(f"Device {name} is not available: torch finds {count} CUDA devices.")
    if fault := _fault(name):
        raise InputError(f"This torch cannot use device {name}: {fault}.")
    return torch.device(name)


def _fault(device: str) -> str:
    """torch counts a GPU as available even if it was built with no kernels for it."""
    try:
        torch.ones(1, dtype=torch.float64, device=device).log().item()
    except RuntimeError as error:
        return str(error).partition("\n")[0] or type(error).__name__
    return ""
