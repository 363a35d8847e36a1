"""Joint distributions with given marginals, from independent positions to coherent ones."""


def joint_distribution(
    marginals: list[list[float]],
    paths: list[tuple[int, ...]],
    shares: list[float],
    coherence: float,
) -> dict[tuple[int, ...], float]:
    """Blend the product of the marginals with a coupling that has the same marginals.

    The coupling gives the candidates as much as the marginals allow, in proportion to their shares
    where that is possible, and leaves whatever remains independent.
    """
    left = [list(p) for p in marginals]
    coupled = dict.fromkeys(paths, 0.0)

    def room(path: tuple[int, ...]) -> float:
        return max(0.0, min(p[i] for p, i in zip(left, path, strict=True)))

    def take(path: tuple[int, ...], amount: float) -> None:
        coupled[path] += amount
        for p, i in zip(left, path, strict=True):
            p[i] -= amount

    weighted = list(zip(paths, shares, strict=True))
    scale = min(
        p[i] / demand
        for place, p in enumerate(left)
        for i in range(len(p))
        if (demand := sum(share for path, share in weighted if path[place] == i))
    )
    amounts = [scale * share for _, share in weighted]
    # With two candidates, filling each in turn is already the best.
    if coherence and scale < 1 - 1e-12 and len(coupled) > 2:
        amounts = _largest_amounts(left, paths)
    for path, amount in zip(paths, amounts, strict=True):
        take(path, min(amount, room(path)))
    for path in paths:
        take(path, room(path))

    rest = 1 - sum(coupled.values())
    # Below this, what is left is rounding error.
    loose = [[max(x, 0) / rest if rest > 1e-12 else 0.0 for x in p] for p in left]
    return {
        path: (1 - coherence) * independent + coherence * (coupled.get(path, 0) + rest * remainder)
        for (path, independent), remainder in zip(
            _product(marginals).items(), _product(loose).values(), strict=True
        )
    }


def _largest_amounts(marginals: list[list[float]], paths: list[tuple[int, ...]]) -> list[float]:
    """The probability of each candidate that leaves the least to phantoms."""
    from scipy.optimize import linprog

    uses = [
        [path[place] == i for path in paths]
        for place, p in enumerate(marginals)
        for i in range(len(p))
    ]
    best = linprog([-1] * len(paths), uses, [share for p in marginals for share in p])
    return [max(0.0, amount) for amount in best.x.tolist()]


def _product(marginals: list[list[float]]) -> dict[tuple[int, ...], float]:
    joint: dict[tuple[int, ...], float] = {(): 1.0}
    for p in marginals:
        joint = {(*path, i): mass * x for path, mass in joint.items() for i, x in enumerate(p)}
    return joint
