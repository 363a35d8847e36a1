"""All that a formula can do. Each operation has its torch function, its slopes and its LaTeX."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import torch
from torch import Tensor

Node: TypeAlias = "float | str | tuple[Node, ...]"
"""A number, a name, or an operation's name followed by its arguments."""


@dataclass(frozen=True)
class Operation:
    compute: Callable[..., Tensor]
    slopes: tuple[str, ...]
    """The derivative by each argument, as a formula in the arguments x, y and z."""
    latex: str = ""
    """With a `%s` for each argument. Without it, the name and brackets."""


OPERATORS = {
    "+": Operation(torch.add, ("1", "1")),
    "-": Operation(torch.sub, ("1", "-1")),
    "*": Operation(torch.mul, ("y", "x")),
    "/": Operation(torch.div, ("1/y", "-(x/y)/y")),
    "%": Operation(torch.remainder, ("1", "-floor(x/y)")),
    "^": Operation(torch.pow, ("y*x^(y-1)", "xlogy(x^y, x)")),
    "neg": Operation(torch.neg, ("-1",)),
}
COMPARISONS = {
    "<": Operation(torch.lt, ("0", "0"), "%s < %s"),
    "<=": Operation(torch.le, ("0", "0"), r"%s \le %s"),
    ">": Operation(torch.gt, ("0", "0"), "%s > %s"),
    ">=": Operation(torch.ge, ("0", "0"), r"%s \ge %s"),
    "==": Operation(torch.eq, ("0", "0"), "%s = %s"),
    "!=": Operation(torch.ne, ("0", "0"), r"%s \ne %s"),
}
LOGIC = {
    "and": Operation(torch.logical_and, ("0", "0"), r"\left(%s\ \mathrm{and}\ %s\right)"),
    "or": Operation(torch.logical_or, ("0", "0"), r"\left(%s\ \mathrm{or}\ %s\right)"),
    "not": Operation(torch.logical_not, ("0",)),
}
TESTS = COMPARISONS | LOGIC
FUNCTIONS = {
    "abs": Operation(torch.abs, ("sign(x)",), r"\left|%s\right|"),
    "sign": Operation(torch.sign, ("0",)),
    "min": Operation(torch.minimum, ("(1+sign(y-x))/2", "(1+sign(x-y))/2")),
    "max": Operation(torch.maximum, ("(1+sign(x-y))/2", "(1+sign(y-x))/2")),
    "sqrt": Operation(torch.sqrt, ("0.5/sqrt(x)",), r"\sqrt{%s}"),
    "exp": Operation(torch.exp, ("exp(x)",)),
    "expm1": Operation(torch.expm1, ("exp(x)",)),
    "log": Operation(torch.log, ("1/x",), r"\ln\left(%s\right)"),
    "log2": Operation(torch.log2, ("1.4426950408889634/x",), r"\log_{2}\left(%s\right)"),
    "log10": Operation(torch.log10, ("0.4342944819032518/x",), r"\log_{10}\left(%s\right)"),
    "log1p": Operation(torch.log1p, ("1/(1+x)",)),
    "xlogy": Operation(torch.xlogy, ("log(y)", "x/y")),
    "logaddexp": Operation(torch.logaddexp, ("sigmoid(x-y)", "sigmoid(y-x)")),
    "sigmoid": Operation(torch.sigmoid, ("sigmoid(x)*sigmoid(-x)",)),
    "sinh": Operation(torch.sinh, ("cosh(x)",)),
    "cosh": Operation(torch.cosh, ("sinh(x)",)),
    "tanh": Operation(torch.tanh, ("1-tanh(x)^2",)),
    "asinh": Operation(torch.asinh, ("1/sqrt(1+x^2)",)),
    "atan": Operation(torch.atan, ("1/(1+x^2)",)),
    "atan2": Operation(torch.atan2, ("y/(x^2+y^2)", "-x/(x^2+y^2)")),
    "sin": Operation(torch.sin, ("cos(x)",)),
    "cos": Operation(torch.cos, ("-sin(x)",)),
    "tan": Operation(torch.tan, ("1+tan(x)^2",)),
    "erf": Operation(torch.erf, ("2/sqrt(pi)*exp(-x^2)",)),
    "floor": Operation(torch.floor, ("0",), r"\left\lfloor %s\right\rfloor "),
    "ceil": Operation(torch.ceil, ("0",), r"\left\lceil %s\right\rceil "),
    "round": Operation(torch.round, ("0",)),
    "where": Operation(
        torch.where,
        ("", "", ""),
        r"\left\{%s:\ %s,\ \mathrm{else}\ %s\right\}",
    ),
}
OPERATIONS = OPERATORS | TESTS | FUNCTIONS | {"detach": Operation(torch.detach, ("0",))}


def names_in(node: Node) -> list[str]:
    """The names, each once, from left to right."""
    if isinstance(node, tuple):
        return list(dict.fromkeys(name for part in node[1:] for name in names_in(part)))
    return [node] if isinstance(node, str) else []


def head_of(node: Node) -> str:
    """The outermost operation, or nothing for a number or a name."""
    return str(node[0]) if isinstance(node, tuple) else ""


def filled(node: Node, values: Mapping[str, Node]) -> Node:
    """The tree with these values in place of their names."""
    if isinstance(node, tuple):
        return node[0], *(filled(part, values) for part in node[1:])
    return values.get(node, node) if isinstance(node, str) else node
