import pytest

from numviz import InputError
from numviz.losses.routing import bind_losses

LOSSES = ["huber,ntl", "formula:delta*abs(v-t)"]


@pytest.mark.parametrize(
    ("given", "huber", "typed"),
    [
        ({"delta": 2}, 2, 2),
        ({"huber.delta": 3}, 3, 1),
        ({"huber.delta": 3, "delta": 2}, 3, 2),
        ({"delta": 2, "formula.delta": 4}, 2, 4),
    ],
)
def test_a_constant_reaches_every_loss_that_has_it_unless_it_names_one(given, huber, typed):
    bound = bind_losses(LOSSES, given)
    assert [loss.constants for loss in bound] == [{"delta": huber}, {}, {"delta": typed}]


@pytest.mark.parametrize("name", ["gain", "ntl.delta", "mall.gain"])
def test_a_constant_that_reaches_no_loss_is_refused(name):
    with pytest.raises(InputError, match=f"has the constant '{name}'. There are delta"):
        bind_losses(LOSSES, {name: 1})
