"""A typed or pasted formula as a tree. Python's parser reads it, and only what is listed passes."""

import ast
import difflib
import functools
import math
import re
from collections.abc import Mapping
from typing import NoReturn

from numviz.errors import InputError, quoted
from numviz.losses.formula import spellings
from numviz.losses.formula.operations import (
    FUNCTIONS,
    LOGIC,
    OPERATIONS,
    TESTS,
    Node,
    filled,
    head_of,
    names_in,
)
from numviz.losses.formula.source import DECIMAL_COMMA, Source

MOST_CHARACTERS, MOST_DEPTH, MOST_PARTS = 400, 40, 1000
_SIGNS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Mod: "%", ast.Pow: "^",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.BitAnd: "and", ast.And: "and", ast.BitOr: "or", ast.Or: "or",
    ast.USub: "neg", ast.Not: "not", ast.Invert: "not",
}  # fmt: skip
_SHORTHANDS = {signature.partition("(")[0]: signature for signature in spellings.SHORTHANDS}
_REDUCTIONS = ("mean", "sum")
_NOT_POINTWISE = "depends on all the pairs at once, but a loss here scores one pair at a time."
_WRITE_MEAN = " For a sum over its count write mean(x)."
_COUNT = r"len\(\w+\)|\w+\.(size|size\(0\)|numel\(\)|shape\[0\])"
_AXES = r"((axis|dim|keepdims?)=)?([-\d, ()\[\]]+|None|True|False)"
_FLOAT_TYPE = r"(dtype=)?'?[\w.]*(float(x\(\)|32|64)?|double|dtype)'?|(device=)?[\w.]*device"


def parse(line: str) -> tuple[Node, dict[str, float], dict[str, Node]]:
    """Return the tree in v and t, the numbers given to constants, and the names read as v and t.

    A mistake raises `InputError` with its place.
    """
    if len(line) > MOST_CHARACTERS:
        raise InputError(
            f"The formula has {len(line):,} characters; the limit is {MOST_CHARACTERS}."
        )
    if not line:
        raise InputError("The formula is empty. Try abs(v-t).")
    parser = _Parser(line)
    tree = parser.tree()
    names = [name for name in names_in(tree) if name not in parser.starts]
    roles = _roles(names)
    return filled(tree, roles), parser.starts, roles


@functools.cache
def parse_rule(text: str) -> Node:
    """One of our own formulas in x, y and z, such as a slope."""
    return _Parser(text).tree()


def _roles(names: list[str]) -> dict[str, Node]:
    """Which name is the prediction, and which the target."""
    if "v" in names and "t" in names:
        # Both are named already, so the letter y is free to be a constant.
        names = [name for name in names if name != "y"]
    # torch's manual calls the prediction x.
    predictions = [n for n in names if spellings.is_prediction(n)] or [n for n in names if n == "x"]
    targets = [name for name in names if spellings.is_target(name)]
    for role, usual, found in (
        ("prediction", "v, y_pred, pred or output", predictions),
        ("target", "t, y_true, y or target", targets),
    ):
        if not found:
            raise InputError(f"The formula needs the {role}. Call it {usual}.")
        if len(found) > 1:
            raise InputError(
                f"Both {found[0]} and {found[1]} are names of the {role}. Use one of them, and "
                "give a constant another name."
            )
    return {predictions[0]: "v", targets[0]: "t"}


