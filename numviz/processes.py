"""Starting one of our modules as a second process."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path


def start_module(
    module: str, variables: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """Talk to it through pipes. It finds the same packages, even in a clone not installed."""
    paths = dict.fromkeys([*filter(None, sys.path), str(Path(__file__).parents[1])])
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **(variables or {}), "PYTHONPATH": os.pathsep.join(paths)},
    )
