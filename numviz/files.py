"""Writing files so that a reader sees the old contents or the new, never a part."""

import os
import uuid
from pathlib import Path


def write_atomically(path: Path | str, data: bytes) -> None:
    """Write `data` beside `path`, then rename it into place. Missing folders are created."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not `tempfile`: its files are private, and these should follow the umask.
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    try:
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
