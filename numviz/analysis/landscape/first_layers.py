"""A linear layer that takes the data itself has an output that is linear in the plane's x and y.

So it runs three times for each piece of the data, and not once for each point.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from numviz.analysis.landscape.batches import storage_of
from numviz.analysis.landscape.borrowing import swapped
from numviz.analysis.landscape.kernels import CONVOLUTIONS, is_usual, plain_layers, replaced
from numviz.analysis.landscape.objective import Objective, Piece
from numviz.analysis.landscape.planes import Plane

_MOST_OUTPUTS = 2**20
# With fewer products behind each output, the layer is as fast as the sum that would replace it.
_FEWEST_INPUTS = 8


class FirstLayers:
    def __init__(self, objective: Objective, plane: Plane) -> None:
        self.plane, self.place = plane, (0.0, 0.0)
        self._names = {id(weight): name for name, weight in objective.weights.items()}
        self.layers = [
            layer
            for layer in plain_layers(objective.model, torch.nn.Linear, *CONVOLUTIONS)
            if id(layer.weight) in objective.meets_data and self._suits(layer)
        ]
        self._group: list[Piece] = []
        self._storages = set[int]()
        self._outputs: dict[Any, Plane | None] = {}
        self._room = _MOST_OUTPUTS

    def use(self, group: list[Piece]) -> None:
        """The group is held on to, so that no other tensor can get the address of its data."""
        if group is not self._group:
            self._group, self._outputs, self._room = group, {}, _MOST_OUTPUTS
            self._storages = set().union(*(piece.batch.storages() for piece in group))

    @contextlib.contextmanager
    def summed(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            for layer in self.layers:
                stack.enter_context(
                    replaced(layer, functools.partial(self._forward, layer, layer.forward))
                )
            yield

    def _suits(self, layer: Any) -> bool:
        is_known = all(x is None or id(x) in self._names for x in (layer.weight, layer.bias))
        return is_known and layer.weight[0].numel() >= _FEWEST_INPUTS

    def _forward(
        self, layer: Any, run: Callable[..., Tensor], input: Tensor, *more: Any, **options: Any
    ) -> Tensor:
        is_data = storage_of(input) in self._storages and is_usual(input)
        if more or options or not is_data or torch.is_grad_enabled():
            return run(input, *more, **options)
        key = id(layer), input.data_ptr(), input.shape, input.stride()
        if key not in self._outputs:
            self._outputs[key] = self._plane_of(layer, functools.partial(run, input))
        outputs = self._outputs[key]
        return outputs.at("", *self.place) if outputs else run(input)

    def _plane_of(self, layer: Any, run: Callable[[], Tensor]) -> Plane | None:
        """The outputs at the centre and along each direction, if they are finite and fit."""
        own = {self._names[id(x)]: x for x in (layer.weight, layer.bias) if x is not None}
        outputs = []
        for weights in (self.plane.centre, self.plane.across, self.plane.up):
            with torch.inference_mode(False), torch.no_grad():
                parts = [
                    weights[n] if n in weights else torch.zeros_like(x) for n, x in own.items()
                ]
                with swapped(zip(own.values(), parts, strict=True)):
                    outputs.append({"": run()})
            if outputs[0][""].numel() > self._room or not outputs[-1][""].sum().isfinite():
                return None
        self._room -= outputs[0][""].numel()
        return Plane(*outputs)
