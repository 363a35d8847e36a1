import json
import re

import pytest
import torch

from numviz.analysis.claims import HOLDS, check_claims
from numviz.analysis.report_card import report_answers, report_card
from numviz.figures import get_figure
from numviz.losses import LOSSES, find_loss
from numviz.losses.own import STARTERS

SHAPE = (
    "zero-at-target",
    "monotone",
    "symmetric",
    "scale-invariant",
    "finite-at-zero",
    "sees-sign",
)
T1 = "log10(1 + abs(v-t)^1.2/(min(v,t) + 0.001*max(v,t)))"
T2 = "0.01*abs(log10(v)-log10(t))^3"


def failing(loss, among=SHAPE, **options):
    return [c.id for c in report_card(loss, **options) if not c.holds and c.id in among]


@pytest.mark.parametrize(
    ("loss", "constants", "expected"),
    [
        ("mall", {}, ["scale-invariant", "sees-sign"]),
        ("mall", {"exponent": 1}, ["sees-sign"]),
        ("mall", {"exponent": 0.8, "gain": 0}, ["monotone", "scale-invariant", "sees-sign"]),
        ("ntl", {}, ["scale-invariant"]),
        ("mse", {}, ["scale-invariant"]),
        ("huber", {}, ["scale-invariant"]),
        ("asinh", {}, ["scale-invariant"]),
        ("msle", {}, ["scale-invariant", "sees-sign"]),
        ("log-ratio", {}, ["finite-at-zero", "sees-sign"]),
        ("formula:max(q*(t-v),(q-1)*(t-v))", {"q": 0.9}, ["symmetric", "scale-invariant"]),
        ("formula:max(q*(t-v),(q-1)*(t-v))", {"q": 0.5}, ["scale-invariant"]),
        ("formula:2*abs(v-t)/(abs(v)+abs(t))", {}, ["finite-at-zero"]),
        ("formula:logaddexp(v-t,t-v)-log(2)", {}, ["scale-invariant"]),
        ("formula:(log(1+v)-log(1+t))^2", {}, ["scale-invariant", "sees-sign"]),
        ("formula:abs(v-t)/t", {}, ["symmetric", "finite-at-zero", "sees-sign"]),
        ("formula:abs(v-t)+0.001", {}, ["zero-at-target", "scale-invariant"]),
        ("formula:abs(v-t)*exp(-abs(v-t)/1e6)", {}, ["monotone", "scale-invariant", "sees-sign"]),
        ("formula:abs(v-t)*where(v>1e9*t,2,1)", {}, ["symmetric", "scale-invariant"]),
        ("formula:sqrt(-v-t)", {}, list(SHAPE)),
    ],
)
def test_verdicts(loss, constants, expected):
    assert failing(loss, **constants) == expected


@pytest.mark.parametrize("loss", ["mall", "msle", "formula:v-t", "formula:abs(v-t)*exp(-v/1e6)"])
def test_the_evidence_can_be_recomputed(loss):
    text = " ".join(check.evidence for check in report_card(loss))
    quoted = re.findall(r"L\(([-\d.e]+), ([-\d.e]+)\) = (-?[\d.]*\d(?:e-?\d+)?)", text)
    assert len(quoted) >= 4
    for v, t, value in quoted:
        computed = find_loss(loss).bind().values(float(v), float(t))
        assert float(computed) == pytest.approx(float(value), rel=1e-3)


def test_the_range_matters():
    slopes = ("steady-slope", "steady-log-slope", "float16", "bfloat16")
    assert failing("mall", slopes) == ["steady-slope", "float16"]
    assert failing("ntl", slopes) == ["steady-log-slope", "float16"]
    assert failing("mse", slopes, low=1, high=100) == ["steady-log-slope"]
    assert failing("mse", slopes, low=1, high=1000) == list(slopes[:3])
    assert failing("mse", low=1e-15, high=1e-13) == ["scale-invariant"]


def test_mall_typed_gets_the_same_card():
    """Its formula alone is infinite at 0, where the built-in one follows a convention."""
    built_in = {check.id: check for check in report_card("mall")}
    plain = [c.id for c in report_card(f"formula:{T1} + {T2}") if c != built_in[c.id]]
    assert plain == ["finite-at-zero"]
    whole = f"formula:where(v == t, 0, {T1}) + where(v*t > 0, {T2}, 0)"
    assert [c.verdict for c in report_card(whole)] == [c.verdict for c in built_in.values()]


