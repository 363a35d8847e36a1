"""Files as people have them. Each gives the right models and errors, or a question."""

import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from numviz.analysis.scoring import score_file, summary
from numviz.errors import InputError
from numviz.reading.tables import Limits, ReadOptions

TRUE, PREDICTED = [25.0, 600.0, 9.0], [25.0, 618.0, 9.0]  # The MAE is 6.
FRAME = pd.DataFrame({"y_true": TRUE, "y_pred": PREDICTED})


def report(data, header=None, decimal=None, **choices):
    data = data.encode() if isinstance(data, str) else data
    options = ReadOptions(decimal, header=header)
    return summary(score_file(data, options=options, **choices))


def errors(data, **choices):
    return {m["column"]: m["metrics"]["mae"] for m in report(data, **choices)["predictions"]}


def reasons(result):
    return {column["name"]: column["reason"] for column in result["reading"]["columns"]}


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def savetxt(**options):
    return saved(lambda file: np.savetxt(file, np.c_[TRUE, PREDICTED, [1, 2, 1]], **options))


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return saved(book.save)


def printed(form):
    cells = (f'{t},"{form.format(v)}"\n' for t, v in zip(TRUE, PREDICTED, strict=True))
    return "y_true,y_pred\n" + "".join(cells)


CITIES = FRAME.assign(city=["New York", "Rome", "La Paz"])
SAME = {
    "savetxt": savetxt(header="y_true y_pred spread"),
    "savetxt with comments": savetxt(header="made by fit.py\ny_true y_pred s", footer="end"),
    "savetxt with commas": savetxt(header="y_true,y_pred,spread", delimiter=","),
    "savetxt with tabs": savetxt(header="y_true\ty_pred\tspread", delimiter="\t", fmt="%g"),
    "# as a column": "# y_true y_pred\n1 25 25\n2 600 618\n3 9 9\n",
    "R write.table": '"y_true" "y_pred"\n"1" 25 25\n"2" 600 618\n"3" 9 9\n',
    "R with commas": '"y_true","y_pred"\n"x",25,25\n"y",600,618\n"z",9,9\n',
    "R without quotes": "y_true\ty_pred\n1\t25\t25\n2\t600\t618\n3\t9\t9\n",
    "R write.csv2": '"";"y_true";"y_pred"\n"1";25;25,0\n"2";600;618,0\n"3";9;9,0\n',
    "to_string": FRAME.to_string(),
    "to_string of a sample": FRAME.set_axis([71, 4, 38]).to_string(),
    "to_string without index": FRAME.to_string(index=False),
    "to_string with spaces in cells": CITIES.to_string(),
    "to_string with single spaces": CITIES.assign(rest=-1e5).to_string(index=False),
    "to_string with a named index": CITIES.set_index("city").to_string(),
    "to_markdown": "| y_true | y_pred |\n|---:|---:|\n| 25 | 25 |\n| 600 | 618 |\n| 9 | 9 |\n",
    **{
        form: printed(form)
        for form in (
            *("tensor({})", "tensor([{}], device='cuda:0', grad_fn=<AddBackward0>)", "[{}]"),
            *("np.float32({})", "array([[{}]], dtype=float32)", "Decimal('{}')", "['{}']"),
        )
    },
    "accounts": "y_true,y_pred\n$(25),-25\n$600,$618\n(9)%,-0.09\n",
    "parquet": saved(CITIES.to_parquet),
    "parquet of lists": saved(FRAME.assign(y_pred=[[v] for v in PREDICTED]).to_parquet),
    "parquet of float32": saved(FRAME.astype("float32").to_parquet),
    "units below the header": "y_true;y_pred\nkg;kg\n25;25\n600;618\n9;9\n",
    "a first row without numbers": "y_true,y_pred\nn/a,failed\n25,25\n600,618\n9,9\n",
    "settings above": "seed,42\nrate,0.001\nbatch,64\n" + FRAME.to_csv(index=False),
    "a cell of 3 MB": FRAME.assign(note=["a", "x" * 3_000_000, "b"]).to_csv(index=False),
    "a first cell of 3 MB": FRAME.assign(note=["x" * 3_000_000, "a", "b"]).to_csv(index=False),
}


@pytest.mark.parametrize("form", SAME)
def test_the_form_does_not_change_the_result(form):
    assert errors(SAME[form]) == {"y_pred": 6}


GERMAN = "Absatz;Plan\n25,5;25,5\n600,25;618,25\n-9,5;-9,5\n"


