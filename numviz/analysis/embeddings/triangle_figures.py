"""Triangle Loss: one triple to move, and Figure 10's repair of a noisy curve."""

import functools
import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import torch
from torch import Tensor

from numviz.figures.chart import Axis, Chart, Label, Panel, Series
from numviz.figures.common import array, batch_of, on_device, preset
from numviz.figures.figure import Figure
from numviz.figures.grids import Points
from numviz.figures.settings import slider
from numviz.figures.stops import all_of, cached, column, each, listed, span, stacked
from numviz.losses import triangle
from numviz.writing.numbers import exact_text, fixed_text, short_text

TOKENS = 60
MOST_STEPS = 60
_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
FORMULA = (
    r"P = A + \operatorname{clamp}\!\Big(\frac{(X-A)\cdot(B-A)}{|B-A|^2},\,0,\,1\Big)(B-A) \qquad "
    r"d = |X-P|^2 \qquad X \leftarrow (1-\alpha)X + \alpha P"
)


@dataclass(frozen=True)
class TripleSettings:
    x: float = slider(1.6, -2, 6, "X, across", step=0.2)
    y: float = slider(1.8, -2, 3, "X, up", step=0.2)
    alpha: float = slider(0.1, 0, 1, "Repair step α", step=0.05)


def one_triple(s: TripleSettings) -> Chart:
    corners = each(lambda x, y: [[0, 0], [x, y], [4, 1]])(s.x, s.y)
    points = on_device(stacked(corners))
    p = array(triangle.project(*points.unbind(-2)))
    panel = _triple_panel(array(points), p)
    moved = array(_one_step(points, s.alpha))[..., 1, :]
    after = Series("X after one step", *_xy(moved), "blue", "points", marker="ring", size=11)
    panel.series = [*panel.series, after]
    panel.x.range, panel.y.range, panel.picks = (-2.2, 6.2), (-2.2, 3.4), ("x", "y")
    place = each(lambda p: f"({fixed_text(p[0], 2)}, {fixed_text(p[1], 2)})")(listed(p, 1))
    violation = each(fixed_text)(listed(triangle.triangle_loss(points)))
    return Chart([panel], readouts=[("P", place), ("Violation |X − P|²", violation)])


def _one_step(points: Tensor, alpha: float) -> Tensor:
    alphas = on_device(column(alpha))[..., None]
    return triangle.repair(torch.broadcast_tensors(points, alphas)[0], alphas)


def _xy(*points: Points) -> tuple[Any, Any]:
    """A few points as the coordinates of a series."""
    x, y = ([listed(point[..., along]) for point in points] for along in (0, 1))
    return x, y


def _triple_panel(points: Points, p: Points, title: str = "") -> Panel:
    a, x, b = np.moveaxis(points, -2, 0)
    # Each name stands on the side that faces away from the other points.
    is_rightward, is_higher = a[..., 0] < b[..., 0], x[..., 1] >= p[..., 1]
    return Panel(
        Axis("Dimension 1"),
        Axis("Dimension 2"),
        [
            Series("Segment AB", *_xy(a, b), "ink", legend=False),
            Series("X to P", *_xy(x, p), "red", dash="dotted", legend=False),
            Series("Neighbours", *_xy(a, b), "ink", "points", legend=False),
            Series("X", *_xy(x), "red", "points", size=11, legend=False),
            Series("P", *_xy(p), "blue", "points", size=11, legend=False),
        ],
        title,
        labels=[
            _label(a, "A", "ink", np.where(is_rightward, "left", "right")),
            _label(b, "B", "ink", np.where(is_rightward, "right", "left")),
            _label(x, "X", "red", np.where(is_higher, "above", "below")),
            _label(p, "P", "blue", np.where(is_higher, "below", "above")),
        ],
        equal_aspect=True,
    )


def _label(point: Points, text: str, colour: str, side: Points) -> Label:
    return Label(listed(point[..., 0]), listed(point[..., 1]), text, colour, listed(side))


@dataclass(frozen=True)
class RepairSettings:
    steps: int = slider(20, 0, MOST_STEPS, "Steps", whole=True, playable=True)
    alpha: float = slider(0.1, 0, 1, "Repair step α", step=0.05)
    collapse: float = slider(
        0, 0, 1, "Collapse", step=0.025, help="Shrinks the repaired curve toward its centre."
    )
    noise: float = slider(0.08, 0, 0.3, "Noise", step=0.01)
    seed: int = slider(0, 0, 20, "Seed", whole=True)


@dataclass(frozen=True)
class Curve:
    points: Points
    loss: float
    variance: float
    extent: Points

    @classmethod
    def of(cls, points: Tensor) -> "Curve":
        plain = array(points)
        # Rounded, so that a collapsed curve has a variance of exactly 0.
        variance = listed(array(points.var(-2).sum(-1)).round(20))
        return cls(
            plain, listed(triangle.triangle_loss(points)), variance, abs(plain).max((-2, -1))
        )