class _Parser:
    """While it reads, a mean or a sum over the pairs stays at the top of its tree."""

    def __init__(self, text: str) -> None:
        self.source = Source(text)
        self.variables: dict[str, Node] = {}
        self.starts: dict[str, float] = {}

    def tree(self) -> Node:
        *steps, last = self.source.statements()
        for step in steps:
            self.assign(step)
        match last:
            case ast.Expr(value=value) | ast.Return(value=ast.expr() as value):
                result = self.read(value)
            case _:
                result = self.assign(last)
        return _each(_as_number(result))

    def assign(self, step: ast.stmt) -> Node:
        match step:
            case ast.Assign(
                targets=[ast.Name() | ast.Attribute(value=ast.Name(id="self")) as left]
            ):
                return self.bind(ast.unparse(left), self.read(step.value))
            case ast.Assign(targets=[ast.Tuple(elts=lefts)], value=ast.Tuple(elts=rights)) if len(
                lefts
            ) == len(rights) > 0 and all(isinstance(x, ast.Name) for x in lefts):
                values = [*map(self.read, rights)]
                return [*map(self.bind, map(ast.unparse, lefts), values)][-1]
            case ast.AugAssign(target=ast.Name(id=name)) if type(step.op) in _SIGNS:
                sides = [self.read(step.target), self.read(step.value)]
                return self.bind(name, self.apply(_SIGNS[type(step.op)], sides, step.target))
        self.source.fail_at("Each step but the last is written as name = value.", step)

    def bind(self, variable: str, value: Node) -> Node:
        """A name that is first given a plain number becomes a constant that starts there."""
        name = variable.removeprefix("self.")
        used = {used for tree in self.variables.values() for used in names_in(tree)}
        is_free = name not in (*used, *self.variables, "v", "t") and _is_allowed(name)
        if isinstance(value, float) and is_free:
            self.starts[name], value = value, name
        self.variables[variable] = value
        return value

    def read(self, node: ast.expr) -> Node:
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                if not math.isfinite(number := float(str(value))):
                    self.source.fail_at("This number is too large.", node)
                return number
            case ast.Name() | ast.Attribute(value=ast.Name()) if (
                ast.unparse(node) in self.variables
            ):
                return self.variables[ast.unparse(node)]
            case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="self"), attr=name):
                return self.named(name, node)
            case ast.Attribute(attr=name) if name in spellings.NUMBERS and _is_module(node.value):
                return spellings.NUMBERS[name]
            case ast.UnaryOp(op=ast.UAdd()):
                return self.read(node.operand)
            case ast.UnaryOp():
                return self.apply(_SIGNS[type(node.op)], [self.read(node.operand)], node)
            case ast.BinOp(left=ast.Name(id="e"), op=ast.Pow()) if "e" not in self.variables:
                self.source.fail_at("Write exp(x) for a power of e.", node)
            case ast.BinOp(op=ast.Div(), right=count) if _is_count(count):
                if head_of(total := self.read(node.left)) != "sum":
                    self.source.fail_at(f"This count {_NOT_POINTWISE}{_WRITE_MEAN}", count)
                return "mean", _each(total)
            case ast.BinOp() if type(node.op) in _SIGNS:
                sides = [self.read(node.left), self.read(node.right)]
                return self.apply(_SIGNS[type(node.op)], sides, node)
            case ast.BoolOp():
                return self.join(_SIGNS[type(node.op)], [*map(self.read, node.values)], node)
            case ast.Compare() if all(type(sign) in _SIGNS for sign in node.ops):
                sides = [*map(self.read, [node.left, *node.comparators])]
                tests = [
                    self.apply(_SIGNS[type(sign)], sides[place : place + 2], node)
                    for place, sign in enumerate(node.ops)
                ]
                return self.join("and", tests, node)
            case ast.IfExp():
                parts = [*map(self.read, (node.test, node.body, node.orelse))]
                return self.apply("where", parts, node)
            case ast.Call(func=ast.Name(id=name)):
                return self.call(name, node.args, node)
            case ast.Call(func=ast.Attribute(value=owner, attr=name)):
                return self.call(
                    name, node.args if _is_module(owner) else [owner, *node.args], node
                )
            case ast.Tuple(elts=[first, *_]):
                self.source.fail_at_comma(DECIMAL_COMMA, first)
            case ast.Subscript():
                self.source.fail_at("A loss here scores one pair, so it takes no index.", node)
        self.source.fail_at("A formula has only numbers, names, + - * / ^ and functions.", node)

    def named(self, name: str, node: ast.expr) -> Node:
        if name in ("pi", "π"):
            return math.pi
        if name in FUNCTIONS and name not in ("floor", "ceil"):
            self.source.fail_at(f"{name} is a function: write {name}(…).", node)
        if not _is_allowed(name):
            self.source.fail_at("This word is reserved. Write a number or another name.", node)
        return name

    def call(self, name: str, arguments: list[ast.expr], node: ast.Call) -> Node:
        if name in spellings.OVER_ALL_PAIRS or _is_extreme_of_all(name, arguments, node):
            advice = " For two values write maximum(a, b) or minimum(a, b)." * (name in FUNCTIONS)
            advice += _WRITE_MEAN * (name in ("len", "numel", "size", "shape"))
            self.source.fail_at(f"{name} {_NOT_POINTWISE}{advice}", node)
        if name in _SHORTHANDS:
            return self.shorthand(name, arguments, node)
        if name in spellings.CLIPS and arguments:
            return self.clip(arguments, node)
        wrappers = (*spellings.REDUCTIONS, *spellings.CASTS, *spellings.RESHAPES, *spellings.STOPS)
        if name in wrappers and arguments:
            return self.unwrap(name, arguments, node)
        operation = spellings.SYNONYMS.get(name, name)
        if name not in FUNCTIONS and name not in spellings.SYNONYMS:
            # A library's own function is no typing error, and neither is any other loss.
            is_real = isinstance(node.func, ast.Attribute) or name.lower().endswith("loss")
            near = difflib.get_close_matches(name.lower(), [*FUNCTIONS, *_SHORTHANDS], 1)
            hint = f"Did you mean {near[0]}?" if near else "Write * for a product."
            hint = "Write out its formula." if is_real else hint
            known = ", ".join(FUNCTIONS)
            cause = f"There is no function {quoted(name)}. {hint} There are {known}."
            self.source.fail_at(cause, node)
        count = len(OPERATIONS[operation].slopes)
        if len(arguments) != count or node.keywords:
            self.fail_arguments(name, count, node)
        if operation == "where" and len(node.args) == 2:  # a.where(test, b)
            arguments = [arguments[1], arguments[0], arguments[2]]
        return self.apply(operation, [*map(self.read, arguments)], node)

    def shorthand(self, name: str, arguments: list[ast.expr], node: ast.Call) -> Node:
        parameters = dict(re.findall(r"(\w+)=?(\d*)[,)]", _SHORTHANDS[name]))
        keywords = {str(keyword.arg): keyword.value for keyword in node.keywords}
        reduction = "none"
        if name.endswith("_loss"):
            reduction = ast.unparse(keywords.pop("reduction", ast.Constant("mean"))).strip("'")
        given = dict(zip(parameters, arguments, strict=False)) | keywords
        defaults = {key: float(value) for key, value in parameters.items() if value}
        is_complete = given.keys() | defaults.keys() == parameters.keys()
        is_known = reduction in (*_REDUCTIONS, "none")
        if not (is_complete and is_known) or len(given) != len(arguments) + len(keywords):
            self.fail_arguments(name, len(parameters), node)
        values: dict[str, Node] = {**defaults, **{k: self.read(x) for k, x in given.items()}}
        result = self.expand(parse_rule(spellings.SHORTHANDS[_SHORTHANDS[name]]), values, node)
        return result if reduction == "none" else (reduction, _each(result))

    def expand(self, rule: Node, values: Mapping[str, Node], node: ast.expr) -> Node:
        if not isinstance(rule, tuple):
            return values[rule] if isinstance(rule, str) else rule
        return self.apply(str(rule[0]), [self.expand(x, values, node) for x in rule[1:]], node)

    def clip(self, arguments: list[ast.expr], node: ast.Call) -> Node:
        bounds = dict(zip(("max", "min"), arguments[1:], strict=False))
        for keyword in node.keywords:
            if keyword.arg in (*spellings.LOWER_BOUNDS, *spellings.UPPER_BOUNDS):
                bounds["max" if keyword.arg in spellings.LOWER_BOUNDS else "min"] = keyword.value
        if not bounds or len(bounds) != len(arguments) - 1 + len(node.keywords):
            self.source.fail_at("Write clip(x, low, high), with None for no bound.", node)
        result = self.read(arguments[0])
        for operation, bound in sorted(bounds.items()):
            infinity = "-" * (operation == "max") + r"((\w+\.)?inf|float\('inf'\))"
            if not re.fullmatch(f"None|{infinity}", ast.unparse(bound)):
                result = self.apply(operation, [result, self.read(bound)], node)
        return result

    def unwrap(self, name: str, arguments: list[ast.expr], node: ast.Call) -> Node:
        """A call that leaves each pair's value as it is, such as a mean or a cast."""
        inner = self.read(arguments[0])
        self.source.refuse_decimal_comma(node.args)
        allowed = _FLOAT_TYPE if name in spellings.CASTS else _AXES
        if name == "type_as" or (name in spellings.CASTS and head_of(inner) in TESTS):
            allowed = r"[\w.=']+(\(\))?"
        options: list[ast.expr | ast.keyword] = [*arguments[1:], *node.keywords]
        for option in options:
            if not re.fullmatch(allowed, ast.unparse(option)):
                self.source.fail_at(f"This argument of {name} has no meaning here.", option)
        if name in spellings.STOPS and any(map(_may_be_prediction, names_in(inner))):
            cause = f"{name} makes the slope differ from the loss's own. Write it as a function."
            self.source.fail_at(cause, node)
        if name in spellings.REDUCTIONS:
            return spellings.REDUCTIONS[name], _each(_as_number(inner))
        return inner

    def join(self, operation: str, tests: list[Node], node: ast.expr) -> Node:
        return functools.reduce(lambda a, b: self.apply(operation, [a, b], node), tests)

    def apply(self, operation: str, arguments: list[Node], node: ast.expr) -> Node:
        count = len(arguments) if operation in LOGIC else int(operation == "where")
        if any(head_of(test) not in TESTS for test in arguments[:count]):
            self.source.fail_at(f"{operation} needs a comparison, such as (v < t).", node)
        arguments = [*arguments[:count], *map(_as_number, arguments[count:])]
        tree: Node = (operation, *map(_each, arguments))
        parts, depth = _size(tree)
        if parts > MOST_PARTS or depth > MOST_DEPTH:
            cause = f"It is nested more than {MOST_DEPTH} deep, or has over {MOST_PARTS:,} parts."
            self.source.fail_at(cause, node)
        reductions = {head_of(argument) for argument in arguments} & {*_REDUCTIONS}
        if not reductions:
            return tree
        if len(reductions) > 1 or not self.is_linear(operation, arguments):
            cause = f"This use of a {min(reductions)} {_NOT_POINTWISE} Keep the part inside it."
            self.source.fail_at(cause, node)
        return reductions.pop(), tree

    def is_linear(self, operation: str, arguments: list[Node]) -> bool:
        """Whether the mean can be taken after this step just as well as before it."""
        is_reduced = [head_of(argument) in _REDUCTIONS for argument in arguments]
        outside = {name for x in arguments if head_of(x) not in _REDUCTIONS for name in names_in(x)}
        if any(_may_be_prediction(n) or spellings.is_target(n) for n in outside - {*self.starts}):
            return False
        if operation == "/":
            return not is_reduced[1]
        return operation in ("+", "-", "neg") or (operation == "*" and not all(is_reduced))

    def fail_arguments(self, name: str, count: int, node: ast.Call) -> NoReturn:
        if node.keywords:
            self.source.fail_at(f"This argument of {name} has no meaning here.", node.keywords[0])
        self.source.refuse_decimal_comma(node.args)
        self.source.fail_at(f"{name} takes {count} argument{'s' * (count != 1)}.", node)


