"""What a step of the lesson is. Its right answer is computed, never stored."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypeVar

from numviz.figures.chart import Chart, Label, Series
from numviz.figures.figure import Figure
from numviz.figures.settings import Choice, Slider, controls_of, with_value
from numviz.writing.numbers import short_text

S = TypeVar("S")
RIGHT, WRONG = "blue", "grey"


class Spot(NamedTuple):
    """Where a possible answer lies on the step's chart."""

    x: float
    y: float
    side: Any = "above"
    """Of its label."""
    score: float | None = None
    """The number that decides, if that is not y."""

    @property
    def value(self) -> float:
        return float(self.y if self.score is None else self.score)


def _three_digits(value: float) -> str:
    return short_text(value, 3)


@dataclass(frozen=True, kw_only=True)
class Step(Generic[S]):
    id: str
    """Its address is `lesson?step=ID`."""
    title: str
    text: str
    """Meets each new term, in **bold**."""
    invitation: str = ""
    """What to do with the chart, which a printed sheet leaves out."""
    question: str
    measure: str
    """What the spots' values are, in words."""
    spots: Callable[[S], Mapping[str, Spot]]
    """The possible answers. The question is about the default settings."""
    pick: Callable[..., Any]
    """`min` or `max`: which of their values marks the right one."""
    moral: str
    settings: type[S]
    draw: Callable[[S, bool], Chart]
    """One panel. The second argument says whether the question has been answered."""
    write: Callable[[float], str] = _three_digits
    says: str = "costs {}"
    """How a mark on the chart words its value."""
    full_figure: str
    """The figure that shows more of it. Controls of the same names travel there."""
    full_settings: Mapping[str, str] = field(default_factory=dict)

    @functools.cached_property
    def values(self) -> dict[str, float]:
        return {option: spot.value for option, spot in self.spots(self.settings()).items()}

    @functools.cached_property
    def depends_on_control(self) -> bool:
        """Whether moving the control changes the options' values."""
        [(name, control)] = controls_of(self.settings).items()
        assert isinstance(control, Slider | Choice)
        places = control.stops if isinstance(control, Slider) else list(control.options())
        ends = (with_value(self.settings(), name, places[end]) for end in (0, -1))
        return any(self.spots(s) != self.spots(self.settings()) for s in ends)

    @functools.cached_property
    def chart_words(self) -> str:
        """The names on its chart, which may hold abbreviations."""
        (panel,) = self.figure(True).chart().panels
        return ", ".join(dict.fromkeys([*(one.name for one in panel.series), panel.y.label]))

    def answer(self) -> tuple[str, dict[str, str]]:
        """Return the right option, and each option's number as text."""
        texts = {option: self.write(value) for option, value in self.values.items()}
        return self.pick(self.values, key=self.values.get), texts

    def figure(self, is_answered: bool) -> Figure[S]:
        build = self._marked if is_answered else lambda s: self.draw(s, False)
        return Figure(id=self.id, title=self.title, settings=self.settings, build=build)

    def _marked(self, s: S) -> Chart:
        """The marks follow the controls. The answer loses its tick where it is not ahead."""
        chart, spots, right = self.draw(s, True), self.spots(s), self.answer()[0]
        rivals = [spot.value for option, spot in spots.items() if option != right]
        best = self.pick(rivals)
        is_ahead = self.pick(best, spots[right].value) != best
        is_ahead &= self.write(best) != self.write(spots[right].value)
        (panel,) = chart.panels
        rings, labels = [], []
        for option, spot in spots.items():
            is_right = option == right and is_ahead
            colour, size = (RIGHT, 18) if is_right else (WRONG, 12)
            ring = Series(option, [spot.x], [spot.y], colour, "points", marker="ring", size=size)
            rings.append(replace(ring, legend=False))
            text = f"{'✓ ' * is_right}{option} {self.says.format(self.write(spot.value))}"
            text = {"left": f"{text} ", "right": f" {text}"}.get(spot.side, text)
            labels.append(Label(spot.x, spot.y, text, RIGHT if is_right else "ink", spot.side))
        marked = replace(panel, series=[*panel.series, *rings], labels=[*panel.labels, *labels])
        marks = "; ".join(" ".join(label.text.split()) for label in labels)
        notes = [*chart.notes, *self._departure(s)]
        description = f"Marked on the chart: {marks}."
        return replace(chart, panels=[marked], notes=notes, description=description)

    def _departure(self, s: S) -> list[str]:
        """Says so if the marks no longer show the question's numbers."""
        if s == self.settings() or not self.depends_on_control:
            return []
        [control] = controls_of(self.settings).values()
        asked = control.write(control.default)
        if isinstance(control, Choice):
            asked = control.options()[asked]
        return [f"These marks follow the control. The question's “{control.label}” is {asked}."]
