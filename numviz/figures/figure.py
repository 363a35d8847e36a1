"""A figure: settings, a pure function from them to a chart, and the words that go with it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from numviz.errors import InputError
from numviz.figures.chart import Chart
from numviz.figures.settings import read_settings, write_settings

S = TypeVar("S")


@dataclass(frozen=True, kw_only=True, eq=False)
class Figure(Generic[S]):
    id: str
    """The prefix of its URL parameters: `fig1.exponent=1`."""
    title: str
    settings: type[S]
    build: Callable[[S], Chart]
    page: str = ""
    """The URL path of the page that shows it."""
    number: str = ""
    """Such as "Figure 1" or "Table 1", if it is one of the paper's."""
    look_for: str = ""
    """Two or three sentences of Markdown."""
    formula: str = ""
    """LaTeX."""
    assumed: str = ""
    presets: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """A label that makes one point, and the settings that show it."""
    script: Callable[[S], str] | None = None
    """Writes Python that computes the same numbers."""
    prepare: Callable[[Sequence[S]], Iterator[None]] | None = None
    """Gets all the settings of a sweep first, to compute them as one batch. It yields often."""
    slow: Callable[[S], bool] | None = None
    """Whether building may take long, as loading a model does. Such work waits in its own queue."""

    @property
    def heading(self) -> str:
        return f"{self.number}. {self.title}" if self.number else self.title

    @property
    def origin(self) -> str:
        is_drawn = self.number.startswith("Figure")
        return "Reconstructed from the paper's caption and text." if is_drawn else ""

    @property
    def file_stem(self) -> str:
        kind, _, number = self.number.lower().partition(" ")
        return (
            f"figure-{number:0>2}" if kind == "figure" else f"{kind}-{number}" if kind else self.id
        )

    def read(self, texts: Mapping[str, str]) -> S:
        """Return the settings for these texts, or raise `InputError` at the first bad one."""
        settings, rejected = read_settings(self.settings, texts)
        for message in rejected.values():
            raise InputError(f"{self.number or self.title}: {message}")
        return settings

    def own_parameters(self, parameters: Mapping[str, str]) -> dict[str, str]:
        """Pick this figure's texts from a URL's parameters, and drop their prefix."""
        prefix = f"{self.id}."
        return {k.removeprefix(prefix): v for k, v in parameters.items() if k.startswith(prefix)}

    def chart(self, **values: Any) -> Chart:
        """Build the chart. Each value is given as Python or as the text that a URL would hold."""
        texts = {
            name: ",".join(value) if isinstance(value, tuple | list) else str(value)
            for name, value in values.items()
        }
        return self.build(self.read(texts))

    def changes(self, settings: S) -> dict[str, str]:
        """Return the settings that differ from the defaults, as text."""
        defaults = write_settings(self.settings())
        return {name: v for name, v in write_settings(settings).items() if v != defaults[name]}

    def for_print(self, settings: S) -> Chart:
        """Build the chart with a note on its origin, since a file travels without its page."""
        try:
            chart = self.build(settings)
        except InputError as error:
            raise InputError(f"{self.number or self.title}: {error}") from None
        changes = ", ".join(f"{name} = {v}" for name, v in self.changes(settings).items())
        origin = f"{self.origin} Changed: {changes}." if changes else self.origin
        return replace(chart, notes=[*chart.notes, origin.strip()]) if origin else chart

    def python(self, settings: S) -> str:
        """Return a script that yields this chart's numbers."""
        if self.script:
            return self.script(settings)
        arguments = ", ".join(f"{name}={v!r}" for name, v in self.changes(settings).items())
        return (
            "from numviz.figures import get_figure\n"
            "from numviz.render.data import to_csv\n\n"
            f"chart = get_figure({self.id!r}).chart({arguments})\n"
            'print(to_csv(chart), end="")\n'
        )
