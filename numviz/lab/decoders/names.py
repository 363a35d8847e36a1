"""A decoder is a representation, a loss and extras. Its name is those three, as in nst-mall-repair.

A formula, and a loss whose name could be taken for an extra, come last and after a colon:
nst-repair-formula:abs(v-t), or nst-loss:triangle.
"""

import contextlib
import difflib
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from numviz.errors import InputError, quoted
from numviz.lab import bins
from numviz.lab.decoders.base import Decoder, Setup
from numviz.lab.decoders.constant import FixedGuess
from numviz.lab.decoders.dexp import DExp, DExpMedian
from numviz.lab.decoders.nst import NST
from numviz.lab.decoders.scalar import Scalar
from numviz.lab.decoders.spelled import Digits, Spelled
from numviz.lab.decoders.vocab import DecadeVocabulary, FrequencyVocabulary
from numviz.lab.recipe import Recipe
from numviz.lab.spelling import SPELLINGS
from numviz.losses import all_losses, find_loss
from numviz.losses.registry import FORMULA, AnyLoss
from numviz.losses.routing import constants_for, require_used


class Representation(NamedTuple):
    title: str
    make: Callable[..., Decoder]
    takes_loss: bool = False
    extras: tuple[str, ...] = ()
    needs_loss: bool = False


REPRESENTATIONS = {
    "mean": Representation("Always the mean", partial(FixedGuess, statistic=statistics.mean)),
    "median": Representation("Always the median", partial(FixedGuess, statistic=statistics.median)),
    "mode": Representation("Always the commonest", partial(FixedGuess, statistic=statistics.mode)),
    "subword": Representation("Subwords", partial(Spelled, spelling=SPELLINGS["subword"])),
    "digit": Representation("Digits", Digits, True, ("place",)),
    "scientific": Representation(
        "Scientific notation", partial(Spelled, spelling=SPELLINGS["scientific"])
    ),
    "vocab-am": Representation(
        "Decade only, mantissa 5", partial(DecadeVocabulary, mantissa=bins.ARITHMETIC_MANTISSA)
    ),
    "vocab-gm": Representation(
        "Decade only", partial(DecadeVocabulary, mantissa=bins.GEOMETRIC_MANTISSA)
    ),
    "vocab-21": Representation("21 bins", FrequencyVocabulary),
    "vocab-21-paper": Representation(
        "The paper's 21 bins", partial(FrequencyVocabulary, edges=bins.PAPER_EDGES)
    ),
    "dexp": Representation("Decade and mantissa", DExp),
    "nst": Representation("NST tokens", NST, True, ("deferred", "triangle", "repair")),
    "xval": Representation("One scalar", Scalar, True, needs_loss=True),
}
EXTRAS = {
    "place": "place-aware",
    "deferred": "deferred loss",
    "triangle": "Triangle Loss",
    "repair": "repair",
}
OF_THE_LOSS = ("place", "deferred")
"""The extras that mean nothing without a number loss."""

_EXPLICIT = "loss:"
_JOINT = "[-+_]"


class Design(NamedTuple):
    """The parts of a decoder. `loss` is a name, and is looked up only for training."""

    representation: str
    loss: str = ""
    extras: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str) -> "Design":
        """The design behind a name that `decoder_name` has given. Its loss need not be loaded."""
        return next(_readings(name), cls(name))

    @property
    def name(self) -> str:
        plain = "-".join(filter(None, [self.representation, self.loss, *self.extras]))
        if ":" not in self.loss and Design.of(plain) == self:
            return plain
        last = self.loss if self.loss.startswith(FORMULA) else _EXPLICIT + self.loss
        return "-".join([self.representation, *self.extras, last])

    @property
    def title(self) -> str:
        """For people: "Digits + place-aware MALL"."""
        if self.representation not in REPRESENTATIONS:
            return self.representation
        loss = self.loss
        with contextlib.suppress(InputError):
            loss = loss and find_loss(loss).label
        loss = f"{EXTRAS['place']} {loss}" if "place" in self.extras else loss
        extras = (EXTRAS[extra] for extra in self.extras if extra != "place")
        return " + ".join(filter(None, [REPRESENTATIONS[self.representation].title, loss, *extras]))

    def make(self, setup: Setup) -> Decoder:
        kind = REPRESENTATIONS[self.representation]
        return kind.make(setup, self.loss, self.extras) if kind.takes_loss else kind.make(setup)


def _readings(typed: str) -> Iterator[Design]:
    """Each way to cut a name into its parts. The first takes the most words for extras."""
    for representation, kind in REPRESENTATIONS.items():
        start = re.match(rf"{representation}(?={_JOINT}|$)", typed, re.IGNORECASE)
        if not (start and kind.takes_loss):
            continue
        extra, rest = rf"{_JOINT}(?:{'|'.join(kind.extras) or '(?!)'})", typed[start.end() :]
        last = rf"((?:{extra})*){_JOINT}(?:{_EXPLICIT}|(?={FORMULA}))(.+)"
        if explicit := re.fullmatch(last, rest, re.IGNORECASE | re.DOTALL):
            cuts = [(explicit[2], explicit[1])]
        else:
            tails = re.finditer(rf"(?=((?:{extra}){{0,{len(kind.extras)}}})$)", rest, re.IGNORECASE)
            cuts = [(rest[1 : tail.start()], tail[1]) for tail in tails]
        for loss, words in cuts:
            extras = tuple(word for word in kind.extras if word in words.lower())
            yield Design(representation, loss, extras)


