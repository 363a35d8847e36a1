import csv
import io
import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numviz.errors import InputError
from numviz.reading import read_number
from numviz.reading.tables import read_table
from numviz.reading.tables.cells import Cells

PIECES = [*"0159.,' +-eE$€\u00a0\u202f", "000", "234", "1,", "1.", "nan", "inf", "e400", "e-400"]
PIECES += ["(", ")", "[", "]", "np.float32(", "%", "k", "10^", "EUR", "_"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


def one_by_one(text, mark):
    try:
        return float(read_number(text, decimal=mark).value)
    except InputError:
        return math.nan


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(CELLS, min_size=1, max_size=20))
def test_a_column_reads_as_its_cells_do(texts):
    for column in (texts, *([text] for text in texts)):
        for mark in ".,":
            floats = Cells(pa.chunked_array([column])).read(mark)
            np.testing.assert_array_equal(floats, [one_by_one(text, mark) for text in column])


@pytest.mark.slow
@settings(max_examples=300)
@given(
    st.lists(st.text('ab ,;\t"\n=é', max_size=6).map(lambda text: f"x{text}"), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_what_the_csv_module_writes_comes_back(texts, separator, line_end, quoting, encoding):
    file = io.StringIO()
    writer = csv.writer(file, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows([("text", "value"), *((text, row) for row, text in enumerate(texts))])
    table = read_table(file.getvalue().encode(encoding), [["text"], ["value"]])
    heights = [1 + text.count("\n") for text in texts]
    assert table.lines.tolist() == np.cumsum([2, *heights[:-1]]).tolist()
    if encoding != "cp1252":
        assert table.texts("text") == texts
