import csv
import io
import json
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as sklearn

from numviz.analysis.scoring import METRICS, per_row_pieces, score_file, summary
from numviz.analysis.scoring.carries import find_carries
from numviz.errors import InputError
from numviz.losses import mall_terms

SAMPLE = """item,target,prediction
tiger,220,180.5
city,1250000,980000
cell,0.000012,0.00002
share,1.63,2.695
year,2006,2792.66
revenue,4300000000,430000000
exact,42,42
boundary,1000,999
"""


def report(text, top=10, **choices):
    return summary(score_file(text.encode(), **choices), top=top)


def test_the_reference_sample():
    result = report(SAMPLE)
    assert (result["rows"], result["skipped"], result["notes"]) == (8, [], [])
    for key, value in {"mall": 0.540445, "e_acc": 0.625, "log_mae": 0.221996}.items():
        assert result["metrics"][key] == pytest.approx(value, abs=5e-7)
    [model] = result["predictions"]
    assert [row["label"] for row in model["worst"]][:2] == ["revenue", "city"]
    assert [part["decade"] for part in model["by_decade"]] == [-5, 0, 1, 2, 3, 6, 9]
    [carry] = model["boundary"]
    assert (carry["line"], carry["boundary"]) == (9, 1000)
    assert (carry["mall"], carry["aggregated_mall"]) == pytest.approx((0.000434, 7.2001), rel=1e-3)


def test_a_long_file_matches_independent_formulas():
    random = np.random.default_rng(0)
    t = 10 ** random.uniform(-9, 12, 80_000)
    v = t * random.lognormal(0, 2, t.size)
    t[70_000], v[70_000] = 1e6, 999999.99999
    text = "y_true,y_pred\n" + "".join(f"{a},{b}\n" for a, b in zip(t, v, strict=True))
    result = report(text, base=math.e, exponent=1.1, gain=0.5, power=2)
    t1, t2 = (term.numpy() for term in mall_terms(v, t, exponent=1.1, gain=0.5, power=2))
    assert result["metrics"] == pytest.approx(
        {
            "mall": np.mean(t1 + t2),
            "accuracy": 0,
            "mall_t1": t1.mean(),
            "mall_t2": t2.mean(),
            "mae": sklearn.mean_absolute_error(t, v),
            "mse": sklearn.mean_squared_error(t, v),
            "msle": sklearn.mean_squared_log_error(t, v),
            "e_acc": sklearn.accuracy_score(np.floor(np.log10(t)), np.floor(np.log10(v))),
            "log_mae": sklearn.mean_absolute_error(np.log10(t), np.log10(v)),
        },
        rel=1e-10,
    )
    [model] = result["predictions"]
    assert [row["line"] - 2 for row in model["worst"]] == np.argsort(-t1 - t2)[:10].tolist()
    assert model["boundary"][0]["line"] == 70_002
    units = next(part for part in model["by_decade"] if part["decade"] == 0)
    assert units["metrics"]["mall_t1"] == pytest.approx(t1[(t >= 1) & (t < 10)].mean())


def test_every_row_is_accounted_for():
    result = report("target,prediction\n5,6\n5,\n5,abc\n0,6\n5,0\n-5,6\n5,-6\n1,2,3\n")
    assert [(entry["line"], entry["reason"][:8]) for entry in result["skipped"]] == [
        *[(3, "empty"), (4, "'abc' is"), (5, "zero"), (6, "zero")],
        *[(7, "negative"), (8, "negative"), (9, "it has 3")],
    ]
    assert (result["rows"], result["rows_read"]) == (5, 8)
    for key in METRICS:
        left_out = sum(key in entry["left_out_of"] for entry in result["skipped"])
        assert result["rows_used"][key] == 8 - left_out
    assert result["metrics"]["e_acc"] == 1 / 3
    assert result["metrics"]["mae"] == (1 + 6 + 5 + 11 + 11) / 5


def test_digits_beyond_a_float_count():
    assert report("target,pred\n1e17,999999999999999999")["metrics"]["e_acc"] == 1
    assert report("target,pred\n9007199254740993,9007199254740992")["metrics"]["mae"] == 1


