"""Whatever the bytes, scoring gives strict JSON or an `InputError`."""

import io
import json
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numviz.analysis.scoring import per_row_pieces, score_file, summary
from numviz.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

FRAME = pd.DataFrame({"item": [*"abc"], "target": [1.5, 1000, 0], "pred": [2, 999, 1e-9]})
PIECES = [
    *(bytes([byte]) for byte in b',;\t| "\r\n\0{}[]:.-=019\xff\xa0'),
    *(b"target", b"pred", b"1,234", b"1e308", b"-1e308", b"5e-324", b"null", b"\\ud800", b"\n\n"),
]
EDITS = st.lists(st.tuples(st.integers(0, 999), st.integers(0, 4), st.sampled_from(PIECES)))
KEYS = st.sampled_from(["target", "pred", "data", "columns", "0", "", "\ud800"])
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | KEYS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
)


def check(data):
    try:
        scores = score_file(data)
    except InputError as error:
        assert 0 < len(str(error).encode()) < 2000
        return
    report = summary(scores)
    json.dumps(report, allow_nan=False)
    assert b"".join(per_row_pieces(scores)).count(b"\n") > len(scores.table)
    assert report["rows_read"] - len(report["skipped"]) <= report["rows_used"]["log_mae"]


def edited(data, edits):
    for place, cut, piece in edits:
        place %= len(data) + 1
        data = data[:place] + piece + data[place + cut :]
    return data


@settings(max_examples=300)
@given(st.binary() | st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join))
def test_any_bytes(data):
    check(data)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        FRAME.to_csv(index=False),
        FRAME.to_csv(sep=";", decimal=",", quoting=1),
        FRAME.to_json(orient="records", lines=True),
        FRAME.to_json(orient="records", indent=1),
        FRAME.to_json(orient="split"),
    ],
    ids=["csv", "german", "json lines", "json", "json split"],
)
@settings(max_examples=250)
@given(EDITS)
def test_damaged_text(text, edits):
    check(edited(text.encode(), edits))


@pytest.mark.slow
@settings(max_examples=400)
@given(st.lists(DOCUMENTS, min_size=1, max_size=3))
def test_any_json(documents):
    check("\n".join(map(json.dumps, documents)).encode())


@pytest.fixture(scope="module")
def workbook():
    file = io.BytesIO()
    FRAME.to_excel(file)
    return file.getvalue()


@settings(max_examples=100)
@given(EDITS, st.sampled_from(["sheet1.xml", "workbook.xml", "styles.xml", None]))
def test_damaged_workbooks(workbook, edits, part):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as source, zipfile.ZipFile(file, "w") as copy:
        for name in source.namelist():
            copy.writestr(name, edited(source.read(name), edits * name.endswith(str(part))))
    check(file.getvalue() if part else edited(workbook, edits))