@pytest.mark.parametrize(
    ("data", "header"),
    [
        ("Bericht 2031\n" + GERMAN, 2),
        ("Bericht 2031;\n;\n" + GERMAN, 3),
        ("Bericht;\nAbteilung;Vertrieb\nStand;4.5.2031\n" + GERMAN, 4),
        ("Bericht;;\nAbteilung;Vertrieb;\nAbsatz;Plan;Jahr\n25;25;2030\n600;612;2031\n", 3),
        (workbook(["Bericht"], ["Absatz", "Plan"], *FRAME.to_numpy().tolist()), 2),
    ],
    ids=range(5),
)
def test_the_header_names_the_numbers_below_it(data, header):
    with pytest.raises(InputError, match=r"'Absatz', 'Plan'.*--target.*--header"):
        report(data)
    result = report(data, target="Absatz")
    assert (result["reading"]["header"], result["metrics"]["mae"]) == (header, 6)
    assert [model["column"] for model in result["predictions"]] == ["Plan"]


def test_commas_in_names_and_numbers_are_no_separator():
    assert errors("Actual, EUR;Forecast, EUR\n1,5;2,5\n7,5;8,5\n") == {"Forecast, EUR": 1}


def test_the_header_can_be_named():
    data = "title\n" * 150 + "a,2030,2031\n5,6,8\n"
    assert errors(data, header=151, target="a") == {"2030": 1, "2031": 3}
    assert errors("5,6\n7,10\n", header=0, target="1") == {"column 2": 2}
    with pytest.raises(InputError, match=r"in line 9.*--header"):
        report("a,b\n1,2\n", header=9)


@pytest.mark.parametrize(
    "codes", [("01.2031", "02.2031"), ("2031.01", "2031.10"), ("1.2", "2.10"), ("31.3.", "1.4.")]
)
def test_dates_and_codes_never_settle_the_decimal_mark(codes):
    data = "Monat;Actual;Forecast\n{};1.400;900\n{};12.000;12.500\n".format(*codes)
    with pytest.raises(InputError, match="--decimal comma to read 1400"):
        report(data)
    assert errors(data, decimal="comma") == {"Forecast": 500}


@pytest.mark.parametrize(("cell", "mark"), [("0,25", "comma"), ("0.25", "point")])
def test_the_reading_says_what_showed_the_decimal_mark(cell, mark):
    [shown] = report(f"share;target;pred\n{cell};1.400;1.500\n")["reading"]["decimal"]
    assert shown == {"mark": mark, "evidence": f"'{cell}' in line 2", "columns": ["target", "pred"]}


def test_the_numbers_that_pandas_gives_to_columns_are_no_row():
    unnamed = pd.DataFrame(np.c_[TRUE, PREDICTED])
    for text, target, model in (
        (unnamed.to_csv(index=False), "1", "2"),
        (unnamed.to_csv(), "2", "3"),
        (unnamed.astype(int).to_csv(), "2", "3"),
    ):
        result = report(text, target=target, predictions=[model])
        assert (result["rows"], result["metrics"]["mae"], result["reading"]["header"]) == (3, 6, 1)
    whole = unnamed.astype(int).to_csv(index=False)
    with pytest.raises(InputError, match=r"may only number the columns.*--header 1.*--header 0"):
        report(whole, target="1")
    assert [report(whole, header=line, target="1")["rows"] for line in (1, 0)] == [3, 4]


def test_two_files_with_the_index_of_pandas():
    truth = FRAME.y_true.to_csv().encode()
    assert errors(FRAME.y_pred.to_csv(), truth=truth, target="y_true") == {"y_pred": 6}
    solution, submission = (pd.DataFrame({"Id": [7, 3, 5], "Price": v}) for v in (TRUE, PREDICTED))
    assert errors(submission.to_csv(), truth=solution.to_csv().encode()) == {"Price": 6}


@pytest.mark.parametrize("extract", [None, "last"])
def test_dashes_as_accounts_write_them(extract):
    text = "Actual;Forecast\n340,-;352,-\n96,10-;90,10-\n1.200,- €;1200\n7-;-13\n"
    assert errors(text, extract=extract) == {"Forecast": 6}


def test_a_decimal_mark_is_not_put_down_to_an_option_that_was_not_given():
    text = "output;target\nIt is 2,5.;2,5\nAbout 1.200 euros;1200\n"
    result = report(text, extract="last")
    assert result["metrics"]["accuracy"] == 1 and "--decimal" not in str(result["reading"])


def test_a_count_beside_short_answers_is_no_model():
    rows = [{"answer": n, "model_answer": f"so {n}.", "completion_tokens": n * n} for n in TRUE]
    assert errors("\n".join(map(json.dumps, rows)), extract="last") == {"model_answer": 0}


def test_a_spelled_minus():
    text = "target,output\n-3,It is negative 3.\n-3,Negative 3\n3,She tested negative 3 times\n"
    assert errors(text, extract="last") == {"output": 0}


def columns(names, *rows):
    return "\n".join([names, *(",".join(map(str, row)) for row in rows)])


