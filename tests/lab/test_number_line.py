"""The number line's cells agree with each other."""

from decimal import Decimal

import pytest

from numviz.figures import get_figure


@pytest.mark.parametrize("number", ["2018", "0.004", "5e17", "123456789012.123456789012", "3162.3"])
def test_each_error_follows_from_the_cell_beside_it(number):
    for *_, decoded, error in get_figure("line").chart(number=number).table.rows:
        if decoded not in ("itself", "no valid number"):
            shown = Decimal(decoded.removeprefix("≈ ").replace(",", ""))
            expected = abs((shown / Decimal(number)).log10())
            assert float(error) == pytest.approx(float(expected), rel=0.011, abs=0)


def test_a_rounded_cell_says_so():
    *_, by_five, _, by_bins = get_figure("line").chart(number=2018).table.rows
    assert (by_five[3], by_bins[3]) == ("5000", "≈ 2017.5")
