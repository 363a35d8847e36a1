"""The files that commands write. A command replaces only contents that numviz wrote.

Each folder that a command writes to gets a hidden list of checksums. A file is numviz's own while
its checksum is on that list, so one that somebody has edited is protected too.
"""

import contextlib
import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from numviz.errors import InputError, quoted
from numviz.files import is_stream, require_writable, write_atomically

CHECKSUMS = ".numviz-checksums"
_HEAD = "# Version 1. The SHA-256 of each file that numviz wrote here, and so may replace.\n"


def require_folder(path: Path) -> None:
    if path.exists() and not path.is_dir():
        raise InputError(f"{quoted(path, 200)} is a file; --out takes a folder.")


def require_replaceable(path: Path, force: bool, new: bytes | None = None) -> None:
    """Refuse now, before any long work, a path that cannot or must not be written.

    A file that is empty, or that holds the `new` contents already, has nothing to lose.
    """
    require_writable(path)
    if force or is_stream(path) or not path.exists():
        return
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    harmless = {hashlib.sha256(data).hexdigest() for data in (b"", new or b"")}
    if checksum not in harmless and not _is_listed(path, checksum):
        raise InputError(
            f"{quoted(path, 200)} has contents that numviz did not write, so nothing was "
            "written. Move it, write somewhere else, or replace it with --force."
        )


def write_output(path: Path, data: bytes | Iterable[bytes], force: bool) -> None:
    """Write one file, whole or not at all."""
    require_replaceable(path, force, data if isinstance(data, bytes) else None)
    pieces = [data] if isinstance(data, bytes) else data
    write_atomically(path, pieces if is_stream(path) else _listed_at_the_end(path, pieces))


def write_outputs(files: Mapping[Path, bytes], force: bool) -> None:
    """Write all of these files or, if one is refused, none."""
    for path, data in files.items():
        require_replaceable(path, force, data)
    for path, data in files.items():
        write_output(path, data, force)


def _listed_at_the_end(path: Path, pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The checksum is listed before the file takes its place, so an interruption loses neither."""
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
        yield piece
    if not _is_listed(path, checksum := digest.hexdigest()):
        # Appending lets commands share a folder. In a read-only one the file just stays unlisted.
        with contextlib.suppress(PermissionError), _list_beside(path).open("ab") as file:
            file.write((_HEAD * (not file.tell()) + checksum + "\n").encode())


def _is_listed(path: Path, checksum: str) -> bool:
    listing = _list_beside(path)
    return listing.is_file() and checksum.encode() in listing.read_bytes()


def _list_beside(path: Path) -> Path:
    return path.resolve().with_name(CHECKSUMS)
