import csv
import io
import math
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from numviz import lab
from numviz.errors import InputError
from numviz.figures import get_figure
from numviz.figures.settings import controls_of, read_settings
from numviz.lab.figures import learning_curves, predictions_chart, probe_chart, standings
from numviz.lab.jobs.order import Order
from numviz.lab.number_line import BENFORD, leading_digit_shares
from numviz.lab.settings import LabSettings
from numviz.render.data import to_csv
from numviz.server.visitors import Upload


def test_the_number_line_by_hand():
    chart = get_figure("line").chart(number="1,234.5")
    rows = {name.split()[-1].strip("()"): rest for name, *rest in chart.table.rows}
    assert rows["subword"] == ["123 │ 4 │ . │ 5", "4", "itself", "0"]
    assert rows["nst"][0] == "1K │ 234 │ . │ 500p"
    assert rows["vocab-am"] == ["1,000 to 10,000", "1", "5000", "0.607"]
    assert rows["vocab-gm"][2:] == ["≈ 3162", "0.409"]
    assert rows["vocab-21-paper"][0] == "415 to 2,011"


def test_the_error_curves_peak_where_the_mantissas_say():
    curves = {s.name: s.y for s in get_figure("line").chart().panels[1].series if s.kind == "line"}
    assert max(curves["Vocab-GM"]) == pytest.approx(0.5)
    assert max(curves["Vocab-AM"]) == pytest.approx(math.log10(5))


@given(st.integers(1, 10**20 - 1), st.integers(-15, 17), st.sampled_from([1, 16]))
def test_every_number_in_range_is_drawn_on_its_error_curve(digits, decade, decades):
    number = Decimal(digits).scaleb(decade - len(str(digits)) + 1)
    panel = get_figure("line").chart(number=number, decades=decades).panels[1]
    curve, point = (series for series in panel.series if series.name == "Vocab-GM")
    on_curve = np.interp(np.log10(point.x), np.log10(curve.x), curve.y)
    assert point.y == pytest.approx(on_curve, abs=1e-9)


@pytest.mark.parametrize("number", ["0", "-5", "1e18", "9e-16", "abc", ""])
def test_a_number_without_a_bin_is_refused(number):
    with pytest.raises(InputError):
        get_figure("line").chart(number=number)


def test_log_uniform_values_follow_benfords_law():
    shares = leading_digit_shares(10 ** np.linspace(-4, 4, 8000, endpoint=False))
    np.testing.assert_allclose(shares, BENFORD, atol=2e-3)
    assert leading_digit_shares(np.array([0.3, 999999999999999.0, np.nan]))[[2, 8]].sum() == 1


def test_the_charts_of_a_comparison(toy, quick):
    names = ["median", "dexp"]
    results = list(lab.compare(toy, names, [0, 1], recipe=quick))
    scores = [lab.score(*results[:2]), lab.score(results[2])]
    chart = standings(scores, names)
    assert [row[:2] for row in chart.table.rows] == [
        ["Decade and mantissa", "dexp"],
        ["Always the median", "median"],
    ]
    assert float(next(csv.DictReader(io.StringIO(to_csv(chart))))["log_mae"]) == scores[1].log_mae

    curves = learning_curves({(r.decoder, r.seed): r.curve for r in results}, names)
    assert curves.panels[1].series[0].y == [epoch.dev_log_mae for epoch in results[2].curve]
    neurons = lab.probe_neurons(lab.train(toy, recipe=quick), toy.test).of_decade(3)
    assert probe_chart(neurons).readouts[0] == ("Highest F1", f"{neurons.f1.max():.2f}")


def test_invalid_predictions_are_left_out_of_the_plot():
    targets = np.array([20.0, 30.0, 400.0])
    _, right, wrong = predictions_chart(np.array([25, np.nan, 4]), targets).panels[0].series
    assert (right.x.tolist(), wrong.x.tolist()) == ([20], [400])
    assert not len(predictions_chart(np.full(3, np.nan), targets).panels[0].series[1].x)


def settings_of(**texts):
    settings, rejected = read_settings(LabSettings, texts)
    assert not rejected
    return settings


def shown_controls(settings):
    return {name for name, control in controls_of(settings).items() if not control.hidden}


def test_representations_losses_and_extras_make_the_decoders():
    settings = settings_of(representations="digit,dexp,nst,xval", losses="huber", extras="place")
    assert settings.chosen() == (
        *("digit", "digit-huber", "digit-huber-place"),
        *("dexp", "nst", "nst-huber", "xval-huber"),
    )
    assert {"delta", "extras"} <= shown_controls(settings)
    assert not {"decoders", "mall_weight", "triangle_weight"} & shown_controls(settings)
    plain = settings_of(representations="nst", losses="", extras="repair,deferred")
    assert plain.chosen() == ("nst", "nst-repair")
    assert LabSettings().recipe() == lab.Recipe()


def test_a_link_that_names_decoders_trains_just_those():
    settings = settings_of(decoders="median,nst-ntl-repair")
    assert settings.chosen() == ("median", "nst-ntl-repair")
    assert {"decoders", "ntl_weight"} <= shown_controls(settings)
    assert not {"representations", "losses", "extras"} & shown_controls(settings)
    assert settings_of(decoders="").chosen() == LabSettings().chosen()


def test_the_shown_command_says_what_was_changed():
    settings = settings_of(representations="xval", losses="huber", delta="2", epochs="7")
    order = Order(
        decoders=settings.chosen(),
        recipe=settings.recipe(),
        corpus=Upload("my file.csv", b""),
        readings=({"decimal": "comma"}, {}),
    )
    assert order.command_line("median") == (
        "numviz bench 'my file.csv' --decoders xval-huber --seeds 1 --decimal comma --epochs 7 "
        "--set huber.delta=2 --readouts median"
    )
