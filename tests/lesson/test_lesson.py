"""The lesson's answers, its order, and its sheets."""

import html
import math
import re

import numpy as np
import pytest

from numviz.figures import get_figure
from numviz.figures.settings import Slider, controls_of, write_settings
from numviz.lesson.homework import HOMEWORK
from numviz.lesson.links import linked_step
from numviz.lesson.steps import CORE, STEPS, find_step
from numviz.live.wire import Packet
from numviz.writing.terms import TERM, TERMS
from tests.support import ROOT

each_step = pytest.mark.parametrize("step", STEPS, ids=lambda step: step.id)


def mall(v, t):
    t1 = math.log10(1 + abs(v - t) ** 1.2 / (min(v, t) + max(v, t) / 1000))
    return t1 + (0.01 * abs(math.log10(v / t)) ** 3 if v * t else 0)


def test_the_computed_answers_are_those_that_the_morals_explain():
    assert {step.id: step.answer()[0] for step in STEPS} == {
        **{"loss": "v = 6", "slope": "MSE at 8", "scale": "The whale", "stall": "v = 1e-6"},
        **{"mall": "The ant", "pull": "MALL", "blind": "MALL", "exponent": "t = 1e6"},
        **{"tokens": "1,000,000", "carry": "1999", "phantoms": "Neither"},
        **{"decoded": "The decoded loss", "jump": "Linear", "floats": "float16"},
        **{"logits": "MALL", "embeddings": "One point"},
    }


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("loss", [16, 1, 9]),
        ("slope", [1, 4, 2]),
        ("scale", [0.002997, 36, 1500]),
        ("stall", [2 * abs(v - 100) * v * math.log(10) for v in (1e-6, 50, 1e4)]),
        ("mall", [mall(3e-3, 3e-6), mall(40, 4), mall(151_500, 150_000)]),
        ("exponent", [mall(20 * t, t) for t in (1e-6, 1, 1e6)]),
        ("tokens", [4, 998, 0]),
        ("carry", [mall(1000, 2000), mall(1000, 2000) + mall(999, 0), mall(9000, 2000)]),
        ("phantoms", [0.25, 0.25, 0.5]),
    ],
)
def test_the_evidence_by_hand(name, values):
    assert list(find_step(name).values.values()) == pytest.approx(values)


def test_numbered_links_open_the_step_with_that_answer():
    assert [find_step(linked_step(str(number))).answer()[0] for number in range(1, 11)] == [
        *("MALL", "t = 1e6", "1,000,000", "1999", "Linear", "The decoded loss"),
        *("MALL", "float16", "MALL", "One point"),
    ]
    assert not any(find_step(linked_step(name)) for name in ("0", "11", "None", ""))


@each_step
def test_one_chart_with_the_answer_marked_only_afterwards(step):
    [before], [after] = (step.figure(is_answered).chart().panels for is_answered in (False, True))
    right, evidence = step.answer()
    assert not any("✓" in label.text for label in before.labels)
    [tick] = (label for label in after.labels if "✓" in label.text)
    assert tick.text.strip() == f"✓ {right} {step.says.format(evidence[right])}"
    for spot in step.spots(step.settings()).values():
        for axis, place in ((after.x, spot.x), (after.y, spot.y)):
            assert not axis.range or axis.range[0] < place < axis.range[1]


@each_step
def test_every_stop_is_drawn_and_travels_to_the_full_figure(step):
    [(name, control)] = controls_of(step.settings).items()
    full = get_figure(step.full_figure)
    texts = map(control.write, control.stops) if isinstance(control, Slider) else control.options()
    for text in texts:
        for is_answered in (False, True):
            Packet().add(step.figure(is_answered).chart(**{name: text}))
        there = write_settings(full.read({**step.full_settings, name: text}))
        assert there[name] == text