THREE = [(200, 206, 150, 260), (230, 236, 160, 300), (170, 176, 120, 240)]
MEASURED = [(700, 706, 2.0, 2.2), (900, 906, 2.5, 2.4), (300, 306, 1.2, 1.5)]


@pytest.mark.parametrize(
    ("text", "choices", "models", "why"),
    [
        (columns("y_true,pred_a,pred_epoch3,pred_step_50", *THREE), {}, 3, ""),
        (columns("y_true,pred_a,pred_low_lr,pred_high_lr", *THREE), {}, 3, ""),
        (columns("y_true,y_pred,pred_time,prediction_id", *THREE), {}, 1, "id"),
        (columns("actual_run_time,predicted_run_time,jobs,cores", *THREE), {}, 1, "not named"),
        (columns("target,predicted_run_time,jobs,cores", *THREE), {}, 1, "not named"),
        (columns("price,predicted_price,area,rooms", *THREE), {}, 1, "not named"),
        (columns("y,ETS,ETS-lo-80,ETS-hi-80", *THREE), {}, 1, "bound"),
        (columns("y,yhat,yhat_lower,yhat_upper", *THREE), {}, 1, "bound"),
        (columns("y,pred,pred_min,pred_max", *THREE), {}, 1, "bound"),
        (columns("y,pred_q50,pred_q5,pred_q95", *THREE), {}, 1, "bound"),
        (columns("target,mean,0.1,0.9", *THREE), {}, 1, "bound"),
        (columns("target,Plan,Plan unten,Plan oben", *THREE * 3), {}, 1, "bound"),
        (columns("true_kg,pred_kg,true_m,pred_m", *MEASURED), {"target": "true_kg"}, 1, "true_m"),
        (columns("kg,pred_kg,m,pred_m", *MEASURED), {"target": "kg"}, 1, "belongs to 'm'"),
        (columns("true_0,pred_0,true_1,pred_1", *MEASURED), {"target": "1"}, 1, "true_1"),
        (columns("true_kg,gbm_kg,true_m,gbm_m", *MEASURED), {"target": "1"}, 1, "true_m"),
        (columns("true_kg,pred_kg,true_m,pred_m", *MEASURED), {"predictions": ["2"]}, 1, "chosen"),
        (columns("true_kg,pred_kg,pred_old,pred_new", *THREE), {}, 3, ""),
        (columns("target,gbm,Jahr", (20, 26, 2030), (5000, 5006, 2030)), {}, 1, "dates"),
        (columns("target,gbm,Nr.", (1.5, 7.5, 1), (8, 14, 2), (50, 56, 3)), {}, 1, "id"),
        (columns("target,gbm,ok", (15, 21, 1), (80, 86, 0), (50, 56, 1)), {}, 1, "flags"),
        (columns("target,pred_wait_time,jobs,cores", *THREE), {}, 1, "not named"),
        (columns("y_true,pred_a,pred_b", (2, 8, "N/A"), (5, 11, "N/A"), (9, 15, 9)), {}, 2, ""),
        (columns("y_true,a,b", (2, 8, "N/A"), (5, 11, "N/A"), (9, 15, 9)), {}, 2, ""),
        (columns("y_true,pred_a,pred_b", (2, 8, "N/A"), (5, 11, "N/A")), {}, 1, "text"),
        (workbook(["y_true", "pred_a", "pred_b"], [2, 8, "=A2"], [5, 11, "=A3"]), {}, 1, "formula"),
    ],
    ids=lambda value: value.partition("\n")[0] if isinstance(value, str) else "",
)
def test_every_column_is_a_model_or_says_why_not(text, choices, models, why):
    result = report(text, **choices)
    roles = [column["role"] for column in result["reading"]["columns"]]
    assert roles == ["target", *["model"] * models, *["not scored"] * (len(roles) - models - 1)]
    assert result["metrics"]["mae"] == 6 and why in result["reading"]["columns"][-1]["reason"]


@pytest.mark.parametrize(
    ("text", "option"),
    [
        (columns("true_kg,pred_kg,pred_l,pred_m", *MEASURED), "'pred_l', 'pred_m'.*--prediction"),
        (columns("true_kg,pred_kg,true_m,pred_m", *MEASURED), "each be the target.*--target"),
        ("year,target\n2030,5\n2031,9\n", "--prediction"),
        ("y_true y_pred\n40 41 0.5\n7 9 0.1\n", "3 cells and the header has 2"),
        ("[25,25]\n[600,618]\n", "'column 1', 'column 2'.*--target"),
    ],
)
def test_what_is_open_gets_a_question(text, option):
    with pytest.raises(InputError, match=option):
        report(text)