def _may_be_prediction(name: str) -> bool:
    return name == "x" or spellings.is_prediction(name)


def _is_count(node: ast.expr) -> bool:
    parts = [*ast.walk(node)]  # A long expression is no count, and may be too deep to write out.
    return len(parts) < 10 and bool(re.fullmatch(_COUNT, ast.unparse(node)))


def _is_module(node: ast.expr) -> bool:
    while isinstance(node, ast.Attribute):
        node = node.value
    return isinstance(node, ast.Name) and node.id in spellings.MODULES


def _is_extreme_of_all(name: str, arguments: list[ast.expr], node: ast.Call) -> bool:
    """np.max(x, 0) and x.max(0) look along an axis, but torch.max(x, y) compares two values."""
    if name not in ("min", "max") or isinstance(node.func, ast.Name):
        return False
    is_torch = ast.unparse(node.func).startswith("torch.") or len(arguments) > len(node.args)
    return not is_torch or len(arguments) != 2 or ast.unparse(arguments[1]).lstrip("-").isdigit()


def _is_allowed(name: str) -> bool:
    """Whether a constant may have this name."""
    return not name.startswith("_") and name not in ("check", "loss", "self", "torch", "inf", "nan")


def _as_number(node: Node) -> Node:
    return ("where", node, 1.0, 0.0) if head_of(node) in TESTS else node


def _each(node: Node) -> Node:
    """What a mean or a sum is taken of."""
    return node[1] if isinstance(node, tuple) and node[0] in _REDUCTIONS else node


def _size(node: Node) -> tuple[int, int]:
    """How many parts it has when its variables are written out, and how deep they lie."""
    if not isinstance(node, tuple):
        return 1, 0
    parts, depths = zip(*map(_size, node[1:]), strict=True)
    return 1 + sum(parts), 1 + max(depths)
