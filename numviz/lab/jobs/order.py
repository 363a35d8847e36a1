"""What a visitor may ask for, and the operator's switches."""

import base64
import os
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from numviz.errors import InputError
from numviz.lab.recipe import SMALL, Recipe
from numviz.reading.text import check_size
from numviz.tokenizers import hub

SWITCH_VARIABLE, SECONDS_VARIABLE = "NUMVIZ_TRAINING", "NUMVIZ_TRAINING_SECONDS"
DEFAULT_SECONDS = 300
MAX_DECODERS, MAX_SEEDS, MAX_EPOCHS = 8, 5, 100
MAX_UPLOAD_BYTES, MAX_ROWS = 5 * 10**6, 20_000


def training_is_on() -> bool:
    return os.environ.get(SWITCH_VARIABLE, "").strip().lower() not in ("off", "0", "false", "no")


def time_limit() -> int:
    """The seconds after which a job is stopped."""
    text = os.environ.get(SECONDS_VARIABLE, "").strip() or str(DEFAULT_SECONDS)
    if not (text.isdecimal() and len(text) < 7 and int(text) > 0):
        raise InputError(f"{SECONDS_VARIABLE} must be a whole number from 1 to 999999.")
    return int(text)


class Upload(NamedTuple):
    name: str
    data: bytes


@dataclass(frozen=True, kw_only=True)
class Order:
    """Decoders × seeds, on the synthetic corpus unless there is an upload."""

    decoders: tuple[str, ...]
    seeds: int = 1
    recipe: Recipe = field(default_factory=Recipe)
    corpus: Upload | None = None
    test: Upload | None = None
    decimal: str | None = None

    @property
    def is_public(self) -> bool:
        """Whether it holds nothing of a visitor's, so that others may share its results."""
        return self.corpus is None and self.test is None

    def check(self) -> None:
        """Refuse what the server does not offer."""
        if not training_is_on():
            raise InputError("Training is turned off on this server.")
        for count, most, what in (
            (len(self.decoders), MAX_DECODERS, "decoders"),
            (self.seeds, MAX_SEEDS, "seeds"),
            (self.recipe.epochs, MAX_EPOCHS, "epochs"),
        ):
            if not 1 <= count <= most:
                raise InputError(f"The app trains 1 to {most} {what}; `numviz bench` does more.")
        if self.recipe.fine_tune:
            raise InputError("The app keeps a pretrained encoder frozen. Use `numviz train`.")
        if self.recipe.encoder != SMALL:
            hub.require_listed(self.recipe.encoder)
        for upload in filter(None, (self.corpus, self.test)):
            check_size(len(upload.data), MAX_UPLOAD_BYTES)

    def to_json(self) -> dict[str, Any]:
        uploads = {
            role: upload and (upload.name, base64.b64encode(upload.data).decode())
            for role, upload in (("corpus", self.corpus), ("test", self.test))
        }
        return asdict(self) | uploads

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        uploads: dict[str, Any] = {
            role: data[role] and Upload(data[role][0], base64.b64decode(data[role][1]))
            for role in ("corpus", "test")
        }
        exact: dict[str, Any] = {
            "decoders": tuple(data["decoders"]),
            "recipe": Recipe(**data["recipe"]),
        }
        return cls(**(data | exact | uploads))