def test_the_command(cli):
    status, out, _ = cli("report", "--loss", "formula:abs(log(v/t))^p", "--set", "p=2", "--json")
    verdicts = {check["id"]: check["verdict"] for check in json.loads(out)["checks"]}
    assert not status and [verdicts[name] for name in SHAPE] == ["holds"] * 4 + ["fails"] * 2
    assert "fails  scale-invariant" in cli("report", "--low", "1e-3", "--high", "1e9")[1]
    assert "at least double" in cli("report", "--low", "5", "--high", "1")[2]
    assert "numviz losses" in " ".join(cli("report", "--help")[1].split())


def test_a_counterexample_has_the_digits_that_show_it():
    checks = report_card("formula:abs(asinh(v/s)-asinh(t/s))", s=0.001)
    (evidence,) = (check.evidence for check in checks if check.id == "scale-invariant")
    first, second = re.findall(r"= ([\d.]*\d)", evidence)
    assert first != second


def test_a_root_has_no_slope_at_the_target():
    losses = ["mall", "ntl", "asinh", "log-ratio", "formula:abs(v-t)^1.2", "formula:sqrt(abs(v-t))"]
    assert [loss for loss in losses if failing(loss, ["slope-at-target"])] == losses[-1:]


def card(loss, **options):
    return {check.id: check for check in report_card(loss, **options)}


BROKEN_HUBER = "formula:where(abs(v-t)<1, 0.5*(v-t)^2, abs(v-t)-0.6)"


def test_a_jump_down_is_found_where_the_formula_switches():
    checks = card(BROKEN_HUBER)
    assert checks["monotone"].evidence == "L(1.999, 1) = 0.4990, but further off L(2, 1) = 0.4."
    assert checks["continuous"].evidence.startswith("It jumps at an error of 1: L(1.999, 1)")


def masked_huber(v, t):
    losses = 0.5 * (v - t) ** 2
    far = (v - t).abs() > 1.37
    losses[far] = 1.37 * (v - t).abs()[far] - 0.94
    return losses


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (BROKEN_HUBER, ["continuous", "monotone"]),
        (masked_huber, ["continuous", "monotone"]),
        (lambda v, t: torch.floor((v - t).abs() / 7), ["continuous"]),
        *[(name, []) for name in LOSSES],
        *[
            (f"formula:{formula}", expected)
            for formula, expected in {
                "where(abs(v-t)<1, 0.5*(v-t)^2, abs(v-t)-0.5)": [],
                "where(abs(v-t)<1, 0.5*(v-t)^2, abs(v-t)-0.4999)": ["continuous"],
                "where(abs(v-t)<1234.5, 1, 0.99)*abs(v-t)": ["continuous", "monotone"],
                "abs(v-t)*where(t>7.7e12, 2, 1)": ["continuous"],
                "abs(v-t) - max(0, 0.002 - 2*abs(v-t-3.33))": ["monotone"],
                "abs(v-t) + sign(v-t)^2": ["continuous"],
                "v != t": ["continuous"],
                "min(abs(v-t), 1)": [],
                "where(v>t, tanh(v-t), 0)": [],
                "where(v>t, 2, 1)*(xlogy(t, t/v) - t + v)": [],
                "abs(v-t)^0.1": [],
                "sqrt(1+(v-t)^2) - 1": [],
                "abs(v-t)/(abs(v-t)+eps)": [],
                "abs((v-t+180)%360 - 180)": ["monotone"],
                "abs(v-t)%360": ["continuous", "monotone"],
                "log(cosh(v-t))": ["finite"],
                "abs(v-t)/abs(t-5)": ["finite", "continuous"],
                "abs(v-t)/abs(t-5.4321)": ["finite", "continuous"],
                "abs(v-t)/(t^2-2)^2": ["finite", "continuous"],
                "abs(v-t)/abs(v-7.3*t)": ["finite", "continuous", "monotone"],
            }.items()
        ],
    ],
)
def test_switches_and_poles(loss, expected):
    assert set(failing(loss, ("finite", "continuous", "monotone"))) == set(expected)


def test_a_pole_is_named():
    assert "L(1, 5) is infinite" in card("formula:abs(v-t)/abs(t-5)")["finite"].evidence
    assert "t = 1.41421" in card("formula:abs(v-t)/(t^2-2)^2")["finite"].evidence


