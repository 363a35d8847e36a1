"""dL/dv of a formula, as another formula. It costs a third of what autograd does."""

import functools

from numviz.losses.formula.operations import OPERATIONS, Node
from numviz.losses.formula.parser import parse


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
        term = _times(_filled(_rule(rule), named), slope)
        total = ("+", total, term) if total and term else total or term
    return total


_rule = functools.cache(parse)


def _filled(rule: Node, named: dict[str, Node]) -> Node:
    if isinstance(rule, tuple):
        return rule[0], *(_filled(part, named) for part in rule[1:])
    return named[rule] if isinstance(rule, str) else rule


def _times(first: Node, second: Node) -> Node:
    if not (first and second):
        return 0.0
    return second if first == 1 else first if second == 1 else ("*", first, second)
