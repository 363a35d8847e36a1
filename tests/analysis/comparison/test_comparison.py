"""The comparison of losses against a plain torch loop, `numviz score` and known winners."""

import contextlib
import io
import json
import time

import numpy as np
import pandas as pd
import pytest
import torch

from numviz import InputError, compare_losses, judge_losses, prepare_table
from numviz.analysis.comparison import ComparisonJob, ComparisonSettings, decade_table
from numviz.analysis.comparison.training import RATES
from numviz.analysis.landscape import open_landscape
from numviz.analysis.scoring import score_file
from numviz.cli import main
from numviz.jobs import JobQueue, State
from numviz.reading.questions import Question
from numviz.reading.tables import ReadOptions

STEPS = 40


def houses(rows=300, seed=0):
    random = np.random.default_rng(seed)
    area, town = 10 ** random.uniform(0, 4, rows), random.choice(["Ash", "Elm", "Oak"], rows)
    price = area * np.where(town == "Oak", 100, 1) * random.lognormal(0, 0.2, rows)
    age = np.where(random.random(rows) < 0.2, np.nan, random.integers(0, 90, rows))
    return pd.DataFrame({"area": area, "town": town, "age": age, "price": price})


def compared(table, losses=("mall",), **more):
    return compare_losses(table, "price", losses, **{"steps": STEPS, "device": "cpu"} | more)


def run_script(script):
    names = {}
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(script, names)
    return names, printed.getvalue().strip()


TARGETS = {
    "positive": lambda price: price,
    "zeros": lambda price: price.where(price > 10, 0),
    "signed": lambda price: price * np.where(price > 1000, -1, 1),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("targets", "output", "losses"),
    [
        ("positive", "log", ["mall", "formula:abs(log(v/t))^p"]),
        ("zeros", "linear", ["mall", "huber"]),
        ("signed", "log", ["asinh"]),
        ("signed", "linear", ["mse"]),
    ],
)
def test_the_script_is_a_plain_loop_with_the_same_result(tmp_path, targets, output, losses):
    table, file = houses(), tmp_path / 'it\'s "a" table.csv'
    table.assign(price=TARGETS[targets](table.price)).to_csv(file, index=False, sep=";")
    reading = {"ignore": ["age"], "seed": 5, "options": ReadOptions(separator="semicolon")}
    found = compared(file, losses, output=output, **reading)
    names, printed = run_script(found.python())
    assert printed == found.verdict
    assert list(names["predictions"]) == [*losses, "baseline"]
    for name, theirs in names["predictions"].items():
        assert found.predictions[name] == pytest.approx(theirs, rel=1e-5)
    assert (found.predictions[losses[0]].min() < 0) == (targets == "signed")


def test_each_loss_gets_the_rate_that_a_plain_loop_finds_best_on_the_validation_rows():
    file = houses().to_csv(index=False).encode()
    found = compared(file, ["ntl"])
    names, _ = run_script(found.python(file))
    rows, y = found.data.validation, names["y"]
    with_each_rate = [
        [(names["train"]("ntl", rate, seed)(rows) - y[rows]).abs().tolist() for seed in range(3)]
        for rate in RATES
    ]
    means = np.mean(with_each_rate, axis=(1, 2))
    assert found.report["losses"]["ntl"]["validation"] == pytest.approx(means, rel=1e-5)
    assert found.report["losses"]["ntl"]["rate"] == RATES[means.argmin()]


def test_nothing_is_learnt_from_the_held_out_rows():
    table = houses()
    before = compared(table)
    changed, kept = before.data.held_out[::2], before.data.held_out[1::2]
    table.loc[changed] = [1e12, "Yew", -5, -1e9]
    after = compared(table)
    assert np.array_equal(np.delete(after.data.x, changed, 0), np.delete(before.data.x, changed, 0))
    for name, loss in before.report["losses"].items():
        assert after.report["losses"][name]["validation"] == loss["validation"]
        assert np.array_equal(after.predictions[name][:, 1::2], before.predictions[name][:, 1::2])
    assert len(kept) == 30


def test_a_run_depends_on_no_other_loss_no_unit_and_no_random_state():
    table, state = houses(), torch.get_rng_state()
    alone = compared(table, "mse").predictions["mse"]
    with torch.no_grad():
        tiny = compared(table.assign(price=table.price * 1e-20), ["mall", "mse"])
    assert tiny.predictions["mse"] * 1e20 == pytest.approx(alone, rel=1e-3)
    assert torch.equal(state, torch.get_rng_state())