def test_long_powers_of_ten_keep_their_decade():
    rows = "1.000000000000000000e+03,5000\n0.010000000000000000,0.05\n0.00999999999999999999,0.005"
    assert report("target,pred\n" + rows)["metrics"]["e_acc"] == 1


def test_overflow_is_null_and_explained():
    result = report("target,pred\n1e300,1")
    assert result["metrics"]["mse"] is None and "too large" in result["notes"][0]


@pytest.mark.parametrize(
    ("header", "choices", "target", "predictions"),
    [
        ("id,Y_True,Y_PRED", {}, "Y_True", ["Y_PRED"]),
        ("label,pred_a,modelBPrediction", {}, "label", ["pred_a", "modelBPrediction"]),
        ("Actual (kg),gpt2,bert", {}, "Actual (kg)", ["gpt2", "bert"]),
        (",target,model", {}, "target", ["model"]),
        ("true price,predicted price,pred_std", {}, "true price", ["predicted price"]),
        ("target,prediction,prediction", {}, "target", ["prediction", "prediction (3)"]),
        ("a,b,c", {"target": "B", "predictions": ["1"]}, "b", ["a"]),
        ("4,5,6", {"target": "2", "predictions": ["3"]}, "column 2", ["column 3"]),
    ],
)
def test_columns(header, choices, target, predictions):
    result = report(f"{header}\n1,2,3\n", **choices)
    assert result["target"] == target
    assert [model["column"] for model in result["predictions"]] == predictions


def test_a_label_of_text_is_not_the_target():
    assert report("label,target,pred\ncat,1,2")["target"] == "target"


@pytest.mark.parametrize(
    ("text", "choices", "cause"),
    [
        ("a,b\n1,2", {}, "'a', 'b'.*--target"),
        ("1,2\n3,4", {}, "--target"),
        ("target,y_true,pred\n1,2,3", {}, "could each be the target"),
        ("target,item\n1,a", {}, "--prediction"),
        ("target,pred\n1,a", {}, "line 2, column 'pred': 'a' is not a number"),
        ("target,pred\n1,2", {"target": "x"}, "no column 'x'"),
        ("target,pred\n1,2", {"target": "pred", "predictions": ["pred"]}, "both"),
        ("target,pred\n1,2", {"scheme": "bpe-l2r"}, "nst1 to nst6"),
        ("target,pred\n1,2", {"power": -1}, "power"),
        ("target,pred\n1,2", {"gain": -1}, "gain"),
        ("target" + ",pred" * 21 + "\n1" + ",2" * 21, {}, "limit is 20"),
    ],
)
def test_refusals(text, choices, cause):
    with pytest.raises(InputError, match=cause):
        score_file(text.encode(), **choices)


