"""The descent race."""

import itertools

from numviz.analysis.descent import Run, descend
from numviz.figures import get_figure
from numviz.figures.gradients.race_paths import SharedPaths
from tests.figures.test_every_figure import assert_script_gives_the_csv


def test_visitors_share_batches_and_one_may_leave():
    shared = SharedPaths("sgd", True)
    runs = [Run("ntl", 1, 5, 0.001 * (n + 1)) for n in range(6)]
    leaver, *jobs = (shared.compute({run}) for run in runs)
    next(leaver)
    turns = sum(len(row) for row in itertools.zip_longest(*jobs))
    assert turns < 3 * 101
    assert all((shared.known[r].values == descend([r])[r].values).all() for r in runs)


def test_the_script_repeats_even_a_chaotic_race():
    race = get_figure("race")
    assert_script_gives_the_csv(race, race.read({"rate": "5"}), 1e-12)


def test_the_race_presets_make_their_points():
    def outcome(label=None):
        race = get_figure("race")
        return dict(race.chart(**race.presets.get(label, {})).readouts)

    def reached(text):
        return 30 < float(text.removeprefix("v = ")) < 300

    assert reached(outcome()["MALL"]) and outcome()["MSE"].startswith("diverged")
    far = outcome("From far below, only MALL moves")
    assert [name for name, text in far.items() if reached(text)] == ["MALL"]
    assert outcome("From above, NTL and MSE overshoot")["MSE"] == "diverged at step 1"
    assert sum(map(reached, outcome("Adam hides the slope's size").values())) >= 3
    assert outcome("On v itself, MALL overshoots")["MALL"].startswith("left the domain")
    assert all(map(reached, outcome("The log ratio keeps up").values()))
