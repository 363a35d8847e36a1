"""Files as bytes and bytes as text, whatever program saved them."""

import codecs
import io
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import chardet

from numviz.errors import InputError, quoted
from numviz.reading.questions import Choice, Question

MAX_BYTES = 1000 * 10**6

Source = Path | str | bytes | BinaryIO
"""A path, the contents of a file, or an open binary file."""

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook or one with a password",
    b"PK\x03\x04": "a zip archive",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF",
    b"\x93NUMPY": "a NumPy array",
}
# With more code pages, a short Western file with a £ or a € is taken for Cyrillic.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("utf-32", "utf-32-le", "utf-32-be", "cp1252", "cp932", "gb18030", "cp949"),
)
_COLOUR_CODE = re.compile(rb"(?:\x1b|\\u001[bB])\[[0-9;]*[mK]")  # Also as JSON spells it.
_BLOCK_BYTES = 1 << 16
NAME_ENCODING = Choice("name the encoding, such as utf-8 or cp1252", encoding=None)


class Decoded(NamedTuple):
    """A file's text, and a sentence on its encoding if that was a guess."""

    text: str
    note: str | None


def read_text(source: Source, *, encoding: str | None = None, limit: int = MAX_BYTES) -> Decoded:
    """Read a text file of any usual encoding. Every line end becomes a line feed."""
    data, note = to_utf8(read_bytes(source, limit), encoding)
    return Decoded(data.decode().replace("\r\n", "\n").replace("\r", "\n"), note)


def stream_text(file: BinaryIO, *, encoding: str | None = None) -> Iterator[Decoded]:
    """Read a text of any size as `read_text` does, piece by piece.

    The encoding is that of the first block which is more than ASCII.
    """
    blocks = _blocks(file)
    lines = io.IncrementalNewlineDecoder(None, translate=True)
    for block in blocks:
        if encoding or not block.isascii() or b"\0" in block:
            block += next(blocks, b"")  # The block may end inside its only telling character.
            break
        yield Decoded(lines.decode(block.decode()), None)
    else:
        return
    codec, note = _codec(block, encoding)
    try:
        for text in codecs.iterdecode(itertools.chain([block], blocks), codec):
            yield Decoded(lines.decode(text.replace("\ufeff", "").replace("\0", " ")), note)
    except UnicodeError:
        raise Question(f"The file is not valid {codec}.", NAME_ENCODING) from None


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    is_first = True
    while block := file.read(_BLOCK_BYTES):
        if is_first:
            _refuse_other_formats(block, "Give it as plain text.")
        is_first = False
        # A colour code has no line feed, so it is whole at the end of a line.
        yield _COLOUR_CODE.sub(b"", block + file.readline(_BLOCK_BYTES))


def read_bytes(source: Source, limit: int = MAX_BYTES) -> bytes:
    """Return the contents of `source`, refusing more than `limit` bytes without reading on."""
    if isinstance(source, Path | str):
        try:
            size = Path(source).stat().st_size
            check_size(size, limit)
            with Path(source).open("rb") as file:
                # Pipes and devices report no size.
                return read_bytes(file.read() if size else file, limit)
        except OSError as error:
            raise InputError(f"Cannot read {quoted(source, 200)}: {error.strerror}.") from None
    if not isinstance(source, bytes):
        gathered = io.BytesIO()  # In pieces, since `read(limit)` reserves the whole limit.
        while gathered.tell() <= limit and (piece := source.read(1 << 20)):
            gathered.write(piece)
        source = gathered.getvalue()
    check_size(len(source), limit)
    return source


def check_size(size: int, limit: int, what: str = "The file") -> None:
    """Refuse a size in bytes that is past the limit."""
    if size > limit:
        raise InputError(f"{what} is larger than the limit of {limit / 1e6:,g} MB.")


def to_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, str | None]:
    """Return `data` as UTF-8 without a byte-order mark, and a note if the encoding was guessed."""
    _refuse_other_formats(data, "Save it as CSV, JSON or .xlsx.")
    data = data.removesuffix(b"\x1a")  # A DOS end-of-file mark still comes out of `copy a+b`.
    if b"\x1b" in data or b"\\" in data:  # Output that was saved from a terminal.
        data = _COLOUR_CODE.sub(b"", data)
    codec, note = _codec(data, encoding)
    try:
        if codec != "utf-8" or not data.isascii():
            data = data.decode(codec).encode()
    except UnicodeError:
        raise Question(f"The file is not valid {encoding or codec}.", NAME_ENCODING) from None
    # Fixed-width exports pad with zero bytes.
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\0", b" "), note


def _refuse_other_formats(start: bytes, advice: str) -> None:
    for signature, kind in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise InputError(f"The file is {kind}. {advice}")


def _codec(data: bytes, encoding: str | None) -> tuple[str, str | None]:
    """Python's name for the encoding, and a note if it was guessed."""
    reach = 1 << 16 if data.isascii() else len(data)  # More ASCII would show nothing new.
    name = (
        encoding or chardet.detect(data, max_bytes=reach, include_encodings=_ENCODINGS)["encoding"]
    )
    if name is None:
        raise Question("The file is not text in a usual encoding.", NAME_ENCODING)
    try:
        codec = codecs.lookup(name).name
        "".encode(codec)  # Refuses what is no text encoding, such as base64.
    except (LookupError, ValueError):
        raise Question(f"Unknown encoding {quoted(name)}.", NAME_ENCODING) from None
    if encoding or codec.startswith("utf"):
        return codec, None
    if codec == "ascii":
        return "utf-8", None
    return codec, f"The file is not valid UTF-8 and was read as {codec}; --encoding names another."
