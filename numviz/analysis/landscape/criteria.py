"""Every kind of loss that a user may give, as a batch's mean and that batch's weight."""

import copy
import functools
import math
import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from numviz.analysis.landscape.batches import Batch, Tokens
from numviz.analysis.landscape.pairing import (
    as_classes,
    as_given,
    as_paired,
    copied,
    described,
    is_paired,
    predictions,
    tensors_in,
    widened,
)
from numviz.errors import InputError
from numviz.losses import BoundLoss
from numviz.nn.base import LabelledLoss

IGNORED = -100
_ARITHMETIC = re.compile(
    r"_*[ri]?(add|sub|mul|div|truediv|maximum|minimum|xlogy|broadcast_tensors"
    r"|(mse|l1|smooth_l1|huber|poisson_nll|gaussian_nll)_loss)_*"
)


class Criterion:
    """A loss. `output` is always what the model returned, and `predictions` finds its tensor."""

    label: str
    takes_stacks = False
    """Whether `stacked_means` can score the predictions of many points at once."""

    def count(self, output: Any, batch: Batch) -> Any:
        """Check this batch, and return how many elements its mean is taken over."""
        raise NotImplementedError

    def obstacles(self, output: Any, batch: Batch) -> set[str]:
        """What could leave this batch without a value."""
        sums = (widened(t).sum() for t in tensors_in(output) if t.is_floating_point())
        return set() if all(map(math.isfinite, sums)) else {"outputs that are NaN or infinite"}

    def shares(self, counts: list[Any]) -> list[float]:
        """The weight of each batch's `mean`, given every batch's `count`."""
        if not (total := sum(counts)):
            raise InputError(f"{self.label} has nothing to score: every target is ignored.")
        return [count / total for count in counts]

    def mean(self, output: Any, batch: Batch) -> Tensor:
        raise NotImplementedError

    def stacked_means(self, stack: Tensor, batch: Batch) -> Tensor:
        return torch.stack([self.mean(one, batch) for one in stack])

    def slopes(self, output: Any, batch: Batch) -> Tensor:
        """The derivative of the batch's summed loss by each prediction."""
        total = self.mean(output, batch) * batch.target.numel()
        return torch.autograd.grad(total, predictions(output), retain_graph=True)[0]


class Pointwise(Criterion):
    """One of numviz's own losses, a registered one or a formula."""

    takes_stacks = True

    def __init__(self, loss: BoundLoss) -> None:
        self.loss, self.label = loss, loss.label

    def count(self, output: Any, batch: Batch) -> int:
        if not isinstance(batch.target, Tensor):
            raise InputError(
                f"{self.label} needs a tensor as targets, not {described(batch.target)}."
            )
        if not is_paired(predictions(output), batch.target):
            raise InputError(_mismatch(self.label, predictions(output), batch.target))
        return batch.target.numel()

    def obstacles(self, output: Any, batch: Batch) -> set[str]:
        sides = {"negative outputs": predictions(output), "negative targets": batch.target}
        is_limited = self.loss.loss.needs_magnitudes
        negative = {side for side, values in sides.items() if is_limited and (values < 0).any()}
        return super().obstacles(output, batch) | negative

    def mean(self, output: Any, batch: Batch) -> Tensor:
        return self.stacked_means(predictions(output)[None], batch)[0]

    def stacked_means(self, stack: Tensor, batch: Batch) -> Tensor:
        target = batch.target.to(stack.device).reshape(1, -1)
        return self.loss.values(widened(stack).reshape(len(stack), -1), widened(target)).mean(1)

    def slopes(self, output: Any, batch: Batch) -> Tensor:
        v = predictions(output).detach()
        t = batch.target.reshape(v.shape)
        return self.loss.slopes(v.cpu().double(), t.cpu().double()).to(v.device)


class OnTokens(Criterion):
    """A loss from `numviz.nn`. Each of its terms has a count of its own."""

    def __init__(self, loss: LabelledLoss, label: str) -> None:
        self.loss, self.label = copy.copy(loss), label
        self.loss.reduction = "mean"

    def count(self, output: Any, batch: Batch) -> Tensor:
        labels, context, positions = self._tokens(batch)
        return self.loss.count([labels], context=[context], position_ids=[positions], local=True)

    def shares(self, counts: list[Any]) -> list[float]:
        """Given the whole data's counts, the loss returns each batch's part of the mean."""
        self.counts = torch.stack(counts).sum(0)
        super().shares([float(self.counts.sum())])
        return [1.0] * len(counts)

    def mean(self, output: Any, batch: Batch) -> Tensor:
        logits = predictions(output)
        labels, context, positions = self._tokens(batch)
        options = {"counts": self.counts, "context": context, "position_ids": positions}
        score = functools.partial(self.loss, labels=labels.to(logits.device), **options)
        # Under vmap the loss leaves its fused kernel, which has no second derivative.
        value: Tensor = (
            torch.vmap(score)(logits[None])[0] if logits.requires_grad else score(logits)
        )
        return value

    def _tokens(self, batch: Batch) -> Tokens:
        return batch.tokens or Tokens(batch.target)


