import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from numviz import InputError
from numviz.analysis.aggregation import sums as aggregation
from numviz.analysis.aggregation.sums import compare
from numviz.analysis.nogo import theorem as nogo
from numviz.analysis.shape import table1
from numviz.tokenizers import SCHEMES

numbers = st.builds("{}e{}".format, st.integers(0, 10**7), st.integers(-8, 8)).map(float)


@pytest.mark.parametrize(
    ("pred", "target", "scheme", "loss", "expected"),
    [
        (999, 1000, "nst3", "mall", 7.2001),
        (999, 1000, "nst3", "ntl", 1999),
        (999, 1000, "bpe-r2l", "ntl", 1000),
        (999, 1000, "bpe-l2r", "ntl", 899),
        (1999, 2000, "nst3", "mall", 4.297),
        (2999, 2000, "nst3", "mall", 3.600),
        (9000, 2000, "nst3", "mall", 1.335),
        (1000, 2000, "nst3", "mall", 0.697),
    ],
)
def test_reference_values(pred, target, scheme, loss, expected):
    assert compare(pred, target, scheme, loss).aggregated == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(
    ("scheme", "expected"), [("nst3", 3000 - 0.025), ("bpe-r2l", 25 - 3), ("bpe-l2r", 300 - 25)]
)
def test_the_leading_token_is_the_first_that_is_not_zero(scheme, expected):
    assert compare("0.025", 3007, scheme, "ntl").leading == pytest.approx(expected)
    v, t = torch.tensor([0.025, 3007], dtype=torch.float64)
    assert aggregation.leading_token_loss(v, t, scheme, "ntl").item() == pytest.approx(expected)


def test_decoded_loss_and_pairing_by_position():
    assert compare(999, 1000).decoded == pytest.approx(0.000434, abs=5e-7)
    assert compare(999, 1000, loss="ntl", pairing="position").aggregated == 1
    with pytest.raises(InputError, match="no slots"):
        compare(1, 2, "bpe-l2r", pairing="slot")


@pytest.mark.slow
@pytest.mark.parametrize("scheme", SCHEMES)
@given(st.lists(numbers, min_size=1, max_size=4), numbers, st.sampled_from(["auto", "position"]))
def test_the_batched_path_equals_the_exact_one(scheme, preds, target, pairing):
    v, t = torch.tensor(preds, dtype=torch.float64), torch.tensor(target, dtype=torch.float64)
    exact = [compare(pred, target, scheme, pairing=pairing) for pred in preds]
    sums = aggregation.aggregated_loss(v, t, scheme, pairing=pairing)
    assert sums.tolist() == pytest.approx([one.aggregated for one in exact], rel=1e-12)
    leading = aggregation.leading_token_loss(v, t, scheme)
    assert leading.tolist() == pytest.approx([one.leading for one in exact], rel=1e-12)


def test_table_1_differs_from_print_in_five_cells():
    rows = table1.compute_rows()
    differing = {(r + 1, name): round(rows[r][name], 4) for r, name in table1.differing_cells(rows)}
    assert differing == {
        (3, "msle"): 0.0003,
        (5, "mall"): 0.7551,
        (6, "mall"): 32.7087,
        (8, "mall_t1"): 0.2123,
        (8, "mall"): 0.2123,
    }
    assert [row["mae_bpe"] for row in rows] == [998, 19, 40, 90, 300, 199, 98, 1, 1]


@pytest.mark.parametrize("size", [1, 2, 3])
def test_only_a_linear_token_loss_has_no_jump(size):
    for name in ("linear", "power", "log", "mall"):
        largest = nogo.jumps(nogo.token_function(name), size).relative.abs().max()
        assert largest < 1e-12 if name == "linear" else largest > 0.01


def test_the_jump_of_a_square_root_is_a_geometric_series():
    jumps = nogo.jumps(nogo.token_function("power", degree=0.5))
    assert float(jumps.below[jumps.k == 0]) == pytest.approx(3 / (10**0.5 - 1))
    assert float(jumps.at[jumps.k == 0]) == 1


def test_the_limit_from_below_agrees_with_tokenized_nines():
    f = nogo.token_function("log")
    jumps = nogo.jumps(f)
    nines = torch.tensor([999.999999999999], dtype=torch.float64)
    assert float(nogo.additive_loss(nines, f)) == pytest.approx(float(jumps.below[jumps.k == 3]))


def test_a_linear_loss_is_beyond_float16_at_any_slope():
    assert [r.name for r in nogo.float_ranges() if r.holds_linear] == ["bfloat16", "float32"]
    assert not any(nogo.float_ranges(10.0**power)[0].holds_linear for power in range(-20, 20))


@pytest.mark.parametrize("scheme", ["nst3", "bpe-r2l", "bpe-l2r"])
def test_padding_costs_nothing_under_a_loss_that_is_not_zero_at_zero(scheme):
    numbers, loss = [7, 1234, 98765432], "formula:abs(v-t)+1"
    sums = aggregation.aggregated_loss(torch.tensor(numbers), torch.tensor(5), scheme, loss)
    assert sums.tolist() == [aggregation.compare(n, 5, scheme, loss).aggregated for n in numbers]