def test_score_reads_the_predictions_as_they_are_and_agrees():
    table = houses()
    found = compared(table, ["log-ratio", "formula:abs(v-t)/t", lambda v, t: (v - t).abs()])
    scores = score_file(found.predictions_csv().encode())
    assert len(scores.models) == 4
    for model, loss in zip(scores.models, found.report["losses"].values(), strict=True):
        assert loss["means"] == {key: model.means[key] for key in loss["means"]}
    rows = pd.read_csv(io.StringIO(found.predictions_csv()))
    assert rows.target.tolist() == pytest.approx(table.price[rows.line - 2].tolist())
    errors = abs(np.log10(rows.pred_baseline / rows.target))
    by_decade = errors.groupby(np.floor(np.log10(rows.target))).mean()
    parts = found.report["losses"]["baseline"]["by_decade"]
    assert [part["means"]["log_mae"] for part in parts] == pytest.approx(by_decade.tolist())


def test_squared_error_on_a_linear_output_loses_over_many_decades():
    found = compared(houses(), ["mse"], output="linear", steps=150)
    assert found.report["metrics"]["log_mae"]["winner"] == "baseline"
    assert found.report["losses"]["baseline"]["means"]["log_mae"] < 0.15
    assert found.chart().panels and "MALL does not" not in found.verdict


def test_the_landscape_is_centred_on_the_trained_network():
    found = compared(houses())
    x = torch.from_numpy(found.data.x).double()
    v = found.model("baseline")(x).detach().numpy()
    assert v[found.data.held_out] == pytest.approx(found.predictions["baseline"][0])
    squares = np.log(v / found.data.y)[found.data.training] ** 2
    assert found.landscape("baseline", size=3).centre["Baseline"] == pytest.approx(squares.mean())


def off_by(*factors):
    return [np.geomspace(1, 1e6, 100) * factor for factor in factors]


@pytest.mark.parametrize(
    ("mall", "baseline", "winner", "words"),
    [
        ((1.1, 1.2, 1.3), (2, 3, 4), "mall", "MALL beats the baseline"),
        ((2, 3, 4), (1.1, 1.2, 1.3), "baseline", "Training with the baseline gives the best"),
        # The median is better in every row, but one seed is not.
        ((1.1, 1.2, 3.5), (2, 3, 4), None, "MALL does not beat the baseline"),
        ((1.1, 1.2, 3.5), (2, 3, 4), None, "and does not lose to it: no gap is clear."),
        ((2, 3, 4), (1.1, 1.2, 1.3), "baseline", "on the logarithm, by any metric."),
        (
            (2, 2, 2),
            (2, 2, 2),
            None,
            "We cannot tell which loss gives the best result by any metric",
        ),
    ],
)
def test_a_winner_must_win_with_every_seed(mall, baseline, winner, words):
    found = judge_losses(*off_by(1), {"mall": off_by(*mall), "baseline": off_by(*baseline)})
    assert found["metrics"]["log_mae"]["winner"] == winner and words in found["verdict"]


def test_metrics_can_have_different_winners_and_few_rows_have_none():
    [y] = off_by(1)
    runs = {"mall": [y * 1.1] * 3, "ntl": [y + 50] * 3, "mse": [y * 1.1] * 3, "asinh": [y * 9] * 3}
    metrics = judge_losses(y, runs)["metrics"]
    assert metrics["mae"]["winner"] == "ntl" and metrics["log_mae"]["winner"] is None
    assert not {"ntl", "asinh"} & {*metrics["msle"]["best"]}
    few = judge_losses(y[:4], {"mall": [y[:4] * 1.1] * 3, "ntl": [y[:4] * 9] * 3})
    assert not any(metric["winner"] for metric in few["metrics"].values())


@pytest.mark.parametrize("wins", [64, 75])
def test_the_duel_with_the_baseline_is_as_strict_as_the_whole_verdict(wins):
    """64 of 100 rows are clear for one pair, but not for one of six."""
    [y] = off_by(1)
    runs = {"mall": y * np.where(np.arange(100) < wins, 1.9, 2.1), "baseline": y * 2}
    runs |= {"ntl": y * 9, "mse": y * 10}
    found = judge_losses(y, {name: [v] * 3 for name, v in runs.items()})
    winner = "mall" if wins == 75 else None
    assert found["metrics"]["log_mae"]["winner"] == winner
    assert found["mall_against_baseline"]["log_mae"] == winner


def test_losses_with_no_value_are_named_and_the_baseline_stays():
    table = houses()
    zeros = compared(table.assign(price=TARGETS["zeros"](table.price)), ["mall", "log-ratio"])
    assert list(zeros.predictions) == ["mall", "baseline"]
    assert "ratio| is left out" in zeros.report["notes"][-1]
    assert decade_table(zeros.report).rows[-1][0] == "0 or less"
    with pytest.raises(InputError, match=r"MALL is left out.*asinh"):
        compared(table.assign(price=-table.price))


