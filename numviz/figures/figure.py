"""A figure: settings, a pure function from them to a chart, and the words that go with it."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from numviz.errors import InputError
from numviz.figures.chart import Chart
from numviz.figures.settings import default_texts, read_settings, write_settings

S = TypeVar("S")


@dataclass(frozen=True, kw_only=True, eq=False)
class Figure(Generic[S]):
    """A function from settings to a chart, with the words that go with it.

    Args:
        id: The prefix of its URL parameters, as in `fig1.exponent=1`.
        title: Its heading.
        settings: A frozen dataclass whose fields are its controls.
        build: Computes the chart from the settings, and depends on nothing else.
        page: The URL path of the page that shows it.
        number: Such as "Figure 1" or "Table 1", if it is one of the paper's.
        lead: One plain sentence of Markdown, which stands between the heading and the chart.
        look_for: Two or three sentences of Markdown, true whatever the settings are.
        finding: Plain text with numbers. A function computes it from the settings. A string shows
            only at the defaults.
        formula: Its formula in LaTeX.
        assumed: What it assumes, as plain text or a function of the settings. A string must be
            true whatever the settings are.
        presets: For each label, the settings that make one point, as the texts of a URL.
        script: Writes Python that computes the same numbers.
        batch: How many stops of a slider one call of `build` can take, at these settings. Without
            it, `build` is called for each stop. `numviz/figures/stops.py` says how to take several.
        prepare: Is given the settings of every call of `build` beforehand, for work that is long
            and shared. It should yield often, so that others are served meanwhile.
        swept: The sliders whose stops are computed ahead, if not all. The others change the chart
            when they are released.
        slow: Says whether building may take long, as loading a model does. Such work waits in a
            queue of its own.

    Examples:
        >>> from numviz.figures import get_figure
        >>> get_figure("fig6").heading
        'Figure 6. MALL and NTL across scales'
    """

    id: str
    title: str
    settings: type[S]
    build: Callable[[S], Chart]
    page: str = ""
    number: str = ""
    lead: str = ""
    look_for: str = ""
    finding: str | Callable[[S], str] = ""
    formula: str = ""
    assumed: str | Callable[[S], str] = ""
    presets: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    script: Callable[[S], str] | None = None
    batch: Callable[[S], int] | None = None
    prepare: Callable[[Sequence[S]], Iterator[None]] | None = None
    swept: Collection[str] | None = None
    slow: Callable[[S], bool] | None = None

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
        if rejected:
            name, message = next(iter(rejected.items()))
            raise InputError(f"{self.number or self.title}: {message}", setting=name)
        return settings

    def caption(self, settings: S) -> tuple[str, str]:
        """Return the finding, and the remark on origin and assumptions, for these settings."""
        if callable(self.finding):
            finding = self.finding(settings)
        else:
            finding = "" if self.finding and self.changes(settings) else self.finding
        assumed = self.assumed(settings) if callable(self.assumed) else self.assumed
        return finding, f"{self.origin} {'Assumed: ' * bool(assumed)}{assumed}".strip()

    def own_parameters(self, parameters: Mapping[str, str]) -> dict[str, str]:
        """Pick this figure's texts from a URL's parameters, and drop their prefix."""
        prefix = f"{self.id}."
        return {k.removeprefix(prefix): v for k, v in parameters.items() if k.startswith(prefix)}

    def chart(self, **values: Any) -> Chart:
        """Compute the chart.

        Args:
            **values: The settings to change, each as a Python value or as the text that a URL
                would hold. A function can stand for a loss.

        Returns:
            The chart, which shows itself in a notebook.

        Raises:
            InputError: If a setting is unknown, or its value is out of range.

        Examples:
            >>> from numviz.figures import get_figure
            >>> chart = get_figure("fig6").chart(target=100, losses=["huber"])
            >>> [series.name for series in chart.panels[0].series]
            ['MALL', 'NTL', 'Huber']
        """
        return self.build(self.read(as_texts(values)))

    def changes(self, settings: S) -> dict[str, str]:
        """Return the settings that differ from the defaults, as text."""
        defaults = default_texts(settings)
        return {name: v for name, v in write_settings(settings).items() if v != defaults[name]}

    def for_print(self, settings: S) -> Chart:
        """Build the chart with its heading and origin, since a file travels without its page."""
        try:
            chart = self.build(settings)
        except InputError as error:
            raise InputError(
                f"{self.number or self.title}: {error}", setting=error.setting
            ) from None
        changes = ", ".join(f"{name} = {v}" for name, v in self.changes(settings).items())
        origin = f"{self.origin} Changed: {changes}." if changes else self.origin
        query = {f"{self.id}.{name}": text for name, text in write_settings(settings).items()}
        notes = [*chart.notes, origin.strip()] if origin else chart.notes
        return replace(chart, title=self.heading, notes=notes, settings=urlencode(query, safe=",:"))

    def python(self, settings: S) -> str:
        """Return a script that yields this chart's numbers."""
        if self.script:
            return self.script(settings)
        arguments = ", ".join(
            f"{name}={text!r}" if name.isidentifier() else f"**{{{name!r}: {text!r}}}"
            for name, text in self.changes(settings).items()
        )
        return (
            "from numviz.figures import get_figure\n"
            "from numviz.render.data import to_csv\n\n"
            f"chart = get_figure({self.id!r}).chart({arguments})\n"
            'print(to_csv(chart), end="")\n'
        )


def as_texts(values: Mapping[str, Any]) -> dict[str, str]:
    """Python values as the texts that a URL would hold. A function stands for a loss."""

    def text(value: Any) -> str:
        if isinstance(value, tuple | list):
            return ",".join(map(text, value))
        if not callable(value):
            return str(value)
        from numviz.losses import find_loss  # Late: drawing a finished chart needs no torch.

        return find_loss(value).name

    return {name: text(value) for name, value in values.items()}
