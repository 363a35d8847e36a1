import dataclasses
import math
from decimal import Decimal

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from numviz import lab
from numviz.lab import bins
from numviz.lab.decoders import Setup
from numviz.lab.spelling import SPELLINGS, read_spelled, split_triads

BASELINES = ("mean", "median", "mode")
TRAINED = [name for name in lab.DECODERS if name not in BASELINES]


def decimals(*texts):
    return [Decimal(text) for text in texts]


def built(name, values=(), width=8, **recipe):
    torch.manual_seed(0)
    decoder = lab.DECODERS[name](Setup(width, split_triads, lab.Recipe(**recipe)))
    decoder.build(decoder.study(values))
    return decoder


def corpus_of(*values):
    rows = tuple(
        lab.Example(f"Thing {'x' * k} is [MASK].", Decimal(v)) for k, v in enumerate(values)
    )
    return lab.Corpus("few", rows, rows, rows)


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_cannot_learn_the_task(name, toy):
    score = lab.score(lab.evaluate(lab.train(toy, name), toy))
    assert score.e_acc <= 0.25
    assert score.log_mae > 2.5


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in TRAINED if name != "xval-mse"])
def test_each_decoder_learns_the_task(name, toy, quick):
    recipe = dataclasses.replace(quick, epochs=40) if name.startswith("xval") else quick
    score = lab.score(lab.evaluate(lab.train(toy, name, recipe=recipe), toy))
    # MSLE is blind below 1, and so need not find the ant.
    assert score.e_acc >= (0.75 if name == "xval-msle" else 0.95)
    assert score.log_mae < (1 if name == "xval-msle" else 0.5)


def test_mse_learns_values_of_like_size(toy, quick):
    narrow = {"0.004": 3, "25": 30, "7300": 3, "1200000": 30}
    splits = (toy.train, toy.dev, toy.test)
    corpus = lab.Corpus(
        "narrow",
        *(tuple(e._replace(value=Decimal(narrow[str(e.value)])) for e in s) for s in splits),
    )
    names = ("xval-mse", *BASELINES)
    learned, *constant = (
        lab.score(lab.evaluate(lab.train(corpus, name, recipe=quick), corpus)) for name in names
    )
    assert learned.e_acc >= 0.95
    assert max(score.e_acc for score in constant) == 0.5


@pytest.mark.parametrize("name", lab.DECODERS)
@pytest.mark.parametrize(
    "values", [("7",), ("1e-15", "999999999999999999", "0.1234567890123456789")]
)
def test_every_decoder_trains_on_one_value_and_on_the_ends_of_the_range(name, values):
    corpus = corpus_of(*values)
    run = lab.train(corpus, name, recipe=lab.Recipe(epochs=1))
    result = lab.evaluate(run, corpus, readout="median")
    assert all(value > 0 for value in result.predictions)
    assert len(values) > 1 or result.log_errors().max() < 0.7
    assert all(math.isfinite(epoch.dev_loss) for epoch in result.curve)


def test_baselines_are_the_training_statistics():
    corpus = corpus_of(1, 1, 2, 6, 90)
    assert [lab.train(corpus, name).predict("[MASK]")[0] for name in BASELINES] == [20, 2, 1]


@pytest.mark.parametrize(("name", "error"), [("vocab-am", 0.290), ("vocab-gm", 0.250)])
def test_the_right_decade_leaves_the_known_error(name, error):
    decoded = float(built(name).numbers[bins.DECADES.index(3)])
    assert np.abs(math.log10(decoded) - np.linspace(3, 4, 10_001)).mean() == pytest.approx(
        error, abs=5e-4
    )


def test_decades_are_exact():
    labels = built("vocab-gm").targets(decimals("999999999999999", "1e15", "0.001"))
    assert [bins.DECADES[label] for label in labels] == [14, 15, -3]


def test_dexp_density_integrates_to_one():
    decoder, hidden = built("dexp"), 3 * torch.randn(1, 8)
    decoder.spreads.data = torch.linspace(-4, 2, len(bins.DECADES))
    nodes, weights = np.polynomial.legendre.leggauss(200)
    total = 0.0
    for decade in bins.DECADES:
        values = [Decimal(5.5 + 4.5 * node).scaleb(decade) for node in nodes]
        density = decoder.density(hidden.expand(len(values), -1), values).detach().numpy()
        total += 4.5 * 10.0**decade * (weights @ density)
    assert total == pytest.approx(1, abs=1e-5)


