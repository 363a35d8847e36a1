"""Loading the files and modules that `NUMVIZ_PLUGINS` names, which register losses."""

import importlib
import importlib.util
import os
import sys
import threading
import traceback
from pathlib import Path

from numviz.errors import InputError, quoted

PLUGINS_VARIABLE = "NUMVIZ_PLUGINS"
_loaded: set[str] = set()
_lock = threading.RLock()


def load_plugins() -> None:
    """Run each once. They come from the environment alone, never from a URL or an upload."""
    entries = os.environ.get(PLUGINS_VARIABLE, "")
    if not entries:
        return
    with _lock:
        for entry in filter(None, map(str.strip, entries.split(","))):
            if entry not in _loaded:
                # Marked first, since a plugin may itself look a loss up.
                _loaded.add(entry)
                try:
                    _load(entry)
                except Exception as error:  # A user's code can fail in any way.
                    _loaded.discard(entry)
                    raise InputError(_explained(entry, error)) from error


def _load(entry: str) -> None:
    if not entry.endswith(".py"):
        importlib.import_module(entry)
        return
    path = Path(entry).expanduser().resolve()
    # Under a name of its own, so that a file called json.py hides nothing, and pickle finds it.
    name = f"numviz_plugin_{path.stem.replace('.', '_')}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def _explained(entry: str, error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename).name == Path(entry).name]
    place = f" at line {lines[-1]}" if lines else ""
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return f"The plugin {quoted(entry, 200)} in {PLUGINS_VARIABLE} failed{place}: {cause}"
