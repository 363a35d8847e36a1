"""Image formats and printed widths, apart from `image`: naming them must not load matplotlib."""

import re
from typing import NamedTuple

from numviz.errors import InputError, quoted

IMAGE_TYPES = {"png": "image/png", "svg": "image/svg+xml", "pdf": "application/pdf"}
DPI = 200
NARROWEST, WIDEST = 2.5, 20
"""In inches."""
_PER_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}  # TeX's point, as in \the\columnwidth


class PrintPreset(NamedTuple):
    label: str
    width: str
    bare: bool


PRINT_PRESETS = {
    "column": PrintPreset("One column of a paper", "3.25in", bare=True),
    "page": PrintPreset("A page's width", "6.75in", bare=True),
    "slide": PrintPreset("A slide", "12in", bare=False),
}


def read_width(text: str) -> float:
    """Return the inches of a width such as 3.25in, 8.5cm or 234pt, or of a preset's name."""
    text = PRINT_PRESETS[text].width if text in PRINT_PRESETS else text
    parts = re.fullmatch(r"\s*([0-9]+\.?[0-9]*|\.[0-9]+)\s*(in|cm|mm|pt)\s*", text.lower())
    if not parts:
        raise InputError(
            f"{quoted(text)} is not a width. Give it with in, cm, mm or pt, as in 3.25in, "
            f"or choose from {', '.join(PRINT_PRESETS)}."
        )
    inches = float(parts[1]) / _PER_INCH[parts[2]]
    if not NARROWEST <= inches <= WIDEST:
        raise InputError(f"The width {quoted(text)} is outside {NARROWEST}in to {WIDEST}in.")
    return inches
