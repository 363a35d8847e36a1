"""dL/dv of a formula, as another formula. It costs a third of what autograd does."""

from collections.abc import Callable

from numviz.losses.formula.operations import OPERATIONS, Node, filled, names_in
from numviz.losses.formula.parser import parse_rule


def slope_of(node: Node) -> Node:
    if not isinstance(node, tuple):
        return 1.0 if node == "v" else 0.0
    name, *arguments = node
    slopes = [slope_of(argument) for argument in arguments]
    if name == "where":
        # Not by the chain rule: 0 times the other branch's NaN would be NaN.
        return (name, arguments[0], *slopes[1:]) if any(slopes[1:]) else 0.0
    named = dict(zip("xy", arguments, strict=False))
    total: Node = 0.0
    for rule, slope in zip(OPERATIONS[str(name)].slopes, slopes, strict=True):
        term = _times(filled(parse_rule(rule), named), slope)
        total = ("+", total, term) if total and term else total or term
    return total


def for_autograd(node: Node, name: Callable[[Node], Node] = lambda x: x, v: Node = "v") -> Node:
    """The same values, but each branch of a `where` sees a detached v where it is not taken.

    Autograd would multiply that branch's slope by 0, and 0 times NaN is NaN. `name` may put a
    name in place of a part that is used several times.
    """
    if not isinstance(node, tuple):
        return v if node == "v" else node
    if node[0] != "where":
        return node[0], *(for_autograd(part, name, v) for part in node[1:])
    test, fixed = name(node[1]), ("detach", "v")
    sides = ("where", test, v, fixed), ("where", test, fixed, v)
    branches = (
        for_autograd(branch, name, name(side)) if "v" in names_in(branch) else branch
        for branch, side in zip(node[2:], sides, strict=True)
    )
    return "where", test, *branches


def _times(first: Node, second: Node) -> Node:
    if not (first and second):
        return 0.0
    return second if first == 1 else first if second == 1 else ("*", first, second)
