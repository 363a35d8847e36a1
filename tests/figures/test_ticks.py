"""The browser and the images rule their axes alike."""

import json
import random
import shutil
import subprocess

import pytest

from numviz.figures.chart import Axis
from numviz.render.ticks import along, ticks_of
from tests.support import ROOT

SCRIPT = """
const cases = JSON.parse((await import("node:fs")).readFileSync(0, "utf8"));
console.log(JSON.stringify(cases.map((one) => ticksOf(...one))));
"""


def texts(axis, low, high, room=6):
    return [text for _, text in ticks_of(axis, (along(axis, low), along(axis, high)), room)]


def random_case(chooser):
    kind = chooser.choice(["linear", "log", "symlog"])
    number = chooser.uniform if chooser.random() < 0.5 else chooser.randint
    if kind == "linear":
        unit = 10.0 ** chooser.randint(-15, 18)
        low = number(-20, 20) * unit
        return Axis(), (low, low + number(1, 30) * unit), number(2, 12)
    low = number(-15, 12) if chooser.random() < 0.6 else number(-2, 1)
    span = low, low + number(1, 33) / chooser.choice([1, 1, 10, 100])
    axis = Axis(log=True) if kind == "log" else Axis(symlog=10.0 ** chooser.randint(-9, 3))
    return axis, span, number(2, 12)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_javascript_and_python_give_the_same_ticks():
    chooser = random.Random(0)
    cases = [random_case(chooser) for _ in range(3000)]
    cases.append((Axis(log=True, ticks=[(10, "ten"), (1e5, "far")]), (0, 3), 5))
    plain = [[{"log": a.log, "symlog": a.symlog, "ticks": a.ticks}, *rest] for a, *rest in cases]
    source = (ROOT / "numviz/live/static/scales.js").read_text(encoding="utf-8") + SCRIPT
    printed = subprocess.check_output(
        ["node", "--input-type=module", "--eval", source], input=json.dumps(plain).encode()
    )
    for case, theirs in zip(cases, json.loads(printed), strict=True):
        ours = ticks_of(*case)
        assert [text for _, text in ours] == [text for _, text in theirs], case
        assert [at for at, _ in ours] == pytest.approx([at for at, _ in theirs], rel=1e-9), case
        assert len({text for _, text in ours}) == len(ours), case


def test_one_decade_each_way_has_ticks_on_both_halves():
    assert texts(Axis(log=True), 0.1, 10) == ["0.1", "0.2", "0.5", "1", "2", "5", "10"]
    assert texts(Axis(log=True), 0.1, 10, room=4) == ["0.1", "1", "10"]


def test_a_symmetric_log_axis_is_ruled_through_zero():
    assert texts(Axis(symlog=1), -1e6, 1e6, 5) == ["−10⁶", "−10³", "0", "10³", "10⁶"]
    assert texts(Axis(symlog=1), -1e9, -1e3, 3) == ["−10⁸", "−10⁶", "−10⁴"]
    assert texts(Axis(symlog=1), -0.2, 0.2, 4) == ["−0.2", "−0.1", "0", "0.1", "0.2"]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_a_narrow_panel_over_many_decades_has_more_than_one_tick():
    axes = (ROOT / "numviz/live/static/axes.js").read_text(encoding="utf-8")
    source = (ROOT / "numviz/live/static/scales.js").read_text(encoding="utf-8") + (
        axes.partition('"./scales.js";')[2]
        + "const axis = { log: true, ticks: [] };"
        + "console.log(JSON.stringify(fittingTicks(axis, [-5.5, 5.5], 3, 150, () => 30)));"
    )
    printed = subprocess.check_output(["node", "--input-type=module", "--eval", source])
    assert [at for at, _ in json.loads(printed)] == pytest.approx([-3, 0, 3])
