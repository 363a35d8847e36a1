"""`compare_losses`: one table, one network for each loss, and the verdict on them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import nn
from tqdm import tqdm

from numviz.analysis.comparison.charts import decade_chart
from numviz.analysis.comparison.contenders import enter, label_of
from numviz.analysis.comparison.dataset import Dataset, prepare_table
from numviz.analysis.comparison.judging import judge_losses, predictions_csv
from numviz.analysis.comparison.network import OUTPUTS, Network
from numviz.analysis.comparison.script import plain_loop, reading_as_python
from numviz.analysis.comparison.training import RATES, SEEDS, Fit, count_steps, fit_all
from numviz.analysis.landscape import Landscape, loss_landscape
from numviz.analysis.scoring import Record
from numviz.devices import choose_device
from numviz.errors import InputError, quoted
from numviz.figures.chart import Chart
from numviz.figures.common import sign_notes
from numviz.losses.routing import bind_losses
from numviz.numerics.search import Floats
from numviz.reading.text import Source

FORMAT_VERSION = 1
USUAL_LOSSES = ("mall", "ntl", "mse")


@dataclass(frozen=True, eq=False, repr=False)
class LossComparison:
    """What `compare_losses` found. In a notebook it shows its chart.

    Attributes:
        report: All that `numviz fit --json` prints.
        data: The table as the networks saw it.

    Examples:
        >>> import numviz, pandas as pd
        >>> table = pd.DataFrame({"day": range(50), "cells": [3**n for n in range(50)]})
        >>> found = numviz.compare_losses(table, "cells", ["mall"], steps=10)
        >>> found.predictions_csv().splitlines()[0]
        'line,target,pred_mall,pred_baseline'
    """

    report: Record
    data: Dataset
    _fits: Mapping[str, Fit]
    _reading: tuple[Any, Mapping[str, Any]]

    @property
    def verdict(self) -> str:
        """Which loss wins under which metric, and whether MALL beats the baseline."""
        return str(self.report["verdict"])

    @property
    def predictions(self) -> dict[str, Floats]:
        """For each loss, (seeds, held-out rows)."""
        return {name: fit.predictions for name, fit in self._fits.items()}

    def predictions_csv(self) -> str:
        """Each held-out row's line, target and median predictions, as `numviz score` reads them."""
        medians = {name: np.median(v, axis=0) for name, v in self.predictions.items()}
        rows = self.data.held_out
        return predictions_csv(self.data.y[rows], medians, self.data.lines[rows])

    def python(self, file: str | bytes = "") -> str:
        """A plain torch loop that prints the same verdict.

        It reads `file`, a path or the contents, or else the path that was given, or "table.csv".
        """
        path, choices = self._reading
        reading = reading_as_python(file or path, self.data.target, choices)
        fits = [*self._fits.values()]
        return plain_loop(reading, fits, self.report["seeds"], self.report["steps"])

    def chart(self) -> Chart:
        """Each loss's error in each decade of the held-out targets."""
        return replace(decade_chart(self.report), notes=[self.verdict, *self.report["notes"]])

    def model(self, loss: str) -> nn.Module:
        """The first seed's network under a loss. It maps rows of `data.x`, in float64, to (N,)."""
        if loss not in self._fits:
            raise InputError(f"{quoted(loss)} was not trained, only {', '.join(self._fits)}.")
        fit = self._fits[loss]
        return Network([weight[0].clone() for weight in fit.weights], fit.contender.output)

    def landscape(self, loss: str, **options: Any) -> Landscape:
        """Every loss on the training rows, around `model(loss)`. Options go to `loss_landscape`."""
        rows = self.data.training
        data = torch.from_numpy(self.data.x[rows]).double(), torch.from_numpy(self.data.y[rows])
        losses = {label_of(name): fit.contender.loss for name, fit in self._fits.items()}
        return loss_landscape(self.model(loss), data, losses, **options)

    def __repr__(self) -> str:
        return f"<LossComparison: {self.verdict}>"

    def _repr_png_(self) -> Any:
        return self.chart()._repr_png_()


