"""What a file proves is read. What it leaves open is asked, and each answer settles it."""

import io
import json
import pickle
import shlex
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from numviz.analysis.scoring import score_file
from numviz.errors import InputError
from numviz.lab import load_corpus
from numviz.reading.questions import Choice, Question, for_page
from numviz.reading.tables import ReadOptions


def errors(data, **choices):
    scores = score_file(data.encode() if isinstance(data, str) else data, **choices)
    return {model.name: pytest.approx(model.means["mae"]) for model in scores.models}


def long(column="model", ids=True):
    rows = [("small", 1, 10, 30), ("small", 2, 200, 100), ("small", 3, 50, 80)]
    rows += [("large", 3, 50, 50), ("large", 1, 10, 11), ("large", 2, 200, 198)]
    frame = pd.DataFrame(rows, columns=[column, "id", "target", "prediction"])
    return frame if ids else frame.drop(columns="id")


def csv(frame):
    return frame.to_csv(index=False)


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


APART = {"small": 50, "large": 1}
CITIES = "index,city,target\n0,Paris,900\n1,Lyon,500\n2,Nice,300\n"
TABLES = {"seed": {"n": 3}, "a b": [{"target": 1, "pred": 2}], "c": [{"target": 1, "pred": 4}]}


@pytest.mark.parametrize(
    ("text", "truth", "quote", "results"),
    [
        ("actual (kEUR),pred (EUR)\n1,1001\n5,5001\n", None, "kEUR", [{"pred (EUR)": 2998}]),
        ("true_kg,pred_g\n1,1001\n5,5001\n", None, "'pred_g'", [{"pred_g": 2998}]),
        ("target,pred\nkg,g\n1,1001\n5,5001\n", None, "(in g)", [{"pred": 2998}]),
        ("target,pred\n$100,€100\n$250,€240\n", None, "'€100' in line 2", [{"pred": 5}]),
        ("target,pred\n$100,$100\n£250,£240\n", None, "'£250' in line 3", [{"pred": 5}]),
        ("target (USD),pred\n100,€100\n250,€240\n", None, "'€100'", [{"pred": 5}]),
        ("target,pred\n50%,50.5\n25%,25.25\n", None, "'50%'", [{"pred": 37.5}]),
        ("id,pred\n1,€7\n", "id,target\n1,$5\n", "'$5'", [{"pred": 2}]),
        (csv(long("Variante")), None, "'small', 'large'", [APART, {"prediction": 25.5}]),
        (
            "model,target,pred\nGolf,10,11\nGolf,20,21\nPolo,7,10\nPolo,9,12\n",
            None,
            "'Golf', 'Polo'",
            [{"Golf": 1, "Polo": 3}, {"pred": 2}],
        ),
        (
            "target,gpt,num_shots\n10,12,0\n200,198,5\n50,52,5\n70,72,8\n",
            None,
            "'num_shots'",
            [{"gpt": 2}, {"gpt": 2, "num_shots": 78}],
        ),
        (
            "y,ets_forecast,TimeGPT\n10,12,11\n200,198,201\n50,52,49\n",
            None,
            "'TimeGPT'",
            [{"ets_forecast": 2}, {"ets_forecast": 2, "TimeGPT": 1}],
        ),
        (
            "y,price,predicted_price\n1,10,12\n0,20,22\n",
            None,
            "'y', 'price'",
            [{"predicted_price": 16.5}, {"predicted_price": 2}],
        ),
        (
            "index,city,pred\n0,Lyon,500\n1,Nice,300\n2,Paris,900\n",
            CITIES,
            "'Lyon'",
            [{"pred": 400}, {"pred": 0}],
        ),
        (json.dumps(TABLES), None, "'a b', 'c'", [{"pred": 1}, {"pred": 3}]),
        (
            json.dumps({k: {"target": [1, 5], "pred": [1 + n, 5 + n]} for k, n in APART.items()}),
            None,
            "'small', 'large'",
            [{"pred": 50}, {"pred": 1}],
        ),
        ("id,pred\n1,0.5\n", "id;target\n1;1,500\n", "'1,500'", [{"pred": 1499.5}, {"pred": 1}]),
        (
            "target,output\n4,So it is 6 in all\n5,Then we get 7 here\n3,5\n",
            None,
            "'output'",
            [{"output": 2}],
        ),
    ],
)
def test_each_answer_that_the_command_offers_settles_its_question(
    cli, tmp_path, text, truth, quote, results
):
    (file := tmp_path / "file").write_text(text, encoding="utf-8")
    (tmp_path / "truth").write_text(truth or "", encoding="utf-8")
    command = ["score", file, "--json", *(["--truth", tmp_path / "truth"] if truth else [])]
    status, _, message = cli(*command)
    assert status == 2 and quote in message
    with pytest.raises(Question) as asked:
        errors(text, truth=truth and truth.encode())
    answers = [choice.flags() for choice in asked.value.choices if choice.is_complete]
    for flags, expected in zip(answers, results, strict=True):
        assert flags in message
        models = json.loads(cli(*command, *shlex.split(flags))[1])["predictions"]
        assert {m["column"]: m["metrics"]["mae"] for m in models} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (csv(long()), APART),
        (csv(long("Model name", ids=False)), APART),
        (long().to_json(orient="records", lines=True), APART),
        (long().assign(latency=np.arange(6) / 7).to_csv(), APART),
        (csv(long().assign(model=["small", "", "", "large", "", ""])), APART),
        (csv(pd.concat([long().assign(seed=seed) for seed in (1, 2)])), APART),
        (csv(long()).replace("small,2", "Small,2"), APART),
        (csv(long()).replace("large", "Small"), {"small": 50, "Small": 1}),
        (csv(long()) + "Total,,520,469\n", APART),
        (csv(long().iloc[:-1]), {"small": 50, "large": 0.5}),
        (csv(long().iloc[:3]), {"prediction": 50}),
        ("model,target,pred\nGolf,10,11\nPolo,20,21\nUp,7,8\n", {"pred": 1}),
        ("region,target,pred\nN,1,2\nS,2,3\nN,2,3\nS,2,3\nN,1,2\nS,3,4\n", {"pred": 1}),
        (
            "y,ARIMA,TimeGPT,VAR\n10,12,11,14\n200,198,201,196\n50,52,49,54\n",
            {"ARIMA": 2, "TimeGPT": 1, "VAR": 4},
        ),
        (
            "price,predicted_price_rf,pred_mall\n10,12,11\n200,198,201\n",
            {"predicted_price_rf": 2, "pred_mall": 1},
        ),
        ("id,price,pred_a\n1,10,12\n2,200,198\n3,50,52\n", {"pred_a": 2}),
        ("actual (EUR),forecast (€)\n10,12 EUR\n200,€198\n", {"forecast (€)": 2}),
        ("target,pred (small),pred (large)\n10,12,11\n", {"pred (small)": 2, "pred (large)": 1}),
        ("target,pred\n5%,0.06\n50%,0.51\n", {"pred": 0.01}),
        ("target,pred\n$10,12\n$200,198\n", {"pred": 2}),
        ("target,pred\n10,\x1b[32m12\x1b[0m\n200,\x1b[1;31m190\x1b[m\n", {"pred": 6}),
        (json.dumps([{"target": 10, "pred": "\x1b[32m12\x1b[0m"}]), {"pred": 2}),
        (json.dumps({"log": [{"step": 1}], "rows": [{"target": 1, "pred": 3}]}), {"pred": 2}),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_ordinary_files_need_no_question(data, expected):
    assert errors(data) == expected


