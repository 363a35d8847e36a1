"""A visitor's comparison, which runs in the server's worker process."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from numviz import jobs
from numviz.analysis.comparison.compute import USUAL_LOSSES, compare_losses
from numviz.analysis.comparison.network import OUTPUTS
from numviz.analysis.landscape import to_bytes
from numviz.analysis.scoring import Record
from numviz.errors import InputError
from numviz.figures.loss_settings import LossSettings, loss_choices
from numviz.figures.settings import choice
from numviz.processes import report

SURFACE_SIZE = 21


@dataclass(frozen=True)
class ComparisonSettings(LossSettings):
    losses: tuple[str, ...] = loss_choices(USUAL_LOSSES)
    output: str = choice(
        "log", OUTPUTS, "Output",
        help="Whether the network gives the logarithm of its prediction, or the prediction itself.",
    )  # fmt: skip


class Findings(NamedTuple):
    report: Record
    predictions: str
    script: str
    leader: str
    """The loss that leads by the first metric."""
    landscape: bytes | None
    """Around the leader's network."""


class ComparisonJob(jobs.Job):
    def __init__(
        self,
        read: Callable[[], bytes],
        file: str | None,
        settings: ComparisonSettings,
        reading: Mapping[str, Any],
    ) -> None:
        """The script reads `file`, or else holds the table. `reading` is for `prepare_table`."""
        super().__init__()
        self._read, self.file, self.settings, self.reading = read, file, settings, reading
        self.share = 0.0
        """Of the training steps, that are done."""
        self.findings: Findings | None = None

    def task(self) -> tuple[Any, ...]:
        return _compare, self._read(), self.file, self.settings, self.reading

    def take(self, news: float | Findings) -> None:
        if isinstance(news, Findings):
            self.findings = news
        else:
            self.share = news


def _compare(
    table: bytes, file: str | None, settings: ComparisonSettings, reading: Mapping[str, Any]
) -> Findings:
    losses = [*map(settings.bound, settings.losses)]
    found = compare_losses(table, losses=losses, output=settings.output, progress=report, **reading)
    leader, landscape = next(iter(found.report["metrics"].values()))["best"][0], None
    with contextlib.suppress(InputError):  # The verdict stands without its picture.
        landscape = to_bytes(found.landscape(leader, size=SURFACE_SIZE, progress=False))
    return Findings(
        found.report, found.predictions_csv(), found.python(file or table), leader, landscape
    )
