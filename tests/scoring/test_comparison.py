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


@pytest.mark.parametrize(("count", "confidence"), [(2, 0.99), (3, 1 - 0.01 / 3)])
def test_paired_intervals_match_scipy_on_the_common_rows(count, confidence):
    models = {name: noisy(0.3 - 0.1 * at, len(TARGET)) for at, name in enumerate("abc"[:count])}
    models["a"][::7] = np.nan
    comparison = report(**models)["comparison"]
    best, common = "abc"[count - 1], ~np.isnan(models["a"])
    gaps = {name: np.abs(values - TARGET)[common] for name, values in models.items()}
    mae = comparison["metrics"]["mae"]
    assert (mae["rows"], mae["best"], comparison["better"]) == (common.sum(), *[f"pred_{best}"] * 2)
    assert mae["means"]["pred_a"] == pytest.approx(gaps["a"].mean())
    interval = stats.ttest_rel(gaps["a"], gaps[best]).confidence_interval(confidence)
    assert mae["differences"]["pred_a"]["interval"] == pytest.approx(tuple(interval))


@pytest.mark.parametrize(
    "models",
    [
        {"a": noisy(0.30), "b": noisy(0.31)},
        {"a": TARGET[:5] * 1.01, "b": TARGET[:5] * 9},
        {"a": TARGET[:50], "b": TARGET[:50]},
        {"a": [1, np.nan], "b": [np.nan, 1]},
    ],
    ids=["close", "few rows", "equal", "no common row"],
)
def test_it_says_when_it_cannot_tell(models):
    comparison = report(**models)["comparison"]
    assert comparison["better"] is None and "cannot tell" in comparison["verdict"].lower()


@pytest.mark.parametrize("dodge", [np.nan, -1.0])
def test_leaving_out_the_worst_rows_wins_nothing(dodge):
    honest, wild = noisy(0.3), noisy(0.6)
    is_bad = np.abs(np.log(wild / TARGET[:200])) > 0.15
    result = report(honest=honest, picky=np.where(is_bad, dodge, wild))
    first, second = result["predictions"]
    assert second["metrics"]["mall"] < first["metrics"]["mall"]
    assert result["comparison"]["better"] is None
    assert "rows that it leaves out" in result["comparison"]["verdict"]
    assert tables.share_text(result, second, "mall").startswith(f"{(~is_bad).sum()} of 200 (")


def test_one_missing_row_does_not_hide_a_clear_lead():
    assert report(a=noisy(0.5), b=[np.nan, *noisy(0.05)[1:]])["comparison"]["better"] == "pred_b"


def test_wrong_signs_are_plain(cli, tmp_path):
    (tmp_path / "p.csv").write_text("target,prediction\n8,-8\n250,-250\n-4e5,4e5\n2,2\n")
    _, text, notes = cli("score", tmp_path / "p.csv")
    lines = [line.split() for line in text.splitlines()]
    assert ["MALL", "0", "1", "of", "4", "(25%)"] in lines and ["Wrong", "signs", "3"] in lines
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
