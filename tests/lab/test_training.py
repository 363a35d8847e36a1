import dataclasses
import json
import math
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

from numviz import lab
from numviz.errors import InputError
from numviz.lab import comparison, report
from numviz.lab.results import Result
from numviz.lab.training import _seeded

BRIEF = lab.Recipe(epochs=2)
RELEASE = Path(__file__).parents[1] / "release" / "7051da7"


def same_weights(first, second):
    pairs = zip(first.state_dict().values(), second.state_dict().values(), strict=True)
    return all(a.equal(b) for a, b in pairs)


def result_of(predictions, targets):
    def exact(values):
        return [None if value is None else Decimal(value) for value in values]

    return Result(
        "c",
        "c",
        "test",
        "digit",
        0,
        exact(targets),
        exact(predictions),
        Decimal(10),
        0,
        1,
        1,
        [],
        0,
    )


@pytest.mark.parametrize("name", ["vocab-gm", "dexp", "nst-mall-deferred-triangle"])
def test_the_same_seed_gives_the_same_run(name, toy):
    first, again, other = (lab.train(toy, name, seed=seed, recipe=BRIEF) for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert first.curve == again.curve != other.curve


def test_training_leaves_the_callers_random_numbers_and_threads(toy):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    with torch.no_grad():
        lab.train(toy, recipe=BRIEF)
    assert torch.get_rng_state().equal(state)
    assert torch.get_num_threads() == threads


def test_the_test_split_has_no_say_in_training(toy):
    without = dataclasses.replace(toy, test=())
    assert same_weights(*(lab.train(corpus, "nst", recipe=BRIEF) for corpus in (toy, without)))


def test_early_stopping_keeps_the_best_dev_epoch():
    corpus = lab.load_corpus("synthetic")
    corpus = dataclasses.replace(corpus, train=corpus.train[:200])
    run = lab.train(corpus, "dexp", recipe=lab.Recipe(epochs=99, patience=2, learning_rate=1e-2))
    errors = [epoch.dev_log_mae for epoch in run.curve]
    assert len(errors) == run.best_epoch + 2 < 99
    assert lab.score(lab.evaluate(run, corpus, split="dev")).log_mae == pytest.approx(min(errors))


def test_the_defaults_learn_the_synthetic_corpus():
    corpus = lab.load_corpus("synthetic")
    runs = lab.train(corpus, "median"), lab.train(corpus, recipe=lab.Recipe(epochs=10))
    median, learned = (lab.score(lab.evaluate(run, corpus)) for run in runs)
    assert learned.e_acc > median.e_acc + 0.25
    assert learned.log_mae < median.log_mae / 3


@pytest.mark.parametrize(
    "setting", [{"epochs": 0}, {"learning_rate": math.nan}, {"stop_on": "test"}, {"epochs": 1.5}]
)
def test_a_bad_recipe_is_refused(setting):
    with pytest.raises(InputError):
        lab.Recipe(**setting)


def test_scores_by_hand():
    score = lab.score(result_of([20, 999, None, 5], [20, 1000, 1000, 2]))
    assert (score.e_acc, score.exact, score.invalid, score.n_test) == (0.5, 0.25, 0.25, 4)
    errors = [0, math.log10(1000 / 999), math.log10(2.5)]
    assert score.log_mae == pytest.approx((sum(errors) + 2) / 4)
    assert score.log_mae_of_valid == pytest.approx(sum(errors) / 3)
    wilson = stats.binomtest(2, 4).proportion_ci(2 * stats.norm.cdf(2.58) - 1, "wilson")
    assert score.e_acc_interval == pytest.approx(tuple(wilson))


def test_quantities_are_scored_apart_from_calendar_numbers():
    result = result_of([2019, 2018, 50, 7], [2019, 2018, 5, 7])
    score = lab.score(dataclasses.replace(result, calendar=[True, True, False, False]))
    assert (score.exact, score.log_mae) == (0.75, pytest.approx(0.25))
    assert (score.n_quantities, score.exact_of_quantities) == (2, 0.5)
    assert report.score_row(score)["LogMAE, quantities"] == "0.500"
    assert "LogMAE, quantities" not in report.score_row(lab.score(result))


def test_half_invalid_reads_na():
    score = lab.score(result_of([None, 1], [1, 1]))
    row = report.score_row(score)
    assert (row["E-Acc"], row["LogMAE"], row["invalid"]) == ("NA", "NA", "50.0%")
    assert report.exact_row(score)["log_mae_low"] is None


def test_a_paired_difference_shows_a_gap_that_two_intervals_hide():
    targets = [1] * 40
    better = result_of([10**k for k in range(10)] * 4, targets)
    worse = result_of([2 * 10**k for k in range(10)] * 4, targets)
    assert lab.score(worse).log_mae_interval[0] < lab.score(better).log_mae
    gap = lab.difference([worse], [better])
    assert gap.log_mae_interval == pytest.approx((math.log10(2),) * 2)


def test_phantoms_are_outputs_that_are_no_candidate(toy, monkeypatch):
    run = lab.train(toy, "nst", recipe=BRIEF)
    monkeypatch.setattr(run, "predict", lambda *_: [Decimal(7025), Decimal(25), None, None] * 10)
    assert lab.score(lab.evaluate(run, toy)).phantom == 0.25
    assert lab.score(lab.evaluate(lab.train(toy, "median"), toy)).phantom is None


def test_the_probe_agrees_with_scikit_learn(toy, quick):
    run = lab.train(toy, "dexp", recipe=quick)
    neurons = lab.probe_neurons(run, toy.test).of_decade(3)
    active = run.encoder.neurons([example.text for example in toy.test])[:, 0].detach().numpy()
    fires = (active >= np.sort(active)[:, [-50]]) & (active > 0)
    wanted = np.array([[example.value == 7300] * fires.shape[1] for example in toy.test])
    expected = precision_recall_fscore_support(wanted, fires, zero_division=0)[:3]
    np.testing.assert_allclose(np.concatenate(neurons[:3]), expected)
    assert neurons.f1[neurons.best()] > 0.9


@pytest.mark.parametrize(
    "name", ["mode", "subword", "vocab-21", "dexp", "nst-mall-deferred-triangle", "xval-mall"]
)
def test_a_saved_run_predicts_the_same(name, toy, tmp_path):
    run = lab.train(toy, name, recipe=BRIEF)
    lab.save_run(run, tmp_path / "run.safetensors")
    reopened = lab.load_run(tmp_path / "run.safetensors")
    texts = [example.text for example in toy.test] + ["[MASK]", "Unseen wörds [mask] 5"]
    assert reopened.predict(texts) == run.predict(texts)
    assert reopened.curve == run.curve
    assert [path.name for path in tmp_path.iterdir()] == ["run.safetensors"]


def test_other_files_and_later_formats_are_refused(toy, tmp_path):
    path = tmp_path / "run"
    lab.save_run(lab.train(toy, recipe=BRIEF), path)
    good = path.read_bytes()
    half, old = len(good) // 2, (RELEASE / "run.safetensors").read_bytes()
    torch.save({"a": 1}, path)
    for data, cause in [
        (path.read_bytes(), "not a numviz run"),
        (b"", "not a numviz run"),
        (good[:-9], "damaged"),
        (safetensors.torch.save({"a": torch.ones(1)}), "not a numviz run"),
        (good.replace(b'version\\": 2', b'version\\": 3'), "run format '3'"),
        (good[:half] + bytes(len(good) - half), "damaged"),
        (good[:-1] + bytes([good[-1] ^ 1]), "damaged"),
        (good.replace(b"vocab-gm", b"vocab-am"), "damaged"),
        (old[: len(old) // 2].ljust(len(old), b"\0"), "damaged"),
    ]:
        path.write_bytes(data)
        with pytest.raises(InputError, match=cause):
            lab.load_run(path)


def test_an_interrupted_comparison_resumes(toy, tmp_path, monkeypatch):
    trained = []

    def counting(corpus, name, **options):
        trained.append((name, options["seed"]))
        return lab.train(corpus, name, **options)

    def compare(recipe=BRIEF):
        return lab.compare(toy, ["dexp", "digit"], [0, 1], recipe=recipe, folder=tmp_path)

    monkeypatch.setattr(comparison, "train", counting)
    interrupted = compare()
    before = [next(interrupted) for _ in range(3)]
    assert list(compare())[:3] == before
    assert trained == [("dexp", 0), ("dexp", 1), ("digit", 0), ("digit", 1)]

    kept = next(tmp_path.glob("digit-0-*"))
    assert json.loads(kept.read_text())["version"] == 2
    kept.write_text("{")
    assert list(compare())[2].predictions == before[2].predictions
    next(compare(lab.Recipe(epochs=1)))
    assert trained[4:] == [("digit", 0), ("dexp", 0)]


@pytest.mark.gpu
@pytest.mark.parametrize("name", lab.DECODERS)
def test_every_decoder_trains_on_cuda(name, toy):
    run = lab.train(toy, name, recipe=BRIEF, device="cuda")
    assert lab.score(lab.evaluate(run, toy)).n_test == 40


def test_seeding_a_run_leaves_accelerators_that_it_does_not_use_alone(monkeypatch):
    reseeded = []
    monkeypatch.setattr(torch.cuda, "manual_seed_all", reseeded.append)
    monkeypatch.setattr(torch.mps, "manual_seed", reseeded.append)
    before = torch.get_rng_state()
    with _seeded(3, torch.device("cpu"), one_thread=True):
        assert torch.rand(1) == torch.rand(1, generator=torch.Generator().manual_seed(3))
    assert not reseeded and torch.equal(torch.get_rng_state(), before)
