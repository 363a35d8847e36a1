"""The playground against plain torch, and the points that its presets make."""

import contextlib
import io
import itertools

import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from numviz import InputError
from numviz.analysis.playground.data import SHAPES, make_data
from numviz.analysis.playground.figure import PLAYGROUND, own_playground
from numviz.analysis.playground.fit_panels import HEARD, strongest
from numviz.analysis.playground.network import STEPS
from numviz.analysis.playground.own import MOST_POINTS, list_columns, read_own_data
from numviz.losses import registry
from numviz.reading.questions import Question
from numviz.render.data import to_csv

ROWS = [(1, 20), (2, 750), (3, 31000), (4, 900000), (5, 42000000)]


def frame(chart):
    return pd.read_csv(io.StringIO(to_csv(chart)))


def decades_off(label=None, **more):
    chart = PLAYGROUND.chart(**{**PLAYGROUND.presets.get(label, {}), **more})
    return frame(chart).groupby("loss").decades_off.mean()


def own(text, **options):
    columns = list_columns(text.encode())
    return read_own_data(text.encode(), columns.x, columns.y, **options)


def table(rows, header="x,y"):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def assert_the_script_agrees(figure, texts):
    settings = figure.read(texts)
    script = figure.python(settings)
    assert "numviz.figures" not in script and "numviz.analysis" not in script
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(script, {})
    theirs = pd.read_csv(io.StringIO(printed.getvalue()))
    ours = frame(figure.build(settings))[theirs.columns]
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-9, atol=1e-12, check_dtype=False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "texts",
    [
        # Without noise MALL ends in sharp minima, where any other rounding would grow.
        {"losses": "mall", "noise": "0", "exponent": "1.05", "seed": "3"},
        {"losses": "huber,formula:abs(log(v/t))^p", "p": "1.5", "delta": "5", "step": "77"},
        {"losses": "mse,log-ratio", "optimiser": "sgd", "shape": "peak"},
        {"losses": "asinh", "signs": "on", "shape": "waves", "view": "map", "step": "100"},
    ],
    ids=str,
)
def test_the_script_is_a_plain_loop_with_the_same_result(texts):
    assert_the_script_agrees(PLAYGROUND, texts)


def test_the_script_holds_own_data():
    data = own(table([(0.01, 0), (1, 3.25), (50, 700), (2e4, 1e6), (3e6, 4e9)])).data
    figure = own_playground(data)
    assumed = figure.caption(figure.read({}))[1]
    assert "sees the logarithm of its input" in assumed and "measured from the data" in assumed
    assert_the_script_agrees(own_playground(data), {"losses": "mall,log-ratio"})
    assert "cannot score" in own_playground(data).chart(losses="mall,log-ratio").notes[0]


def test_each_points_share_is_that_of_its_own_gradient():
    settings = PLAYGROUND.read({"losses": "mall", "step": "30"})
    script, names = PLAYGROUND.python(settings), {}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(script, names)
    net = names["net"]
    costs = names["losses"]["mall"](net(names["inputs"]), names["y"])
    gradients = (torch.autograd.grad(c, [*net.parameters()], retain_graph=True) for c in costs)
    lengths = np.array([float(nn.utils.parameters_to_vector(g).norm()) for g in gradients])
    shares = frame(PLAYGROUND.build(settings)).share_of_gradient
    assert shares.to_numpy() == pytest.approx(lengths / lengths.sum(), rel=1e-9)
    heard = strongest(shares.to_numpy())
    assert shares[heard].sum() >= HEARD > shares[heard].sum() - shares[heard].min()


def test_the_plane_holds_both_ends_of_the_path():
    chart = PLAYGROUND.chart(losses="log-ratio", view="surface")
    rows = frame(chart)
    ends = rows.dropna().iloc[[0, -1]]
    assert ends.along.iloc[0] < 0 and ends.along.iloc[1] == ends.aside.iloc[1] == 0
    assert ends.aside.iloc[0] == pytest.approx(0, abs=1e-9)
    centre = rows[rows.step.isna() & (rows.along == 0) & (rows.aside == 0)]
    assert centre.mean_loss.item() == pytest.approx(ends.mean_loss.iloc[1])
    first, last = (frame(PLAYGROUND.chart(losses="log-ratio", step=s)) for s in (0, STEPS))
    first, last = (abs(np.log10(f.prediction / f.target)).mean() for f in (first, last))
    assert ends.mean_loss.tolist() == pytest.approx([first, last])
    assert "first and last weights" in chart.notes[0]


def test_the_plane_has_the_first_weights_and_the_principal_direction_of_the_rest():
    settings = PLAYGROUND.read({"losses": "log-ratio", "view": "map"})
    runs = settings.runs(settings.data)
    list(runs.compute(with_surfaces=True))
    surface, history = runs.surfaces[0], runs.history[::6, 0].double()
    path = surface.paths["path"]
    first = nn.utils.parameters_to_vector(surface.weights_at(path.x[0], path.y[0]).values())
    assert first.numpy() == pytest.approx(history[0].numpy(), abs=1e-9)
    moves = history - history[-1]
    rest = moves - torch.outer(moves @ moves[0], moves[0]) / (moves[0] @ moves[0])
    assert np.linalg.norm(path.y) == pytest.approx(torch.linalg.svdvals(rest)[0].item())