def compare_losses(
    table: Source | pd.DataFrame,
    target: str,
    losses: Any = USUAL_LOSSES,
    *,
    output: str = "log",
    constants: Mapping[str, float] | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str | None = None,
    progress: bool | Callable[[float], object] = True,
    **reading: Any,
) -> LossComparison:
    """Find out which loss suits a table, by training under each and judging on held-out rows.

    Every loss trains the same small network from three seeds, at a learning rate of its own that
    is chosen on validation rows. Squared error on the logarithm always takes part, as "baseline".

    Args:
        table: A DataFrame, or the path or the bytes of any file that `numviz score` reads.
        target: The column to learn, by name or by position from 1.
        losses: Up to 10 names, formulas such as "formula:abs(v-t)", or elementwise functions.
        output: "log" if the network gives the logarithm of its prediction, or "linear". The
            baseline's is always logarithmic.
        constants: Of the losses, as in `{"exponent": 1, "huber.delta": 5}`.
        steps: Of training. By default 1,000, or three passes over the rows if that is more.
        seed: Fixes the split of the rows, and is the first of the three seeds.
        device: Where to train. By default on CUDA, if it is there.
        progress: Whether long work shows a bar, or a function that gets the share that is done.
        **reading: What `prepare_table` takes, such as `ignore=["id"]`.

    Returns:
        A `LossComparison`.

    Raises:
        InputError: If the table or an argument cannot be used. The message names the cause.

    Examples:
        >>> import numviz, pandas as pd
        >>> table = pd.DataFrame({"day": range(200), "cells": [1.1**n for n in range(200)]})
        >>> found = numviz.compare_losses(table, "cells", ["mse"], output="linear", steps=50)
        >>> found.report["metrics"]["log_mae"]["winner"]
        'baseline'
    """
    if output not in OUTPUTS:
        raise InputError(f"The output is log or linear, not {quoted(output)}.")
    listed = losses if isinstance(losses, list | tuple) else [losses]
    bound = list(dict.fromkeys(bind_losses(listed, constants or {})))
    if not 1 <= len(bound) <= 10:
        raise InputError(f"Give 1 to 10 losses, not {len(bound)}.")
    place = choose_device(device)
    data = prepare_table(table, target, seed=seed, **reading)
    steps, seeds = count_steps(data, steps), list(range(seed, seed + SEEDS))
    contenders, notes = enter(bound, output, data)
    notes += sign_notes([one.loss for one in contenders]) if data.y.min() < 0 else []

    with tqdm(
        total=steps, desc="Training", disable=progress is not True, delay=2, leave=False
    ) as bar:
        told = progress if callable(progress) else lambda _: bar.update()
        fits = {f.contender.name: f for f in fit_all(data, contenders, seeds, steps, place, told)}
    notes += [
        f"{label_of(one.name)} is left out: its training diverged at every learning rate."
        for one in contenders
        if one.name not in fits
    ]
    if len(fits) < 2:
        raise InputError(" ".join(notes))

    judged = judge_losses(data.y[data.held_out], {name: f.predictions for name, f in fits.items()})
    report = {
        "version": FORMAT_VERSION,
        **judged,
        "losses": {name: _described(fits[name]) | judged["losses"][name] for name in fits},
        "target": data.target,
        "inputs": data.columns,
        "rows": {part: len(getattr(data, part)) for part in ("training", "validation", "held_out")},
        "lines_left_out": data.left_out,
        "output": output,
        "steps": steps,
        "seeds": seeds,
        "rates": list(RATES),
        "notes": [*data.notes, *notes],
    }
    path = None if isinstance(table, bytes | pd.DataFrame) else table
    return LossComparison(report, data, fits, (path, {"seed": int(seed), **reading}))


def _described(fit: Fit) -> Record:
    return {
        "label": label_of(fit.contender.name),
        "loss": fit.contender.loss.name,
        "constants": fit.contender.loss.constants,
        "rate": fit.rate,
        "validation": [cost if math.isfinite(cost) else None for cost in fit.validation],
    }