def test_a_model_that_lacks_an_example_has_not_answered_it():
    small, large = score_file(csv(long().iloc[:-1]).encode()).models
    assert (small.used["mae"], large.used["mae"], large.used["accuracy"]) == (3, 2, 3)


def test_examples_of_one_target_are_paired_by_their_id():
    text = "model,id,target,pred\na,x,5,1\na,y,5,2\na,z,7,3\nb,y,5,20\nb,z,7,30\nb,x,5,10\n"
    first, second = (model.scorer.pred.floats for model in score_file(text.encode()).models)
    assert (10 * first).tolist() == second.tolist()


def test_one_row_for_each_model_against_a_second_file():
    truth = b"id,target\n1,10\n2,200\n3,50\n"
    assert errors(csv(long().drop(columns="target")), truth=truth) == APART


@pytest.mark.parametrize("sales", [0.1, 3])
def test_shops_that_share_their_dates_are_no_models(sales):
    shop, day = np.divmod(np.arange(400), 50)
    sold = np.random.default_rng(0).poisson(sales, 400)
    frame = pd.DataFrame({"shop": shop, "day": day, "target": sold, "pred": sold + 1})
    assert errors(csv(frame)) == {"pred": 1}


def test_a_long_table_is_searched_for_models_too():
    ids = np.tile(np.arange(15_000), 2)
    frame = pd.DataFrame({"Art": np.repeat(["a", "b"], 15_000), "id": ids, "target": ids % 90})
    with pytest.raises(Question, match="--model-column Art"):
        errors(csv(frame.assign(pred=5)))


def test_a_join_tells_ids_from_predictions_and_targets():
    assert errors("name,stars\na,3\nb,1\n", truth=b"name,stars\na,1\nb,3\n") == {"stars": 2}
    truth = b",sku,sold\n0,17,700\n1,881,4\n"
    assert errors(",sku,pred\n0,881,5\n1,17,701\n", truth=truth) == {"pred": 1}
    with pytest.raises(Question, match="disagree about 'sku'"):
        errors("index,sku,pred\n0,881,5\n1,17,701\n", truth=b"index" + truth)