_NST = [("", ()), ("ntl", ()), ("mall", ()), ("mall", ("deferred",))]
_LISTED = [
    *(Design(name) for name in REPRESENTATIONS if name not in ("nst", "xval")),
    *(
        Design("nst", loss, (*extras, *geometry))
        for geometry in ((), ("triangle",), ("repair",))
        for loss, extras in _NST
    ),
    *(Design("xval", loss) for loss in ("mse", "msle", "mall")),
    *(Design("digit", loss) for loss in ("ntl", "mall")),
    Design("digit", "mall", ("place",)),
]
DECODERS: dict[str, Callable[[Setup], Decoder]] = {
    **{each.name: each.make for each in _LISTED},
    "dexp-median": DExpMedian,
}
"""The decoders of the two papers. `decoder_for` names those of any other loss."""


def decoder_for(representation: str, loss: AnyLoss | None = None, *extras: str) -> str:
    """Name the decoder that has a representation, a number loss and extras.

    Args:
        representation: How a number is written, such as "digit", "nst" or "xval".
        loss: A loss's name, a `formula:…`, or a function of the prediction and the target.
        *extras: "place" for digits. "deferred", "triangle" and "repair" for NST tokens.

    Returns:
        The name, which `train` and `compare` take.

    Raises:
        InputError: If a part is unknown, or the parts do not go together.

    Examples:
        >>> decoder_for("digit", "huber", "place"), decoder_for("nst", "formula:abs(v-t)", "repair")
        ('digit-huber-place', 'nst-repair-formula:abs(v-t)')
    """
    if representation not in REPRESENTATIONS:
        listed = ", ".join(REPRESENTATIONS)
        raise InputError(f"Unknown representation {quoted(representation)}. Choose from {listed}.")
    kind = REPRESENTATIONS[representation]
    if loss and not kind.takes_loss:
        listed = ", ".join(name for name, other in REPRESENTATIONS.items() if other.takes_loss)
        raise InputError(f"{representation} takes no number loss. These do: {listed}.")
    if unknown := set(extras) - set(kind.extras):
        raise InputError(f"{representation} has no extra {quoted(min(unknown))}.")
    if not loss and (kind.needs_loss or set(extras) & set(OF_THE_LOSS)):
        example = "-".join([representation, "mall", *extras])
        raise InputError(f"This decoder needs a loss, as in {example}.")
    ordered = tuple(extra for extra in kind.extras if extra in extras)
    return Design(representation, find_loss(loss).name if loss else "", ordered).name


def decoder_name(typed: str) -> str:
    """The decoder that a person means: "NST+MALL" is "nst-mall"."""
    text, problems = typed.strip(), []
    if text in DECODERS:
        return text
    for design in _readings(text):
        for loss in (design.loss, _hyphenated(design.loss)):
            try:
                return decoder_for(design.representation, loss, *design.extras)
            except InputError as error:
                problems.append(error)
    if _hyphenated(text) in DECODERS:
        return _hyphenated(text)
    near = difflib.get_close_matches(_hyphenated(text)[:40], DECODERS, n=1)
    hint = f" Did you mean {near[0]}?" if near and ":" not in text else ""
    cause = problems[0] if problems else f"Choose from {', '.join(decoder_forms())}."
    raise InputError(f"Unknown decoder {quoted(typed)}.{hint} {cause}")


def make_decoder(name: str, setup: Setup) -> Decoder:
    return (DECODERS.get(name) or Design.of(name).make)(setup)


def every_decoder() -> list[str]:
    """`DECODERS`, and those of each registered loss that is not built in."""
    owns = [name for name, loss in all_losses().items() if not loss.is_built_in]
    kinds = [name for name, kind in REPRESENTATIONS.items() if kind.takes_loss]
    return [*DECODERS, *(decoder_for(kind, loss) for loss in owns for kind in kinds)]


def decoder_forms() -> list[str]:
    """Every name, with its optional parts in square brackets."""
    return [
        name
        + ("-LOSS" if kind.needs_loss else "[-LOSS]" * kind.takes_loss)
        + "".join(f"[-{extra}]" for extra in kind.extras)
        for name, kind in REPRESENTATIONS.items()
    ]


def recipes_for(decoders: Sequence[str], recipe: Recipe) -> dict[str, Recipe]:
    """Each decoder's recipe, with only its own loss's weight and constants."""
    given = dict(recipe.constants)
    losses = {name: find_loss(loss) for name in decoders if (loss := Design.of(name).loss)}
    require_used(list(losses.values()), given)
    return {
        name: replace(recipe, constants=constants_for(losses[name], given))
        if name in losses
        else replace(recipe, constants=(), weight=None)
        for name in decoders
    }


def _hyphenated(text: str) -> str:
    return text if ":" in text else re.sub(_JOINT, "-", text.lower())