def repaired_curve(s: RepairSettings) -> Chart:
    before, triple, nearest = _start(s.noise, s.seed)
    curves = [_repaired(s.alpha, s.noise, s.seed, steps) for steps in all_of(s.steps)]
    points = torch.stack(curves) if curves[1:] else curves[0]
    shares = on_device(column(s.collapse))[..., None]
    after = Curve.of(points.lerp(points.mean(-2, keepdim=True), shares))
    close_up = _triple_panel(triple, nearest, "The worst triple, before")
    # A square, so that the three panels are of one size. "Before" shows it as a frame.
    low, high = triple.min(-2), triple.max(-2)
    centre, reach = (low + high) / 2, 0.85 * np.maximum((high - low).max(-1, keepdims=True), 0.05)
    low, high = centre - reach, centre + reach
    close_up.x.range, close_up.y.range = (span(low[..., i], high[..., i]) for i in (0, 1))
    corners = _xy(*(centre + reach * way for way in _SQUARE))
    frame = Series("Frame of the worst triple", *corners, "ink", size=1.3, legend=False)
    extent = np.maximum(np.maximum(before.extent, after.extent) + 0.1, 1.7)
    clean = array(_clean_curve()).T

    def panel(title: str, name: str, curve: Curve, colour: str, *marks: Series) -> Panel:
        x, y = np.moveaxis(curve.points, -1, 0)
        series = [
            Series("Curve without noise", clean[0], clean[1], "grey", dash="dashed", size=1.5),
            Series(name, x, y, colour, size=1.5, legend=False),
            Series(name, x, y, colour, "points", size=4.5, legend=False),
            *marks,
        ]
        across, up = (Axis(f"Dimension {d}", range=span(-extent, extent)) for d in (1, 2))
        return Panel(across, up, series, title, equal_aspect=True)

    noisy = panel("Before", "Noisy embeddings", before, "red", frame)
    is_low = centre[..., 1] < 0
    edge = centre + reach * np.where(is_low[..., None], [0, -1], [0, 1])
    noisy.labels = [_label(edge, "worst triple", "ink", np.where(is_low, "below", "above"))]
    drift = np.linalg.norm(after.points - before.points, axis=-1).mean(-1)
    change = each("{} → {}".format)
    return Chart(
        [noisy, panel(_after(s.steps, s.collapse), "Repaired embeddings", after, "blue"), close_up],
        readouts=[
            ("Triangle Loss", change(*(each(short_text)(c.loss, 3) for c in (before, after)))),
            ("Variance", change(*(each(fixed_text)(c.variance) for c in (before, after)))),
            ("Mean drift", each(fixed_text)(listed(drift))),
        ],
    )


@each
def _after(steps: int, collapse: float) -> str:
    shrunk = f", shrunk by {exact_text(Decimal(repr(collapse)) * 100)}%" if collapse else ""
    return f"After {steps} step{'s' * (steps != 1)}{shrunk}"


@cached(128)
def _start(noise: float, seed: int) -> tuple[Curve, Points, Points]:
    """The curve before any repair, its worst triple, and that triple's P."""
    points = _noisy(noise, seed)
    worst = triangle.violations(points).argmax(-1)[..., None, None]
    triple = points.take_along_dim(worst + torch.arange(3, device=points.device)[:, None], -2)
    return Curve.of(points), array(triple), array(triangle.project(*triple.unbind(-2)))


@functools.cache
def _clean_curve() -> Tensor:
    along = on_device(np.linspace(0, 1, TOKENS))
    angle, radius = 2.5 * math.pi * along**0.8, 0.4 + along
    return torch.stack([radius * angle.cos(), radius * angle.sin()], 1)


@cached(128)
def _noisy(noise: float, seed: int) -> Tensor:
    # NumPy draws the noise, so that a seed gives the same picture on every device.
    draws = each(lambda seed: np.random.default_rng(seed).normal(size=(TOKENS, 2)))(seed)
    return _clean_curve() + on_device(column(noise)[..., None] * stacked(draws))


@cached(2048)
def _repaired(alpha: float, noise: float, seed: int, steps: int) -> Tensor:
    if not steps:
        return _noisy(noise, seed)
    return _one_step(_repaired(alpha, noise, seed, steps - 1), alpha)


TRIPLE = Figure(
    id="triple",
    title="One triple",
    page="triangle",
    settings=TripleSettings,
    build=one_triple,
    batch=lambda _: batch_of(3),
    lead="Move a number's embedding, and see how far it strays from the line between its "
    "neighbours.",
    look_for="A and B are the embeddings of two numbers, and X is that of the number between them. "
    "Click the chart or use the sliders to move X. P is the nearest point of the segment, and it "
    "stops at A or B when X goes past them.",
    formula=FORMULA,
)

FIGURE_10 = Figure(
    id="fig10",
    number="Figure 10",
    title="Triangle repair on a curve of embeddings",
    page="triangle",
    settings=RepairSettings,
    build=repaired_curve,
    batch=lambda _: batch_of(TOKENS * MOST_STEPS),
    lead="Each number's embedding should lie between its neighbours', so press Play to pull it "
    "there.",
    look_for="A few small steps remove the noise and keep the shape. Now slide Collapse: a heap of "
    "identical points has no shape left and scores a perfect 0. So watch the variance and the "
    "drift beside the loss.",
    formula=r"L_{\text{geo}} = \sum_n |X_n - P_n|^2",
    finding=lambda _: (
        "In the close-up, A and B are the neighbours of X, and P is the point "
        "between them that is nearest to X."
    ),
    assumed="60 embeddings on a spiral in two dimensions, with Gaussian noise. All interior points "
    "move at once, and the repair leaves the two ends in place.",
    presets={
        "Too much repair": preset(alpha=0.8, steps=MOST_STEPS, collapse=0),
        "Collapse scores 0": preset(collapse=1),
        "Heavy noise": preset(noise=0.2),
    },
)
