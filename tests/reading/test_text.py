import io

import pytest

from numviz.errors import InputError
from numviz.reading.text import read_text, stream_text

WESTERN = "Größe: 799 € für café\nzwei\n"
RUSSIAN = "Масса тигра составляет 220 килограммов.\nНаселение города превышает миллион человек.\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(encoding, line_end):
    text, note = read_text(WESTERN.replace("\n", line_end).encode(encoding))
    assert text == WESTERN
    assert (note is not None) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("東京の人口は千四百万人です。\n", "cp932"), ("这座桥的长度是一千四百米。\n", "gb18030")],
)
def test_east_asian_code_pages_are_detected(text, encoding):
    decoded = read_text(text.encode(encoding))
    assert decoded.text == text and encoding in decoded.note


def test_other_code_pages_and_damaged_utf8_get_a_note_that_names_the_option():
    for data in (RUSSIAN.encode("cp1251"), WESTERN.encode() + b"\xff"):
        assert "--encoding" in read_text(data).note
    assert read_text(RUSSIAN.encode("cp1251"), encoding="cp1251") == (RUSSIAN, None)


def test_a_stream_is_read_in_pieces_that_stop_at_the_limit():
    class Endless(io.RawIOBase):
        def read(self, size=-1):
            assert 0 < size <= 1 << 20
            return b"x" * size

    with pytest.raises(InputError, match="limit of 3 MB"):
        read_text(Endless(), limit=3 * 10**6)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (b"\x1f\x8b\x08", {}, "gzip"),
        (b"\xd0\xcf\x11\xe0", {}, ".xls"),
        (bytes(range(256)), {}, "not text"),
        (b"\xff", {"encoding": "utf-8"}, "not valid utf-8"),
        (b"a", {"encoding": "klingon"}, "Unknown encoding"),
        (b"a", {"encoding": "zip"}, "Unknown encoding"),
        (io.BytesIO(b"abcd"), {"limit": 3}, "larger than the limit"),
    ],
)
def test_refusals(data, options, cause):
    with pytest.raises(InputError, match=cause):
        read_text(data, **options)


def test_paths(tmp_path):
    (tmp_path / "a.txt").write_text("abcd")
    assert read_text(tmp_path / "a.txt").text == "abcd"
    with pytest.raises(InputError, match="larger than the limit"):
        read_text(tmp_path / "a.txt", limit=3)
    for path in (tmp_path, tmp_path / "missing"):
        with pytest.raises(InputError, match="Cannot read"):
            read_text(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("start", ["", "12 plain words\r\n" * 9000, "x" * (2**17 - 1)], ids=len)
def test_a_stream_gives_the_same_text(encoding, start):
    text = start + "£12 for the café,\r\nand €5 for crème brûlée\rin 2019\n" * 3000
    pieces = list(stream_text(io.BytesIO(text.encode(encoding))))
    assert "".join(piece.text for piece in pieces) == text.replace("\r\n", "\n").replace("\r", "\n")
    assert bool(pieces[-1].note) == (encoding == "cp1252")


def test_a_stream_that_changes_its_encoding_is_refused():
    with pytest.raises(InputError, match="not valid utf-8"):
        list(stream_text(io.BytesIO("café\n".encode() * 100_000 + "café\n".encode("cp1252"))))
