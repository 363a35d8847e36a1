"""Triangle repair on real embeddings: the whole table, and the rare-token case."""

import dataclasses
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from numviz.analysis.embeddings.sources import Source, from_model
from numviz.analysis.embeddings.study import Geometry, Recovery, Treatment
from numviz.figures.chart import Axis, Chart, Panel, Series, Table
from numviz.figures.common import categories, preset
from numviz.figures.figure import Figure
from numviz.figures.settings import slider, toggle
from numviz.writing.numbers import exact_text, fixed_text, percent_text, short_text

COLOUR_BANDS = 5
WORST_SHOWN = 8
UNIT = "Distances are in units of the untouched rows' root-mean-square radius."
_two_places = functools.partial(fixed_text, places=2)


@dataclass(frozen=True)
class TableSettings:
    steps: int = slider(10, 0, 40, "Steps", step=2, whole=True, playable=True)
    alpha: float = slider(0.1, 0, 1, "Repair step α", step=0.1)

    @property
    def treatments(self) -> list[Treatment]:
        """Before and after the repair."""
        return [Treatment(), Treatment(alpha=self.alpha, steps=self.steps)]


@dataclass(frozen=True)
class RareSettings:
    steps: int = slider(20, 0, 40, "Steps", step=2, whole=True, playable=True)
    alpha: float = slider(0.1, 0, 1, "Repair step α", step=0.1)
    percent: float = slider(5, 1, 50, "Rows scrambled, %", log=True)
    seed: int = slider(0, 0, 9, "Seed", whole=True)
    only: bool = toggle(
        False,
        "Repair the scrambled rows only",
        help="The paper moves every row. If you know which tokens are rare, the rest can stay.",
    )

    @property
    def treatments(self) -> list[Treatment]:
        before = Treatment(self.percent / 100, self.seed)
        repair: dict[str, Any] = {"alpha": self.alpha, "steps": self.steps}
        return [before, dataclasses.replace(before, only_scrambled=self.only, **repair)]


def repaired_table(source: Source, s: TableSettings) -> Chart:
    before, after = (source.geometry[treatment] for treatment in s.treatments)
    interior, gaps = source.values[1:-1], source.study.gaps
    stages = (("Before", before, "red"), ("After", after, "blue"))

    def change(measure: Callable[[Geometry], float], text: Callable[[float], str]) -> str:
        numbers = (measure(before), measure(after))
        return " → ".join("none" if math.isnan(number) else text(number) for number in numbers)

    worst = np.argsort(-before.violations, kind="stable")[:WORST_SHOWN]
    return Chart(
        [
            _projection(source, "Before", before),
            _projection(source, f"After {s.steps} steps", after),
            Panel(
                _value_axis(source, "Number"),
                Axis("Violation |X − P|²"),
                [Series(name, interior, g.violations, hue, size=1) for name, g, hue in stages],
                "Violations by token",
            ),
            Panel(
                Axis("Places apart, in order of value", log=True),
                Axis("Mean distance", range=(0, 1.1 * float(before.gap_distances.max()))),
                [Series(name, gaps, g.gap_distances, hue) for name, g, hue in stages],
                "Distance against value",
            ),
        ],
        Table(
            ["Worst numbers", *map(exact_text, interior[worst])],
            [[name, *(short_text(v, 3) for v in g.violations[worst])] for name, g, _ in stages],
        ),
        readouts=[
            ("Triangle Loss", change(lambda g: g.violations.sum(), lambda x: short_text(x, 3))),
            ("Variance kept", percent_text(after.variance)),
            ("Mean drift", _two_places(after.drift)),
            ("Distance follows value (Spearman)", change(lambda g: g.correlation, _two_places)),
            ("Nearest row is the next number", change(lambda g: g.adjacent, percent_text)),
        ],
        notes=[UNIT],
        data=lambda: Table(
            ("value", "violation_before", "violation_after"),
            np.transpose([interior, before.violations, after.violations]).tolist(),
        ),
    )


def rare_tokens(source: Source, s: RareSettings) -> Chart:
    before, after = (source.recovery[treatment] for treatment in s.treatments)
    stages = (("Scrambled", before, "red"), ("Repaired", after, "blue"))
    values = source.values[before.rows]
    names = [exact_text(value) for value in values]

    def marks(name: str, x: np.ndarray, y: np.ndarray, colour: str) -> Series:
        return Series(name, x, y, colour, "points", size=6, hover=names)

    def places_off(recovery: Recovery) -> str:
        return short_text(float(np.median(abs(recovery.nearest - recovery.rows))))

    across, up = source.geometry[Treatment()].projection.T
    errors = (before.error, after.error, after.error_of_mean)
    bars = zip(("Scrambled", "Repaired", "Table's mean"), ("red", "blue", "grey"), strict=True)
    return Chart(
        [
            Panel(
                *_component_axes(source),
                [
                    Series("Untouched table", across, up, "grey", "points", size=3, opacity=0.5),
                    *(
                        marks(name, r.projection[:, 0], r.projection[:, 1], c)
                        for name, r, c in stages
                    ),
                ],
                "Where they lie",
            ),
            Panel(
                _value_axis(source, "The token's number"),
                _value_axis(source, "Nearest untouched row"),
                [marks(name, values, source.values[r.nearest], hue) for name, r, hue in stages],
                "What they pass for",
            ),
            Panel(
                Axis(ticks=categories(["Scrambled", "Repaired", "Mean"]), range=(-0.6, 2.6)),
                Axis("Distance from own row", range=(0, 1.1 * max(errors))),
                [
                    Series(name, [place], [errors[place]], hue, "bars", size=0.7, legend=False)
                    for place, (name, hue) in enumerate(bars)
                ],
                "What is still lost",
            ),
        ],
        readouts=[
            ("Places from its own number, median", f"{places_off(before)} → {places_off(after)}"),
            ("Distance from own row", " → ".join(map(_two_places, errors[:2]))),
            ("Drift of the other rows", _two_places(after.others_drift)),
        ],
        notes=[UNIT],
    )


