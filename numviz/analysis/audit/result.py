"""What an audit finds. The names of the fields are the keys of its JSON."""

from dataclasses import asdict, dataclass
from typing import Any

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Decade:
    decade: int | None
    """The exponent of the leading digit: 1 for 12 and for −12. Zero has none."""
    count: int
    mean_tokens: float | None
    """None if the scheme has tokens for none of them."""


@dataclass(frozen=True)
class Way:
    pieces: list[str]
    """The number's own characters, token by token. A shape shows its commonest number."""
    count: int


@dataclass(frozen=True)
class Variation:
    """A spelling such as 2019, or a shape such as ####, and its cuts with the commonest first."""

    text: str
    ways: list[Way]

    @property
    def exceptions(self) -> int:
        return sum(way.count for way in self.ways[1:])


@dataclass(frozen=True)
class Inconsistency:
    count: int = 0
    """How many spellings, or shapes, are cut in more than one way."""
    exceptions: int = 0
    """How many numbers of the text are not cut in the commonest way."""
    listed: tuple[Variation, ...] = ()
    """Those with the most exceptions."""


@dataclass(frozen=True)
class SchemeAudit:
    scheme: str
    mean_tokens: float | None
    unspelled: int
    """How many numbers the scheme cannot write, or writes with its unknown token."""
    zero: Decade
    by_decade: list[Decade]
    inconsistent_spellings: Inconsistency
    inconsistent_shapes: Inconsistency


@dataclass(frozen=True)
class Audit:
    characters: int
    numbers: int
    negative: int
    schemes: list[SchemeAudit]
    note: str | None = None
    """A sentence on the file's encoding, if that was a guess."""

    def to_dict(self) -> dict[str, Any]:
        """The command's JSON. The first scheme's fields also stand at the top."""
        fields = asdict(self)
        return {"version": FORMAT_VERSION, **fields["schemes"][0], **fields}