def test_a_column_is_multiplied_exactly():
    text = b"actual (kEUR),forecast (EUR)\n0.007,7\n12,12000\n"
    for multiply in ({"forecast": 0.001}, {"1": "1k"}):
        [model] = score_file(text, multiply=multiply).models
        assert (model.means["mae"], model.means["accuracy"]) == (0, 1)
    for factor in ("0", "much", "1e308"):
        with pytest.raises(InputError, match=r"cannot be multiplied|not a number"):
            score_file(text, multiply={"2": factor})


def test_a_join_takes_the_ids_that_agree():
    assert errors("index,city,pred\n2,nice,301\n0,Paris,901\n", truth=CITIES.encode()) == {
        "pred": 1
    }
    truth = pd.read_csv(io.StringIO(CITIES)).drop(columns="index").to_csv().encode()
    assert errors(",city,pred\n0,Nice,301\n1,Paris,901\n", truth=truth) == {"pred": 1}
    days = b"shop,day,target\nA,Mon,1\nA,Tue,20\nB,Mon,300\nB,Tue,4000\n"
    mine = "shop,day,pred\nB,Tue,4001\nA,Tue,21\nB,Mon,301\nA,Mon,2\n"
    assert (
        errors(mine, truth=days)
        == errors(mine, truth=days, id_column=["shop", "day"])
        == {"pred": 1}
    )


def test_parquet_with_columns_that_are_no_text():
    ids = pa.array([uuid.UUID(int=255 - n).bytes for n in range(2)], pa.uuid())
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((2, 2, 2)))
    assert errors(parquet(key=ids, seen=tensors, target=[1, 5], pred=[3, 7])) == {"pred": 2}
    truth = parquet(key=ids[::-1], target=[5, 1])
    assert errors(parquet(key=ids, pred=[3, 7]), truth=truth) == {"pred": 2}


def test_parquet_durations_are_seconds():
    seconds = pa.array([30, 120, None], pa.duration("s"))
    for unit, ticks in (("ms", 10**3), ("us", 10**6), ("ns", 10**9)):
        same = pa.array([30 * ticks, 120 * ticks, 0], pa.duration(unit))
        assert errors(parquet(target=seconds, pred=same)) == {"pred": 0}
    with pytest.raises(Question, match=r"durations.*--multiply"):
        errors(parquet(target=seconds, pred=[0.5, 2, 1]))


@pytest.mark.parametrize(("mark", "values"), [("comma", {3.25, 1500}), ("point", {3250, 1.5})])
def test_the_decimal_mark_holds_for_a_corpus_of_plain_text(mark, values):
    text = b"Der Sack wiegt 3,250 Kilogramm und kostet 1.500 Euro."
    corpus = load_corpus(text, options=ReadOptions(mark), for_testing=True)
    assert {float(example.value) for example in corpus.test} == values
    assert ("3.25 Kilogramm" in corpus.test[1].text) == (mark == "comma")


def test_a_corpus_with_decimal_commas_gets_a_question():
    with pytest.raises(Question, match=r"'3,250' in line 2.*--decimal comma"):
        load_corpus(b"Er wiegt 2,5 Kilo.\nSie wiegt 3,250 Kilo.", for_testing=True)


def test_a_page_names_its_controls_and_no_flag():
    question = Question("Open.", Choice("read 1", decimal="point"), Choice("pick", sheet=None))
    question = pickle.loads(pickle.dumps(question))
    assert str(question) == "Open. Give --decimal point to read 1, or --sheet to pick."
    assert for_page(question, {"decimal": "Mark"}) == "Open. Set “Mark” to read 1."
    assert "--" not in for_page(question, {})
    assert for_page("--keep-totals scores it.", {"keep_totals": "Totals"}) == "“Totals” scores it."


@pytest.mark.parametrize(
    "text",
    [
        ",Jan,Feb,Mar\nActual,120,340,215\nForecast,110,360,200\n",
        "Month,Jan,Feb\nActual sales,120,340\nForecast sales,110,360\n",
        "y_true,120,340,215\ny_pred,110,360,200\n",
    ],
)
def test_a_table_that_lies_sideways_is_told_so(text):
    with pytest.raises(InputError, match="Swap its rows and columns"):
        errors(text)


def test_measured_names_the_target_where_nothing_plainer_does():
    assert errors("measured,predicted\n10,40\n20,30\n") == {"predicted": 20}
    assert errors("measured,target,pred\n700,10,40\n900,20,30\n") == {"pred": 20}


@pytest.mark.parametrize(
    ("name", "first", "second", "is_mixed"),
    [("unit", "kg", "g", True), ("Currency", "USD", "EUR", True), ("unit", "kg", "KG", False),
     ("unit", "North", "South", False)],
)  # fmt: skip
def test_a_column_that_mixes_units_is_asked_about(name, first, second, is_mixed):
    data = f"actual,predicted,{name}\n1.5,1,{first}\n3400,3600,{second}\n".encode()
    if is_mixed:
        with pytest.raises(Question, match=f"'{first}' in line 2 and '{second}' in line 3"):
            score_file(data)
    assert score_file(data, same_unit=is_mixed).models[0].means["mae"] == 100.25
