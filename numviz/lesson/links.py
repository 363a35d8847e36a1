"""How a link names a step and its settings. Ten steps are also known by a fixed number."""

_NUMBERS = {
    "blind": "1", "exponent": "2", "tokens": "3", "carry": "4", "jump": "5",
    "decoded": "6", "pull": "7", "floats": "8", "logits": "9", "embeddings": "10",
}  # fmt: skip


def linked_step(name: str) -> str:
    """The id of the step that `lesson?step=NAME` asks for."""
    return next((step_id for step_id, number in _NUMBERS.items() if number == name), name)


def link_prefix(step_id: str) -> str:
    """What a step's settings begin with in a link, as in `step4.pred` or `step-loss.start`."""
    return f"step{_NUMBERS[step_id]}" if step_id in _NUMBERS else f"step-{step_id}"