@pytest.mark.parametrize("step", [18, 60, 150])
def test_the_path_is_drawn_at_its_true_loss(step):
    def mean_loss(at):
        fits = frame(PLAYGROUND.chart(losses="log-ratio", shape="waves", step=at))
        return abs(np.log10(fits.prediction / fits.target)).mean()

    whole = frame(PLAYGROUND.chart(losses="log-ratio", shape="waves", view="map")).dropna()
    assert whole.mean_loss[whole.step == step].item() == pytest.approx(mean_loss(step))
    chart = PLAYGROUND.chart(losses="log-ratio", shape="waves", view="surface", step=step)
    fall = (mean_loss(step) - mean_loss(0)) / (mean_loss(0) - whole.mean_loss.min())
    assert chart.panels[0].series[-1].z == pytest.approx([fall])


@pytest.mark.parametrize("loss", ["v-t*log(v)", "abs(log(v/t))-1000", "-1/(1+log(v/t)^2)"])
def test_lower_is_lower_on_the_map_of_a_loss_below_zero(loss):
    chart = PLAYGROUND.chart(losses=f"formula:{loss}", view="map")
    rows = frame(chart)
    path, cells = rows.dropna(), rows[rows.step.isna()]
    assert path.mean_loss.iloc[-1] < path.mean_loss.iloc[0] < 0
    assert path.change.iloc[0] == 0 and path.change.min() == -1
    drawn = chart.panels[0].grid.z.ravel()
    assert (np.diff(drawn[cells.mean_loss.argsort()]) >= 0).all() and drawn.min() < 0 < drawn.max()


def test_a_constant_added_to_a_loss_leaves_its_map():
    plain, lowered = (
        PLAYGROUND.chart(losses=f"formula:log(v/t)^2{less}", view="map").panels[0].grid.z
        for less in ("", "-500")
    )
    assert lowered == pytest.approx(plain, abs=1e-9)


def test_a_run_does_not_depend_on_its_company():
    alone, beside = (frame(PLAYGROUND.chart(losses=n, noise=0)) for n in ("mall", "mall,ntl,mse"))
    assert alone.prediction.tolist() == pytest.approx(beside.prediction[:128].tolist(), rel=1e-12)
    start = frame(PLAYGROUND.chart(step=0)).pivot(index="x", columns="loss", values="prediction")
    assert (start.max(axis=1) / start.min(axis=1)).to_numpy() == pytest.approx(1)


def test_visitors_share_a_run_that_yields_at_every_step():
    settings = PLAYGROUND.read({"losses": "ntl", "seed": "123"})
    leaver, *others = (PLAYGROUND.prepare([settings]) for _ in range(4))
    next(leaver)
    assert len([*itertools.chain(*itertools.zip_longest(*others, fillvalue=0))]) <= STEPS + 2
    assert not [
        *PLAYGROUND.prepare([PLAYGROUND.read({"losses": "ntl", "seed": "123", "step": "6"})])
    ]
    assert len([*PLAYGROUND.prepare([PLAYGROUND.read({"losses": "ntl", "seed": "124"})])]) == STEPS


def test_a_loss_that_fails_midway_never_looks_trained(monkeypatch):
    calls = itertools.count()

    def flaky(v, t):
        if v.shape == (128,) and next(calls) == 20:
            raise InputError("It broke.")
        return (v - t).abs()

    monkeypatch.setattr(registry, "_functions", type(registry._functions)(8))
    for _ in range(2):
        with pytest.raises(InputError, match="It broke"):
            PLAYGROUND.chart(losses=[flaky])


