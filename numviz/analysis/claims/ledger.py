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
    """Judge the claims with these ids, or all of them, under MALL's given constants."""
    ids = list(CLAIMS if ids is None else ids)
    if unknown := [quoted(name) for name in ids if name not in CLAIMS]:
        raise InputError(f"There is no claim {unknown[0]}. Choose from {', '.join(CLAIMS)}.")
    mall = bind_loss("mall", **constants)
    mall(1, 1)  # Refuses a constant that is out of range, which the slopes alone would not.
    return [_judge(name, mall if CLAIMS[name].uses_constants else PAPER) for name in ids]


@functools.lru_cache(maxsize=8192)
def _judge(name: str, mall: BoundLoss) -> Result:
    return CLAIMS[name].judge(mall)
