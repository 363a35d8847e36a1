import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sklearn

import numviz
from numviz.analysis.scoring import score_file, summary, tables
from numviz.errors import InputError
from numviz.losses import LOSSES

RANDOM = np.random.default_rng(0)
TARGET = 10 ** RANDOM.uniform(0, 3, 70_000)


def noisy(spread, rows=200):
    return TARGET[:rows] * np.random.default_rng(int(100 * spread)).lognormal(0, spread, rows)


def report(choices=None, **models):
    frame = pd.DataFrame({f"pred_{name}": values for name, values in models.items()})
    data = frame.assign(target=TARGET[: len(frame)]).to_csv(index=False).encode()
    return summary(score_file(data, **choices or {}))


def compared(target, choices=None, **models):
    frame = pd.DataFrame({"target": target} | {f"pred_{k}": v for k, v in models.items()})
    return summary(score_file(frame.to_csv(index=False).encode(), **choices or {}))


@pytest.mark.parametrize("dodge", [-100, np.nan, "n/a", "inf"])
def test_every_row_counts(dodge):
    result = compared(100, a=[100] * 8 + [dodge] * 92, b=[101] * 100)
    comparison = result["comparison"]
    assert comparison["better"] == "pred_b" and "'pred_a' in 92 rows" in comparison["verdict"]
    assert tables.comparison_rows(result)[1][:5] == ["pred_b", "pred_a", "92", "8", "0"]
    mall = comparison["metrics"]["mall"]
    assert (mall["rows"], mall["means"]["pred_a"], mall["best"]) == (100, None, None)
    assert tables.headline_card(result, result["predictions"][0])[:2] == ("Rows with no MALL", "92")
    assert tables.decade_rows(result, result["predictions"][0])[1][1:3] == ["100", "0 on 8"]


@pytest.mark.parametrize("huge", [[9e4], [1e300], [9e4, 1e7, 1e9]])
def test_huge_errors_do_not_hide_a_model_that_wins_every_row(huge):
    result = compared(100, a=[100.001] * 20, b=huge + [100.002] * (20 - len(huge)))
    assert result["comparison"]["better"] == "pred_a"
    assert result["comparison"]["rivals"]["pred_b"]["p_value"] == pytest.approx(2 / 2**20)


def test_one_huge_error_is_borne_and_named_but_many_are_not():
    comparison = compared(100, a=[1e12] + [100.5] * 49, b=[101] * 50)["comparison"]
    assert comparison["better"] == "pred_a" and "from a few extreme rows" in comparison["verdict"]
    comparison = compared(100, a=[1e12] * 5 + [100.5] * 45, b=[101] * 50)["comparison"]
    assert comparison["better"] is None and "wins 5 and loses 45" in comparison["verdict"]


@pytest.mark.parametrize("rows", [1, 200])
def test_identical_models_are_called_so(rows):
    same = [*noisy(0.1, rows), np.nan]
    comparison = report(a=same, b=same)["comparison"]
    assert comparison["better"] is None
    assert comparison["verdict"].startswith("'pred_a' and 'pred_b' are identical")


def test_several_models():
    good, poor = noisy(0.05), noisy(0.6)
    comparison = report(a=poor, b=good, c=poor, d=noisy(0.5))["comparison"]
    assert (comparison["better"], comparison["identical"]) == ("pred_b", [["pred_a", "pred_c"]])
    comparison = report(a=poor, b=good, c=good)["comparison"]
    assert comparison["better"] is None and "is better than 'pred_a'" in comparison["verdict"]
    comparison = report(a=poor, b=good, c=noisy(0.06))["comparison"]
    assert comparison["better"] is None and "better than 'pred_a'; we" in comparison["verdict"]


def test_models_that_differ_beyond_a_float_are_not_identical():
    rows = "9007199254740992,9007199254740992,9007199254740993\n" * 10
    scores = score_file(f"target,pred_a,pred_b\n{rows}".encode(), extract="last")
    assert (scores.comparison["better"], scores.comparison["identical"]) == ("pred_a", [])


def test_metrics_that_disagree_name_no_winner_until_a_loss_is_chosen():
    random = np.random.default_rng(0)
    target = 10 ** random.uniform(1, 6, 2000)
    models = {"mall": target * random.lognormal(0, 0.05, 2000)}
    models["mse"] = target + random.uniform(0, 2000, 2000)
    comparison = compared(target, **models)["comparison"]
    assert comparison["better"] is None and "The metrics disagree" in comparison["verdict"]
    assert "MAE and MSE for 'pred_mse'" in comparison["verdict"]
    for loss in ("mall", "mse"):
        comparison = compared(target, {"loss": loss}, **models)["comparison"]
        assert comparison["better"] == f"pred_{loss}" and "disagree" in comparison["verdict"]


def test_a_quantile_loss_names_the_model_that_learnt_the_quantile():
    target = np.random.default_rng(0).uniform(0, 100, 2000)
    comparison = compared(target, {"loss": pinball}, median=50, ninth=90)["comparison"]
    assert comparison["better"] == "pred_ninth"


