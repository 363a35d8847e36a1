"""The guided lesson: twelve steps, four more for those who want them, and a summary."""

from typing import Any

from numviz.lesson import basics, further, scale, tokens
from numviz.lesson.step import Step

CORE: tuple[Step[Any], ...] = (
    *(basics.LOSS, basics.SLOPE),
    *(scale.SCALE, scale.STALL),
    *(scale.MALL, scale.PULL, scale.BLIND, scale.WEIGHT),
    *(tokens.TOKENS, tokens.CARRY),
    *(tokens.PHANTOMS, tokens.DECODED),
)
FURTHER: tuple[Step[Any], ...] = (further.JUMP, further.FLOATS, further.LOGITS, further.EMBEDDINGS)
STEPS = (*CORE, *FURTHER)
END = "summary"
ORDER = [*(step.id for step in CORE), END, *(step.id for step in FURTHER)]

SUMMARY = (
    "A **loss** scores a prediction, and training follows its **slope**, not its height.",
    "When numbers span many **decades**, the absolute and the squared error care only for the "
    "largest. Their slopes stall below the target and explode above it.",
    "**MALL** looks at the ratio, so far from the target its value and its slope per decade stay "
    "moderate at every scale. MSLE is blind below 1.",
    "A language model writes **tokens**. Under BPE they forget their size. Under NST they carry "
    "it, but a sum over tokens still jumps at every carry.",
    "Tokens that are drawn one by one make **phantom** numbers, which only a loss on the whole "
    "number can see.",
)


def following(step: Step[Any]) -> tuple[str, str]:
    """The place that comes after a step, and the words on the button that leads there."""
    place = END if step is FURTHER[-1] else ORDER[ORDER.index(step.id) + 1]
    return place, "To the summary" if place == END else "Next step"


def find_step(name: str) -> Step[Any] | None:
    return next((step for step in STEPS if step.id == name), None)
