"""Every claim, and judging some or all of them."""

import functools
from collections.abc import Iterable

from numviz.analysis.claims import baselines, estimation, lemma, shape, tokens, training
from numviz.analysis.claims.claim import Claim, Result
from numviz.errors import InputError, quoted
from numviz.losses import BoundLoss, bind_loss
from numviz.numerics.mall_terms import PAPER

CLAIMS = {
    entry.id: entry
    for module in (lemma, shape, baselines, tokens, training, estimation)
    for entry in vars(module).values()
    if isinstance(entry, Claim)
}


def check_claims(ids: Iterable[str] | None = None, **constants: float) -> list[Result]:
    """Judge the papers' claims, each by its stated criterion.

    Args:
        ids: The claims to judge. By default all are judged.
        **constants: MALL's `exponent`, `floor`, `gain` and `power`, if they are not the paper's.

    Returns:
        A `Result` for each claim, with its `verdict`, any `condition`, the `evidence` as a
        sentence, the `numbers` behind it and a `link` into the app. `record()` gives it as a dict.

    Raises:
        InputError: If an id or a constant is unknown, or a constant is out of range.

    Examples:
        >>> [result] = check_claims(["scale-invariant"])
        >>> result.full_verdict
        'holds under a condition: with exponent 1'
    """
    ids = list(CLAIMS if ids is None else ids)
    if unknown := [quoted(name) for name in ids if name not in CLAIMS]:
        raise InputError(f"There is no claim {unknown[0]}. Choose from {', '.join(CLAIMS)}.")
    mall = bind_loss("mall", **constants)
    mall(1, 1)  # Refuses a constant that is out of range, which the slopes alone would not.
    return [_judge(name, mall if CLAIMS[name].uses_constants else PAPER) for name in ids]


@functools.lru_cache(maxsize=8192)
def _judge(name: str, mall: BoundLoss) -> Result:
    return CLAIMS[name].judge(mall)
