"""What a loss is. Its sliders, URL parameters, help, metrics and lab decoders follow from this."""

import contextlib
import functools
import hashlib
import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeAlias

import torch
from torch import Tensor

from numviz.errors import InputError, quoted
from numviz.losses.formula import Formula
from numviz.writing.numbers import exact_text

LossFunction: TypeAlias = Callable[..., Tensor]


@dataclass(frozen=True)
class Constant:
    """A number that a loss depends on, with the range of its slider.

    Attributes:
        default: Its value unless another is given.
        low: The least value that is accepted.
        high: The largest value that is accepted.
        label: Its name on the slider, if that is not the argument's name.
        help: A sentence that explains the slider.
        log: Whether the slider is logarithmic.
        step: The distance between a linear slider's stops.
        slider: The slider's ends, if they are not the limits. Values beyond them can be typed.
        choices: Pairs of a name and a value, which are offered in place of a slider.

    Raises:
        InputError: If the default is out of range, or a logarithmic slider does not start above 0.

    Examples:
        >>> Constant(0.9, 0, 1, step=0.05, help="The quantile to aim at.").ends
        (0, 1)
    """

    default: float
    low: float = -math.inf
    high: float = math.inf
    _: KW_ONLY
    label: str = ""
    help: str = ""
    log: bool = False
    step: float | None = None
    slider: tuple[float, float] | None = None
    choices: tuple[tuple[str, float], ...] = ()

    def __post_init__(self) -> None:
        is_valid = self.low <= self.default <= self.high and self.low < self.high
        if not (is_valid and math.isfinite(self.default)):
            raise InputError(
                f"A constant's default {self.default!r} must lie in its range, which goes from "
                f"{self.low!r} up to {self.high!r}."
            )
        if self.log and not self.ends[0] > 0:
            raise InputError("A constant on a logarithmic slider needs a `low` above 0.")

    @property
    def ends(self) -> tuple[float, float]:
        reach = 5 * (abs(self.default) or 1)
        low = self.low if math.isfinite(self.low) else min(self.default, 0) - reach
        high = self.high if math.isfinite(self.high) else max(self.default, 0) + reach
        return self.slider or (low, high)


@dataclass(frozen=True, eq=False)
class Loss:
    label: str
    """Short, for a legend."""
    function: LossFunction
    """`function(pred, target, **constants)`, which takes any numbers and checks them."""
    formula: LossFunction
    """The formula as it is printed, unchecked and in the dtype that it is given."""
    colour: str
    """A name from the palette in `numviz.render.palette`."""
    slope: LossFunction | None = None
    """dL/dv in closed form. Without it autograd is used, which is slower."""
    constants: Mapping[str, Constant] = field(default_factory=dict)
    needs_magnitudes: bool = False
    """Whether it has no value below 0."""
    _: KW_ONLY
    name: str = ""
    title: str = ""
    """Its name in plain words."""
    latex: str = ""
    is_built_in: bool = False
    kernel: LossFunction | None = None
    """A fast `kernel(v, t, v − t)` in float32 at the default constants, for values that are 0 or
    from 1e-34 to 1e35. It is given v − t, which float32 would get wrong next to the target, and it
    may overwrite that tensor."""
    unchecked: LossFunction = field(init=False, repr=False)
    """`function`, without the look at its operands that makes a GPU wait."""

    def __post_init__(self) -> None:
        if isinstance(self.formula, Formula) and not self.latex:
            object.__setattr__(self, "latex", self.formula.latex)
        can_skip = "check" in inspect.signature(self.function).parameters
        unchecked = functools.partial(self.function, check=False) if can_skip else self.function
        object.__setattr__(self, "unchecked", unchecked)

    @property
    def full_name(self) -> str:
        """For the first mention on a page: "Absolute error (NTL)"."""
        if self.label.lower() in self.title.lower():
            return self.title
        return f"{self.title} ({self.label})" if self.title else self.label

    @property
    def takes_tensors(self) -> bool:
        """Whether a constant can be a tensor. A user's function may need plain numbers."""
        return self.is_built_in or isinstance(self.formula, Formula)

    def bind(self, **constants: float) -> "BoundLoss":
        if unknown := constants.keys() - self.constants.keys():
            others = f", only {', '.join(self.constants)}" if self.constants else ""
            raise InputError(f"{self.label} has no constant {quoted(min(unknown))}{others}.")
        values = ((name, constants.get(name, c.default)) for name, c in self.constants.items())
        return BoundLoss(self, tuple(values), self.colour)

    @functools.cached_property
    def finite_at_zero(self) -> bool:
        """Whether it can score a token that is worth 0."""
        v, t = torch.tensor([[0, 0, 1], [0, 1, 0]], dtype=torch.float64, device="cpu")
        try:
            return bool(self.bind().values(v, t).isfinite().all())
        except InputError:
            # A function that fails stays on offer, and says why when it is chosen.
            return True

    @functools.cached_property
    def fingerprint(self) -> str:
        """Text that changes with the function, so that a cached result knows what made it."""
        if self.is_built_in:
            return self.name
        if isinstance(self.formula, Formula):
            return _digest(self.formula.tree, self.formula.defaults)
        source = ""
        with contextlib.suppress(OSError, TypeError):
            source = inspect.getsource(getattr(self.function, "function", self.function))
        # Both are needed: the source misses a change in a function that it calls, and sampled
        # values miss a change that affects only rare pairs.
        sizes = torch.logspace(-9, 12, 30, dtype=torch.float64, device="cpu")
        v, t = torch.cartesian_prod(*[torch.cat([-sizes, sizes[:1] * 0, sizes])] * 2).unbind(1)
        return _digest(source, [f"{x:.9g}" for x in self.bind().values(v, t).tolist()])


