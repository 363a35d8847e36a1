"""What is said of the Softmax boundary, the deferred loss and the Triangle Loss."""

import functools

import torch

from numviz.analysis.aggregation import compare
from numviz.analysis.boundary import Boundary, softmax_boundary
from numviz.analysis.claims.claim import Finding, Link, claim
from numviz.losses import BoundLoss, triangle
from numviz.nn import DeferredNumberLoss, NumberVocabulary
from numviz.numerics.mall_terms import PAPER
from numviz.tokenizers import NSTTokenizer
from numviz.writing.numbers import fixed_text, percent_text, short_text


@claim(
    "boundary-phantoms",
    "§3.4",
    "A model torn between 1999 and 2000 puts half its probability on 1000 and 2999.",
    criterion="With independent positions, exactly those two phantoms occur, with 0.5 in all.",
)
def phantoms() -> Finding:
    result = _example(PAPER)
    found = [outcome.value for outcome in result.outcomes if outcome.phantom]
    outcomes = ", ".join(f"{o.value} at {short_text(o.probability, 3)}" for o in result.outcomes)
    return Finding(
        found == [1000, 2999] and abs(result.phantom_probability - 0.5) < 1e-12,
        f"The outcomes are {outcomes}.",
        {"phantom_probability": result.phantom_probability},
        Link("boundary", "boundary"),
    )


@claim(
    "boundary-loss",
    "§3.4",
    "In that example, with the target 2000, the per-token loss is about 3.8.",
    title="Boundary loss is 3.8",
    criterion="The expected per-token MALL over nst3 tokens is within 5% of 3.8.",
)
def boundary_loss(mall: BoundLoss) -> Finding:
    result = _example(mall)
    return Finding(
        abs(result.per_token_loss / 3.8 - 1) <= 0.05,
        f"The expected per-token loss is {fixed_text(result.per_token_loss, 4)}, or "
        f"{fixed_text(2 * result.per_token_loss)} without the weights of 0.5. The expected decoded "
        f"loss is {fixed_text(result.decoded_loss, 4)}.",
        {"per_token": result.per_token_loss, "decoded": result.decoded_loss},
        Link("boundary", "boundary"),
    )


@claim(
    "detects-phantoms",
    "§3.2 and §3.4",
    "The per-token loss detects phantom numbers.",
    title="Detects phantoms",
    criterion="It is higher for independent positions than for a coherent 50/50 mix of 1999 and "
    "2000, which has no phantoms.",
)
def detects_phantoms(mall: BoundLoss) -> Finding:
    loose, coherent = _example(mall), _example(mall, coherence=1)
    near, far = (compare(v, 2000, "nst3", mall).aggregated for v in (1999, 9000))
    return Finding(
        loose.per_token_loss > coherent.per_token_loss * (1 + 1e-9),
        f"It is {fixed_text(loose.per_token_loss, 4)} with phantoms and "
        f"{fixed_text(coherent.per_token_loss, 4)} without, where the decoded loss is "
        f"{short_text(loose.decoded_loss, 3)} and {short_text(coherent.decoded_loss, 3)}. It "
        f"scores 1999 at {fixed_text(near)} and 9000 at {fixed_text(far)}.",
        {
            "independent": loose.per_token_loss,
            "coherent": coherent.per_token_loss,
            "for_1999": near,
            "for_9000": far,
        },
        Link("boundary", "boundary", {"coherence": 1}),
    )


@claim(
    "deferred-gradient",
    "§3.4",
    "The deferred loss's gradient on the chosen tokens' probabilities corrects the prediction.",
    criterion="For the target 5, a descent step lowers the probability of a chosen 8 and of a "
    "chosen 2. Failing that, it does for one of them.",
)
def deferred_gradient() -> Finding:
    before, after = deferred_step(5)
    start, high, low = before[8], after[8], after[2]
    sides = [side for side, p in (("high", high), ("low", low)) if p < start]
    return Finding(
        len(sides) == 2,
        f"One step takes the probability of a chosen 8 from {fixed_text(start)} to "
        f"{fixed_text(high)}, and that of a chosen 2 to {fixed_text(low)}.",
        {"before": start, "too_high": high, "too_low": low},
        Link("claims", "deferred"),
        f"when the prediction is too {sides[0]}" if sides else None,
    )


@claim(
    "triangle-triples",
    "§4",
    "The Triangle Loss has about 11,000 triples for triads and about 328 for single digits.",
    criterion="With tokens ordered by value, both counts are within 1%. Failing that, they are "
    "if tokens of equal value count separately.",
)
def triples() -> Finding:
    values = [NSTTokenizer(size).token_values() for size in (3, 1)]
    distinct, every = [len(v.unique()) - 2 for v in values], [len(v) - 2 for v in values]

    def close(counts: list[int]) -> bool:
        return abs(counts[0] / 11_000 - 1) <= 0.01 and abs(counts[1] / 328 - 1) <= 0.01

    return Finding(
        close(distinct),
        f"Every slot has a token worth 0. With one zero there are {distinct[0]:,} and "
        f"{distinct[1]} triples; with all of them, {every[0]:,} and {every[1]}.",
        {"nst3": distinct[0], "nst1": distinct[1]},
        Link("claims", "vocabulary", {"nst": "nst1"}),
        "if each slot's zero counts as a point of its own" if close(every) else None,
    )


@claim(
    "triangle-low-pass",
    "§4, Figure 10",
    "Triangle repair removes local noise without flattening the curve of embeddings.",
    criterion="On a noisy circle of 100 points, 20 steps at α = 0.1 halve the Triangle Loss, "
    "bring the points closer to the circle, and keep 90% of their variance.",
)
def low_pass() -> Finding:
    angles = torch.linspace(0, 6, 100, dtype=torch.float64)
    clean = torch.stack([angles.cos(), angles.sin()], 1)
    noise = torch.randn(clean.shape, dtype=clean.dtype, generator=torch.Generator().manual_seed(0))
    noisy = clean + 0.08 * noise
    both = torch.stack([noisy, triangle.repair(noisy, 0.1, 20)])
    loss, distance, variance = (
        float(pair[1] / pair[0])
        for pair in (
            triangle.triangle_loss(both),
            (both.norm(dim=2) - 1).abs().mean(1),
            both.var(1).sum(1),
        )
    )
    return Finding(
        loss <= 0.5 and distance < 1 and variance >= 0.9,
        f"The repair leaves {percent_text(loss, 1)} of the Triangle Loss, {percent_text(distance)} "
        f"of the distance to the circle and {percent_text(variance)} of the variance.",
        {"loss": loss, "distance": distance, "variance": variance},
        Link("triangle", "fig10"),
    )


@torch.enable_grad()
def deferred_step(target: int) -> tuple[list[float], list[float]]:
    """For each digit that a model may favour, its probability before and after a printed step."""
    digits = NumberVocabulary.from_texts([str(digit) for digit in range(10)])
    loss = DeferredNumberLoss(digits, surrogate="printed", whole_texts=True, reduction="sum")
    logits = (2 * torch.eye(10, dtype=torch.float64)[:, None]).requires_grad_()
    (gradient,) = torch.autograd.grad(loss(logits, torch.full((10, 1), target)), logits)
    before, after = (x[:, 0].softmax(-1).diagonal() for x in (logits, logits - gradient))
    return before.tolist(), after.tolist()


@functools.lru_cache(maxsize=4)
def _example(mall: BoundLoss, coherence: float = 0) -> Boundary:
    return softmax_boundary([1999, 2000], 2000, coherence=coherence, loss=mall)