class Function(Criterion):
    """A function or a module, which returns a value for each element or their mean.

    The first batch shows what it takes: the model's whole output, or the tensor in it.
    """

    def __init__(self, function: Callable[..., Any], label: str) -> None:
        if getattr(function, "reduction", None) in ("sum", "none"):
            function = copy.copy(function)
            function.reduction = "mean"  # type: ignore[attr-defined]
        self.function, self.label = function, label
        self._form: Callable[[Any, Batch], tuple[Any, Any]] | None = None
        self._overwrites = self._can_vmap = True

    def count(self, output: Any, batch: Batch) -> float:
        failure: Exception | None = None
        for form in [self._form] if self._form else self._forms(output):
            try:
                count = self._counted(*form(output, batch))
            except Exception as error:  # A user's code can fail in any way.
                failure = failure if isinstance(failure, InputError) else error
            else:
                self._form = form
                self.takes_stacks = form is not as_given or isinstance(output, Tensor)
                return count
        if isinstance(failure, InputError):
            raise failure
        raise InputError(
            f"{self.label} failed on {described(output)} as output and {described(batch.target)} "
            f"as targets: {type(failure).__name__}: {failure}"
        ) from failure

    def mean(self, output: Any, batch: Batch) -> Tensor:
        try:
            return self._mean(output, batch)
        except Exception as error:
            # Weights may leave a loss's domain, and some losses raise there.
            is_finite = all(t.isfinite().all() for t in tensors_in(output))
            if is_finite and not isinstance(error, InputError):
                raise
            return torch.tensor(math.nan)

    def stacked_means(self, stack: Tensor, batch: Batch) -> Tensor:
        if type(self.function) is nn.CrossEntropyLoss and len(stack) > 1:
            logits, labels = as_classes(stack[0], batch)
            if (
                logits.ndim == 2
                and logits.shape[1] <= len(logits)
                and not labels.is_floating_point()
            ):
                return _entropies(self.function, widened(stack).reshape(-1, *logits.shape), labels)
        # vmap takes longer to start than a few calls, and half a second for its first classes.
        is_real = isinstance(batch.target, Tensor) and batch.target.is_floating_point()
        if self._can_vmap and is_real and len(stack) > 32:
            try:
                means: Tensor = torch.vmap(lambda one: self._mean(one, batch))(stack)
                return means
            except Exception:  # vmap allows no look at the values. The loop raises any real error.
                self._can_vmap = False
        return torch.stack([self.mean(one, batch).cpu() for one in stack])

    def _forms(self, output: Any) -> list[Any]:
        if isinstance(self.function, nn.CrossEntropyLoss | nn.NLLLoss):
            return [as_classes]
        return [as_paired, as_given] if isinstance(output, Tensor) else [as_given, as_paired]

    def _mean(self, output: Any, batch: Batch) -> Tensor:
        assert self._form
        pair = self._form(output, batch)
        values = self.function(*(copied(pair) if self._overwrites else pair))
        values = widened(torch.as_tensor(values))
        return values.mean() if values.ndim else values

    def _counted(self, output: Any, target: Any) -> float:
        pair = copied((output, target))
        with _Watch(self.label, output, target) as watch:
            values = self.function(*pair)
        self._overwrites = any(tensor._version for tensor in tensors_in(pair))
        if not isinstance(values, Tensor | float):
            raise InputError(
                f"{self.label} must return a tensor, but returned {described(values)}."
            )
        if isinstance(values, Tensor) and values.numel() != 1:
            return values.numel()
        if len(watch.counts) == 1:
            return watch.counts[0]
        first = (tensors_in(target) or tensors_in(output))[0]
        return first.numel() if first.is_floating_point() else int((first.long() != IGNORED).sum())


class _Watch(TorchFunctionMode):
    """Stops a loss before it broadcasts by mistake, and notes what cross-entropy divides by."""

    def __init__(self, label: str, output: Any, target: Any) -> None:
        super().__init__()
        self.label, self.counts = label, list[float]()
        self.shapes = {t.shape for t in (*tensors_in(output)[:1], *tensors_in(target)[:1])}

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        options = kwargs or {}
        if len(args) > 1 and all(isinstance(one, Tensor) for one in args[:2]):
            a, b = args[:2]
            if func in (functional.cross_entropy, functional.nll_loss):
                if options["reduction"] == "mean" and not b.is_floating_point():
                    kept, weight = b[b != options["ignore_index"]], options["weight"]
                    self.counts.append(len(kept) if weight is None else float(weight[kept].sum()))
            elif _ARITHMETIC.fullmatch(func.__name__) and a.shape != b.shape and a.ndim and b.ndim:
                is_slip = is_paired(a, b) and a.numel() > 1
                if is_slip or ({a.shape, b.shape} == self.shapes and not is_paired(a, b)):
                    raise InputError(_mismatch(self.label, a, b))
        return func(*args, **options)


def _entropies(loss: nn.CrossEntropyLoss, stack: Tensor, labels: Tensor) -> Tensor:
    """For logits (points, rows, classes). torch is slow on a few classes if they come last."""
    options: Any = {"ignore_index": loss.ignore_index, "label_smoothing": loss.label_smoothing}
    every = labels.expand(len(stack), -1)
    each = functional.cross_entropy(stack.mT, every, loss.weight, reduction="none", **options)
    kept = labels[labels != loss.ignore_index]
    return each.sum(1) / (len(kept) if loss.weight is None else loss.weight[kept].sum())


def _mismatch(label: str, a: Tensor, b: Tensor) -> str:
    return (
        f"{label} would pair the shapes {tuple(a.shape)} and {tuple(b.shape)}, which do not meet "
        "element by element and must not broadcast. Give outputs and targets the same shape."
    )
