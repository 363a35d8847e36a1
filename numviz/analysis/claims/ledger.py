"""Every claim, and judging some or all of them."""

import functools
from collections.abc import Iterable

from numviz.analysis.claims import baselines, estimation, lemma, shape, tokens, training
from numviz.analysis.claims.claim import Claim, Result
from numviz.errors import InputError, quoted
from numviz.numerics.mall_shape import Mall

CLAIMS = {
    entry.id: entry
    for module in (lemma, shape, baselines, tokens, training, estimation)
    for entry in vars(module).values()
    if isinstance(entry, Claim)
}


def check_claims(ids: Iterable[str] | None = None, **constants: float) -> list[Result]:
    """Judge the claims with these ids, or all of them, under MALL's given constants."""
    ids = list(CLAIMS if ids is None else ids)
    for unknown in (name for name in ids if name not in CLAIMS):
        raise InputError(f"There is no claim {quoted(unknown)}. Choose from {', '.join(CLAIMS)}.")
    mall = Mall(**constants)
    return [_judge(name, mall if CLAIMS[name].uses_constants else Mall()) for name in ids]


@functools.lru_cache(maxsize=8192)
def _judge(name: str, mall: Mall) -> Result:
    return CLAIMS[name].judge(mall)
