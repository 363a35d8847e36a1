"""What a claim is, and what checking it yields."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from numviz.losses import BoundLoss
from numviz.writing.numbers import exact_text

FORMAT_VERSION = 1
VERDICTS = HOLDS, CONDITIONAL, NOT_REPRODUCED = "holds", "holds under a condition", "not reproduced"
LOSS_PAPER = "Number Value Loss in LLMs and N-adic Tokenization"
ESTIMATION_PAPER = "Estimating Numbers without Regression"


@dataclass(frozen=True)
class Link:
    """A figure on a page of the app, and the settings that show the evidence."""

    page: str
    figure: str
    settings: Mapping[str, str | float] = field(default_factory=dict)

    @property
    def parameters(self) -> dict[str, str]:
        return {
            f"{self.figure}.{name}": str(value).removesuffix(".0").replace("e+", "e")
            for name, value in self.settings.items()
        }

    def __str__(self) -> str:
        return f"{self.page}?{urlencode(self.parameters)}".rstrip("?")


@dataclass(frozen=True)
class Finding:
    """What a check computed. The verdict follows from `holds` and `condition`."""

    holds: bool
    evidence: str
    numbers: Mapping[str, float]
    link: Link
    condition: str | None = None
    """A narrower case in which the criterion was found to be met, if there is one."""


@dataclass(frozen=True)
class Claim:
    id: str
    paper: str
    section: str
    text: str
    criterion: str
    check: Callable[..., Finding]
    title: str = ""
    """A few words for a chart, if the verdict depends on MALL's constants."""

    @property
    def uses_constants(self) -> bool:
        return bool(inspect.signature(self.check).parameters)

    def judge(self, mall: BoundLoss) -> "Result":
        found = self.check(mall) if self.uses_constants else self.check()
        condition = None if found.holds else found.condition
        return Result(
            self,
            HOLDS if found.holds else CONDITIONAL if condition else NOT_REPRODUCED,
            condition,
            found.evidence,
            {name: float(value) for name, value in found.numbers.items()},
            Link(found.link.page, found.link.figure, {**found.link.settings, **mall.changes}),
        )


@dataclass(frozen=True)
class Result:
    claim: Claim
    verdict: str
    condition: str | None
    evidence: str
    numbers: Mapping[str, float]
    link: Link

    @property
    def full_verdict(self) -> str:
        return f"{self.verdict}: {self.condition}" if self.condition else self.verdict

    def record(self) -> dict[str, Any]:
        """One entry of `numviz claims --json`."""
        return {
            "id": self.claim.id,
            "claim": self.claim.text,
            "verdict": self.verdict,
            "condition": self.condition,
            "evidence": self.evidence,
            "numbers": dict(self.numbers),
            "criterion": self.claim.criterion,
            "paper": self.claim.paper,
            "section": self.claim.section,
            "link": str(self.link),
            "figure": self.link.figure,
            "version": FORMAT_VERSION,
        }


def claim(
    name: str, section: str, text: str, *, paper: str = LOSS_PAPER, criterion: str, title: str = ""
) -> Callable[[Callable[..., Finding]], Claim]:
    """Turn a check into a claim. One that depends on MALL's constants takes MALL, bound."""
    return lambda check: Claim(name, paper, section, text, criterion, check, title)


def as_setting(value: Any, digits: int = 3) -> str:
    """A round number next to a place that a search found, for a link."""
    return exact_text(float(f"{float(value):.{digits}g}"))