def _projection(source: Source, title: str, geometry: Geometry) -> Panel:
    values = source.values[source.study.shown]
    bands = np.array_split(np.arange(len(values)), min(COLOUR_BANDS, len(values)))
    series = [
        Series(
            " to ".join(dict.fromkeys(short_text(values[end]) for end in (band[0], band[-1]))),
            geometry.projection[band, 0],
            geometry.projection[band, 1],
            f"ramp:{place / (len(bands) - 1)}",
            "points",
            size=4 if len(values) > 100 else 9,
            hover=[exact_text(value) for value in values[band]],
        )
        for place, band in enumerate(bands)
    ]
    return Panel(*_component_axes(source), series, title)


def _component_axes(source: Source) -> tuple[Axis, Axis]:
    """Fixed to the untouched table, so that shrinking shows as shrinking."""
    points = source.geometry[Treatment()].projection
    margin = 0.05 * float(np.ptp(points))
    first, second = (
        Axis(
            f"Component {index + 1} ({percent_text(share)})",
            range=(float(points[:, index].min()) - margin, float(points[:, index].max()) + margin),
        )
        for index, share in enumerate(source.study.explained)
    )
    return first, second


def _value_axis(source: Source, label: str) -> Axis:
    low, high = source.values[1], source.values[-2]
    return Axis(label, log=bool(low > 0 and high > 1e5 * low))


def model_figure(model: str, *, rare: bool = False) -> Figure[Any]:
    """Return the figure of Triangle repair on a model's embeddings of the numbers under 1000.

    Args:
        model: A Hugging Face model's name or folder.
        rare: Whether to scramble some rows first, and show how far repair brings them back.

    Returns:
        The figure. Its `chart` takes `steps` and `alpha`. With `rare` it also takes `percent`,
        the share of rows to scramble, their `seed`, and `only` to repair no other row.

    Raises:
        InputError: If the model cannot be loaded, or has too few numbers that are one token.

    Examples:
        >>> from numviz.analysis.embeddings import model_figure
        >>> chart = model_figure("distilgpt2").chart(steps=4)  # doctest: +SKIP
    """
    source = from_model(model)
    return rare_figure(source) if rare else table_figure(source)


def _script(model: str, settings: TableSettings | RareSettings) -> str:
    arguments = ", ".join(f"{name}={v!r}" for name, v in dataclasses.asdict(settings).items())
    rare = ", rare=True" if isinstance(settings, RareSettings) else ""
    return (
        "from numviz.analysis.embeddings import model_figure\n"
        "from numviz.render.data import to_csv\n\n"
        f"chart = model_figure({model!r}{rare}).chart({arguments})\n"
        'print(to_csv(chart), end="")\n'
    )


def table_figure(source: Source) -> Figure[TableSettings]:
    return Figure(
        id="embeddings",
        title="Repairing the whole table",
        page="embeddings",
        settings=TableSettings,
        build=functools.partial(repaired_table, source),
        lead="See what is gained and lost when a model's number embeddings are pulled into line.",
        look_for="Repair pulls each number's row towards the segment between its neighbours. See "
        "whether distance then follows value more closely. It also removes what sets a token "
        "apart, such as being round: the variance and the drift show the price.",
        presets={"A few steps": preset(steps=4), "Too much repair": preset(alpha=0.6, steps=40)},
        script=functools.partial(_script, source.model) if source.model else None,
        prepare=lambda every: source.geometry.prepare([t for s in every for t in s.treatments]),
        slow=lambda _: True,
    )


def rare_figure(source: Source) -> Figure[RareSettings]:
    return Figure(
        id="rare",
        title="Does repair bring a rare token back?",
        page="embeddings",
        settings=RareSettings,
        build=functools.partial(rare_tokens, source),
        lead="A token that training never reached can borrow its place from its neighbours.",
        look_for="Some rows are replaced by noise, as if training had never reached them. A row on "
        "the second panel's diagonal is back among its neighbours. Its own embedding is not "
        "restored: compare what is still lost with simply using the table's mean.",
        presets={
            "Leave the others alone": preset(only="on", steps=40),
            "Half the table is rare": preset(percent=50),
        },
        script=functools.partial(_script, source.model) if source.model else None,
        prepare=lambda every: source.recovery.prepare([t for s in every for t in s.treatments]),
        slow=lambda _: True,
    )
