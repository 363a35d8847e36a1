"""Numbers as short text."""

import functools
import math
from decimal import Decimal


def exact_text(value: float) -> str:
    """The shortest text that reads back as the same float: 1e-15, 0.001, 1200, 1e6."""
    return _tidy(repr(float(value)))


def short_text(value: float, digits: int = 4) -> str:
    """A number for reading, to a few significant digits."""
    return _tidy(f"{value:.{digits}g}")


@functools.lru_cache(maxsize=4096)
def _tidy(text: str) -> str:
    if not math.isfinite(float(text)):
        return text
    number = Decimal(text).normalize() + 0  # adding 0 drops the sign of −0
    plain, scientific = f"{number:f}", f"{number.normalize():e}".replace("e+", "e")
    power = number.adjusted()
    is_plain = -5 < power < 5 or (power > 0 and len(plain) <= len(scientific))
    return plain if is_plain else scientific