def test_the_finding_holds():
    rows = frame(PLAYGROUND.chart(losses="mall,ntl,msle,mse"))
    small, large = rows[rows.target < 0.1], rows[rows.target > 1e4]
    share, off = (small.groupby("loss")[column] for column in ("share_of_gradient", "decades_off"))
    assert (large.groupby("loss").share_of_gradient.sum()[["ntl", "mse"]] > 0.9).all()
    assert (off.mean()[["ntl", "mse"]] > 2).all() and share.sum()["msle"] < 0.05
    heard = rows[rows.loss == "mall"].groupby(np.log10(rows.target).clip(-5.5, 5.5) // 1)
    assert heard.share_of_gradient.sum().min() > 0.01 and off.mean()["mall"] < 0.4


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_each_preset_makes_its_point(seed):
    assert (decades_off("In one decade, any loss will do", seed=seed) < 0.05).all()
    below = decades_off("Below 1, MSLE is deaf", seed=seed)
    assert below["msle"] > 2 and below["mall"] < 0.5
    plain = decades_off("A plain log ratio does as well", seed=seed)
    assert plain["log-ratio"] <= plain["mall"] < 0.3
    dragged = decades_off("Outliers drag a squared loss", seed=seed)
    assert dragged["msle"] > 3 * dragged["mall"]
    assert decades_off("Outliers drag a squared loss", seed=seed, outliers=0)["msle"] < 0.2
    signed = decades_off("Negative values need asinh", seed=seed)
    assert "mall" not in signed and signed.idxmin() == "asinh"
    ends = dict(PLAYGROUND.chart(**PLAYGROUND.presets["Without Adam, MSE explodes"]).readouts)
    assert ends["MSE"] == "diverged at step 1" and ends["MALL"].endswith("decades off")


def test_losses_that_cannot_score_the_data_are_named():
    assert PLAYGROUND.chart(signs=True).notes[0] == "MALL cannot score the negative values."
    with pytest.raises(InputError, match=r"MALL cannot score.*asinh"):
        PLAYGROUND.chart(signs=True, losses="mall")
    flat = PLAYGROUND.chart(losses="formula:0*v+t", view="map")
    assert not flat.panels and "have not moved" in flat.notes[0]
    exploded = PLAYGROUND.chart(losses="mse", optimiser="sgd", view="map")
    assert exploded.notes == ["MSE has no plane: its first step diverged."]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_data_has_its_span_and_its_outliers(shape):
    data = make_data(shape, span=8, middle=100, noise=0, outliers=0.25)
    assert (data.truth.min(), data.truth.max()) == (0.01, 1e6)
    assert np.log10(data.y / data.truth).round().tolist().count(4) == 32
    signed = make_data(shape, span=8, middle=100, noise=0, signs=True).y
    assert (signed.min(), signed.max()) == (-1e6, 1e6)


@pytest.mark.parametrize(
    "text",
    [
        table(ROWS),
        table(ROWS[::-1], "day,cells"),
        table([(y, x) for x, y in ROWS], "y,x"),
        table([(n, *row) for n, row in enumerate(ROWS)], ",day,cells"),
        "\n".join(f"{x}\t{y:,}" for x, y in ROWS),
        "\n".join(f"{x} {y:e}" for x, y in ROWS),
        "\ufeffTag;Zellen\r\n" + "\r\n".join(f"{x};{y},0" for x, y in ROWS),
    ],
)
def test_two_columns_as_people_paste_them(text):
    data = own(text).data
    assert list(zip(data.x, data.y, strict=True)) == ROWS


def test_of_many_columns_the_widest_is_the_likely_value():
    rows = [(n, 10 ** (2 + n % 2), 2000 + n % 9, 70 + n % 5) for n in range(1, 99)]
    assert list_columns(table(rows, "row,price,year,code").encode()).y == "price"


def test_rows_that_are_not_learnt_are_reported():
    [note] = own(table([*ROWS, (6, "n/a")])).notes
    assert note.startswith("Left out 1 of 6 rows. The first is line 7, column 'y': 'n/a'")
    named = [(f"day {x}", x, y) for x, y in ROWS]
    summed = own(table([*named, ("Total", 15, 42931770)], "name,x,y"))
    assert summed.notes == ["Left out as no data: line 7."] and len(summed.data.x) == 5
    assert not own(table(enumerate([1, 1, 2, 4, 8, 16]))).notes


@pytest.mark.parametrize(
    "rows", [[(n, n) for n in (1, 2, 4, 8, 15)], [(1, 3), (2, 5), (4, 9), (8, 30), (15, 47)]]
)
def test_a_last_row_that_happens_to_add_up_is_asked_about(rows):
    with pytest.raises(Question) as asked:
        own(table(rows))
    counts = [len(own(table(rows), **choice.settings).data.x) for choice in asked.value.choices]
    assert counts == [4, 5]


def test_a_value_that_adds_up_beside_an_input_that_goes_on_is_data():
    found = own(table(enumerate([1, 2, 4, 8, 15], 1)))
    assert found.data.y.tolist() == [1, 2, 4, 8, 15] and not found.notes


def test_every_row_is_learnt_from_and_judged():
    found = own(table((n, 1e6 if n % 350 == 175 else 10 + n % 3) for n in range(5000)))
    fits = frame(own_playground(found.data).chart(losses="mse"))
    assert len(fits) == 5000 and not found.notes
    assert fits[fits.target == 1e6].share_of_gradient.sum() > 0.4
    assert fits.prediction.median() > 500, "the spikes pull a squared loss up from 11"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x\n1\n2\n3\n4", "two columns or more"),
        (table(ROWS[:3]), "needs 4 rows"),
        (table((x, 0) for x in range(5)), "'y' are all the same"),
        (table((1, y) for y in range(5)), "'x' are all the same"),
        (table([*ROWS, (6, 1e40)]), "line 7.*outside the sizes"),
        ("x;y\n1;1,250\n2;2,500\n3;3,750\n4;4,000", "decimal"),
        (table([("1" * 1000, 1)] * 20_000), "limit"),
        (table(enumerate(range(MOST_POINTS + 2))), "20,000"),
    ],
    ids=lambda text: text[:30],
)
def test_own_data_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        own(text)
