"""Files as bytes and bytes as text, whatever program saved them."""

import codecs
import re
from pathlib import Path
from typing import BinaryIO, NamedTuple

from numviz.errors import InputError, quoted

MAX_BYTES = 1000 * 10**6

Source = Path | str | bytes | BinaryIO
"""A path, the contents of a file, or an open binary file."""

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # Before UTF-16, whose mark it begins with.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook or one with a password",
    b"PK\x03\x04": "a zip archive",
    b"\x1f\x8b": "compressed with gzip",
    b"PAR1": "a Parquet file",
    b"%PDF": "a PDF",
    b"\x93NUMPY": "a NumPy array",
}
_CODE_PAGES = [*(f"cp{page}" for page in range(1250, 1258)), "cp874", "cp932", "gbk", "cp949"]
_SAMPLE_BYTES = 1 << 16


class Decoded(NamedTuple):
    """A file's text, and a sentence on its encoding if that was a guess."""

    text: str
    note: str | None


def read_text(source: Source, *, encoding: str | None = None, limit: int = MAX_BYTES) -> Decoded:
    """Read a text file of any usual encoding. Every line end becomes a line feed."""
    data, note = to_utf8(read_bytes(source, limit), encoding)
    return Decoded(data.decode().replace("\r\n", "\n").replace("\r", "\n"), note)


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
    data = source if isinstance(source, bytes) else source.read(limit + 1)
    check_size(len(data), limit)
    return data


def check_size(size: int, limit: int, what: str = "The file") -> None:
    """Refuse a size in bytes that is past the limit."""
    if size > limit:
        raise InputError(f"{what} is larger than the limit of {limit / 1e6:,g} MB.")


def to_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, str | None]:
    """Return `data` as UTF-8 without a byte-order mark, and a note if the encoding was guessed."""
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"The file is {kind}. Save it as CSV, JSON or .xlsx.")
    note = None
    if encoding := encoding or _wide_encoding(data):
        data = _recode(data, encoding)
    elif not _is_utf8(data):
        guess = _guess_encoding(data)
        data = data.decode(guess, errors="replace").encode()
        note = f"The file is not valid UTF-8 and was read as {guess}; --encoding names another."
    # A DOS end-of-file mark still comes out of `copy a+b`.
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    if b"\0" in data:
        if re.search(rb"[\x01-\x08\x0e-\x19]", data[:_SAMPLE_BYTES]) or not data.strip(b"\0"):
            raise InputError("The file is not text. If it should be, set --encoding.")
        data = data.replace(b"\0", b" ")  # The padding of fixed-width exports.
    return data, note


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows by the zero half of each ASCII character.
    head = data[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(len(head) / 8, 4 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _recode(data: bytes, encoding: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except UnicodeError:
        raise InputError(f"The file is not valid {encoding}. Set --encoding.") from None
    except (LookupError, ValueError):
        raise InputError(f"Unknown encoding {quoted(encoding)}. Try utf-8 or cp1252.") from None


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _guess_encoding(data: bytes) -> str:
    first_high = re.search(rb"[\x80-\xff]", data)
    start = max(0, first_high.start() - 100) if first_high else 0
    sample = data[start : start + _SAMPLE_BYTES]
    as_utf8 = sample.decode(errors="replace")
    damaged = as_utf8.count("\ufffd")
    if sum(not char.isascii() for char in as_utf8) - damaged > damaged:
        return "utf-8"
    # Accents and currency signs stand alone, and a detector has too little to go on with those.
    if not re.search(rb"[\x80-\xff]{4}", sample):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample.rpartition(b"\n")[0] or sample, cp_isolation=_CODE_PAGES).best()
    return best.encoding if best else "cp1252"
