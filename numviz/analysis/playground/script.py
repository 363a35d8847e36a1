"""The playground as a plain torch loop, which prints the rows of its CSV."""

import textwrap

from numviz.analysis.playground.network import ESCAPE, OPTIMISERS, SPREADS, STEPS, UNITS
from numviz.analysis.playground.settings import Runs, RunSettings
from numviz.analysis.playground.surface import ALONG, ASIDE, CELLS, MARGIN
from numviz.numerics.search import Floats
from numviz.writing.numbers import exact_text


def plain_loop(s: RunSettings, runs: Runs) -> str:
    data, network = runs.data, runs.network
    spread = "x.log10()" if data.has_wide_inputs else "x"
    output = f"{network.unit!r} * (10**d - 10**-d)" if network.unit else "10**d"
    return f"""\
import csv
import sys

import torch
from torch import nn

from numviz.losses import get_loss

{_tensor("x", data.x)}
{_tensor("y", data.y)}
inputs = 2 * ({spread} - {spread}[0]) / ({spread}[-1] - {spread}[0]) - 1

{s.losses_as_python([loss.name for loss in runs.losses])}


def predict(net):
    \"\"\"The network's output is a place among the decades.\"\"\"
    d = {network.centre!r} + {network.reach!r} * net(inputs[:, None])[:, 0]
    return {output}, d


def train(loss):
    net = nn.Sequential(nn.Linear(1, {UNITS}), nn.Tanh(), nn.Linear({UNITS}, 1))
    torch.manual_seed({s.seed})
    for parameter, spread in zip(net.parameters(), {(*SPREADS, 0.0)}):
        nn.init.normal_(parameter, std=spread)
    net.double()
    optimiser = torch.optim.{OPTIMISERS[s.optimiser]}(net.parameters())
    path = []
    for step in range({STEPS + 1}):
        v, decades = predict(net)
        if not decades.abs().max() < {ESCAPE}:  # It has diverged.
            return net, torch.stack(path + path[-1:] * ({STEPS + 1} - step))
        path.append(nn.utils.parameters_to_vector(net.parameters()).detach())
        optimiser.param_groups[0]["lr"] = {s.rate!r} * (1 - step / {STEPS})
        optimiser.zero_grad()
        loss(v, y).mean().backward()
        optimiser.step()
        net.float().double()  # Rounding keeps a difference in the last bit from growing.
    return net, torch.stack(path)


out = csv.writer(sys.stdout, lineterminator="\\n")
{(_print_surfaces if s.shows_surface else _print_fits)(s.step)}"""


def _print_fits(step: int) -> str:
    return f"""\
out.writerow(["loss", "x", "target", "prediction"])
for name, loss in losses.items():
    net, path = train(loss)
    nn.utils.vector_to_parameters(path[{step}], net.parameters())
    for row in zip(x.tolist(), y.tolist(), predict(net)[0].tolist()):
        out.writerow([name, *row])
"""


def _print_surfaces(step: int) -> str:
    return f"""\
out.writerow(["loss", "step", "along", "aside", "mean_loss"])
for name, loss in losses.items():
    net, path = train(loss)
    moves = path - path[0]
    way = moves[-1]
    if not way.any():
        continue
    along = moves @ way / (way @ way)
    rest = moves - along[:, None] * way
    side = torch.linalg.svd(rest).Vh[0] * way.norm()
    side = side if (rest @ side).sum() >= 0 else -side
    aside = rest @ side / (way @ way)

    def height(weights):
        nn.utils.vector_to_parameters(weights, net.parameters())
        return loss(predict(net)[0], y).mean().item()

    def cells(places, low, high):
        ends = min(low, places.min() - {MARGIN}), max(high, places.max() + {MARGIN})
        return torch.linspace(*ends, {CELLS}, dtype=torch.float64).tolist()

    for b in cells(aside, *{ASIDE}):
        for a in cells(along, *{ALONG}):
            out.writerow([name, None, a, b, height(path[0] + a * way + b * side)])
    for step in range({step + 1}):
        out.writerow([name, step, along[step].item(), aside[step].item(), height(path[step])])
"""


def _tensor(name: str, values: Floats) -> str:
    listing = textwrap.fill(", ".join(map(exact_text, values)), 92, break_on_hyphens=False)
    return f"{name} = torch.tensor([\n{textwrap.indent(listing, '    ')},\n], dtype=torch.float64)"
