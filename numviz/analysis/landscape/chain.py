"""A fast way to run a plain MLP at many points: its forward pass, replayed on stacked weights.

Such a model spends most of its time in Python and in allocating memory, not on arithmetic.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from numviz.analysis.landscape.batches import Batch
from numviz.analysis.landscape.kernels import tanh
from numviz.analysis.landscape.objective import Objective
from numviz.analysis.landscape.pairing import predictions
from numviz.analysis.landscape.planes import Weights

_IN_PLACE = {"relu": torch.relu_, "tanh": tanh, "sigmoid": torch.sigmoid_, "exp": torch.exp_}
_ELEMENTWISE = {"gelu", "silu", "mish", "elu", "selu", "leaky_relu", "softplus", "add", "mul"}
_KEEP_VALUES = {"flatten", "squeeze", "view", "reshape", "dropout"}
_READ_SHAPE = {"dim", "size", "__get__", "__len__"}


class _Linear(NamedTuple):
    weight: str
    bias: str | None


@dataclass(frozen=True)
class Chain:
    """Linear layers and steps that treat each row alike, each taking the result of the last."""

    steps: list[_Linear | Callable[[Tensor], Tensor]]
    fixed: Weights
    row_shape: torch.Size
    room: int

    def run(self, inputs: Tensor, stacks: Weights, count: int) -> Tensor:
        """The predictions (count, rows, …), given `count` values of each moving weight."""

        def stacked(name: str) -> Tensor:
            return (
                stacks[name]
                if name in stacks
                else self.fixed[name].expand(count, *self.fixed[name].shape)
            )

        linears = [step for step in self.steps if isinstance(step, _Linear)]
        widths = [len(self.fixed[step.weight]) for step in linears]
        # Rows come last, (points, features, rows), so that a narrow layer still has long runs.
        columns = inputs.reshape(len(inputs), -1).T.contiguous()
        at_once = min(max(self.room // (max(widths) * len(inputs)), 1), count)
        buffers = columns.new_empty(2, at_once * max(widths) * len(inputs))
        result = columns.new_empty(count, widths[-1], len(inputs))
        weights = {step: stacked(step.weight).split(at_once) for step in linears}
        biases = {
            step: stacked(step.bias)[..., None].split(at_once) for step in linears if step.bias
        }
        for block, out in enumerate(result.split(at_once)):
            values, turn = columns.expand(len(out), -1, -1), 0
            for step in self.steps:
                if not isinstance(step, _Linear):
                    values = step(values)
                    continue
                weight = weights[step][block]
                shape, turn = (*weight.shape[:2], len(inputs)), 1 - turn
                room = buffers[turn].as_strided(shape, (shape[1] * shape[2], shape[2], 1))
                values = torch.bmm(weight, values, out=room)
                if step.bias:
                    values += biases[step][block]
            out.copy_(values)
        return result.mT.reshape(count, len(inputs), *self.row_shape)


def find_chain(objective: Objective, batch: Batch, moving: Mapping[str, Any]) -> Chain | None:
    """Watch one forward pass. Anything else in it, such as a look at a value, means no chain."""
    if not (objective.has_free_rows and isinstance(batch.inputs, Tensor)):
        return None
    batch = batch.rows(slice(2))
    with _Calls() as watch:
        output = objective.forward(batch)
    names = {id(weight): name for name, weight in objective.weights.items()}
    last: Tensor = batch.inputs
    steps: list[Any] = []
    for function, (first, *more), options, result in watch.calls:
        name = function.__name__.rstrip("_")
        tensors = [x for x in (*more, *options.values()) if isinstance(x, Tensor)]
        known = [names.get(id(tensor)) for tensor in tensors]
        if first is not last or not isinstance(result, Tensor) or result.shape[:1] != (2,):
            return None
        if name == "linear" and first.ndim == result.ndim == 2 and all(known):
            steps.append(_Linear(str(known[0]), known[1] if known[1:] else None))
        elif name in _KEEP_VALUES and not tensors:
            pass
        elif not steps:  # The inputs are shared, so only a linear layer may take them.
            return None
        elif name in _IN_PLACE:
            steps.append(_IN_PLACE[name])
        elif (name in _ELEMENTWISE and not tensors) or (
            name == "batch_norm" and first.ndim == 2 and not moving.keys() & known
        ):
            steps.append(lambda x, f=function, more=more, options=options: f(x, *more, **options))
        else:
            return None
        last = result
    if not steps or predictions(output) is not last:
        return None
    return Chain(steps, objective.weights, last.shape[1:], objective.room // 4)


class _Calls(TorchFunctionMode):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[tuple[Any, Any, Any, Any]] = []

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if isinstance(result, Tensor) or func.__name__ not in _READ_SHAPE:
            self.calls.append((func, args or [None], kwargs or {}, result))
        return result
