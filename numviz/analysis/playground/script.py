"""The playground as a plain torch loop, which prints the rows of its CSV."""

import textwrap

from numviz.analysis.playground.network import ESCAPE, OPTIMISERS, SPREADS, STEPS, UNITS
from numviz.analysis.playground.settings import Runs, RunSettings
from numviz.analysis.playground.surface import PATH_EVERY
from numviz.numerics.search import Floats
from numviz.writing.numbers import exact_text


def plain_loop(s: RunSettings, runs: Runs) -> str:
    data, network = runs.data, runs.network
    spread = "x.log10()" if data.has_wide_inputs else "x"
    output = f"{network.unit!r} * (10**d - 10**-d)" if network.unit else "10**d"
    return f"""\
import copy
import csv
import sys

import torch
from torch import nn

{"from numviz import loss_landscape" * s.shows_surface}
from numviz.losses import get_loss

{_tensor("x", data.x)}
{_tensor("y", data.y)}
inputs = (2 * ({spread} - {spread}[0]) / ({spread}[-1] - {spread}[0]) - 1)[:, None]

{s.losses_as_python([loss.name for loss in runs.losses])}


class Net(nn.Sequential):
    def decades(self, inputs):
        \"\"\"The network's output is a place among the decades.\"\"\"
        return {network.centre!r} + {network.reach!r} * super().forward(inputs)[:, 0]

    def forward(self, inputs):
        d = self.decades(inputs)
        return {output}


def train(loss):
    net = Net(nn.Linear(1, {UNITS}), nn.Tanh(), nn.Linear({UNITS}, 1))
    torch.manual_seed({s.seed})
    for parameter, spread in zip(net.parameters(), {(*SPREADS, 0.0)}):
        nn.init.normal_(parameter, std=spread)
    net.double()
    optimiser = torch.optim.{OPTIMISERS[s.optimiser]}(net.parameters())
    path = []
    for step in range({STEPS + 1}):
        if not net.decades(inputs).abs().max() < {ESCAPE}:  # It has diverged.
            return net, path + path[-1:] * ({STEPS + 1} - step)
        path.append(copy.deepcopy(net.state_dict()))
        optimiser.param_groups[0]["lr"] = {s.rate!r} * (1 - step / {STEPS})
        optimiser.zero_grad()
        loss(net(inputs), y).mean().backward()
        optimiser.step()
        net.float().double()  # Rounding keeps a difference in the last bit from growing.
    return net, path


out = csv.writer(sys.stdout, lineterminator="\\n")
{(_print_surfaces if s.shows_surface else _print_fits)(s.step)}"""


def _print_fits(step: int) -> str:
    return f"""\
out.writerow(["loss", "x", "target", "prediction"])
for name, loss in losses.items():
    net, path = train(loss)
    net.load_state_dict(path[{step}])
    for row in zip(x.tolist(), y.tolist(), net(inputs).tolist()):
        out.writerow([name, *row])
"""


def _print_surfaces(step: int) -> str:
    return f"""\
out.writerow(["loss", "step", "along", "aside", "mean_loss"])
for name, loss in losses.items():
    net, path = train(loss)
    if all(path[0][key].equal(path[-1][key]) for key in path[0]):
        continue
    net.load_state_dict(path[-1])
    paths = {{"path": path[::{PATH_EVERY}]}}
    surface = loss_landscape(
        net, (inputs, y), {{name: loss}}, plane="paths", paths=paths, through_start=True
    )
    for aside, heights in zip(surface.y, surface.values[name]):
        out.writerows([name, None, along, aside, z] for along, z in zip(surface.x, heights))
    traced = surface.paths["path"]
    for row in zip(range(0, {step + 1}, {PATH_EVERY}), traced.x, traced.y, traced.values[name]):
        out.writerow([name, *row])
"""


def _tensor(name: str, values: Floats) -> str:
    listing = textwrap.fill(", ".join(map(exact_text, values)), 92, break_on_hyphens=False)
    return f"{name} = torch.tensor([\n{textwrap.indent(listing, '    ')},\n], dtype=torch.float64)"
