"""Collecting a training run's checkpoints, for `loss_landscape`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from numviz.errors import InputError


class PathRecorder(Sequence[dict[str, Tensor]]):
    """A list of a model's state dicts during training, copied to the CPU.

    It records the model when it is made. A tensor that has not changed, such as a frozen one, is
    stored once.

    Args:
        model: The model that is being trained.
        every: Record at every so many calls of `step`.
        most: The most checkpoints to keep. Beyond it every second one is dropped, so that a run of
            any length is covered evenly. The first and the latest always stay.

    Attributes:
        steps: The step of each checkpoint.

    Raises:
        InputError: If `every` is below 1, or `most` below 3.

    Examples:
        >>> import numviz, torch
        >>> path = numviz.PathRecorder(torch.nn.Linear(3, 1), most=5)
        >>> for _ in range(10):
        ...     path.step()  # After optimizer.step()
        >>> path.steps
        [0, 4, 8, 10]
    """

    def __init__(self, model: torch.nn.Module, every: int = 1, most: int = 40) -> None:
        if not (every >= 1 and most >= 3):
            raise InputError(f"every must be 1 or more and most 3 or more, not {every} and {most}.")
        self.model, self.every, self.most = model, every, most
        self.steps: list[int] = []
        self._states: list[dict[str, Tensor]] = []
        self._step, self._stride = 0, every
        self.record()

    def step(self) -> None:
        """Count one step of the optimiser, and record the model if it is due."""
        self._step += 1
        if self._step % self.every == 0:
            self.record()

    def record(self) -> None:
        """Record the model now, as at the end of a run whose length `every` does not divide."""
        last = self._states[-1] if self._states else {}
        state, copies = {}, {}
        for name, tensor in self.model.state_dict(keep_vars=True).items():
            if isinstance(tensor, Tensor):
                if id(tensor) not in copies:  # Tied weights are copied once.
                    copies[id(tensor)] = _copy(tensor, last.get(name))
                state[name] = copies[id(tensor)]
        # The latest was kept only for being the latest, unless it falls on the stride.
        if self.steps and (self.steps[-1] % self._stride or self.steps[-1] == self._step):
            del self.steps[-1], self._states[-1]
        if len(self.steps) == self.most:
            self._stride *= 2
            self.steps, self._states = self.steps[::2], self._states[::2]
        self.steps.append(self._step)
        self._states.append(state)

    def __len__(self) -> int:
        return len(self._states)

    def __getitem__(self, place: Any) -> Any:
        return self._states[place]


def _copy(tensor: Tensor, last: Tensor | None) -> Tensor:
    now = tensor.detach().cpu()
    if last is not None and last.dtype == now.dtype and torch.equal(last, now):
        return last
    return now.clone() if tensor.is_cpu else now
