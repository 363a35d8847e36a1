"""What is said of tokenizers, of losses summed over tokens, and the No-Go theorem."""

import functools
import sys

import numpy as np
import torch
from scipy.optimize import brentq

from numviz.analysis import nogo
from numviz.analysis.aggregation import aggregated_loss, compare, leading_token_loss
from numviz.analysis.claims.claim import Finding, Link, as_setting, claim
from numviz.losses import BoundLoss
from numviz.numerics.mall_terms import HIGHEST, LOWEST
from numviz.tokenizers import get_tokenizer
from numviz.writing.numbers import fixed_text, percent_text, short_text

ONE = torch.ones(1, dtype=torch.float64)


@claim(
    "vocabulary-sizes",
    "§2",
    "For 1e-15 to 1e18, NST needs 11,000 tokens with triads and 330 with single digits.",
    criterion="The vocabularies of nst3 and nst1 have exactly these sizes.",
)
def vocabulary_sizes() -> Finding:
    triads, digits = (len(get_tokenizer(name).vocabulary()) for name in ("nst3", "nst1"))
    slots = (HIGHEST - LOWEST) // 3
    return Finding(
        (triads, digits) == (11_000, 330),
        f"nst3 has {triads:,} numeric tokens in {slots} slots, and nst1 has {digits}.",
        {"nst3": triads, "nst1": digits},
        Link("claims", "vocabulary"),
    )


@claim(
    "bpe-falls-to-zero",
    "§3.1, Figure 4",
    "With BPE and NTL, the leading token's loss falls to about 0 from 999,999 to 1,000,000.",
    criterion="Against a target of 1, the loss at 1,000,000 is below 1% of that at 999,999 for "
    "both ways of cutting digits. Failing that, it is for one.",
)
def bpe_falls() -> Finding:
    numbers = torch.tensor([999_999, 1e6], dtype=torch.float64)
    right, left = (
        leading_token_loss(numbers, ONE, scheme, "ntl").tolist()
        for scheme in ("bpe-r2l", "bpe-l2r")
    )
    sides = [side for side, (a, b) in (("right", right), ("left", left)) if b < a / 100]
    return Finding(
        len(sides) == 2,
        f"Cut from the right (Figure 3) the loss goes from {short_text(right[0], 3)} to "
        f"{short_text(right[1], 3)}. Cut from the left (Figure 4) it goes from "
        f"{short_text(left[0], 3)} to {short_text(left[1], 3)}.",
        {"before": right[0], "after_r2l": right[1], "after_l2r": left[1]},
        Link("aggregation", "fig3"),
        f"when digits are cut from the {sides[0]}" if sides else None,
    )


@claim(
    "nst-leading-token",
    "§3.1, Figure 3",
    "With NST and MALL, the leading token's loss never falls as the number grows.",
    title="Leading token never falls",
    criterion="Against a target of 1, no step from one leading token to the next lowers the loss, "
    "from 1 to 1e9.",
)
def nst_leading(mall: BoundLoss) -> Finding:
    leading = np.append(np.outer([1, 1e3, 1e6], np.arange(1, 1000)), 1e9)
    losses = leading_token_loss(torch.from_numpy(leading), ONE, "nst3", mall)
    falls = int((losses.diff() < 0).sum())
    return Finding(
        not falls,
        f"The loss falls at {falls:,} of {len(leading) - 1:,} steps, and ends at "
        f"{fixed_text(losses[-1], 2)}.",
        {"falls": falls},
        Link("aggregation", "fig3"),
    )


