"""Triangle Loss: one triple to move, and Figure 10's repair of a noisy curve."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import torch
from cachetools import LRUCache
from torch import Tensor

from numviz.figures.chart import Axis, Chart, Label, Panel, Series
from numviz.figures.common import array, on_device, preset
from numviz.figures.figure import Figure
from numviz.figures.grids import Points
from numviz.figures.settings import slider
from numviz.losses import triangle
from numviz.writing.numbers import exact_text, fixed_text, short_text

TOKENS = 60
MOST_STEPS = 60
_histories: LRUCache[tuple[float, float, int], Tensor] = LRUCache(128)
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
    points = on_device(np.array([[0, 0], [s.x, s.y], [4, 1]]))
    p = array(triangle.project(*points))
    panel = _triple_panel(array(points), p)
    moved = array(triangle.repair(points, s.alpha)[1])
    after = Series(
        "X after one step", moved[:1], moved[1:], "blue", "points", marker="ring", size=11
    )
    panel.series = [*panel.series, after]
    panel.x.range, panel.y.range, panel.picks = (-2.2, 6.2), (-2.2, 3.4), ("x", "y")
    return Chart(
        [panel],
        readouts=[
            ("P", f"({fixed_text(p[0], 2)}, {fixed_text(p[1], 2)})"),
            ("Violation |X − P|²", fixed_text(triangle.triangle_loss(points))),
        ],
    )


def _triple_panel(points: Points, nearest: Points, title: str = "") -> Panel:
    (a, x, b), p = points.tolist(), nearest.tolist()
    # Each name stands on the side that faces away from the other points.
    x_is_higher = x[1] >= p[1]
    return Panel(
        Axis("Dimension 1"),
        Axis("Dimension 2"),
        [
            Series("Segment AB", [a[0], b[0]], [a[1], b[1]], "ink", legend=False),
            Series("X to P", [x[0], p[0]], [x[1], p[1]], "red", dash="dotted", legend=False),
            Series("Neighbours", [a[0], b[0]], [a[1], b[1]], "ink", "points", legend=False),
            Series("X", x[:1], x[1:], "red", "points", size=11, legend=False),
            Series("P", p[:1], p[1:], "blue", "points", size=11, legend=False),
        ],
        title,
        labels=[
            Label(a[0], a[1], "A", side="left" if a[0] < b[0] else "right"),
            Label(b[0], b[1], "B", side="right" if a[0] < b[0] else "left"),
            Label(x[0], x[1], "X", "red", "above" if x_is_higher else "below"),
            Label(p[0], p[1], "P", "blue", "below" if x_is_higher else "above"),
        ],
        equal_aspect=True,
    )


@dataclass(frozen=True)
class RepairSettings:
    steps: int = slider(20, 0, MOST_STEPS, "Steps", whole=True, playable=True)
    alpha: float = slider(0.1, 0, 1, "Repair step α", step=0.05)
    collapse: float = slider(
        0, 0, 1, "Collapse", step=0.025, help="Shrinks the repaired curve toward its centre."
    )
    noise: float = slider(0.08, 0, 0.3, "Noise", step=0.01)
    seed: int = slider(0, 0, 20, "Seed", whole=True)

    @property
    def run(self) -> tuple[float, float, int]:
        return self.alpha, self.noise, self.seed


@dataclass(frozen=True)
class Curve:
    points: Points
    loss: float
    variance: float
    extent: float

    @classmethod
    def of(cls, points: Tensor) -> "Curve":
        # Rounded, so that a collapsed curve has a variance of exactly 0.
        variance, plain = round(float(points.var(0).sum()), 20), array(points)
        return cls(plain, float(triangle.triangle_loss(points)), variance, float(abs(plain).max()))


def repaired_curve(s: RepairSettings) -> Chart:
    for _ in prepare([s]):
        pass
    points = _histories[s.run][s.steps]
    before, triple, nearest = _start(s.noise, s.seed)
    after = Curve.of(points.lerp(points.mean(0), s.collapse) if s.collapse else points)
    close_up = _triple_panel(triple, nearest, "The worst triple, before")
    # A square, so that the three panels are of one size. "Before" shows it as a frame.
    low, high = triple.min(0), triple.max(0)
    centre, reach = (low + high) / 2, 0.85 * max((high - low).max(), 0.05)
    (left, bottom), (right, top) = centre - reach, centre + reach
    close_up.x.range, close_up.y.range = (left, right), (bottom, top)
    corners = [left, right, right, left, left], [bottom, bottom, top, top, bottom]
    frame = Series("Frame of the worst triple", *corners, "ink", size=1.3, legend=False)
    extent = max(1.7, before.extent + 0.1, after.extent + 0.1)
    clean = array(_clean_curve()).T

    def panel(title: str, name: str, curve: Curve, colour: str, *marks: Series) -> Panel:
        x, y = curve.points.T
        series = [
            Series("Curve without noise", clean[0], clean[1], "grey", dash="dashed", size=1.5),
            Series(name, x, y, colour, size=1.5, legend=False),
            Series(name, x, y, colour, "points", size=4.5, legend=False),
            *marks,
        ]
        across, up = (Axis(f"Dimension {d}", range=(-extent, extent)) for d in (1, 2))
        return Panel(across, up, series, title, equal_aspect=True)

    noisy = panel("Before", "Noisy embeddings", before, "red", frame)
    is_low = centre[1] < 0
    noisy.labels = [
        Label(
            centre[0],
            bottom if is_low else top,
            "worst triple",
            side="below" if is_low else "above",
        )
    ]
    steps = f"{s.steps} step{'s' * (s.steps != 1)}"
    if s.collapse:
        steps += f", shrunk by {exact_text(Decimal(repr(s.collapse)) * 100)}%"
    return Chart(
        [noisy, panel(f"After {steps}", "Repaired embeddings", after, "blue"), close_up],
        readouts=[
            ("Triangle Loss", f"{short_text(before.loss, 3)} → {short_text(after.loss, 3)}"),
            ("Variance", f"{fixed_text(before.variance)} → {fixed_text(after.variance)}"),
            ("Mean drift", fixed_text(np.hypot(*(after.points - before.points).T).mean())),
        ],
    )


@functools.lru_cache(maxsize=128)
def _start(noise: float, seed: int) -> tuple[Curve, Points, Points]:
    """The curve before any repair, its worst triple, and that triple's P."""
    points = _noisy(noise, seed)
    worst = int(triangle.violations(points).argmax())
    triple = points[worst : worst + 3]
    return Curve.of(points), array(triple), array(triangle.project(*triple))


