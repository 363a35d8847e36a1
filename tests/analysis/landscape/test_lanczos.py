"""The eigenvalue search, on diagonal matrices whose spectra are hard for it."""

import numpy as np
import pytest
import torch

from numviz import InputError
from numviz.analysis.landscape import lanczos

SIZE = 5000
# The eigenvalues that stand out, and the range of all the others.
SPECTRA = {
    "far above the rest": ([1263, 50, 24], 0, 1),
    "repeated, far above the rest": ([1263, 1263, 50, 24], 0, 1),
    "repeated, just above the rest": ([1.05, 1.05, 1.03], -1, 1),
    "repeated five times": ([9] * 5 + [5, 3], 0, 1),
    "nearly repeated": ([100, 99.95, 5, 3], 0, 1),
    "repeated, with a third close by": ([100, 100, 99, 3], 0, 1),
    "the second repeated": ([9, 5, 5, 3], 0, 1),
    "large negative ones": ([-900, -900, -70, 3, 2], -1, 1),
    "repeated, beside large negative ones": ([-900, -70, 3, 3, 2], -1, 1),
    "all negative": ([-1, -1, -2], -9, -5),
    "weight decay": ([100, -10, 1.2], 1, 1),
    "one apart from many equal ones": ([4], 1, 1),
    "all equal": ([], 2, 2),
    "zero": ([], 0, 0),
}


def search(spectrum, seed=0):
    """The values, the vectors, the diagonal and the number of products."""
    apart, low, high = spectrum
    diagonal = torch.cat([torch.tensor(apart), torch.linspace(low, high, SIZE - len(apart))])
    calls = []

    def times(vector):
        calls.append(None)
        return diagonal * vector

    found = lanczos.top_two(times, SIZE, diagonal, torch.Generator().manual_seed(seed))
    return *found, diagonal, len(calls)


@pytest.mark.parametrize("name", SPECTRA)
def test_every_seed_finds_the_two_largest(name):
    for seed in range(10):
        values, vectors, diagonal, _ = search(SPECTRA[name], seed)
        np.testing.assert_allclose(values, diagonal.topk(2).values, rtol=1e-4)
        np.testing.assert_allclose(vectors @ vectors.T, np.eye(2), atol=1e-4)
        residuals = (vectors * diagonal - values[:, None] * vectors).norm(dim=1)
        assert (residuals <= 2e-3 * values.abs()).all()


def test_a_repeat_is_ruled_out_in_a_few_products():
    assert search(SPECTRA["far above the rest"])[-1] <= 7


@pytest.mark.parametrize("apart", [[5.0], [-5.0, -2.0], [4.0, 4.0, 1.0], [3.0, -7.0, 2.0] * 9])
def test_rows_of_zeros_are_left_out_but_their_eigenvalue_is_not(apart, monkeypatch):
    sizes, empty = [], lanczos._empty
    monkeypatch.setattr(lanczos, "_empty", lambda *args: sizes.append(args[1]) or empty(*args))
    values, vectors, diagonal, _ = search((apart, 0, 0))
    assert sizes == [SIZE, len(apart) + 2]
    np.testing.assert_allclose(values, diagonal.topk(2).values, atol=1e-5)
    np.testing.assert_allclose(vectors @ vectors.T, np.eye(2), atol=1e-5)
    np.testing.assert_allclose(vectors * diagonal, values[:, None] * vectors, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("spectrum", [([100, 100, 50, 3], 0, 1), SPECTRA["all negative"]])
def test_a_repeat_is_missed_no_more_often_than_the_risk(spectrum, monkeypatch):
    """The first is ruled out by the added noise, and the second by a second start."""
    monkeypatch.setattr(lanczos, "RISK", 0.1)
    pairs = [search(spectrum, seed)[0] for seed in range(100)]
    assert sum(first - second > 0.1 for first, second in pairs) <= 15


def test_a_search_that_does_not_settle_says_so(monkeypatch):
    monkeypatch.setattr(lanczos, "MOST_PRODUCTS", 8)
    with pytest.raises(InputError, match="not settled after 8 products"):
        search(([], -1, 1))
