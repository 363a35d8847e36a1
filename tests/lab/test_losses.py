"""Any loss as a decoder: its name, its constants, its weight and its cached results."""

import itertools
from decimal import Decimal

import pytest
import torch

import numviz
from numviz import lab
from numviz.errors import InputError
from numviz.lab.decoders import Design, Setup, decoder_name
from numviz.lab.decoders.names import every_decoder, make_decoder
from numviz.lab.runs import run_from_bytes, run_to_bytes
from numviz.lab.spelling import split_triads
from numviz.losses import LOSSES

ONCE = lab.Recipe(epochs=1)


def gap(v, t, *, q=1.0):
    return q * (v - t).abs()


def built(name, values, **recipe):
    torch.manual_seed(0)
    decoder = make_decoder(name, Setup(8, split_triads, lab.Recipe(**recipe)))
    decoder.build(decoder.study(values))
    return decoder


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" NST+MALL+Triangle", "nst-mall-triangle"),
        ("nst_mall_repair_deferred", "nst-mall-deferred-repair"),
        ("Vocab_GM", "vocab-gm"),
        ("xval_log_ratio", "xval-log-ratio"),
        ("nst-loss:mall", "nst-mall"),
        ("NST+my_gap+repair", "nst-my_gap-repair"),
        ("nst-formula:abs(v-t)+K_1*v", "nst-formula:abs(v-t)+K_1*v"),
        ("nst+repair+formula:v-t-triangle", "nst-repair-formula:v-t-triangle"),
    ],
)
def test_names_are_forgiving_but_leave_a_loss_as_it_is(typed, name, own_loss):
    own_loss("my_gap", gap)
    assert decoder_name(typed) == name


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("vocabgm", "Did you mean vocab-gm"),
        ("xval", "needs a loss"),
        ("nst-deferred", "needs a loss"),
        ("nst-nothing", "Unknown loss 'nothing'"),
        ("dexp-mall", "Choose from mean"),
    ],
)
def test_a_wrong_name_says_why(typed, cause):
    with pytest.raises(InputError, match=cause):
        decoder_name(typed)


def test_every_design_has_a_name_of_its_own_even_with_a_loss_called_triangle(own_loss):
    losses = ["triangle", "place", "mall-repair", "my_gap"]
    for name in losses:
        own_loss(name, gap)
    kinds = {"nst": [(), ("triangle",), ("deferred", "repair")], "digit": [(), ("place",)]}
    for kind, loss in itertools.product(kinds, [*losses, "mall", "formula:abs(v-t)-place"]):
        for extras in kinds[kind]:
            name = lab.decoder_for(kind, loss, *extras)
            assert (decoder_name(name), Design.of(name)) == (name, (kind, loss, extras))
    assert Design.of(decoder_name("nst-triangle")) == ("nst", "", ("triangle",))
    assert {"nst-loss:triangle", "xval-triangle", "digit-my_gap"} <= set(every_decoder())


@pytest.mark.parametrize("kind", ["nst", "digit", "xval"])
def test_every_built_in_loss_trains_in_each_representation(kind, toy):
    for loss in LOSSES:
        run = lab.train(toy, f"{kind}-{loss}", recipe=ONCE)
        assert 0 < run.curve[0].dev_loss < 1e5, loss


@pytest.mark.parametrize("kind", ["nst", "digit", "xval"])
def test_a_function_a_formula_and_a_built_in_loss_train_alike(kind, toy):
    recipe = lab.Recipe(epochs=1, weight=1e-3)
    names = (lab.decoder_for(kind, loss) for loss in ("ntl", gap, "formula:abs(v-t)"))
    first, *others = (lab.train(toy, name, recipe=recipe).curve[0].dev_loss for name in names)
    assert others == pytest.approx([first] * 2, rel=1e-4)


def test_ntl_on_digits_is_that_of_its_authors_and_place_aware_mall_is_on_whole_numbers():
    values = [*map(Decimal, ("1000", "3.1", "1234567890"))]
    hidden = torch.randn(2, 8, generator=torch.Generator().manual_seed(0))

    def added(name):
        decoder, plain = built(name, values, weight=0.3), built("digit", values)
        targets = decoder.targets(values[:2])
        return (decoder.loss(hidden, targets) - plain.loss(hidden, targets)).item() / 17

    decoder = built("digit", values)
    shares = decoder.logits(hidden)[..., [decoder.tokens.index(d) for d in "0123456789"]].softmax(
        -1
    )
    face, place = [], []
    for row, text in enumerate(["1000", "3.1"]):
        for at in (at for at, sign in enumerate(text) if sign != "."):
            for digit, p in enumerate(shares[row, at].tolist()):
                face.append(p * abs(digit - int(text[at])))
                replaced = float(f"{text[:at]}{digit}{text[at + 1 :]}")
                place.append(p * float(numviz.mall(replaced, float(text))))
    assert added("digit-ntl") == pytest.approx(0.3 * sum(face) / 6, rel=1e-4)
    assert added("digit-mall-place") == pytest.approx(0.3 * sum(place) / 6, rel=1e-4)


def test_without_a_weight_the_scale_of_a_loss_does_not_matter(toy, own_loss):
    own_loss("gap", gap)
    small, large = (
        lab.train(toy, "nst-gap", recipe=lab.Recipe(epochs=1, constants={"q": q})) for q in (1, 1e6)
    )
    assert small.decoder.loss_weight == pytest.approx(1e6 * large.decoder.loss_weight, rel=1e-4)
    assert small.curve[0].dev_loss == pytest.approx(large.curve[0].dev_loss, rel=1e-3)


def test_a_constant_goes_to_the_losses_that_have_it():
    recipe = lab.Recipe(constants={"huber.delta": 3, "delta": 2, "scale": 5})
    assert recipe.bind("huber").constants == {"delta": 3}
    assert recipe.bind("formula:delta*abs(v-t)").constants == {"delta": 2}


def test_a_cached_result_knows_its_function_and_its_constants(toy, tmp_path, own_loss):
    def results(**constants):
        recipe = lab.Recipe(epochs=1, constants=constants)
        return [*lab.compare(toy, ["xval-mine", "dexp"], [0], recipe=recipe, folder=tmp_path)]

    own_loss("mine", gap)
    first = results()
    assert results() == first
    assert results(q=2)[0].curve != first[0].curve
    own_loss("mine", lambda v, t: (v / t).log().abs())
    changed, unchanged = results()
    assert changed.curve != first[0].curve
    assert unchanged == first[1]


@pytest.mark.parametrize("name", ["nst-mine-deferred", "digit-mine-place", "xval-mine"])
def test_a_saved_run_opens_without_the_loss_that_trained_it(name, toy, own_loss):
    own_loss("mine", gap)
    run = lab.train(toy, name, recipe=lab.Recipe(epochs=1, constants={"q": 2}))
    saved, expected = run_to_bytes(run), run.predict(toy.test[0].text, "median")
    del LOSSES["mine"]
    assert run_from_bytes(saved).predict(toy.test[0].text, "median") == expected