def test_wins_and_chance_match_a_count_over_many_blocks():
    a, b = noisy(0.3, len(TARGET)), noisy(0.31, len(TARGET))
    rival = report({"loss": "ntl"}, a=a, b=b)["comparison"]["rivals"]["pred_b"]
    wins = int((np.abs(a - TARGET) < np.abs(b - TARGET)).sum())
    assert (rival["wins"], rival["defeats"]) == (wins, len(TARGET) - wins)
    assert rival["p_value"] == pytest.approx(2 * stats.binom.sf(wins - 1, len(TARGET), 0.5))


@pytest.mark.parametrize(
    "models",
    [
        {"a": noisy(0.30), "b": noisy(0.31)},
        {"a": TARGET[:7] * 1.01, "b": TARGET[:7] * 9},
        {"a": [1], "b": [2]},
        {"a": [1, np.nan], "b": [np.nan, 1]},
    ],
    ids=["close", "few rows", "one row", "no common row"],
)
def test_it_says_when_it_cannot_tell(models):
    comparison = report(**models)["comparison"]
    assert comparison["better"] is None and "cannot tell" in comparison["verdict"]


def test_failing_to_answer_never_makes_a_winner():
    random, losers = np.random.default_rng(0), 0
    for _ in range(40):
        rows = int(random.integers(8, 120))
        errors = random.normal(0, random.uniform(0.02, 0.3), rows)
        errors[random.random(rows) < random.uniform(0, 0.2)] = 6
        a, b = TARGET[:rows] * np.exp(errors), noisy(0.25, rows)
        if report(a=a, b=b)["comparison"]["better"] != "pred_a":
            losers += 1
            a[np.argsort(-np.abs(errors))[: random.integers(1, rows // 3)]] = random.choice(
                [np.nan, -1]
            )
            assert report(a=a, b=b)["comparison"]["better"] != "pred_a"
    assert losers > 20


@pytest.mark.parametrize(("base", "name"), [(10, "MSLE, base 10"), (np.e, "MSLE, base e")])
def test_the_base_of_msle_is_named(base, name):
    result = report({"base": base}, a=noisy(0.1))
    assert result["msle_base"] == base and name in [row[0] for row in tables.metric_rows(result)]
    assert name in tables.decade_rows(result, result["predictions"][0])[0]


def test_one_missing_row_does_not_hide_a_clear_lead():
    assert report(a=noisy(0.5), b=[np.nan, *noisy(0.05)[1:]])["comparison"]["better"] == "pred_b"


def test_wrong_signs_are_plain(cli, tmp_path):
    (tmp_path / "p.csv").write_text("target,prediction\n8,-8\n250,-250\n-4e5,4e5\n2,2\n")
    _, text, notes = cli("score", tmp_path / "p.csv")
    lines = [line.split() for line in text.splitlines()]
    assert ["MALL", "0", "on", "1", "of", "4", "(25%)"] in lines and [
        "Wrong",
        "signs",
        "3",
    ] in lines
    assert "wrong sign in 3 of 4 rows" in notes and "--loss asinh" in notes
    flags = ["--loss", "asinh", "--set", "scale=2", "--json"]
    result = json.loads(cli("score", tmp_path / "p.csv", *flags)[1])
    expected = 2 * np.arcsinh([4, 125, 2e5]).sum() / np.log(10) / 4
    assert result["metrics"]["asinh"] == pytest.approx(expected)
    assert (result["rows_used"]["asinh"], result["metrics"]["accuracy"]) == (4, 0.25)


def pinball(v, t, *, q=0.9):
    return (q * (t - v)).maximum((q - 1) * (t - v))


@pytest.mark.parametrize("loss", [pinball, "formula:max(q*(t-v), (q-1)*(t-v))", "tilted"])
def test_any_loss_is_scored_and_decides(loss, monkeypatch):
    monkeypatch.setitem(LOSSES, "tilted", numviz.register_loss("tilted", pinball))
    try:
        low, high = TARGET[:200] * 0.8, TARGET[:200] * 1.3
        result = report({"loss": loss, "q": 0.8}, under=low, over=high)
    finally:
        monkeypatch.undo()
        del LOSSES["tilted"]
    [key] = result["losses"]
    oracle = sklearn.mean_pinball_loss(TARGET[:200], low, alpha=0.8)
    assert result["metrics"][key] == pytest.approx(oracle)
    assert (result["comparison"]["metric"], result["comparison"]["better"]) == (key, "pred_over")


def test_a_constant_reaches_the_losses_that_have_it():
    choices = {"loss": ["huber", "formula:gain*abs(v-t)"], "huber.delta": 3, "formula.gain": 2}
    result = report(choices, a=noisy(0.2))
    assert [loss["constants"] for loss in result["losses"].values()] == [{"delta": 3}, {"gain": 2}]
    assert result["metrics"]["mall"] == report(a=noisy(0.2))["metrics"]["mall"]
    with pytest.raises(InputError, match="constant 'delta'"):
        report({"delta": 3}, a=noisy(0.2))


def test_rows_without_a_value_of_a_loss_are_counted():
    result = report({"loss": "log-ratio"}, a=[0, *TARGET[1:10]])
    assert result["rows_used"]["log-ratio"] == 9 and "no finite value for 1" in result["notes"][0]


def test_a_loss_below_zero_is_pointed_out():
    result = report({"loss": "formula:v-t"}, a=[*TARGET[:3] / 2, *TARGET[3:10] * 2])
    assert any("is below 0 for 3 of the rows" in note for note in result["notes"])