@settings(max_examples=300)
@given(
    st.integers(1, 2000),
    st.integers(-150, 150),
    st.integers(-150, 150),
    st.integers(-9, 9),
    st.sampled_from([1, 2, 3]),
)
def test_carries_match_exact_arithmetic(thousands, a, b, shift, size):
    v, t = (Fraction(1000 * thousands + x) * Fraction(10) ** shift for x in (a, b))
    units = [Fraction(10) ** (size * k) for k in range(-12, 19)]
    expected = any(v // unit != t // unit and abs(v - t) < unit / 10 for unit in units)
    found = find_carries(np.array([float(v)]), np.array([float(t)]), size)
    assert bool(found.rows.size) == expected


def test_the_export_has_every_row_and_no_formula():
    text = '=note,target,pred\n=1+1,1000,999\n@é,-5,+2\n" =cmd",-1+2,3\n'
    data = b"".join(per_row_pieces(score_file(text.encode())))
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
    assert [row["'=note"] for row in rows] == ["'=1+1", "'@é", "' =cmd"]
    assert [row["target"] for row in rows] == ["1000", "-5", "'-1+2"]
    assert [row["at_boundary"] for row in rows] == ["1", "0", "0"]
    assert (rows[1]["mall"], rows[1]["mae"], rows[1]["problem"]) == ("", "7", "target: negative")


def test_the_command(cli, tmp_path):
    path, out = tmp_path / "p.csv", tmp_path / "rows.csv"
    path.write_text(SAMPLE + "\x1b[2Jloud,1,1e9\ngap,3,\n")
    status, text, _ = cli("score", path, "--out", out, "--details")
    assert status == 0 and "Wilson" in text and "7.20013" in text and "empty" in text
    assert "loud" in text and "\x1b" not in text
    assert len(out.read_text().splitlines()) == 11
    result = json.loads(cli("score", path, "--json", "--set", "gain=0", "--interval", "wald")[1])
    assert (result["rows"], result["metrics"]["mall_t2"], result["interval"]) == (9, 0, "wald")


@pytest.mark.parametrize("flags", [["--out", "p.csv"], ["--set", "base=2"], ["--set", "floor=x"]])
def test_the_command_refuses_plainly(cli, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.csv").write_text(SAMPLE)
    status, text, message = cli("score", "p.csv", *flags)
    assert (status, text, message.count("\n")) == (2, "", 1)
    assert (tmp_path / "p.csv").read_text() == SAMPLE


def test_the_command_starts_with_the_result_and_shows_the_reading(cli, tmp_path):
    path = tmp_path / "p.csv"
    path.write_text("Run 4\nshop;y_true;y_pred;pred_std\nGraz;-1,5;2;0,1\nLinz;;3;0,1\n")
    brief, details = (cli("score", path, *flags)[1] for flags in ([], ["--details"]))
    for text in (brief, details):
        assert text.startswith("MAE of 'y_pred' is 3.5. Rows used: all 1.\n")
        assert "semicolon, header in line 2. Decimal comma, from '-1,5' in line 3." in text
        assert "Rows read: 2, with a target: 1" in text
    assert "Line 4, 'y_true' left out of every metric: empty" in brief
    assert "2 columns are not scored: 'shop' (text); 'pred_std'" in brief
    assert "by decade\n" in details and "by decade\n" not in brief
    assert cli("score", path, "--top", 5)[1] == details


@pytest.mark.parametrize("padding", ["", "_" + "long" * 30])
def test_two_models_fit_a_screen(cli, tmp_path, monkeypatch, padding):
    monkeypatch.setenv("COLUMNS", "200")
    remarks = [f"remark{count}{padding}" for count in range(40)]
    rows = [["target", f"pred_a{padding}", f"pred_b{padding}", *remarks]]
    for row in range(1200):
        target = 1.234567 * 10.0 ** (row % 17 - 4)
        second = ["", -target, *[target * 3] * 9][row % 11]
        rows.append([target, target * 1.1 if row else "n/a", second, *["fine"] * len(remarks)])
    path = tmp_path / "p.csv"
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    status, text, notes = cli("score", path)
    verdict = json.loads(cli("score", path, "--json")[1])["comparison"]["verdict"]
    assert status == 0 and "".join(text.split()).startswith("".join(verdict.split()))
    assert len((text + notes).splitlines()) <= 40 and max(map(len, text.splitlines())) <= 120
    assert "negative value: 219" in text and "40 columns are not scored" in text


def test_an_unwritable_out_is_refused_before_the_file_is_read(cli, tmp_path):
    (tmp_path / "plain").write_text("")
    out = tmp_path / "plain" / "rows.csv"
    status, text, message = cli("score", tmp_path / "absent.csv", "--out", out)
    assert status and not text and str(out) in message and "absent" not in message


def test_the_export_comes_in_pieces_with_each_problem():
    rows = "1,2,3\n4,n/a,-1\n0,,5\n1,2,3,4\n" * 4000
    scores = score_file(f"target,pred_a,pred_b\n{rows}".encode())
    pieces = list(per_row_pieces(scores))
    problems = [row["problem"] for row in csv.DictReader(io.StringIO(b"".join(pieces).decode()))]
    assert len(pieces) > 1 and problems == problems[:4] * 4000
    assert problems[:3] == [
        "",
        "pred_a: 'n/a' is not a number; pred_b: negative",
        "target: zero; pred_a: empty",
    ]
    assert problems[3].startswith("it has 4 cells")
