import itertools
import json
import math
import re
from urllib.parse import parse_qsl, urlsplit

import mpmath
import numpy as np
import pytest
from scipy import integrate, optimize, stats

from numviz.analysis.claims import (
    CLAIMS,
    CONDITIONAL,
    HOLDS,
    NOT_REPRODUCED,
    VERDICTS,
    check_claims,
)
from numviz.analysis.claims.estimation import mantissa_error
from numviz.analysis.claims.turns_figure import STOPS, TURNS
from numviz.figures import get_figure
from numviz.figures.settings import write_settings
from numviz.losses import mall
from numviz.numerics.search import maximise
from tests.support import ROOT

CORNERS = [
    dict(zip(STOPS, corner, strict=True))
    for corner in itertools.product(*((stops[0], stops[-1]) for stops in STOPS.values()))
]


def check(name, **constants):
    return check_claims([name], **constants)[0]


def exact_mall(v, t, exponent=1.2, floor=1e-3, gain=0.01, power=3):
    v, t = mpmath.mpf(v), mpmath.mpf(t)
    t1 = mpmath.log10(1 + abs(v - t) ** exponent / (min(v, t) + floor * max(v, t)))
    return t1 + gain * abs(mpmath.log10(v / t)) ** power


def test_the_verdicts_with_the_papers_constants():
    results = check_claims()
    by_verdict = {v: {r.claim.id for r in results if r.verdict == v} for v in VERDICTS}
    assert by_verdict[NOT_REPRODUCED] == {"metric", "boundary-loss", "detects-phantoms"}
    assert by_verdict[CONDITIONAL] == {
        *("continuous-at-zero", "t2-takes-over", "scale-invariant", "v-shaped", "stable-gradient"),
        *("table-1", "bpe-falls-to-zero", "deferred-gradient", "triangle-triples"),
        *("wilson-interval", "notation-is-worse", "vocabulary-matches-dexp"),
    }
    assert len({result.claim.paper for result in results}) == 2


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("lemma-bound", {"largest": "365.97"}),
        ("lemma-t1-bound", {"largest": "6.6000"}),
        ("scale-invariant", {"at_1e-12": "0.076", "at_1": "1.561", "at_1e12": "3.948"}),
        ("v-shaped", {"ten_percent_off": "0.309", "nearest": "0.0021"}),
        ("stable-gradient", {"least": "3e-20", "most": "2e12"}),
        ("stable-gradient", {"least_log": "0.09", "most_log": "1.29"}),
        ("t2-takes-over", {"earliest": "5.7", "latest": "8.4"}),
        ("metric", {"direct": "0.518", "detour": "0.477"}),
        ("continuous-at-zero", {"near_zero": "36.75", "at_zero": "3.00"}),
        ("larger-weigh-more", {"smallest_triad": "0.475", "largest_triad": "6.298"}),
        ("msle-blind-below-one", {"mall": "3.97", "msle": "1.9e-13"}),
        ("msle-blind-to-mantissa", {"mall": "1.72e-3", "msle": "1.88e-7"}),
        ("table-1", {"cells": "63", "differing": "5"}),
        ("vocabulary-sizes", {"nst3": "11000", "nst1": "330"}),
        ("triangle-triples", {"nst3": "10988", "nst1": "296"}),
        ("bpe-falls-to-zero", {"before": "998", "after_r2l": "0", "after_l2r": "99"}),
        ("no-go-range", {"dynamic_range": "1.000e33"}),
        ("boundary-loss", {"per_token": "2.1485", "decoded": "0.2930"}),
        ("detects-phantoms", {"coherent": "2.1485", "for_1999": "4.297", "for_9000": "1.335"}),
        ("geometric-mantissa", {"arithmetic": "0.290", "geometric": "0.250", "best": "3.162"}),
    ],
)
def test_evidence_rounds_to_the_reference_values(name, numbers):
    for key, text in numbers.items():
        mantissa, _, power = text.partition("e")
        unit = 10.0 ** (int(power or 0) - len(mantissa.partition(".")[2]))
        assert check(name).numbers[key] == pytest.approx(float(text), abs=unit / 2), key


@pytest.mark.parametrize(
    ("name", "constants", "verdict"),
    [
        ("scale-invariant", {"exponent": 1}, HOLDS),
        ("scale-invariant", {"exponent": 0.95}, CONDITIONAL),
        ("v-shaped", {"exponent": 1}, HOLDS),
        ("zero-target", {"exponent": 1}, NOT_REPRODUCED),
        ("larger-weigh-more", {"exponent": 1}, NOT_REPRODUCED),
        ("metric", {"exponent": 1, "gain": 0}, HOLDS),
        ("metric", {"exponent": 0.5, "floor": 1, "gain": 0}, NOT_REPRODUCED),
        ("metric", {"exponent": 1}, NOT_REPRODUCED),
        ("metric", {"exponent": 1.05, "gain": 0}, NOT_REPRODUCED),
        ("continuous-at-zero", {"gain": 0}, HOLDS),
        ("far-signal", {"gain": 0}, NOT_REPRODUCED),
        ("t2-takes-over", {"gain": 0}, NOT_REPRODUCED),
        ("t2-takes-over", {"gain": 0.1, "power": 5, "exponent": 1}, HOLDS),
        ("lemma-bound", {"power": 3.1}, NOT_REPRODUCED),
        ("lemma-t1-bound", {"floor": 1e-4}, NOT_REPRODUCED),
        ("monotone", {"exponent": 0.5, "gain": 0}, CONDITIONAL),
        ("table-1", {"gain": 0.0125}, NOT_REPRODUCED),
    ],
)
def test_verdicts_turn(name, constants, verdict):
    assert check(name, **constants).verdict == verdict


