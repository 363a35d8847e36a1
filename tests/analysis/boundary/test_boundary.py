import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from numviz import InputError, mall
from numviz.analysis.boundary.outcomes import softmax_boundary


def shares(result):
    return {int(o.value): o.probability for o in result.outcomes if o.probability > 1e-12}


def test_the_papers_example():
    result = softmax_boundary([1999, 2000], 2000)
    assert shares(result) == pytest.approx(dict.fromkeys([1000, 1999, 2000, 2999], 0.25))
    assert [o.value for o in result.outcomes if o.phantom] == [1000, 2999]
    totals = (result.phantom_probability, result.per_token_loss, result.decoded_loss)
    assert totals == pytest.approx((0.5, 2.1485, 0.2930), abs=5e-5)
    assert result.deferred_loss == pytest.approx(float(mall(1999, 2000)))


def test_a_coherent_mix_has_the_same_per_token_loss():
    result = softmax_boundary([1999, 2000], 2000, coherence=1)
    assert shares(result) == pytest.approx({1999: 0.5, 2000: 0.5})
    assert result.per_token_loss == pytest.approx(2.1485, abs=5e-5)


def test_coherence_leaves_no_phantom_that_could_be_avoided():
    result = softmax_boundary([1999, 2000, 2999], 2000, coherence=1, temperature=3)
    assert shares(result) == pytest.approx({1999: 0.4425, 2000: 0.4425, 2999: 0.115}, abs=1e-4)


def test_edits_weights_and_temperature():
    edited = softmax_boundary([1999, 2000], 2000, weights=[3, 1], edits={1: [0.1, 0.9]})
    assert shares(edited) == pytest.approx({1999: 0.075, 1000: 0.675, 2999: 0.025, 2000: 0.225})
    assert edited.argmax_value == 1000
    warm = softmax_boundary([1999, 2000], 2000, weights=[3, 1], temperature=0.5)
    assert warm.positions[0].probabilities == pytest.approx((0.9, 0.1))
    cold = softmax_boundary([1999, 2000], 2000, weights=[1e-300, 1], temperature=0.01)
    assert shares(cold) == {2000: 1}


@given(
    st.lists(st.tuples(st.integers(0, 10**7), st.integers(1, 9)), min_size=1, max_size=4),
    st.floats(0, 1),
    st.floats(0.1, 10),
    st.sampled_from(["nst3", "nst2", "bpe-r2l"]),
)
def test_the_joint_keeps_each_positions_distribution(weighted, coherence, temperature, scheme):
    candidates, weights = zip(*weighted, strict=True)
    result = softmax_boundary(
        candidates, 5, weights=weights, coherence=coherence, temperature=temperature, scheme=scheme
    )
    assert min(o.probability for o in result.outcomes) >= 0
    for place, position in enumerate(result.positions):
        for index, probability in enumerate(position.probabilities):
            total = sum(o.probability for o in result.outcomes if o.choices[place] == index)
            assert total == pytest.approx(probability, abs=1e-9)


def test_outcomes_are_every_mix_of_digits():
    result = softmax_boundary([199, 200], 200, scheme="nst1")
    assert set(shares(result)) == {int("".join(d)) for d in itertools.product("12", "90", "90")}


@pytest.mark.parametrize(
    ("candidates", "options", "cause"),
    [
        (["1" * 17, "2" * 17, "3" * 17], {"scheme": "nst1"}, "limit is 10,000"),
        ([1, -2], {}, "0 or more"),
        ([1, 2], {"weights": [0, 0]}, "not all 0"),
        ([1, 2], {"weights": [1]}, "Expected 2 weights"),
        ([1, 2], {"edits": {3: [1]}}, "no position 4"),
        ([1, 2], {"scheme": "bpe-l2r"}, "needs slots"),
    ],
)
def test_refusals(candidates, options, cause):
    with pytest.raises(InputError, match=cause):
        softmax_boundary(candidates, 1, **options)
