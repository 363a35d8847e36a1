"""The scripts behind docs/lab-results.md, on small files in the published formats."""

import csv
import gzip
import json
import math
import re
import tarfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from numviz import lab
from numviz.errors import InputError
from numviz.lab.corpus import SPLITS
from numviz.nn import CrossEntropyWithNumberLoss
from scripts.lab import causal, causal_model, corpora, summary, tuning
from tests.lab.test_training import result_of

DOCS = Path(__file__).parents[2] / "docs"
NAMES = [f"Item{chr(97 + k)}" for k in range(10)]


@pytest.fixture
def published(tmp_path):
    reports = [
        {
            "table": {"uid": name},
            "paragraphs": [{"text": f"{name} cost $2.5 million. {name} fell by 4% in 2019."}],
        }
        for name in NAMES
    ]
    (tmp_path / "tatqa_dataset_dev.json").write_text(json.dumps(reports[:5]))
    zipped = gzip.compress(json.dumps(reports[5:]).encode())
    (tmp_path / "tatqa_dataset_test.json.gz").write_bytes(zipped)
    for part, names in {"train": NAMES[:6], "val": NAMES[6:8], "test": NAMES[8:]}.items():
        problems = [
            {"question": name, "context": f"CONTEXT:=F1: {name} is 3e8 m=F2: {name} is 1e30 kg"}
            for name in names
        ]
        (tmp_path / f"{part}_realfp.json").write_text(json.dumps(problems))
    texts = tmp_path / "MeasEval" / "data" / "train" / "text"
    texts.mkdir(parents=True)
    for name in NAMES:
        for paragraph in (1, 2):
            (texts / f"{name}-{paragraph}.txt").write_text(f"{name} is {paragraph} mm wide.")
    return tmp_path


def test_the_corpora_are_split_by_document(published, tmp_path):
    built = {
        path.stem: lab.load_corpus(path) for path in corpora.build(published, tmp_path / "out")
    }
    values = {name: {example.value for example in corpus.test} for name, corpus in built.items()}
    assert values == {"finance": {2_500_000, 4, 2019}, "science": {1, 2}, "fermi": {3 * 10**8}}
    for corpus in built.values():
        documents = [{example.text[:5] for example in getattr(corpus, split)} for split in SPLITS]
        assert [*map(len, documents)] == [7, 1, 2]


def test_measeval_is_read_from_its_archive_too_and_a_missing_file_is_named(published):
    (packed := published / "packed").mkdir()
    with tarfile.open(packed / "measeval.tar.gz", "w:gz") as archive:
        archive.add(published / "MeasEval" / "data", "data")
    assert list(corpora.science(packed)) == list(corpora.science(published))
    with pytest.raises(InputError, match=r"tatqa_dataset_dev\.json"):
        list(corpora.finance(packed))


def test_calculations_are_distinct_and_have_a_positive_result():
    answer = "<<48/2=24>> <<48/2.0=24>> <<.5*3=1.50>> <<5=5>> <<2-3=-1>> <<2-2=0>> <<x+1=3>>"
    corpus = causal.calculations(json.dumps({"answer": answer}))
    rows = sorted(example for split in SPLITS for example in getattr(corpus, split))
    assert rows == [("0.5*3=", Decimal("1.5")), ("48/2=", 24)]


@pytest.mark.parametrize("kind", [causal_model.Digits, causal_model.PlacedDigits])
def test_the_causal_model_writes_what_it_was_taught(kind):
    steps = {"12*10=": "120", "1/20=": "0.05", "7+100=": "107"}
    examples, tokenizer = [lab.Example(*step) for step in steps.items()], kind()
    examples = [example._replace(value=Decimal(example.value)) for example in examples]
    criterion = CrossEntropyWithNumberLoss(tokenizer.vocabulary, "mall", 0.1)
    model = causal_model.train(examples, tokenizer, criterion, seed=0, epochs=80)
    assert causal_model.generate(model, tokenizer, [*steps]) == [e.value for e in examples]


@pytest.mark.parametrize(("best", "ends"), [(0.003, (3e-4, 3)), (30, (0.3, 300))])
def test_tuning_widens_its_range_until_the_best_weight_is_inside(best, ends):
    tried = tuning.tune(lambda weight: result_of([weight], [best]), range(-1, 2, 2))
    assert (tuning.best_weight(tried), min(tried), max(tried)) == (best, *ends)


def test_the_paired_interval_is_the_normal_one_over_rows_and_widens_with_seeds():
    rows = np.random.default_rng(1).normal(0.1, 1, 2000)
    mean, (low, high) = summary.paired(np.tile(rows, (3, 1)))
    half = stats.norm.ppf(0.995) * rows.std() / math.sqrt(len(rows))
    assert (low, high) == pytest.approx((mean - half, mean + half), abs=half / 8)
    low, high = summary.paired(rows + np.array([[-0.5], [0], [0.5]]))[1]
    assert high - low > 10 * half


def test_the_results_page_says_what_its_csv_says():
    rows = list(csv.DictReader((DOCS / "lab-results.csv").read_text().splitlines()))
    page = (DOCS / "lab-results.md").read_text()
    for method, arm in causal.ARMS.items():
        own = [row for row in rows if (row["corpus"], row["method"]) == ("gsm8k", method)]
        errors = [
            float(r["log_mae"]) for r in own if (r["split"], r["readout"]) == ("test", "greedy")
        ]
        printed = re.search(rf"\| {re.escape(arm.title)} +\| ([\d.]+)", page)[1]
        assert (len(errors), float(printed)) == (3, pytest.approx(np.mean(errors), abs=6e-4))
    tried = {}
    for row in rows:
        if row["split"] == "dev":  # Of two rows, the later one is that of the quantities.
            errors = tried.setdefault((row["corpus"], row["method"]), {})
            errors[float(row["weight"])] = float(row["log_mae"])
    assert len(tried) == 4 + 3 * 7
    for method, errors in tried.items():
        assert min(errors) < min(errors, key=lambda w: (errors[w], -w)) < max(errors), method
