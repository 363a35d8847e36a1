"""What each of the paper's figures must show."""

import numpy as np
import pandas as pd
import pytest

from numviz.analysis.aggregation.sum_figure import moving_average
from numviz.figures import get_figure
from numviz.figures.grids import log_grid


def curves(figure, panel=0, **settings):
    """Each line of a panel as a mapping from x to y."""
    found = get_figure(figure).chart(**settings).panels[panel].series
    return {s.name: pd.Series(s.y, s.x) for s in found if s.kind == "line"}


@pytest.mark.parametrize(("panel", "target"), [(0, 1e-6), (1, 1), (2, 1e6)])
def test_figure_1_has_its_minimum_at_the_target(panel, target):
    t1, t2, total = curves("fig1", panel).values()
    assert total[target] == 0 == total.min()
    assert total.index[[0, -1]].tolist() == pytest.approx([target / 1e10, target * 1e10])
    assert t2.iloc[0] > t1.iloc[0] and t2[target * 10] < t1[target * 10]
    np.testing.assert_allclose(t1 + t2, total)


@pytest.mark.parametrize("target", [1e-15, 3.7e-4, 1e15, 1e18])
def test_every_grid_holds_its_target(target):
    assert curves("fig6", target=target)["MALL"][target] == 0
    assert curves("fig9", target=target)["MALL"][target] == 0
    assert (np.diff(log_grid(1e-15, 1e18, target)) > 0).all()


def test_figure_2():
    t1, t2 = ([curve[999] for curve in curves("fig2", panel).values()] for panel in (0, 1))
    assert (len(t1), t1[0], t1[-1]) == pytest.approx((11, 0.475, 6.298), abs=5e-4)
    assert t2 == pytest.approx([0.270] * 11, abs=5e-4)


def test_figures_3_and_4():
    right, left = (curves("fig4")[f"bpe-{side} + NTL"] for side in ("r2l", "l2r"))
    assert right.equals(curves("fig3")["bpe-r2l + NTL"])
    assert all((right[10**k - 1], right[10**k]) == (998, 0) for k in (3, 6, 9))
    assert all((left[10**k - 1], left[10**k]) == (998, 99) for k in range(3, 10))
    assert curves("fig3", 1)["nst3 + MALL"].is_monotonic_increasing


def test_figure_5_steps_at_each_new_token():
    raw, average = curves("fig5", 1).values()
    assert len(raw) == 2000
    levels = [average[average.index > v].iloc[0] for v in (800, 3e4, 3e7)]
    assert levels == pytest.approx([3.6, 7, 11.5], abs=0.3)
    every = "nst-mall,bpe-ntl,bpe-mall,nst-ntl,decoded-mall,decoded-ntl"
    assert [len(curves("fig5", panel, curves=every)) for panel in (0, 1)] == [5, 5]


@pytest.mark.parametrize("window", [1, 7, 30])
def test_the_moving_average_equals_pandas(window):
    values = np.random.default_rng(0).random(100)
    expected = pd.Series(values).rolling(window, min_periods=1, center=True).mean()
    np.testing.assert_allclose(moving_average(values, window), expected)


def test_figures_6_to_9():
    ntl, msle = curves("fig6")["NTL"], curves("fig7")["MSLE"]
    assert (ntl[1e-15], ntl[1e-3], ntl[1e18]) == pytest.approx((1, 1, 1e18), rel=2e-3)
    assert msle[1e-15] == pytest.approx(msle[1e-4], rel=1e-3)
    assert [c[1e-12] for c in curves("fig8").values()] == pytest.approx([3.97, 1.9e-13], 0.01, 0)
    assert [c[1_001_000] for c in curves("fig9").values()] == pytest.approx(
        [1.72e-3, 1.88e-7], 5e-3
    )


def test_figure_10_loses_the_noise_and_keeps_the_shape():
    before, after = (
        np.array([(s.x, s.y) for s in panel.series[:2]])
        for panel in get_figure("fig10").chart().panels[:2]
    )
    clean, noisy, repaired = before[0], before[1], after[1]
    assert np.linalg.norm(repaired - clean) < np.linalg.norm(noisy - clean)
    assert repaired.var(1).sum() == pytest.approx(clean.var(1).sum(), rel=0.1)
    assert (repaired[:, [0, -1]] == noisy[:, [0, -1]]).all()
