import csv
import io
import json
import re

import pytest

QUICK = ("--epochs", 8, "--learning-rate", 0.01)


def test_train_save_and_predict(cli, toy_file, tmp_path):
    run = tmp_path / "new" / "toy.safetensors"
    status, out, err = cli("train", toy_file, "--decoder", "digit", *QUICK, "--save", run, "--json")
    scores = json.loads(out)
    assert (status, scores["e_acc"], scores["log_mae"], scores["n_test"]) == (0, 1, 0, 48)
    assert "168 train, 24 dev, 48 test" in err
    sentence = "As she says, the house is [MASK] units."
    assert cli("predict", run, sentence)[1] == "As she says, the house is [7,300] units.\n"
    assert json.loads(cli("predict", run, sentence, "--json")[1]) == [
        {"text": sentence, "value": "7300"}
    ]
    assert "has no [MASK]" in cli("predict", run, "No gap.")[2]


def test_train_prints_for_people_and_probes(cli, toy_file):
    out = cli("train", toy_file, *QUICK, "--probe", 3)[1]
    assert re.search(r"E-Acc +100.0% \[87.8, 100.0]", out)
    assert "precision 1.00" in out


def test_train_on_one_corpus_and_test_on_another(cli, toy_file, tmp_path):
    other = tmp_path / "other.txt"
    other.write_text("They say the dog is 40 units. We say the moon is 7 units.")
    scores = json.loads(cli("train", toy_file, "--test", other, *QUICK, "--json")[1])
    assert (scores["test_corpus"], scores["n_test"], scores["e_acc"]) == ("other.txt", 2, 0.5)


def test_bench_gives_one_table_in_three_forms(cli, toy_file, tmp_path):
    command = ("bench", toy_file, "--decoders", "median", "--pairs", "vocab-gm:median", *QUICK)
    command += ("--seeds", 2, "--out", tmp_path / "runs")
    text = cli(*command)[1]
    assert "mean of 2 seeds" in text
    assert "| vocab-gm − median |" in text
    assert len(list((tmp_path / "runs").iterdir())) == 4
    data = json.loads(cli(*command, "--json")[1])
    rows = list(csv.DictReader(io.StringIO(cli(*command, "--csv")[1])))
    assert [row["decoder"] for row in rows] == ["median", "vocab-gm"]
    assert [float(row["log_mae"]) for row in rows] == [score["log_mae"] for score in data["scores"]]
    assert data["differences"][0]["log_mae_interval"][1] < 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train missing.jsonl", "missing.jsonl"),
        ("train synthetic --decoder dex", "Did you mean dexp"),
        ("train synthetic --seed -1", "A seed is"),
        ("train synthetic --epochs 0", "Epochs must"),
        ("train synthetic --probe 17", "decade 17"),
        ("train synthetic --device tpu", "Unknown device"),
        ("train synthetic --save .", "is a folder"),
        ("train toy.jsonl --save toy.jsonl", "the corpus itself"),
        ("train synthetic --save toy.jsonl/run", "toy.jsonl/run"),
        ("train synthetic --decoder nst-mall --set delta=2", "has the constant 'delta'"),
        ("train synthetic --decoder nst-formula:abs(v-", "▸"),
        ("bench synthetic --readouts mean", "Unknown read-out"),
        ("bench synthetic --seeds 0", "--seeds"),
        ("bench synthetic --pairs dexp", "A pair is"),
        ("predict toy.jsonl [MASK]", "not a numviz run"),
        ("predict missing [MASK]", "no file"),
    ],
)
def test_bad_input_gives_one_message(arguments, cause, cli, toy_file, monkeypatch):
    monkeypatch.chdir(toy_file.parent)
    status, out, err = cli(*arguments.split())
    assert (status, out) == (2, "")
    assert cause in err.splitlines()[-1]


def test_bench_reads_one_model_in_several_ways_and_takes_formulas(cli, toy_file, tmp_path):
    formula = "digit-formula:max(v,t)-min(v,t)+k*abs(v-t)"
    command = ("bench", toy_file, "--decoders", f"digit,{formula}", "--pairs", f"{formula}:digit")
    command += ("--epochs", 2, "--seeds", 1, "--out", tmp_path / "runs", "--set", "k=2", "--json")
    data = json.loads(cli(*command, "--readouts", "mode,median")[1])
    assert [(score["decoder"], score["readout"]) for score in data["scores"]] == [
        (name, readout) for readout in ("mode", "median") for name in ("digit", formula)
    ]
    assert [gap["decoder"] for gap in data["differences"]] == [formula] * 2
    assert len(list((tmp_path / "runs").iterdir())) == 2


def test_the_decoders_and_the_registered_losses_are_listed(own_loss, cli):
    own_loss("my_gap", lambda v, t, q=0.5: q * (v - t).abs())
    assert "xval-LOSS" in cli("decoders")[1]
    [line] = [line for line in cli("losses")[1].splitlines() if line.startswith("my_gap ")]
    assert line.endswith("q=0.5")
