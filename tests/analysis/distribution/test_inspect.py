"""`numviz inspect`, on a toy model in a folder."""

import json
import re

import pandas as pd
import pytest

from numviz.analysis import distribution
from numviz.cli import main
from numviz.hf import number_distribution, pretrained
from numviz.hf.numbers import load_causal
from tests.analysis.distribution.toys import random_model
from tests.hf.architectures import tiny

PROMPTS = ["x", "mil ", "lion,x", "-x", "no $"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, letters):
    path = tmp_path_factory.mktemp("model")
    random_model(letters).save_pretrained(path)
    letters.save_pretrained(path)
    return str(path)


@pytest.fixture
def inspect(folder, capsys):
    def run(*words, model=folder):
        status = main(["inspect", model, "--width", "12", *map(str, words)])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def prompts(tmp_path):
    rows = [{"prompt": prompt, "target": 10 + at} for at, prompt in enumerate(PROMPTS)]
    (path := tmp_path / "prompts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return path


def test_json_is_what_python_gives(inspect, folder):
    status, out, _ = inspect("x", "--target", "1,200", "--json", "--loss", "asinh", "--seed", 3)
    record = json.loads(out)
    numbers = number_distribution(*load_causal(folder), "x", width=12, seed=3)
    assert (status, record["version"], record["target"]) == (0, 1, 1200)
    assert record["values"] == numbers.values.tolist()
    assert record["probabilities"] == numbers.probabilities.tolist()
    for name in ("number_probability", "mode", "median", "greedy"):
        assert record[name] == getattr(numbers, name)
    assert record["expected_loss"] == numbers.expected_loss("asinh", 1200)


@pytest.mark.parametrize(
    ("name", "start"), [("a.svg", "<?xml"), ("a.html", "<!"), ("a.csv", "dis")]
)
def test_it_prints_and_writes_the_figure_over_nothing_of_the_users(inspect, tmp_path, name, start):
    (path := tmp_path / name).write_text("mine")
    assert inspect("x", "--out", path)[0] == 2 and path.read_text() == "mine"
    status, out, _ = inspect("x", "--out", path, "--force")
    assert status == 0 and out.startswith("A number") and "Median" in out
    assert path.read_text("utf-8").startswith(start)


def test_score_reads_the_answers_as_they_are(inspect, folder, prompts, tmp_path, capsys):
    out = tmp_path / "answers.csv"
    assert inspect("--prompts", prompts, "--out", out)[0] == 0
    table = pd.read_csv(out)
    expected = [number_distribution(*load_causal(folder), prompt, width=12) for prompt in PROMPTS]
    assert table.pred_median.tolist() == [numbers.median for numbers in expected]
    assert table.target.tolist() == [10, 11, 12, 13, 14]
    assert main(["score", str(out), "--json"]) == 0
    scored = capsys.readouterr().out
    models = re.findall(r'"name": "(\w+)",\s+"role": "model"', scored)
    assert models == ["pred_greedy", "pred_mode", "pred_median"]


def test_a_csv_keeps_the_space_that_ends_a_prompt(inspect, tmp_path):
    (path := tmp_path / "prompts.csv").write_text('Prompt;Target\nx 1 ;1,5\n"x 2 ";2,25\n')
    out = tmp_path / "answers.csv"
    assert inspect("--prompts", path, "--out", out)[0] == 0
    assert pd.read_csv(out).iloc[:, :2].to_numpy().tolist() == [["x 1 ", 1.5], ["x 2 ", 2.25]]


def test_an_interrupted_run_goes_on_from_its_rows(inspect, prompts, tmp_path, monkeypatch):
    whole, resumed = tmp_path / "whole.csv", tmp_path / "resumed.csv"
    inspect("--prompts", prompts, "--out", whole)
    asked = []

    def ask(model, tokenizer, prompt, **options):
        asked.append(prompt)
        if len(asked) == 4:
            raise KeyboardInterrupt
        return number_distribution(model, tokenizer, prompt, **options)

    monkeypatch.setattr(distribution, "number_distribution", ask)
    assert inspect("--prompts", prompts, "--out", resumed)[0] == 130
    assert len(pd.read_csv(resumed)) == 3
    status, _, err = inspect("--prompts", prompts, "--out", resumed)
    assert status == 0 and "3 of 5 rows are done" in err
    assert asked == PROMPTS[:4] + PROMPTS[3:] and resumed.read_bytes() == whole.read_bytes()


def test_answers_of_another_run_are_neither_reused_nor_lost(inspect, prompts, tmp_path, letters):
    out, model = tmp_path / "answers.csv", tmp_path / "model"
    letters.save_pretrained(model)

    def refusal(*words):
        kept = out.read_bytes()
        status, _, err = inspect("--prompts", prompts, "--out", out, *words, model=str(model))
        assert status == 2 and out.read_bytes() == kept
        return err

    random_model(letters).save_pretrained(model)
    inspect("--prompts", prompts, "--out", out, model=str(model))
    assert "other settings" in refusal("--seed", 1)
    prompts.write_text(prompts.read_text().replace("mil", "nil"))
    assert "other prompts" in refusal()
    random_model(letters, seed=1).save_pretrained(model)
    pretrained.loaded.cache_clear()
    assert "another model" in refusal()
    out.write_text("mine")
    assert "did not write" in refusal()
    assert inspect("--prompts", prompts, "--out", out, "--force")[0] == 0


def test_bad_input_gets_a_message_before_any_work(inspect, tmp_path, letters):
    (path := tmp_path / "prompts.csv").write_text("prompt,target\nx,1\nx 19,2\n")
    tiny("BertForMaskedLM").save_pretrained(tmp_path / "bert")
    out = tmp_path / "answers.csv"
    for (status, _, err), cause in [
        (inspect("--prompts", path, "--out", out), "Line 3 of the prompts: The prompt ends inside"),
        (inspect("--prompts", path, "--out", path, "--force"), "is the file of prompts"),
        (inspect("--prompts", path), "needs --out"),
        (inspect(), "either one PROMPT"),
        (inspect(""), "is empty"),
        (inspect("x", "--chat"), "no chat template"),
        (inspect("x", "--out", "figure.doc"), "ends in .png"),
        (inspect("x", model=str(tmp_path / "bert")), "a masked model"),
    ]:
        assert status == 2 and cause in err
    assert not out.exists()


def test_it_says_once_that_a_sampled_result_is_rough(inspect, prompts, tmp_path):
    _, out, err = inspect("x")
    assert "A larger width" in out and "A larger width" not in err
    assert inspect("x", "--json")[2].count("A larger width") == 1
    assert "A larger --width" in inspect("--prompts", prompts, "--out", tmp_path / "a.csv")[2]