def test_json_keeps_its_keys_and_records():
    assert errors('{"Y": 5, "y": 11}\n{"Y": 1, "y": 7}', target="Y") == {"y": 6}
    assert errors("[25,25]\n[600,612]\n", target="1") == {"column 2": 6}
    assert errors('{"target": 5, "pred": [11]}') == {"pred": 6}
    assert errors('{"target": 5, "pred": 11, "tags": ["a", "b"]}') == {"pred": 6}
    assert errors('{"seed": 1, "target": [5, 7], "pred": [11, 13]}') == {"pred": 6}
    nested = json.dumps({"doc": {"size": 5}, "run": {"out": {"prediction": 11}}})
    assert errors(nested, target="size") == {"run.out.prediction": 6}


def test_strict_open_xml_is_named():
    def write(file):
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("xl/workbook.xml", "<workbook/>")
            archive.writestr("_rels/.rels", 'Type="http://purl.oclc.org/ooxml/officeDocument"')

    with pytest.raises(InputError, match="Strict Open XML"):
        report(saved(write))


def test_parquet_keeps_short_decimals_and_nested_columns():
    table = pa.table(
        {
            "gold": pa.array([0.01, 1.234, None], pa.float32()),
            "run": [{"prediction": "0.01", "seen": [1, 2]}] * 3,
            "image": [b"\xff\xd8"] * 3,
            "when": pd.date_range("2031-01-01", periods=3),
            "tags": pa.array([[("a", 1)], [], None], pa.map_(pa.string(), pa.int8())),
        }
    )
    result = report(saved(lambda file: pq.write_table(table, file)))
    assert result["metrics"]["mae"] == pytest.approx(1.224 / 2, rel=1e-12)
    assert (result["metrics"]["accuracy"], result["skipped"][0]["line"]) == (0.5, 3)


def test_parquet_is_refused_by_its_unpacked_size_or_if_damaged():
    data = saved(pd.DataFrame({"note": ["x" * 10_000] * 1000}).to_parquet)
    with pytest.raises(InputError, match="unpacked Parquet file is larger than the limit of 1 MB"):
        score_file(data, options=ReadOptions(limits=Limits(unpacked_bytes=10**6)))
    with pytest.raises(InputError, match="damaged"):
        score_file(data[:-20])


TRUTH = b"Key,Usage,Cost\nk1,public,25\nk2,private,600\nk3,public,9\n"


def test_two_files_are_joined_on_their_id(cli, tmp_path):
    (tmp_path / "mine.csv").write_text("key;Cost\nk3;9,0\nk1;25\nk2;618\n")
    (tmp_path / "truth.csv").write_bytes(TRUTH)
    text = cli("score", tmp_path / "mine.csv", "--truth", tmp_path / "truth.csv", "--json")[1]
    result = json.loads(text)
    assert (result["metrics"]["mae"], result["reading"]["truth"]["id"]) == (6, "key")
    assert result["predictions"][0]["worst"][0]["label"] == "k2"


def test_a_join_reports_ids_and_counts_the_unanswered_as_wrong():
    result = report("Key,Cost\nk1,25\nk3,9\nk3,10\nk9,4\n", truth=TRUTH)
    ids = result["reading"]["truth"]
    assert (ids["missing"], ids["unknown"], ids["repeated"]) == (["k2"], ["k9"], ["k3"])
    assert (result["rows"], result["metrics"]["accuracy"]) == (1, 1 / 3)
    assert sum(name in note for name in ("'k2'", "'k9'", "'k3'") for note in result["notes"]) == 3


def test_each_file_of_a_join_has_its_own_decimal_mark():
    truth = b"id,target\n1,1.250\n2,7.500\n"
    assert errors("id;pred\n1.0;7,250\n2.0;13,500\n", truth=truth, decimal="comma") == {"pred": 6}
    with pytest.raises(InputError, match="--decimal"):
        report("id;pred\n1;7.250\n", truth=b"id,target\n1,0.5\n")


def test_leading_zeros_of_ids_count_only_where_a_file_needs_them():
    assert errors("id,pred\n2,8\n1,7\n", truth=b"id,target\n001,1\n002,2\n") == {"pred": 6}
    assert errors("id,pred\n01,8\n1,7\n", truth=b"id,target\n1,1\n01,2\n") == {"pred": 6}


def test_a_join_asks_for_its_id():
    with pytest.raises(InputError, match=r"share no column.*--id"):
        report("row,pred\n1,2\n", truth=TRUTH)
    both = b"a,b,target\nx,u,1\ny,v,2\n"
    with pytest.raises(InputError, match=r"disagree about 'b'.*--id a.*--id b"):
        report("a,b,pred\ny,u,7\n", truth=both)
    assert errors("a,b,pred\ny,u,7\n", truth=both, id_column="b") == {"pred": 6}