@functools.cache
def _clean_curve() -> Tensor:
    along = on_device(np.linspace(0, 1, TOKENS))
    angle, radius = 2.5 * math.pi * along**0.8, 0.4 + along
    return torch.stack([radius * angle.cos(), radius * angle.sin()], 1)


@functools.lru_cache(maxsize=128)
def _noisy(noise: float, seed: int) -> Tensor:
    # NumPy draws the noise, so that a seed gives the same picture on every device.
    return _clean_curve() + noise * on_device(np.random.default_rng(seed).normal(size=(TOKENS, 2)))


def prepare(every: Sequence[RepairSettings]) -> Iterator[None]:
    """Repair all the curves that are not yet known as one batch, and keep each step."""
    runs = list({s.run for s in every if _histories.get(s.run) is None})
    if runs:
        history = [torch.stack([_noisy(noise, seed) for _, noise, seed in runs])]
        alphas = on_device([alpha for alpha, _, _ in runs])[:, None, None]
        for _ in range(MOST_STEPS):
            history.append(triangle.repair(history[-1], alphas))
            yield
        _histories.update(zip(runs, map(torch.clone, torch.stack(history, 1)), strict=True))


TRIPLE = Figure(
    id="triple",
    title="One triple",
    page="triangle",
    settings=TripleSettings,
    build=one_triple,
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
    prepare=prepare,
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