@each_step
def test_marks_that_leave_the_questions_numbers_say_so(step):
    [(name, control)] = controls_of(step.settings).items()
    texts = map(control.write, control.stops) if isinstance(control, Slider) else control.options()
    figure = step.figure(True)
    asked = figure.chart()
    assert not asked.notes
    for chart in (figure.chart(**{name: text}) for text in list(texts)[::2]):
        if chart.description != asked.description:
            assert step.depends_on_control and "The question's" in chart.notes[0]
        elif not step.depends_on_control:
            assert not chart.notes


def test_a_tie_has_no_tick():
    [panel] = find_step("exponent").figure(True).chart(exponent=1).panels
    assert not any("✓" in label.text for label in panel.labels)


def test_each_term_is_met_before_it_is_used():
    stems = ("slope", "decade", "token", "phantom", "coherent", "logit", "embedding", "overflow")
    met = ""
    for step in STEPS:
        met += step.text.lower()
        bold = " ".join(re.findall(r"\*\*(.+?)\*\*", met))
        used = " ".join([step.text, step.question, step.moral, step.measure, *step.values])
        assert not [t for t in TERM.findall(used) if TERMS[t].lower() not in met], step.id
        words = used.replace(TERMS["NTL"], "").lower()
        assert not [stem for stem in stems if stem in words and stem not in bold], step.id


def test_the_floats_step_agrees_with_the_explorer():
    step = find_step("floats")
    explorer = get_figure("explorer").chart(**step.full_settings, target=2)
    [works] = (re.search(r"(\d+)%", value)[1] for _, value in explorer.readouts)
    assert f"{100 - int(works)}%" == step.answer()[1]["float16"]


def test_the_homework_by_hand():
    step, doubled, terms, carry, phantoms, playground = (p.solve() for p in HOMEWORK)
    assert re.findall(r"gives? ([\d.]+\d)|error ([\d.]+\d)", step) == [
        *(("3.1", ""), ("", "3.4"), ("3000.1", ""), ("", "3400")),
    ]
    given = [float(number.rstrip(".")) for number in re.findall(r"\d[\d.e-]*", doubled)]
    t = np.array([1e-4, 1, 1e4])
    expected = [*t, *np.log10((1 + 2 * t) / (1 + t)) ** 2, *(mall(2 * x, x) for x in t)]
    assert given == pytest.approx(expected, rel=5e-3)
    assert "T2 = 0.01, so T1 leads" in terms and "T2 = 7.29, so T2 leads" in terms
    assert f"= {mall(4000, 5000) + mall(998, 0):.2f}," in carry and "decoded 0.599" in carry
    assert mall(4998, 5000) < mall(8000, 5000) < mall(4000, 5000) + mall(998, 0)
    assert "3999 (a phantom) 16%" in phantoms and "make up 32%" in phantoms
    assert playground.count("decades off") == 3


@pytest.mark.slow
def test_the_command_writes_both_sheets(cli, tmp_path):
    assert cli("lesson", "--out", str(tmp_path / "new"))[0] == 0
    sheet, key = (
        html.unescape((tmp_path / "new" / name).read_text(encoding="utf-8"))
        for name in ("worksheet.html", "answers.html")
    )
    for text in (sheet, key):
        assert text.count("data:image/svg+xml") == len(STEPS) and "**" not in text
        assert not re.search(r"https?://|<script|Drag ", text)
    for step in STEPS:
        assert step.moral[:40] in key and step.moral[:40] not in sheet
        assert all(f"☐ {option}" in sheet for option in step.values)
    assert all(p.solve() in key and p.solve() not in sheet for p in HOMEWORK)
    status, _, message = cli("lesson", "--out", str(tmp_path / "new" / "answers.html"))
    assert status == 2 and "answers.html" in message


def test_the_plan_links_every_core_step_and_takes_fifty_minutes():
    plan = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    linked = re.findall(r"lesson\?step=([a-z]+)", plan)
    assert {step.id for step in CORE} <= set(linked) <= {"summary", *(step.id for step in STEPS)}
    spans = [tuple(map(int, span)) for span in re.findall(r"^\| (\d+)–(\d+) \|", plan, re.M)]
    assert [start for start, _ in spans] == [0, *(end for _, end in spans[:-1])]
    assert spans[-1][1] == 50