@pytest.mark.parametrize(
    "formula", ["v^(2-p)/(2-p) - t*v^(1-p)/(1-p)", "abs(v-t)/(p-1)", "where(v==t, 0, 1/(p-1))"]
)
def test_no_check_holds_on_values_that_do_not_exist(formula):
    assert not any(check.holds for check in report_card(f"formula:{formula}"))
    assert {found.answer for found in report_answers(f"formula:{formula}")} == {"cannot tell"}


LOW, HIGH, SAME = "too low costs more", "too high costs more", "both cost the same"
PINBALL, DEPENDS = f"formula:{STARTERS['Pinball'][0]}", "it depends on the targets"


@pytest.mark.parametrize(
    ("loss", "constants", "side", "learns", "quantile"),
    [
        (PINBALL, {"q": 0.9}, LOW, "the 90% quantile", 0.9),
        (PINBALL, {"q": 0.025}, HIGH, "the 2.5% quantile", 0.025),
        ("formula:where(v>t, 1, 3)*abs(log(v/t))", {}, LOW, "the 75% quantile", 0.75),
        ("ntl", {}, SAME, "the median", 0.5),
        ("log-ratio", {}, LOW, "the median", 0.5),
        ("mse", {}, SAME, "none: it learns the mean", None),
        ("formula:v - t*log(v)", {}, LOW, "none: it learns the mean", None),
        ("formula:where(v>t, 4, 1)*(v-t)^2", {}, HIGH, "none: it learns the 20% expectile", None),
        ("formula:K.mean(v - t*K.log(v + K.epsilon()))", {}, LOW, "none: it learns the mean", None),
        ("formula:abs(log(v + 1e-7) - log(t))", {}, LOW, "the median", 0.5),
        ("mall", {}, LOW, DEPENDS, None),
        ("huber", {}, SAME, DEPENDS, None),
        ("formula:abs(v-t)/t", {}, SAME, DEPENDS, None),
        ("formula:abs(v-t) + (v>t)", {}, HIGH, DEPENDS, None),
        ("formula:1-cos(pi*(v-t)/180)", {}, SAME, DEPENDS, None),
        ("formula:where(v>t, (v-t)^2, t-v)", {}, "it depends on the values", DEPENDS, None),
    ],
)
def test_the_two_answers(loss, constants, side, learns, quantile):
    first, second = report_answers(loss, **constants)
    assert (first.answer, second.answer, second.quantile) == (side, learns, quantile)


def test_the_examples_quantile_equals_its_closed_form():
    # Under the relative error, log-normal targets give the quantile Φ(−σ), with σ = ln(10) / 2.
    assert re.search("the 1[23]% quantile", report_answers("formula:abs(v-t)/t")[1].evidence)


def test_the_answers_are_in_the_command_its_json_and_the_figure(cli):
    words = "report", "--loss", PINBALL, "--set", "q=0.8"
    assert "model learn? The 80% quantile." in cli(*words)[1]
    stored = json.loads(cli(*words, "--json")[1])
    assert [(found["answer"], found["quantile"]) for found in stored["answers"]] == [
        (LOW, None),
        ("the 80% quantile", 0.8),
    ]
    table = get_figure("report").chart(loss=PINBALL, q=0.8).table
    assert [row[1] for row in table.rows[:2]] == [LOW, "the 80% quantile"]
    assert {table.rows[row][1] for row, _ in table.marked} == {"✕ no"}


@pytest.mark.parametrize(
    "constants", [{}, {"exponent": 1}, {"exponent": 1.0001}, {"exponent": 0.8, "gain": 0}], ids=str
)
def test_the_claims_follow_the_same_rules(constants):
    checks = card("mall", **constants)
    claims = check_claims(["monotone", "scale-invariant", "stable-gradient"], **constants)
    expected = [checks[name].holds for name in ("monotone", "scale-invariant", "steady-slope")]
    assert [claim.verdict == HOLDS for claim in claims] == expected
    assert checks["scale-invariant"].holds == (constants == {"exponent": 1})


def test_the_command_shows_how_a_pasted_function_was_read(cli):
    code = "def loss(y_true, y_pred, k=2):\n  e = y_true - y_pred\n  return K.mean(k * K.square(e))"
    assert cli("report", "--loss", f"formula:{code}")[1].splitlines()[:2] == [
        "L(v, t) = k*(t - v)^2",
        "with y_pred as the prediction v and y_true as the target t, k = 2",
    ]
