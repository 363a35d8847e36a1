"""Colours by name. The hues follow Okabe and Ito's set for colour-blind readers."""

from typing import TypedDict


class Palette(TypedDict):
    colours: dict[str, str]
    scales: dict[str, list[str]]
    """Evenly spaced stops, blended in RGB."""


LIGHT: Palette = {
    "colours": {
        "ink": "#16181d",
        "grey": "#7d838f",
        "blue": "#0072b2",
        "red": "#d1410c",
        "orange": "#e69f00",
        "green": "#009e73",
        "pink": "#cc79a7",
        "sky": "#56b4e9",
        "violet": "#5d3a9b",
        "brown": "#8a5a2b",
        "teal": "#0b6e75",
        "olive": "#8a8f00",
        "crimson": "#b0175c",
    },
    "scales": {
        "ramp": ["#440154", "#3b528b", "#21918c", "#5ec962", "#d8c710"],
        # It stays pale, so that labels can stand on it.
        "sequential": ["#f7fafd", "#b5d6ee", "#8abde4", "#6aaadb"],
        "diverging": ["#1b4f8f", "#4393c3", "#a3cbe0", "#e2ddd2", "#f4b58a", "#dd6b3d", "#8f2310"],
    },
}
DARK: Palette = {
    "colours": {
        "ink": "#f2f3f5",
        "grey": "#8f96a3",
        "blue": "#4aa3e8",
        "red": "#ff7a4d",
        "orange": "#f0b429",
        "green": "#1fc296",
        "pink": "#e592c0",
        "sky": "#9ad8fb",
        "violet": "#a184ee",
        "brown": "#c99a6b",
        "teal": "#4fd1d9",
        "olive": "#c3cc3a",
        "crimson": "#ff5c9d",
    },
    "scales": {
        "ramp": ["#9a5fc2", "#5f7fd0", "#2fb0aa", "#6fd672", "#fde725"],
        "sequential": ["#141a24", "#16395a", "#1a4c7a", "#1f5f99"],
        "diverging": LIGHT["scales"]["diverging"],
    },
}