def test_every_row_is_used_or_named():
    table = houses(100).astype({"age": object, "price": object})
    table.loc[3, "price"], table.loc[:70, "age"] = "n/a", "unknown"
    table["sold"] = pd.date_range("2020-01-01", periods=100).astype(str)
    table.loc[10:30, "sold"] = "not yet"
    table["name"], table["zip"] = [f"house {'i' * n}" for n in range(100)], [10115, 80331] * 50
    table.loc[100, ["town", "price", "area"]] = "Total", table.price.drop(3).sum(), table.area.sum()
    data = prepare_table(table, "price", categories=["zip"])
    assert data.left_out == [5, 102] and np.isfinite(data.x).all()
    assert sorted([*data.training, *data.validation, *data.held_out]) == list(range(99))
    assert [tuple(column.values()) for column in data.columns] == [
        ("area", "numbers, in decades", 1),
        ("town", "categories", 3),
        ("age", "numbers", 2),
        ("sold", "dates", 2),
        ("name", "categories", 0),
        ("zip", "categories", 2),
    ]
    notes = " ".join(data.notes)
    assert all(
        words in notes for words in ("line 5", "line 102", "'unknown'", "'not yet'", "same: 'name'")
    )


def test_what_the_file_leaves_open_is_asked():
    rows = "".join(f"{n};{n},250\n" for n in range(1, 30))
    with pytest.raises(Question, match="--decimal"):
        prepare_table(f"x;y\n{rows}".encode(), "y")
    mixed = pd.DataFrame({"x": range(30), "y": [f"{'$€'[n % 2]}{n * n}" for n in range(30)]})
    with pytest.raises(Question, match="--same-unit"):
        prepare_table(mixed, "y")
    assert prepare_table(mixed, "y", same_unit=True).y[-1] == 841


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (houses(19), {}, "needs 20 rows"),
        (houses().assign(price=7), {"keep_totals": True}, "same number"),
        (houses().assign(price="dear"), {}, "has 0"),
        (houses().drop(columns="price"), {}, "no column 'price'"),
        (houses()[["price"]].assign(all=1), {}, "nothing to learn"),
        (houses(), {"inputs": ["price"]}, "both"),
        (houses(), {"steps": 1}, "every training row"),
        (houses(), {"output": "cubic"}, "log or linear"),
        (houses(), {"losses": []}, "1 to 10"),
        (houses(), {"seed": -1}, "seed"),
        (np.ones((30, 2)), {}, "DataFrame"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_its_cause(table, options, cause):
    with pytest.raises(InputError, match=cause):
        compared(table, **options)


def test_the_command_prints_the_report_and_replaces_no_file_of_the_user(tmp_path, capsys):
    file, out = tmp_path / "houses.csv", tmp_path / "out.csv"
    houses().to_csv(file, index=False)
    out.write_text("mine")
    words = ["fit", str(file), "--target", "price", "--loss", "mall", "--steps", str(STEPS)]
    words += ["--device", "cpu"]
    assert main([*words, "--out", str(out)]) == 2 and out.read_text() == "mine"
    assert main([*words, "--script", str(file), "--force"]) == 2
    assert main([*words, "--out", str(out), "--force", "--json"]) == 0
    found = compared(file)
    assert json.loads(capsys.readouterr().out) == found.report and found.report["version"] == 1
    assert out.read_text() == found.predictions_csv()
    assert main(words) == 0 and found.verdict in capsys.readouterr().out


@pytest.mark.slow
def test_a_job_gives_what_this_process_gives_and_can_be_cancelled():
    def wait_for(condition):
        deadline = time.monotonic() + 300
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def submit(visitor, steps):
        reading = {"target": "price", "steps": steps}
        return queue.submit(ComparisonJob(lambda: file, "a.csv", settings, reading), visitor)

    file, queue = houses().to_csv(index=False).encode(), JobQueue()
    settings = ComparisonSettings(losses=("formula:abs(v-t)",))
    long, short = submit("a", 100_000), submit("b", STEPS)
    wait_for(lambda: long.share > 0)
    queue.cancel("a")
    wait_for(lambda: not short.is_active)
    assert (long.state, long.findings, short.state) == (State.STOPPED, None, State.DONE)
    assert short.findings.report["verdict"] == compared(file, settings.losses).verdict
    assert len(open_landscape(short.findings.landscape).values) == 2
