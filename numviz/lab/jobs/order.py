"""What a visitor may ask for, and the operator's switches."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from numviz.errors import InputError
from numviz.lab.recipe import SMALL, Recipe
from numviz.lab.settings import MAX_DECODERS, MAX_EPOCHS, MAX_SEEDS
from numviz.reading.text import check_size
from numviz.tokenizers import hub
from numviz.writing.numbers import exact_text

MAX_UPLOAD_BYTES, MAX_ROWS = 5 * 10**6, 20_000
READING_CONTROLS = {"decimal": "Decimal mark", "encoding": "Encoding", "sheet": "Sheet"}
"""The `ReadOptions` that the page offers for an upload, and their labels."""


class Upload(Protocol):
    """A visitor's file, wherever the host keeps it."""

    @property
    def name(self) -> str: ...

    @property
    def size(self) -> int: ...

    @property
    def is_lost(self) -> bool: ...

    def read(self) -> bytes: ...


def check_encoder(recipe: Recipe) -> None:
    if recipe.fine_tune:
        raise InputError("The app keeps a pretrained encoder frozen. Use the command line.")
    if recipe.encoder != SMALL:
        hub.require_listed(recipe.encoder)


@dataclass(frozen=True, kw_only=True)
class Order:
    """Decoders × seeds, on the synthetic corpus unless there is an upload."""

    decoders: tuple[str, ...]
    seeds: int = 1
    recipe: Recipe = field(default_factory=Recipe)
    corpus: Upload | None = None
    test: Upload | None = None
    readings: tuple[Mapping[str, str], ...] = field(default=({}, {}), hash=False)
    """What the visitor has said of each upload: some of `READING_CONTROLS`."""

    @property
    def is_public(self) -> bool:
        """Whether it holds nothing of a visitor's, so that others may share its results."""
        return self.corpus is None and self.test is None

    def check(self) -> None:
        """Refuse what the server does not offer."""
        for count, most, what in (
            (len(self.decoders), MAX_DECODERS, "decoders"),
            (self.seeds, MAX_SEEDS, "seeds"),
            (self.recipe.epochs, MAX_EPOCHS, "epochs"),
        ):
            if not 1 <= count <= most:
                raise InputError(
                    f"The app trains 1 to {most} {what}, not {count}; numviz bench does more."
                )
        check_encoder(self.recipe)
        for upload in filter(None, (self.corpus, self.test)):
            check_size(upload.size, MAX_UPLOAD_BYTES)

    def command_line(self, readout: str) -> str:
        """The command that gives the same table."""
        words = ["numviz", "bench", self.corpus.name if self.corpus else "synthetic"]
        words += ["--decoders", ",".join(self.decoders), "--seeds", str(self.seeds)]
        words += ["--test", self.test.name] if self.test else []
        for name, text in {**self.readings[1], **self.readings[0]}.items():
            words += [f"--{name}", text]
        for setting, _ in Recipe.settings():
            if (value := getattr(self.recipe, setting.name)) != setting.default:
                text = value if isinstance(value, str) else exact_text(value)
                words += [f"--{setting.name.replace('_', '-')}", text]
        for name, value in self.recipe.constants:
            words += ["--set", f"{name}={exact_text(value)}"]
        words += ["--readouts", readout] if readout != self.recipe.readout else []
        return shlex.join(words)
