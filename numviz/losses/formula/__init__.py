"""A loss from a typed or pasted formula. It is never passed to `eval`.

`v` is the prediction and `t` the target, `^` is a power, and `log` is natural. Their usual names,
such as `y_pred` and `y_true`, work too. Any other name is a constant.

>>> import torch
>>> Formula("k*abs(v-t)^2")(torch.tensor(5.0), torch.tensor(2.0), k=2)
tensor(18.)
"""

import functools
import re
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from numviz.errors import InputError
from numviz.losses.formula.operations import OPERATIONS, Node, names_in
from numviz.losses.formula.parser import parse
from numviz.losses.formula.pasted import one_line
from numviz.losses.formula.slope import for_autograd, slope_of
from numviz.losses.formula.writers import as_latex, as_python, as_text

MOST_CONSTANTS = 8
EPSILON = 1e-8
"""Where a constant starts that is named as a guard against dividing by 0. Others start at 1."""


def is_epsilon(name: str) -> bool:
    return bool(re.fullmatch(r"(eps|epsilon|ε)_?\d*", name.lower()))


class Formula:
    """Called as `formula(v, t, **constants)`. It computes in v's dtype, step by step as written."""

    def __init__(self, text: str, /, **defaults: float) -> None:
        self.text = one_line(text)
        self.tree, starts, self.roles = parse(self.text)
        self.defaults = {
            name: (starts | defaults).get(name, EPSILON if is_epsilon(name) else 1.0)
            for name in names_in(self.tree)
            if name not in ("v", "t")
        }
        if len(self.defaults) > MOST_CONSTANTS:
            raise InputError(
                f"The formula has {len(self.defaults)} constants; the limit is {MOST_CONSTANTS}."
            )
        self._value, self._differentiable = _Program(self.tree), _Program(for_autograd(self.tree))

    def __call__(self, v: Tensor, t: Tensor, /, **constants: Any) -> Tensor:
        program = self._differentiable if v.requires_grad else self._value
        return program.run(v, t, self.defaults | constants)

    def slope(self, v: Tensor, t: Tensor, /, **constants: Any) -> Tensor:
        return self._slope.run(v, t, self.defaults | constants)

    @functools.cached_property
    def _slope(self) -> "_Program":
        return _Program(slope_of(self.tree))

    @property
    def latex(self) -> str:
        return as_latex(self.tree)

    @property
    def as_read(self) -> str:
        """The formula in v and t, and the names that were taken for the two."""
        prediction, target = self.roles
        return (
            f"L(v, t) = {as_text(self.tree)}\n"
            f"with {prediction} as the prediction{' v' * (prediction != 'v')} "
            f"and {target} as the target{' t' * (target != 't')}"
        )

    def python(self, name: str, constants: Mapping[str, float]) -> str:
        """The source of a plain torch function, with these constants as its defaults."""
        values = self.defaults | dict(constants)
        arguments = ["v", "t", *["*"] * bool(values), *(f"{k}={x!r}" for k, x in values.items())]
        lines = [
            f"{key} = torch.as_tensor({key}, dtype=v.dtype, device=v.device)"
            for key in ("t", *values)
        ]
        guards: list[str] = []

        def named(part: Node) -> Node:
            guards.append(f"_{len(guards) + 1} = {as_python(part)}")
            return f"_{len(guards)}"

        result = f"return {as_python(for_autograd(self.tree, named))}\n"
        lines += ["# Keeps the other branch's NaN out of the gradient."] * bool(guards)
        body = "\n".join([f"# {' '.join(self.text.split())}", *lines, *guards, result])
        return f"def {name}({', '.join(arguments)}):\n{textwrap.indent(body, '    ')}"

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(Formula, **self.defaults), (self.text,)

    def __repr__(self) -> str:
        return f"Formula({self.text!r})"


class _Program:
    """A tree as a list of steps, in which a part that occurs twice is computed once."""

    def __init__(self, tree: Node) -> None:
        self.leaves: list[float | str] = []
        self.steps: list[tuple[Callable[..., Tensor], tuple[int, ...]]] = []
        self._places: dict[Any, int] = {}
        self._seen: dict[int, int] = {}
        self.result = self._place(tree)

    def _place(self, node: Node) -> int:
        """Steps count up from 0, and leaves down from −1."""
        if not isinstance(node, tuple):
            if node not in self.leaves:
                self.leaves.append(node)
            return -1 - self.leaves.index(node)
        # A slope's tree shares its branches, and walking each anew would take exponential time.
        if id(node) not in self._seen:
            step = OPERATIONS[str(node[0])].compute, tuple(map(self._place, node[1:]))
            if step not in self._places:
                self._places[step] = len(self.steps)
                self.steps.append(step)
            self._seen[id(node)] = self._places[step]
        return self._seen[id(node)]

    def run(self, v: Tensor, t: Tensor, constants: Mapping[str, Any]) -> Tensor:
        given = {**constants, "v": v, "t": t}
        values: list[Any] = [None] * len(self.steps)
        for leaf in reversed(self.leaves):
            value = given[leaf] if isinstance(leaf, str) else leaf
            if not isinstance(value, Tensor):
                # Cast afterwards, so that a number beyond a narrow type is infinite, not an error.
                wide = torch.float32 if v.is_mps else torch.float64
                value = torch.scalar_tensor(value, dtype=wide, device=v.device).to(v.dtype)
            values.append(value)
        for index, (compute, places) in enumerate(self.steps):
            values[index] = compute(*[values[place] for place in places])
        result: Tensor = values[self.result]
        is_whole = result.shape == v.shape and (not t.ndim or t.shape == v.shape)
        return result if is_whole else torch.broadcast_tensors(result, v, t)[0]
