"""A comparison as a plain torch loop, which trains one network at a time."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any

from numviz.analysis.comparison.network import UNITS
from numviz.analysis.comparison.training import BATCH, RATES, Fit
from numviz.figures.loss_settings import python_of_losses
from numviz.reading.tables import ReadOptions


def reading_as_python(table: Any, target: str, choices: Mapping[str, Any]) -> str:
    """The call of `prepare_table` that reads the table as it was read."""
    path = os.fspath(table) if isinstance(table, str | bytes | os.PathLike) else "table.csv"
    arguments = [repr(path), repr(target)]
    for name, value in choices.items():
        if isinstance(value, ReadOptions):
            given = dataclasses.asdict(value) | {"limits": None}
            if options := [f"{key}={x!r}" for key, x in given.items() if x is not None]:
                arguments.append(f"options=ReadOptions({', '.join(options)})")
        elif isinstance(value, str | int):
            arguments += [f"{name}={value!r}"] * bool(value)
        elif value is not None and len(value):
            arguments.append(f"{name}={[*map(str, value)]}")
    return f"numviz.prepare_table({', '.join(arguments)})"


def plain_loop(reading: str, fits: Sequence[Fit], seeds: Sequence[int], steps: int) -> str:
    contenders = [fit.contender for fit in fits]
    outputs = "".join(f"    {one.name!r}: {one.output.python()},\n" for one in contenders)
    options = "from numviz.reading.tables import ReadOptions\n" * ("ReadOptions(" in reading)
    return f"""\
import numpy as np
import torch
from torch import nn

import numviz
from numviz.losses import get_loss
{options}
data = {reading}
x, y = torch.from_numpy(data.x).double(), torch.from_numpy(data.y)
training = torch.from_numpy(data.training)
STEPS, BATCH = {steps}, min({BATCH}, len(training))

{python_of_losses({one.name: one.loss for one in contenders})}
# From the network's output z to a prediction.
outputs = {{
{outputs}}}
# Each loss at the start. Divided by this, it meets Adam's epsilon alike in any unit.
sizes = { {one.name: one.size for one in contenders} }
# Of {", ".join(map(str, RATES))}, these gave the lowest loss on data.validation.
rates = { {fit.contender.name: fit.rate for fit in fits} }


def train(name, rate, seed):
    net = nn.Sequential(
        nn.Linear(x.shape[1], {UNITS}), nn.ReLU(), nn.Linear({UNITS}, {UNITS}), nn.ReLU(), \
nn.Linear({UNITS}, 1)
    )
    torch.manual_seed(seed)
    for layer in net[::2]:
        for weight in layer.parameters():
            nn.init.uniform_(weight, -(layer.in_features**-0.5), layer.in_features**-0.5)
    net.double()
    passes = range(STEPS * BATCH // len(training) + 1)
    order = torch.cat([training[torch.randperm(len(training))] for _ in passes])

    def predict(rows):
        return outputs[name](net(x[rows])[:, 0])

    optimiser = torch.optim.Adam(net.parameters())
    for step, rows in enumerate(order.split(BATCH)[:STEPS]):
        optimiser.param_groups[0]["lr"] = rate * (1 - step / STEPS)
        optimiser.zero_grad()
        (losses[name](predict(rows), y[rows]).mean() / sizes[name]).backward()
        optimiser.step()
        net.float().double()  # Rounding keeps a difference in the last bit from growing.
    return predict


predictions = {{}}
for name, rate in rates.items():
    runs = [train(name, rate, seed)(data.held_out) for seed in {tuple(seeds)}]
    predictions[name] = np.array([run.tolist() for run in runs])
print(numviz.judge_losses(data.y[data.held_out], predictions)["verdict"])
"""