@claim(
    "aggregated-smoother",
    "§3.1, Figure 5",
    "Summed over tokens, NST with MALL is not monotonic, but is much smoother than BPE with NTL.",
    title="Smoother than BPE",
    criterion="On 2,000 numbers from 1 to 1e9 against a target of 1, the NST curve falls "
    "somewhere, and all its falls, as a multiple of its height, are at most half of BPE's.",
)
def aggregated_smoother(mall: BoundLoss) -> Finding:
    numbers = torch.logspace(0, 9, 2000, dtype=torch.float64).round()
    curves = (
        aggregated_loss(numbers, ONE, "nst3", mall),
        aggregated_loss(numbers, ONE, "bpe-r2l", "ntl"),
    )
    nst, bpe = (float(-curve.diff().clamp(max=0).sum() / curve.max()) for curve in curves)
    return Finding(
        0 < nst <= bpe / 2,
        f"The falls add up to {short_text(nst, 3)} times the curve's height for NST with MALL, and "
        f"{short_text(bpe, 3)} times for BPE with NTL.",
        {"nst": nst, "bpe": bpe},
        Link("aggregation", "fig5"),
    )


@claim(
    "no-go-linear",
    "§3.2, lemmas 1 to 3",
    "A sum of per-token losses is continuous only if the per-token loss is linear.",
    title="Only linear is continuous",
    criterion="Tried on a family, which is no proof: a linear f has no jump at any power of ten, "
    "the logarithm and MALL have one, and a search over x^p finds none only at p = 1.",
)
def no_go_linear(mall: BoundLoss) -> Finding:
    linear, log, own = (
        float(nogo.jumps(nogo.token_function(name, **mall.constants)).relative.abs().max())
        for name in ("linear", "log", "mall")
    )
    degree = _continuous_degree()
    return Finding(
        linear < 1e-12 and min(log, own) > 1e-6 and abs(degree - 1) < 1e-6,
        f"The largest jump is {percent_text(linear)} for a linear f, {percent_text(log)} for the "
        f"logarithm and {percent_text(own)} for MALL. For x^p it vanishes at p = "
        f"{fixed_text(degree, 6)}.",
        {"linear": linear, "log": log, "mall": own, "degree": degree},
        Link("no_go", "nogo", {"function": "mall"}),
    )


@claim(
    "no-go-range",
    "§3.2, theorem",
    "A linear per-token loss on 1e-15 to 1e18 must either explode or collapse.",
    criterion="At the slope that keeps f(1e18) at 1,000, the paper's limit, f(1e-15) is below "
    "float64's precision.",
)
def no_go_range() -> Finding:
    slope = 1000 / nogo.linear_range()[1]
    low, high = nogo.linear_range(slope)
    formats = "; ".join(
        f"{kind.name} spans {fixed_text(kind.decades, 1)} decades with "
        f"{fixed_text(kind.digits, 1)} digits"
        for kind in nogo.float_ranges(slope)
    )
    return Finding(
        low < sys.float_info.epsilon,
        f"At slope {as_setting(slope)}, f runs from {short_text(low, 3)} to {short_text(high)}. "
        f"{formats}.",
        {"smallest": low, "dynamic_range": high / low},
        Link("no_go", "nogo", {"function": "linear", "slope": as_setting(slope)}),
    )


@claim(
    "tokens-keep-small-digits",
    "§3.4",
    "Decoding drowns out the difference of 1000.0001 and 1000.00001; per-token losses keep it.",
    title="Tokens keep small digits",
    criterion="The loss summed over nst3 tokens is at least 1,000 times the decoded loss.",
)
def small_digits(mall: BoundLoss) -> Finding:
    pair = {"pred": "1000.0001", "target": "1000.00001"}
    result = compare(pair["pred"], pair["target"], "nst3", mall)
    return Finding(
        result.aggregated >= 1000 * result.decoded,
        f"MALL is {short_text(result.decoded, 3)} decoded and {short_text(result.aggregated, 3)} "
        "over tokens.",
        {"decoded": result.decoded, "aggregated": result.aggregated},
        Link("aggregation", "slots", pair),
    )


@functools.cache
def _continuous_degree() -> float:
    def jump(degree: float) -> float:
        return float(nogo.jumps(nogo.token_function("power", degree=degree)).relative.mean())

    return float(brentq(jump, 0.1, 1.5))