def test_dexp_mantissa_is_scipys_truncated_normal_in_the_logarithm():
    decoder, hidden, place = built("dexp"), torch.randn(1, 8), bins.DECADES.index(2)
    with torch.no_grad():
        share = decoder.decades(hidden).softmax(-1)[0, place].item()
        mean = decoder.means(hidden).sigmoid()[0, place].item()
        loss = decoder.loss(hidden, decoder.targets([Decimal(420)])).item()
    normal = stats.truncnorm(-mean / 0.3, (1 - mean) / 0.3, mean, 0.3)
    assert loss == pytest.approx(-math.log(share * normal.pdf(math.log10(4.2))), rel=1e-5)


def test_dexp_median_halves_the_distribution():
    decoder, hidden = built("dexp-median"), 2 * torch.randn(1, 8)
    median = math.log10(decoder.predict(hidden)[0])

    def per_decade(log):
        return decoder.density(hidden, [Decimal(10**log)]).item() * 10**log * math.log(10)

    pieces = [(k, min(k + 1, median)) for k in bins.DECADES if k < median]
    assert sum(integrate.quad(per_decade, *piece)[0] for piece in pieces) == pytest.approx(
        0.5, abs=1e-4
    )


def test_nst_gives_a_phantom_when_the_positions_disagree():
    decoder = built("nst", decimals("1999", "2000"))
    labels = decoder.targets(decimals("1999", "2000"))
    decoder.prior[range(3), [labels[1, 0], labels[0, 1], labels[0, 2]]] = 100
    assert decoder.predict(torch.zeros(1, 8)) == [2999]


def test_nst_takes_2k_and_002k_for_one_token():
    labels = built("nst", decimals("2000", "1002000")).targets(decimals("2000", "1002000"))
    assert labels[0, 0] == labels[1, 1]


@pytest.mark.parametrize(
    ("name", "plain", "weight"),
    [
        ("nst-ntl", "nst", "ntl_weight"),
        ("nst-mall", "nst", "mall_weight"),
        ("nst-mall-deferred", "nst-mall", "deferred_weight"),
        ("nst-triangle", "nst", "triangle_weight"),
    ],
)
def test_each_nst_term_adds_to_the_loss_by_its_weight(name, plain, weight):
    values = decimals("1999", "2000", "0.5", "31")

    def loss(decoder_name, **recipe):
        decoder = built(decoder_name, values, **recipe)
        return decoder.loss(torch.ones(4, 8), decoder.targets(values)).item()

    once, twice = (loss(name, **{weight: factor}) - loss(plain) for factor in (1, 2))
    assert once > 1e-3
    assert twice == pytest.approx(2 * once, rel=1e-3)


def test_repair_changes_only_the_token_embeddings(toy):
    recipe = lab.Recipe(epochs=2)
    plain, repaired = (lab.train(toy, n, recipe=recipe).state_dict() for n in ("nst", "nst-repair"))
    changed = [name for name in plain if not plain[name].equal(repaired[name])]
    assert changed == ["decoder.embedding.weight"]


@pytest.mark.parametrize(
    ("name", "value", "tokens"),
    [
        ("subword", "1234567.5", ["123", "456", "7", ".", "5"]),
        ("digit", "600", ["6", "0", "0"]),
        ("scientific", "600", ["6", "e", "2"]),
        ("scientific", "0.0025", ["2", ".", "5", "e", "-", "3"]),
    ],
)
def test_spellings(name, value, tokens):
    assert SPELLINGS[name].write(Decimal(value)) == tokens


@given(st.sampled_from(list(SPELLINGS)), st.integers(1, 999_999), st.integers(-9, 9))
def test_a_spelling_reads_back(name, digits, power):
    value = Decimal(digits).scaleb(power)
    tokens = SPELLINGS[name].write(value)
    assert len(tokens) <= SPELLINGS[name].length
    assert read_spelled(tokens) == value


@pytest.mark.parametrize("text", ["", "1..5", "007", "0", "e3", "1e", ".5", "5.", "-1"])
def test_what_is_no_positive_number_is_invalid(text):
    assert read_spelled(list(text)) is None


def test_padding_ends_the_number():
    assert read_spelled(["1", "2", "", "3"]) == 12


def test_vocab_21_has_bins_of_equal_frequency():
    values = [Decimal(k * k) for k in range(1, 2101)]
    counts = torch.bincount(built("vocab-21", values).targets(values))
    assert counts.tolist() == [100] * 21


def test_the_papers_edges_are_inclusive():
    labels = built("vocab-21-paper").targets(decimals("0.1", "1", "1.01", "2018", "2019", "1e15"))
    assert labels.tolist() == [0, 0, 1, 14, 15, 20]
