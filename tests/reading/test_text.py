import io

import pytest

from numviz.errors import InputError
from numviz.reading.text import read_text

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


def test_another_code_page_is_detected_or_named():
    assert read_text(RUSSIAN.encode("cp1251")).text == RUSSIAN
    assert read_text("Łódź".encode("cp1250"), encoding="cp1250") == ("Łódź", None)


def test_one_bad_byte_does_not_spoil_utf8():
    text, note = read_text(WESTERN.encode() + b"\xff")
    assert text.startswith(WESTERN) and "--encoding" in note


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
