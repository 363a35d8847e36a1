"""Statements of "Estimating Numbers without Regression" that need none of its training runs."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from numviz.analysis.claims.claim import ESTIMATION_PAPER, Finding, Link, claim
from numviz.numerics.metrics import log_errors, same_decade, wald_interval, wilson_interval
from numviz.numerics.search import Floats, maximise, minimise
from numviz.tokenizers import get_tokenizer
from numviz.writing.numbers import fixed_text, percent_text


class Reported(NamedTuple):
    e_acc: float
    margin: float
    log_mae: float


CORPORA = ("FinNews", "FinNews-$", "SciDocs")
# The paper's Table 1, with E-Acc and its margin in percent. It gives NA for the missing entry.
REPORTED = {
    decoder: {corpus: Reported(*row) for corpus, row in zip(CORPORA, rows, strict=True) if row}
    for decoder, rows in {
        "Subword-Pad8": ((63.6, 0.5, 0.68), (29.1, 0.8, 1.36), (68.0, 0.6, 0.68)),
        "Digit-Pad17": ((52.2, 0.5, 0.93), (33.0, 0.8, 1.37), (55.1, 0.5, 0.91)),
        "Scientific-Pad8": ((52.5, 0.5, 0.84), None, (71.1, 0.6, 0.66)),
        "Vocab-AM": ((74.4, 0.4, 0.65), (57.1, 0.8, 0.93), (81.2, 0.5, 0.51)),
        "Vocab-GM": ((73.7, 0.4, 0.60), (57.0, 0.8, 0.92), (81.3, 0.5, 0.44)),
        "DExp": ((74.6, 0.4, 0.50), (57.5, 0.8, 0.89), (81.2, 0.5, 0.39)),
    }.items()
}

estimation_claim = functools.partial(claim, paper=ESTIMATION_PAPER)


def mantissa_error(mantissa: ArrayLike, years: float = 0) -> Floats:
    """LogMAE of a fixed mantissa when the decade is right.

    The true mantissas are log-uniform (Benford's law), but for a share `years` that is 2.
    """
    place = np.log10(mantissa)
    return (1 - years) * (place**2 + (1 - place) ** 2) / 2 + years * np.abs(place - math.log10(2))


@estimation_claim(
    "neighbours-share-no-token",
    "§1",
    "Split into subwords, close numbers such as 799 and 800 may have no token in common.",
    criterion="They share none under idealised BPE, cut from either side.",
)
def neighbours() -> Finding:
    splits = [
        [[token.text for token in get_tokenizer(scheme).tokenize(n)] for n in (799, 800)]
        for scheme in ("bpe-l2r", "bpe-r2l")
    ]
    shared = sum(len({*first} & {*second}) for first, second in splits)
    first, second = map(" ".join, splits[0])
    return Finding(
        not shared,
        f"The tokens are [{first}] and [{second}], with {shared} in common.",
        {"shared": shared},
        Link("aggregation", "slots", {"pred": 799, "target": 800, "scheme": "bpe-l2r"}),
    )


@estimation_claim(
    "wilson-interval",
    "§3, metrics",
    "The interval a ± z·√(a(1−a)/n) is Wilson's score interval.",
    criterion="At n = 510, the size of its smallest test set, the ends agree within 0.05 points "
    "for every a. Failing that, they agree within 0.5 points for a from 20% to 80%.",
)
def wilson() -> Finding:
    @np.vectorize
    def gap(a: float) -> float:
        return float(np.abs(np.subtract(wilson_interval(a, 510), wald_interval(a, 510))).max())

    anywhere, middle = (maximise(gap, [ends])[0] for ends in ((0, 1), (0.2, 0.8)))
    true, printed = wilson_interval(0.32, 510), wald_interval(0.32, 510)
    return Finding(
        anywhere <= 0.0005,
        f"The formula is the Wald interval. At a = 32% it gives {percent_text(printed[0], 1)} to "
        f"{percent_text(printed[1], 1)}, and Wilson's {percent_text(true[0], 1)} to "
        f"{percent_text(true[1], 1)}. The ends differ by up to {fixed_text(100 * anywhere, 1)} "
        "points.",
        {"largest_gap": anywhere, "largest_gap_in_the_middle": middle},
        Link("claims", "interval"),
        "as an approximation, for accuracies far from 0 and 1" if middle <= 0.005 else None,
    )


@estimation_claim(
    "geometric-mantissa",
    "§3 and Table 1",
    "Decoding a decade with the mantissa √10 gives a lower LogMAE than with 5.",
    criterion="It does so for log-uniform numbers whose decade is predicted correctly.",
)
def geometric_mantissa() -> Finding:
    arithmetic, geometric = mantissa_error([5, math.sqrt(10)])
    _, (best,) = minimise(mantissa_error, [(1, 10)])
    return Finding(
        geometric < arithmetic,
        f"LogMAE is {fixed_text(arithmetic)} with 5 and {fixed_text(geometric)} with √10. A search "
        f"finds the best mantissa at {fixed_text(best, 2)}.",
        {"arithmetic": arithmetic, "geometric": geometric, "best": best},
        Link("number_line", "mantissa"),
    )


@estimation_claim(
    "notation-is-worse",
    "§4, Table 1",
    "Digit and scientific notation do worse than plain subwords.",
    criterion="In the printed table, both have the lower E-Acc on every corpus. Failing that, "
    "they have on some. The training runs are not repeated.",
)
def notation() -> Finding:
    subword = REPORTED["Subword-Pad8"]
    ahead = [
        (corpus, f"{name} on {corpus} ({row.e_acc}% to {subword[corpus].e_acc}%)")
        for name in ("Digit-Pad17", "Scientific-Pad8")
        for corpus, row in REPORTED[name].items()
        if row.e_acc >= subword[corpus].e_acc
    ]
    behind = [corpus for corpus in CORPORA if corpus not in dict(ahead)]
    return Finding(
        not ahead,
        f"Ahead of subwords in E-Acc: {'; '.join(text for _, text in ahead) or 'none'}.",
        {"ahead": len(ahead)},
        Link("claims", "reported"),
        f"on {' and '.join(behind)}" if behind else None,
    )


@estimation_claim(
    "vocabulary-matches-dexp",
    "§4, Table 1",
    "A token for each decade does as well as DExp, or better.",
    criterion="In the printed table, the better of Vocab-AM and Vocab-GM is within DExp's margin "
    "in E-Acc and has no higher LogMAE, on every corpus. Failing that, the first is so. The "
    "training runs are not repeated.",
)
def vocabulary_matches() -> Finding:
    dexp, am, gm = (
        np.array([REPORTED[name][corpus] for corpus in CORPORA]).T
        for name in ("DExp", "Vocab-AM", "Vocab-GM")
    )
    shortfall, excess = dexp[0] - np.maximum(am[0], gm[0]), np.minimum(am[2], gm[2]) - dexp[2]
    accurate = bool((shortfall <= dexp[1]).all())
    return Finding(
        accurate and excess.max() <= 0,
        f"E-Acc is at most {fixed_text(shortfall.max(), 1)} points below DExp's, whose margins are "
        f"{dexp[1].min()} to {dexp[1].max()}. LogMAE is {fixed_text(excess.min(), 2)} to "
        f"{fixed_text(excess.max(), 2)} above DExp's.",
        {"e_acc_shortfall": shortfall.max(), "log_mae_excess": excess.max()},
        Link("claims", "reported", {"metric": "log_mae"}),
        "in E-Acc" if accurate else None,
    )


@estimation_claim(
    "example-predictions",
    "§A.2, Table 3",
    "In both printed examples DExp finds the right decade, and the subword model is far off.",
    criterion="DExp's two predictions have their target's decade, and the subword model's are "
    "more than a decade away.",
)
def examples() -> Finding:
    targets, dexp, subword = (1.63, 2006), (2.695, 2792.66), (1_000_000, 1)
    near, far = log_errors(dexp, targets), log_errors(subword, targets)
    rows = "; ".join(f"{t}:{v}" for t, v in zip(targets * 2, dexp + subword, strict=True))
    return Finding(
        bool(same_decade(dexp, targets).all() and far.min() > 1),
        f"DExp is {fixed_text(near[0], 2)} and {fixed_text(near[1], 2)} decades off, the subword "
        f"model {fixed_text(far[0], 2)} and {fixed_text(far[1], 2)}.",
        {"dexp": near.mean(), "subword": far.mean()},
        Link("table", "table1", {"rows": rows}),
    )