@pytest.mark.parametrize("constants", CORNERS[::3], ids=str)
def test_the_bound_agrees_with_another_search_on_mpmath(constants):
    def negated(point):
        return -float(exact_mall(10 ** point[0], 10 ** point[1], **constants))

    other = -optimize.differential_evolution(negated, [(-15, 18)] * 2, seed=0, maxiter=30).fun
    assert check("lemma-bound", **constants).numbers["largest"] == pytest.approx(other, rel=1e-3)


@pytest.mark.parametrize("constants", [{}, *CORNERS], ids=str)
def test_a_counterexample_to_the_triangle_inequality_is_one(constants):
    result = check("metric", **constants)
    pairs = [row.split(":") for row in result.link.settings["rows"].split("; ")]
    direct, *legs = (exact_mall(*pair, **constants) for pair in pairs)
    assert (direct > sum(legs)) == (result.verdict == NOT_REPRODUCED)


@pytest.mark.parametrize("floor", [1e-9, 1e-3, 1])
@pytest.mark.parametrize("exponent", [0.5, 0.8, 1, 1.2])
def test_the_metrics_search_finds_as_much_as_all_triples_of_a_grid(exponent, floor):
    values = np.union1d(np.logspace(-15, 18, 34), [2, 3])
    losses = mall(values[:, None], values[None, :], exponent=exponent, floor=floor, gain=0).numpy()
    excess = (losses[:, None, :] - losses[:, :, None] - losses[None, :, :]).max()
    result = check("metric", exponent=exponent, floor=floor, gain=0)
    assert result.numbers["largest_excess"] >= 0.99 * excess - 1e-9
    assert (result.verdict == HOLDS) == (exponent == 1)


def test_every_claim_that_can_turn_has_a_title():
    assert all(claim.title for claim in CLAIMS.values() if claim.uses_constants)


def test_the_search_climbs_between_grid_points():
    value, point = maximise(lambda x, y: 2 - (x - 0.123) ** 2 - (y - 5) ** 2, [(-9, 9), (0, 1)])
    assert (value, *point) == pytest.approx((-14, 0.123, 1), abs=1e-4)


def test_the_estimation_evidence_matches_scipy():
    def error(place):
        return abs(place - math.log10(5))

    expected = 0.7 * integrate.quad(error, 0, 1)[0] + 0.3 * error(math.log10(2))
    assert mantissa_error(5, 0.3) == pytest.approx(expected)
    wilson = stats.binomtest(0, 510).proportion_ci(2 * stats.norm.cdf(2.58) - 1, "wilson")
    assert check("wilson-interval").numbers["largest_gap"] == pytest.approx(wilson.high, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("constants", [{}, {"exponent": 1, "gain": 0}, *CORNERS], ids=str)
def test_every_link_opens_its_figure(constants):
    for result in check_claims(**constants):
        json.dumps(result.record(), allow_nan=False)
        assert not re.search(r"\b(nan|inf)\b", result.evidence)
        assert (result.verdict == CONDITIONAL) == bool(result.condition)
        figure, address = get_figure(result.link.figure), urlsplit(str(result.link))
        assert address.path == figure.page and (ROOT / "pages" / f"{figure.page}.py").exists()
        parameters = dict(parse_qsl(address.query))
        texts = figure.own_parameters(parameters)
        assert len(texts) == len(parameters)
        settings = figure.read(texts)
        assert figure.build(settings)
        if result.claim.uses_constants:
            written = write_settings(settings)
            assert {name: float(written[name]) for name in constants} == constants


def test_the_map_of_turns_shows_scale_invariance_at_exponent_one_only():
    [panel] = TURNS.chart().panels
    row = [name for _, name in panel.y.ticks].index("Scale-invariant")
    holds = next(series for series in panel.series if series.name == HOLDS)
    assert np.asarray(holds.x)[np.asarray(holds.y) == row].tolist() == [1]


def test_the_manual_counts_the_verdicts_and_names_the_failures():
    manual = (ROOT / "docs" / "claims.md").read_text(encoding="utf-8")
    results = check_claims()
    ids = {v: [r.claim.id for r in results if r.verdict == v] for v in VERDICTS}
    assert f"{len(ids[HOLDS])} claims hold, {len(ids[CONDITIONAL])} hold under" in manual
    assert re.findall(r"^- `([\w-]+)`:", manual, re.M) == ids[NOT_REPRODUCED]


def test_the_command(cli):
    status, text, _ = cli("claims")
    assert status == 0 and all(name in text for name in CLAIMS) and "365.97" in text
    records = json.loads(cli("claims", "--json")[1])
    assert [record["id"] for record in records] == list(CLAIMS)
    assert all(record[key] for record in records for key in ("claim", "verdict", "evidence"))
    [record] = json.loads(cli("claims", "scale-invariant", "--set", "exponent=1", "--json")[1])
    assert record["verdict"] == HOLDS and "fig1.exponent=1" in record["link"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [(["lemma"], "no claim"), (["--set", "gain=5e3"], "range"), (["--set", "x=1"], "no setting")],
)
def test_the_command_refuses_plainly(cli, words, cause):
    status, text, message = cli("claims", *words)
    assert (status, text) == (2, "") and cause in message
