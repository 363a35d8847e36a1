"""The two servers that the app's benchmarks compare."""

import sys
from contextlib import AbstractContextManager
from pathlib import Path

from tests.support import App, running_app

HERE = Path(__file__).parent


def numviz_app() -> AbstractContextManager[App]:
    """With the Dockerfile's malloc setting, and time for a training job to outlast a class."""
    return running_app(env={"MALLOC_ARENA_MAX": "2", "NUMVIZ_TRAINING_SECONDS": "3600"})


def plain_app() -> AbstractContextManager[App]:
    """Started away from the project's .streamlit folder, so that its options do not apply."""
    flags = ["server.port={port}", "server.address=127.0.0.1", "server.headless=true"]
    flags.append("browser.gatherUsageStats=false")
    command = [sys.executable, "-m", "streamlit", "run", "plain_page.py"]
    return running_app([*command, *(f"--{flag}" for flag in flags)], cwd=HERE)
