"""The mode and the median of a decoder's distribution, against sums over all its outputs."""

import collections
import itertools
import math
from decimal import Decimal

import pytest
import torch

from numviz import lab
from numviz.lab import comparison
from tests.lab.test_losses import built


def distribution(decoder, hidden, positions):
    """Each valid output's probability, given that the output is valid."""
    steps, found = decoder.steps(hidden)[0].tolist(), collections.Counter()
    others = [index for index in range(len(steps[0])) if index != decoder.end]
    for length in range(positions + 1):
        for ids in itertools.product(others, repeat=length):
            ended = (*ids, decoder.end)[: len(steps)]
            if decoder.read(ids):
                found[ids] = math.prod(step[i] for step, i in zip(steps, ended, strict=False))
    return {ids: p / found.total() for ids, p in found.items()}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["nst", "digit"])
@torch.no_grad()
def test_the_mode_and_the_median_are_those_of_the_valid_outputs(name, seed):
    values = [*map(Decimal, ("0.5", "2", "20", "520", "2500", "0.25"))]
    decoder = built(name, values)
    decoder.start_from(decoder.targets(values * 500))
    hidden = torch.randn(1, 8, generator=torch.Generator().manual_seed(seed))
    shares = distribution(decoder, hidden, 4)
    assert decoder.mode(hidden) == [decoder.read(max(shares, key=shares.get))]
    (median,) = decoder.median(hidden)
    assert sum(p for ids, p in shares.items() if decoder.read(ids) < median) < 0.56
    assert sum(p for ids, p in shares.items() if decoder.read(ids) > median) < 0.56


@torch.no_grad()
def test_where_the_likeliest_tokens_write_no_number_the_mode_still_does():
    values = [*map(Decimal, ("0.5", "0.25", "0.75", "3", "3", "4", "5"))]
    decoder = built("nst", values)
    decoder.start_from(decoder.targets(values * 100))
    hidden = torch.zeros(1, 8)
    assert (decoder.predict(hidden), decoder.mode(hidden)) == ([None], [3])


@torch.no_grad()
def test_padding_gives_the_lengths_that_were_learned():
    values = [Decimal(1), Decimal(1111111), Decimal(1111111)]
    decoder = built("digit", values)
    decoder.start_from(decoder.targets(values * 1000))
    hidden = torch.zeros(1, 8)
    shares = distribution(decoder, hidden, 8)
    assert max(shares.values()) == pytest.approx(2 / 3, abs=1e-2)
    assert decoder.median(hidden) == [1111111]


@torch.no_grad()
def test_the_median_of_a_vocabulary_lies_between_its_two_peaks():
    decoder = built("vocab-am", [])
    decoder.start_from(decoder.targets([*map(Decimal, [1] * 40 + [100] * 25 + [10**6] * 35)] * 9))
    hidden = torch.zeros(1, 8)
    assert (decoder.mode(hidden), decoder.median(hidden)) == ([5], [500])


def test_a_sentence_is_read_the_same_alone_and_in_a_batch(toy):
    run = lab.train(toy, "subword", recipe=lab.Recipe(epochs=1))
    texts = [example.text for example in toy.test[:8]]
    assert run.predict(texts, "median") == [run.predict(text, "median")[0] for text in texts]


def test_read_outs_need_no_second_training(toy, tmp_path, monkeypatch):
    options = {"recipe": lab.Recipe(epochs=1), "folder": tmp_path}
    (own,) = lab.compare(toy, ["dexp"], [0], **options)
    monkeypatch.delattr(comparison, "train")
    results = lab.by_decoder(
        [*lab.compare(toy, ["dexp"], [0], readouts=["mode", "median"], **options)]
    )
    assert results["dexp@mode"][0].predictions == own.predictions
    assert results["dexp@median"][0].predictions != own.predictions
