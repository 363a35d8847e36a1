"""Every loss by name: built in, registered, typed as `formula:…`, or given as a function."""

import copyreg
import functools
import itertools
import re
from collections.abc import Mapping
from typing import Any, TypeAlias

from cachetools import LRUCache

from numviz.errors import InputError, quoted
from numviz.losses import baselines, magnitude_aware
from numviz.losses.declaration import BoundLoss, Constant, Loss, LossFunction
from numviz.losses.formula.pasted import one_line
from numviz.losses.own import COLOURS, formula_label, own_loss
from numviz.losses.plugins import load_plugins

AnyLoss: TypeAlias = str | LossFunction | Loss
FORMULA = "formula:"
_NEXT_LOSS = re.compile(rf"(?:[\s,]|[^\W\d][\w-]*+\s*+(?:,|$))*+(?:{FORMULA}|$)", re.I)
LOSSES = {loss.name: loss for loss in (magnitude_aware.MALL, *baselines.BASELINES)}
# Settings are text, so a plain function gets a name too. It is offered to nobody else.
_functions: LRUCache[str, tuple[LossFunction, Loss]] = LRUCache(256)


def register_loss(
    name: str,
    function: LossFunction | str,
    *,
    constants: Mapping[str, Constant | float] | None = None,
    label: str = "",
    title: str = "",
    latex: str = "",
    needs_magnitudes: bool = False,
    slope: LossFunction | None = None,
) -> Loss:
    """Offer a loss in every figure, command and module that takes one.

    Args:
        name: Up to 40 of a-z, 0-9, - and _, with a letter first. Registering a name again replaces
            the loss.
        function: An elementwise torch function `function(v, t, **constants)`, or a formula as text.
        constants: Each constant's default, or a `Constant` with its range. Without this, the
            function's keyword arguments that have numbers as defaults are the constants.
        label: A short name for legends. It is `name` by default.
        title: The loss's name in plain words.
        latex: Its typeset formula. A formula given as text is typeset by itself.
        needs_magnitudes: Whether the loss has no value below 0.
        slope: dL/dv, with the same arguments as `function`. Without it autograd is used.

    Returns:
        The loss's declaration.

    Raises:
        InputError: If the name is not allowed or is that of a built-in loss, if the formula cannot
            be read, or if the function does not take these constants.

    Examples:
        >>> import numviz
        >>> loss = numviz.register_loss("steep", lambda v, t, p=3: (v - t).abs() ** p)
        >>> numviz.losses.get_loss("steep", p=4)(3, 1).item()
        16.0
        >>> del numviz.losses.LOSSES["steep"]
    """
    key = str(name).lower()
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", key) or key == FORMULA[:-1]:
        raise InputError(
            f"{quoted(name)} cannot name a loss. Use up to 40 of a-z, 0-9, - and _, a letter first."
        )
    if key in LOSSES and LOSSES[key].is_built_in:
        raise InputError(f"{quoted(name)} is a built-in loss. Choose another name.")
    owns = [other for other, loss in LOSSES.items() if not loss.is_built_in]
    LOSSES[key] = own_loss(
        key,
        function,
        constants=constants,
        label=label or name,
        needs_magnitudes=needs_magnitudes,
        slope=slope,
        colour=COLOURS[[*owns, key].index(key) % len(COLOURS)],
        title=title,
        latex=latex,
    )
    return LOSSES[key]


def all_losses() -> Mapping[str, Loss]:
    """The built-in and registered losses, those of `NUMVIZ_PLUGINS` included."""
    load_plugins()
    return LOSSES


def find_loss(loss: AnyLoss) -> Loss:
    """Return the declaration for a name, a `formula:…` or a function. Its `name` finds it again."""
    if isinstance(loss, Loss):
        return loss
    if callable(loss):
        return _from_function(loss)
    name = str(loss).strip()
    if name.lower().startswith(FORMULA):
        return _from_formula(one_line(name[len(FORMULA) :]))
    if found := all_losses().get(name.lower()):
        return found
    if name in _functions:
        return _functions[name][1]
    raise InputError(
        f"Unknown loss {quoted(loss)}. Choose from {', '.join(LOSSES)}, or type one, as in "
        f"{FORMULA}abs(v-t)^p."
    )


def get_loss(loss: AnyLoss, **constants: float) -> LossFunction:
    """Return the function `loss(pred, target)` for any loss, with its constants set.

    Args:
        loss: A built-in or registered name, a `formula:…`, or a function.
        **constants: Values for the loss's constants. `check=False` skips the check of the
            operands, which saves a wait for the GPU.

    Returns:
        A function that gives one loss for each pair, in the broadcast shape.

    Raises:
        InputError: If the name or a constant is unknown, or if the formula cannot be read.

    Examples:
        >>> get_loss("huber", delta=2)(5, 0).item()
        8.0
        >>> get_loss("formula:k*abs(v-t)", k=3)([1, 2], 0).tolist()
        [3.0, 6.0]
    """
    if callable(loss):
        return functools.partial(loss, **constants) if constants else loss
    found = find_loss(loss)
    check = constants.pop("check") if isinstance(constants.get("check"), bool) else True
    function = found.function if check else found.unchecked
    found.bind(**constants)
    return functools.partial(function, **constants) if constants else function


def bind_loss(loss: AnyLoss, /, **constants: float) -> BoundLoss:
    """Any loss with these constants. One that is bound already, or partial, keeps its others."""
    if isinstance(loss, BoundLoss):
        return loss.loss.bind(**loss.constants | constants)
    if isinstance(loss, functools.partial) and not loss.args:
        given = {name: x for name, x in loss.keywords.items() if name != "check"}
        for known in all_losses().values():
            if known.function is loss.func:
                return known.bind(**given | constants)
    return find_loss(loss).bind(**constants)


def split_losses(listing: str) -> list[str]:
    """Split at commas. One in a formula ends it only outside brackets and before another loss."""
    parts, depth = [""], 0
    for place, sign in enumerate(listing):
        depth = max(depth + (sign == "(") - (sign == ")"), 0)
        is_formula = sign == "," and parts[-1].lstrip().lower().startswith(FORMULA)
        if sign == "," and not depth and (not is_formula or _NEXT_LOSS.match(listing, place + 1)):
            parts.append("")
        else:
            parts[-1] += sign
    return [part.strip() for part in parts if part.strip()]


@functools.lru_cache(maxsize=256)
def _from_formula(text: str) -> Loss:
    return own_loss(FORMULA + text, text, label=formula_label(text))


def _from_function(function: LossFunction) -> Loss:
    known = [*((loss.function, loss) for loss in all_losses().values()), *_functions.values()]
    for other, loss in known:
        if other is function:
            return loss
    inner = getattr(function, "func", function)
    word = getattr(inner, "__name__", type(inner).__name__).replace("<lambda>", "own")
    names = (f"{word}-{count}" if count > 1 else word for count in itertools.count(1))
    name = next(n for n in names if n.lower() not in LOSSES and n not in _functions)
    _functions[name] = function, own_loss(name, function)
    return _functions[name][1]


def _pickled(loss: Loss) -> tuple[Any, ...]:
    """A loss is saved as its name, since it may hold lambdas, or else as the user's function."""
    has_name = LOSSES.get(loss.name) is loss or loss.name.startswith(FORMULA)
    return find_loss, (loss.name if has_name else getattr(loss.function, "function", None),)


copyreg.pickle(Loss, _pickled)