@dataclass(frozen=True)
class BoundLoss:
    """A loss with values for its constants. It can be a cache's key."""

    loss: Loss
    settings: tuple[tuple[str, float], ...]
    colour: str

    @property
    def name(self) -> str:
        return self.loss.name

    @property
    def label(self) -> str:
        return self.loss.label

    @property
    def constants(self) -> dict[str, float]:
        return dict(self.settings)

    @property
    def changes(self) -> dict[str, float]:
        """The constants that differ from their defaults."""
        return {key: x for key, x in self.settings if x != self.loss.constants[key].default}

    @property
    def kernel(self) -> LossFunction | None:
        """The loss's fast kernel, which holds for the default constants alone."""
        return None if self.changes else self.loss.kernel

    def __call__(self, pred: Any, target: Any) -> Tensor:
        """The losses. A pair that has none raises `InputError`, which names it."""
        v, t = _aligned(pred, target)
        losses = self.values(v, t)
        if not math.isfinite(losses.detach().sum().item()) and not losses.isfinite().all():
            wrong = ~losses.isfinite()
            v_text, t_text = (exact_text(x.expand_as(losses)[wrong][0].item()) for x in (v, t))
            raise InputError(f"{self.label} has no finite value for {v_text} against {t_text}.")
        return losses

    def values(self, pred: Any, target: Any) -> Tensor:
        """The losses, with NaN for a pair outside the domain."""
        return self._inside(self.loss.unchecked, *_aligned(pred, target))

    def unchecked(self, v: Tensor, t: Tensor) -> Tensor:
        """The losses of pairs that are known to be in the domain. A GPU need not wait for them."""
        return self.loss.unchecked(*torch.broadcast_tensors(v, t), **self.constants)

    def slopes(self, pred: Any, target: Any) -> Tensor:
        """dL/dv for each pair, with NaN outside the domain."""
        if self.loss.slope:
            return self._inside(self.loss.slope, *_aligned(pred, target))
        return slope_by_autograd(self.values, *_aligned(pred, target))

    def _inside(self, function: LossFunction, v: Tensor, t: Tensor) -> Tensor:
        low = torch.minimum(v, t) if self.loss.needs_magnitudes else None
        if low is None or not low.numel() or low.min().item() >= 0:
            return self._apply(function, v, t)
        inside = low >= 0
        found = self._apply(function, v.where(inside, 1), t.where(inside, 1))
        return found.where(inside, torch.nan)

    def _apply(self, function: LossFunction, v: Tensor, t: Tensor) -> Tensor:
        return function(v, t, **self.constants)


def slope_by_autograd(function: LossFunction, v: Tensor, t: Tensor) -> Tensor:
    """dL/dv for each pair. It is NaN where the loss is."""
    with torch.inference_mode(False), torch.enable_grad():
        each = torch.broadcast_tensors(v, t)[0].detach().clone().requires_grad_()
        values = function(each, t.clone())
        if not values.requires_grad:  # A loss made of steps, such as (v != t).
            return torch.zeros_like(each).where(~values.isnan(), torch.nan)
        (slope,) = torch.autograd.grad(values.sum(), each)
    return slope.where(~values.isnan(), torch.nan)


def _aligned(pred: Any, target: Any) -> tuple[Tensor, Tensor]:
    """Both as tensors of equal rank, since a loss takes (N, 1) against (N,) for a mistake."""
    like = pred if isinstance(pred, Tensor) else target if isinstance(target, Tensor) else None
    device = None if like is None else like.device
    v, t = (
        x
        if isinstance(x, Tensor) and x.is_floating_point()
        else torch.as_tensor(x, dtype=torch.float64, device=device)
        for x in (pred, target)
    )
    if v.ndim and t.ndim and v.ndim != t.ndim:
        return v[(None,) * (t.ndim - v.ndim)], t[(None,) * (v.ndim - t.ndim)]
    return v, t


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
