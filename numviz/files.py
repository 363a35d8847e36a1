"""Writing files so that a reader sees the old contents or the new, never a part."""

import contextlib
import errno
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path


def write_atomically(path: Path | str, data: bytes | Iterable[bytes]) -> None:
    """Write `data` beside `path`, then rename it into place. Missing folders are created.

    A link is followed, and a file keeps its mode. What cannot be replaced, such as a pipe or a
    device, is written directly. An `OSError` names `path` as it was given.
    """
    pieces = [data] if isinstance(data, bytes | bytearray | memoryview) else data
    with _named(path):
        target = _replaceable(Path(path))
        if target is None:
            with Path(path).open("ab" if is_stream(Path(path)) else "wb") as file:
                file.writelines(pieces)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with _partial(target.parent) as partial:
            with partial.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, partial)
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)


def require_writable(path: Path | str) -> None:
    """Raise now the `OSError` that writing `path` would raise after all the work."""
    with _named(path):
        if target := _replaceable(Path(path)):
            with _partial(next(filter(Path.exists, target.parents))) as probe:
                probe.write_bytes(b"\0")


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a device or a file that the shell has open, such as /dev/stdout."""
    is_open = str(path.absolute()).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return is_open or (path.exists() and not path.is_file())


def _replaceable(path: Path) -> Path | None:
    """The file that a rename should replace, or None if `path` must be written in place."""
    target = Path(os.path.realpath(path))
    if not path.exists():
        return target
    if path.is_dir():
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not os.access(path, os.W_OK):
        path.open("ab").close()  # Raises with the system's own cause.
    return None if is_stream(path) or not os.access(target.parent, os.W_OK) else target


@contextlib.contextmanager
def _partial(folder: Path) -> Iterator[Path]:
    # Not `tempfile`: its files are private, and these should follow the umask.
    partial = folder / f".{uuid.uuid4().hex}.part"
    try:
        yield partial
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


@contextlib.contextmanager
def _named(path: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
