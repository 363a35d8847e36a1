import io
import json
import zipfile
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

from numviz.errors import InputError
from numviz.reading.tables import Limits, ReadOptions, read_numbers, read_table

EXPECTED = [["text"], ["value"]]
TEXTS, VALUES = ["tea, green", "café", "rent"], ["0.5", "1234", "1250000.75"]
FRAME = pd.DataFrame({"text": TEXTS, "value": map(float, VALUES)})
CLEAN = 'text,value\n"tea, green",0.5\ncafé,1234\nrent,1250000.75\n'


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def read(data, **options):
    data = data.encode() if isinstance(data, str) else data
    table = read_table(data, EXPECTED, ReadOptions(**options))
    [name] = table.find(["value"])
    return table, read_numbers(table, [name])[name]


ROWS = [["text", "value"], *FRAME.to_numpy().tolist()]
FORMS = {
    "clean": CLEAN,
    "carriage returns": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "code page": CLEAN.encode("cp1252"),
    "german": "TEXT;Value (€)\ntea, green;0,5\ncafé;1.234\nrent;1.250.000,75 €",
    "grouped": 'text,value\n"tea, green",0.5\ncafé,"1,234"\nrent,"$1,250,000.75"',
    "tabs": FRAME.to_csv(sep="\t"),
    "pipes": FRAME.to_csv(sep="|", index=False),
    "aligned": 'text          value\n"tea, green"  0.5\ncafé          1234\nrent    1250000.75\n',
    "padded": 'text , value\n "tea, green" , 0.5\ncafé, 1234\nrent,1250000.75 \n',
    "excel hint": "sep=;\n" + FRAME.to_csv(sep=";", index=False),
    "title": "Value\nexported 1, 2, 3\n,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n , \n"),
    "surplus separators": CLEAN.replace("5\n", "5,,\n"),
    "fence": f"```csv\n{CLEAN}```\n",
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json comment": "// exported\n" + FRAME.to_json(orient="records", indent=2),
    "json stream": "".join(json.dumps(row, indent=1) for row in FRAME.to_dict("records")),
    "json lists": json.dumps(FRAME.to_dict("list")),
    "json arrays": json.dumps(ROWS),
    **{
        f"json {orient}": FRAME.to_json(orient=orient)
        for orient in ("records", "columns", "index", "split", "table")
    },
    "xlsx": workbook(notes=[["see the next sheet"]], data=[["Prices"], [], *ROWS]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(form):
    table, numbers = read(FORMS[form])
    assert table.texts(table.find(["text"])[0]) == TEXTS
    assert numbers.decimals() == [Decimal(value) for value in VALUES]
    assert numbers.floats.tolist() == [float(value) for value in VALUES]


@pytest.mark.parametrize(
    ("data", "places"),
    [
        ("title\n\ntext,value\na,1\n\nb,2\n", ["line 4", "line 6"]),
        ('text,value\r\n"a\r\nb",1\r\nc,2\r\n', ["line 2", "line 4"]),
        ('\n{"value": 1}\n\n{"value": 2}', ["line 2", "line 4"]),
        ('[\n{"value":\n1},\n{"value": 2}\n]', ["line 2", "line 4"]),
        ('[{"value": 1}, {"value": 2}]', ["record 1", "record 2"]),
        pytest.param(workbook(a=[[], ["value"], [1], [], [2]]), ["row 3", "row 5"], id="xlsx"),
    ],
)
def test_rows_know_their_place(data, places):
    table, _ = read(data)
    assert [table.place(row) for row in range(len(table))] == places


@pytest.mark.parametrize(
    ("data", "options", "first"),
    [
        ("text;value\na;1,234\nb;0,5", {}, "1.234"),
        ("text;value\na;1,234\nb;0.5", {}, "1234"),
        ("text;value\na;1.234\nb;1.000.000", {}, "1234"),
        ("text;value;other\na;1.234;0,5", {}, "1234"),
        ("text;value\na;1,234", {"decimal": "comma"}, "1.234"),
        ("text;value\na;1,234", {"decimal": "point"}, "1234"),
        ("text,value\na,1.234", {}, "1.234"),
        ('text,value,other\na,1.234,"0,5"', {}, "1234"),
        ("text,value\na,1.234", {"decimal": ","}, "1234"),
        ('[{"value": 1.234}, {"value": "0,5"}]', {}, "1.234"),
        ('[{"value": 9007199254740993}]', {}, "9007199254740993"),
        ("text;value\n" + "a;1.234\n" * 2000 + "b;0.5", {}, "1.234"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_the_file_decides_the_decimal_mark(data, options, first):
    _, numbers = read(data, **options)
    assert (numbers.exact(0), numbers.floats[0]) == (Decimal(first), float(first))


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        ('text,value\na,7\nb,"1,234"', {}, "'1,234' in line 3.*1234 or 1.234.*--decimal"),
        ("text;value\na;1.234", {}, "--decimal"),
        ("text;value\na;1,234\nb;0.5\nc;0,5", {}, "both marks"),
        ("text,value\na,1,5\nb,2,5", {}, "line 2: it has 3 cells"),
        ('text,value\na,1\n"b, c,2\nd,3', {}, "Line 3 has a quotation mark"),
        ("", {}, "empty"),
        ("text,value\n", {}, "no rows"),
        ('[{"value": 1},]', {}, "line 1.*comma"),
        ('{"text": ["a"], "value": [1, 2]}', {}, "differ in length"),
        ('{"a": [{"value": 1}], "b": [{"value": 1}]}', {}, "several tables"),
        ("[" * 100_000, {}, "nested too deeply"),
        (workbook(a=ROWS, b=ROWS), {}, "'a', 'b'.*--sheet"),
        (workbook(a=ROWS), {"sheet": "c"}, "no sheet 'c'.*--sheet a"),
        (workbook(a=ROWS)[:-200], {}, "damaged"),
        (CLEAN, {"decimal": "dot"}, "point or comma"),
        (CLEAN, {"separator": '"'}, "separator is"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(data, options, cause):
    with pytest.raises(InputError, match=cause):
        read(data, **options)


def test_a_sheet_can_be_named():
    data = workbook(a=ROWS, b=[["value"], [7]])
    assert [read(data, sheet=name)[1].decimals() for name in ("B", "2")] == [[7], [7]]


def test_unusable_cells_are_explained():
    table, numbers = read("text,value\na,1\nb,\nc,n/a\nd,1e999\ne,1e-999\nf,1,2\ng\nh,nan")
    causes = ["empty", "not a number", "out of range", "out of range", "3 cells", "empty", "'nan'"]
    assert numbers.decimals() == [1, *[None] * 7] and numbers.problem(0) is None
    assert all(cause in numbers.problem(row) for row, cause in enumerate(causes, start=1))
    assert len(table) == 8


def test_a_bad_json_line_costs_only_its_row():
    table, numbers = read('{"value": oops}\n{"value": 2}\n{"Value": 3}\n7\n{"value": [4]}')
    assert numbers.decimals() == [None, 2, 3, None, 4]
    assert "not valid JSON" in table.broken[0]


def test_stray_quotes_in_a_tsv_are_text():
    table, _ = read('text\tvalue\n"Hi" she said\t1\n"unclosed\t2\n')
    assert table.texts("text") == ['"Hi" she said', '"unclosed']


def test_unusual_reading_is_noted():
    table, numbers = read("Prices\n\ntext;value\na;1.234,5\n\nb;2,5 €")
    assert table.notes == ["Passed over 2 lines above the header.", "Passed over 1 empty line."]
    assert "read '1.234,5' in line 4 as 1234.5, and 1 more" in numbers.notes[0]


@pytest.mark.parametrize("form", ["clean", "padded", "json records", "json lines", "xlsx"])
@pytest.mark.parametrize("limit", ["file_bytes", "rows", "columns", "cells"])
def test_limits(form, limit):
    with pytest.raises(InputError, match="limit of"):
        read(FORMS[form], limits=Limits(**{limit: 1}))


def test_a_workbook_is_refused_by_its_unpacked_size():
    file = io.BytesIO(workbook(a=ROWS))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", b" " * 2_000_000)
    with pytest.raises(InputError, match="unpacked workbook is larger than the limit of 1 MB"):
        read(file.getvalue(), limits=Limits(unpacked_bytes=10**6))
