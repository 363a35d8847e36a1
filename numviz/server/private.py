"""Figures of one visitor's own data. They have an unguessable address and go with the session."""

import secrets
import weakref
from dataclasses import dataclass, field
from typing import Any

from numviz.figures.figure import Figure


@dataclass(eq=False)
class PrivateFigure:
    figure: Figure[Any]
    revision: int = 0
    token: str = field(default_factory=lambda: f"private-{secrets.token_hex(16)}")

    def __post_init__(self) -> None:
        _living[self.token] = self


_living: weakref.WeakValueDictionary[str, PrivateFigure] = weakref.WeakValueDictionary()


def find(token: str) -> Figure[Any] | None:
    private = _living.get(token)
    return private.figure if private else None
