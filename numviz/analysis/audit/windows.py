"""The numbers of a text of any length, a window at a time."""

from collections.abc import Iterable, Iterator

from numviz.reading import Found, find_numbers
from numviz.reading.numbers import MAX_CHARACTERS

WINDOW = 1 << 17
# The longest number and the words that bear on it, such as the "to 8 billion" after a 6.
MARGIN = MAX_CHARACTERS + 200


def numbers_by_window(
    pieces: Iterable[str], decimal: str | None
) -> Iterator[tuple[str, list[Found]]]:
    """Yield overlapping stretches of the text, and each number once, with a margin around it."""
    for text, low, high in _windows(pieces):
        yield text, [n for n in find_numbers(text, decimal=decimal) if low <= n.start < high]


def _windows(pieces: Iterable[str]) -> Iterator[tuple[str, int, int]]:
    """Each window, and the bounds of its middle. The middles join up to the whole text."""
    text, low = "", 0
    for piece in pieces:
        for start in range(0, len(piece), WINDOW):
            text += piece[start : start + WINDOW]
            if len(text) >= WINDOW + 2 * MARGIN:
                yield text, low, len(text) - MARGIN
                text, low = text[-2 * MARGIN :], MARGIN
    yield text, low, len(text)
