"""The two largest eigenvalues of a symmetric matrix that is known only by its products."""

import itertools
import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from numviz.analysis.landscape.results import Floats
from numviz.errors import InputError

# The largest residual, as a share of its eigenvalue. That value's error is about its square.
TOLERANCES = {torch.float32: 1e-3, torch.float64: 1e-6}
# The chance of missing that the largest eigenvalue is repeated, where it is.
RISK = 1e-4
# If most eigenvalues are equal, as under weight decay, the first products settle on that value.
FEWEST_PRODUCTS, MOST_PRODUCTS = 6, 1000
# Each step reads them all. With 40, a hard search would save only a tenth of its products.
_MOST_VECTORS = 12
# Noise that is added at this residual of the largest value rules out a copy of it soonest.
_IN_SIGHT = 0.1
_DOT_LENGTH = 2**16


def top_two(
    times: Callable[[Tensor], Tensor], size: int, like: Tensor, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """The two largest eigenvalues, and their unit vectors (2, size)."""
    pair = _empty(2, size, like)
    start = pair[0].copy_(_random(size, generator))
    product = times(start.div_(_length(start)))
    places = _places_to_search(product)
    if places is None:
        values, pair[:] = _lanczos(times, start, product, generator)
    else:
        start = start[places]
        length, whole = _length(start), pair.zero_()[0]
        values, pair[:, places] = _lanczos(
            lambda vector: times(whole.index_copy_(0, places, vector))[places],
            start / length,
            product[places] / length,
            generator,
        )
    for vector in pair:  # Its sign is arbitrary, so the largest entry is made positive.
        low, high = vector.aminmax()
        if high < -low:
            vector.neg_()
    return values, pair


def _places_to_search(product: Tensor) -> Tensor | None:
    """Where a random vector's product is 0, so is the matrix's row, as for an unused embedding.

    If most rows are, the search leaves them out. Two stay, since 0 may be a largest eigenvalue.
    """
    reached = product.bool()
    count = int(reached.count_nonzero()) + 2
    if 2 * count > len(product):
        return None
    reached[(~reached[:count]).nonzero()[:2]] = True
    return reached.nonzero()[:, 0]


def _lanczos(
    times: Callable[[Tensor], Tensor], start: Tensor, product: Tensor, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """The two values and their vectors, from a random unit vector and its product.

    This is Lanczos' method with thick restarts. From one start it finds a repeated eigenvalue only
    once, and a linear layer with several outputs has one. So once the largest value is in sight,
    a little noise is added, which would grow into a copy of it while both values settle.
    If that is too slow to rule out a copy, a second start follows.
    """
    size, tolerance, search = len(start), TOLERANCES[start.dtype], _Search(start, generator)
    has_second_start = False
    for count in itertools.count(1):
        search.step(product)
        values = search.values
        if len(values) == size:
            break
        noise = torch.finfo(start.dtype).eps * abs(values).max()
        residuals = search.rest * abs(search.mixes[-1, :2])
        is_close = residuals <= tolerance * abs(values[:2]) + noise
        is_in_sight = residuals[0] <= _IN_SIGHT * values[0] + noise
        if is_close.all() and count >= FEWEST_PRODUCTS:
            is_repeated = values[0] - values[1] <= 10 * tolerance**2 * abs(values[0]) + noise
            if is_repeated or search.risk <= RISK:
                break
            if search.risk > math.sqrt(size) and not has_second_start:
                search.start_again()
                has_second_start = True
        elif is_in_sight and count > 1 and values[1] > 0 and not search.shadow.any():
            # The noise adds to the residuals, so it must stay within their tolerance.
            allowed = tolerance * float(values[1])
            search.nudge(allowed / max(search.rest, 10 * allowed), times)
        if count == MOST_PRODUCTS:
            raise InputError(
                f"The Hessian's two largest eigenvalues have not settled after {count:,} products. "
                'Too many are nearly equal. Use plane="random".'
            )
        product = times(search.waiting())
    search.keep(2)
    return torch.tensor(values[:2].tolist(), dtype=torch.float64, device="cpu"), search.vectors[:2]


class _Search:
    """Orthonormal vectors. The first `done` have been multiplied, and the next one is waiting."""

    values: Floats
    """The eigenvalues of the matrix within the span of the first `done`, largest first."""
    mixes: Floats
    """Their vectors as columns, in terms of those."""
    rest: float
    """The length of what the last product has outside that span."""
    shadow: Floats
    """Each vector's overlap with a hidden copy of the largest value, if the noise had its usual."""
    risk = math.inf
    """No overlap is above 1, so a copy could hide only if the noise had this share of the usual."""

    def __init__(self, start: Tensor, generator: torch.Generator) -> None:
        most = min(_MOST_VECTORS, len(start))
        self.vectors, self.generator, self.done = _empty(most, len(start), start), generator, 0
        self._projected = np.zeros((most, most))
        self.vectors[0], self.shadow = start, np.zeros(most + 1)

    def waiting(self) -> Tensor:
        """The vector to multiply next, once there is room for what its product will add."""
        most, size = self.vectors.shape
        if self.done + 1 == most < size:
            waiting = self.done
            self.keep(most // 3)
            self.vectors[self.done] = self.vectors[waiting]
            self.shadow[self.done] = self.shadow[waiting]
        return self.vectors[self.done]

    def step(self, product: Tensor) -> None:
        self.done += 1
        coordinates, self.rest = self._add(product)
        self._projected[: self.done, self.done - 1] = coordinates
        values, mixes = np.linalg.eigh(self._projected[: self.done, : self.done], "U")
        self.values, self.mixes = values[::-1], mixes[:, ::-1]
        # The product's overlap with a copy is the vector's own times the eigenvalue.
        known = self.shadow[: self.done]
        noise = torch.finfo(product.dtype).eps * abs(values).max()
        with np.errstate(all="ignore"):
            new = self.values[0] * known[-1] - coordinates @ known
            self.shadow[self.done] = new / max(self.rest, noise, math.ulp(0))
            self.risk = min(self.risk, 1 / abs(self.shadow[self.done]))

    def keep(self, count: int) -> None:
        """Put the vectors of the `count` largest values in place of all that are done."""
        mixes = self.vectors.new_tensor(self.mixes[:, :count].T.copy())
        for part in self.vectors.split(_DOT_LENGTH, 1):
            part[:count] = mixes @ part[: self.done]
        self.shadow[:count] = self.shadow[: self.done] @ self.mixes[:, :count]
        self._projected[:count, :count], self.done = np.diag(self.values[:count]), count

    def start_again(self) -> None:
        self.keep(2)
        self._add_random()
        # A random unit vector's overlap with any direction is about 1 / √size.
        self.shadow[:] = 0
        self.shadow[self.done] = 1 / math.sqrt(self.vectors.shape[1])

    def nudge(self, length: float, times: Callable[[Tensor], Tensor]) -> None:
        """Add noise of this length to the waiting vector.

        The noise is a random vector's product, which has far more of a copy than the vector has.
        """
        waiting = self.vectors[self.done]
        noise = times(_random(len(waiting), self.generator).to(waiting))
        whole, inside = _length(noise), math.hypot(*_dots(self.vectors[: self.done], noise))
        scale = length / math.sqrt(max(whole**2 - inside**2, 1e-4 * whole**2))
        self._add(torch.add(waiting, noise, alpha=scale, out=noise))
        self.shadow[self.done] = scale * self.values[0]

    def _add_random(self) -> None:
        self._add(_random(self.vectors.shape[1], self.generator).to(self.vectors))

    def _add(self, vector: Tensor) -> tuple[Floats, float]:
        """Let what is new of `vector` wait. Return its coordinates, and the new part's length."""
        coordinates = np.zeros(self.done)
        # Most of a product lies along the last two vectors. A pass that cancels much leaves its
        # rounding behind, which would grow from step to step, so another pass follows it.
        for first in (max(self.done - 2, 0), 0, 0):
            known = self.vectors[first : self.done]
            overlaps = _dots(known, vector)
            vector.addmv_(known.T, vector.new_tensor(overlaps), alpha=-1)
            coordinates[first:] += overlaps
            if first == 0 and (length := _length(vector)) > math.hypot(*overlaps):
                break
        if self.done == len(vector):
            return coordinates, 0
        if length <= torch.finfo(vector.dtype).eps * math.hypot(*coordinates):
            self._add_random()
            return coordinates, 0
        torch.div(vector, length, out=self.vectors[self.done])
        return coordinates, length


def _random(size: int, generator: torch.Generator) -> Tensor:
    return torch.randn(size, generator=generator, device="cpu")


def _empty(rows: int, size: int, like: Tensor) -> Tensor:
    if not like.is_cpu:
        return like.new_empty(rows, size)
    # NumPy asks Linux for huge pages, whose first use takes a fraction of the time.
    return torch.from_numpy(np.empty((rows, size), f"f{like.element_size()}"))


def _dots(rows: Tensor, vector: Tensor) -> Floats:
    """In parts, since one float32 sum over millions of weights loses digits."""
    parts = (slice(start, start + _DOT_LENGTH) for start in range(0, len(vector), _DOT_LENGTH))
    each = torch.stack([rows[..., part] @ vector[part] for part in parts])
    sums: Floats = each.numpy(force=True).sum(0, float)
    return sums


def _length(vector: Tensor) -> float:
    squares = float(_dots(vector, vector))
    # Squares leave float32's range long before a Hessian under squared error does.
    return math.sqrt(squares) if 1e-30 < squares < math.inf else float(vector.cpu().double().norm())
