"""A typed formula as a tree. Python's parser reads it, and only what is listed here passes."""

import ast
import difflib
import keyword
import math
import re
from typing import NoReturn

from numviz.errors import InputError, quoted
from numviz.losses.formula.operations import FUNCTIONS, Node

MOST_CHARACTERS, MOST_DEPTH = 400, 40
_SIGNS = str.maketrans("−–×·÷\t\n\r\xa0", "--**/    ")
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_COMPARISONS = {
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="
}  # fmt: skip
_OTHER_NAMES = {"ln": "log", "minimum": "min", "maximum": "max", "arcsinh": "asinh"}
# Found before parsing, because Python would explain them badly, or read them another way.
_SLIPS = {
    r"\|": "Write abs(x) for |x|.",
    "[²³]": "Write a power as x^2.",
    r"\b(?:torch|np|numpy|math)\.": "Write a function's name alone, as in log(v).",
    r"[^\w\s.,()^*/+\-<>=!]": "This sign has no meaning in a formula.",
    r"(?<![\w.])(?>[\d.]+(?:[eE][+-]?\d+)?)\s*(?:[^\W\d]|\()|\)\s*[\w(]": (
        "Write * for a product, as in 2*v."
    ),
    rf"\b(?:{'|'.join(keyword.kwlist)}|check|loss|self|torch)\b": (
        "This word is reserved. Choose another name."
    ),
    r"\be\s*(?:\^|\*\*)": "Write exp(x) for a power of e.",
    r"\b(?:pi|π|inf|nan)\b": "This would be a slider that starts at 1. Write a number.",
}


def parse(text: str) -> Node:
    """Return the tree, or raise `InputError` with the place of the mistake."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The formula has {len(text):,} characters; the limit is {MOST_CHARACTERS}."
        )
    if not text.strip():
        raise InputError("The formula is empty. Try abs(v-t).")
    return _Parser(text.translate(_SIGNS).strip()).tree()


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        # Python's own ^ binds more weakly than +.
        self.source = text.replace("^", "**")
        self.places = [i for i, sign in enumerate(text) for _ in range(1 + (sign == "^"))]

    def tree(self) -> Node:
        for pattern, advice in _SLIPS.items():
            if slip := re.search(pattern, self.text):
                self.fail(advice, slip.start())
        try:
            body = ast.parse(self.source, mode="eval").body
        except SyntaxError as error:
            # Python gives no place for a formula that ends too soon.
            offset = error.offset or len(self.source) + 1
            cause = error.msg if re.search(r"'[()]'", error.msg) else "something is missing"
            self.fail(f"{cause[0].upper()}{cause[1:]}.", self.place(offset - 1))
        except (MemoryError, RecursionError):
            self.fail("It is nested too deeply.", 0)
        return self.read(body, 0)

    def read(self, node: ast.expr, depth: int) -> Node:
        if depth > MOST_DEPTH:
            self.fail_at(f"It is nested more than {MOST_DEPTH} deep.", node)
        match node:
            case ast.Constant(value=int() | float() as value):
                if not math.isfinite(number := float(str(value))):
                    self.fail_at("This number is too large.", node)
                return number
            case ast.Name(id=name) if name in FUNCTIONS or name in _OTHER_NAMES:
                self.fail_at(f"{name} is a function: write {name}(…).", node)
            case ast.Name(id=name) if name.startswith("_"):
                self.fail_at("A name starts with a letter.", node)
            case ast.Name(id=name):
                return name
            case ast.UnaryOp(op=ast.UAdd(), operand=inner):
                return self.read(inner, depth + 1)
            case ast.UnaryOp(op=ast.USub(), operand=inner):
                return "neg", self.read(inner, depth + 1)
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
                sides = (self.read(side, depth + 1) for side in (left, right))
                return _OPERATORS[type(sign)], *sides
            case ast.Call(func=ast.Name(id=name), keywords=[]):
                return self.call(_OTHER_NAMES.get(name, name), node, depth + 1)
            case ast.Compare():
                self.fail_at("A comparison belongs first in where(v < t, a, b).", node)
            case ast.Tuple():
                self.fail_at("A comma only separates a function's arguments. Write 0.5.", node)
        self.fail_at("A formula has only numbers, names, + - * / ^ and functions.", node)

    def call(self, name: str, node: ast.Call, depth: int) -> Node:
        if name not in FUNCTIONS:
            near = difflib.get_close_matches(name.lower(), FUNCTIONS, 1)
            hint = f"Did you mean {near[0]}?" if near else "Write * for a product."
            known = ", ".join(FUNCTIONS)
            self.fail_at(f"There is no function {quoted(name)}. {hint} There are {known}.", node)
        count = len(FUNCTIONS[name].slopes)
        if len(node.args) != count:
            self.fail_at(f"{name} takes {count} argument{'s' * (count > 1)}.", node)
        if name != "where":
            return name, *(self.read(part, depth) for part in node.args)
        match node.args[0]:
            case ast.Compare(left=left, ops=[sign], comparators=[right]):
                test = _COMPARISONS[type(sign)], self.read(left, depth), self.read(right, depth)
                return name, test, *(self.read(part, depth) for part in node.args[1:])
        self.fail_at("where starts with one comparison, as in where(v < t, a, b).", node.args[0])

    def place(self, offset: int) -> int:
        return self.places[offset] if 0 <= offset < len(self.places) else len(self.text)

    def fail_at(self, cause: str, node: ast.expr) -> NoReturn:
        # The tree counts bytes.
        self.fail(cause, self.place(len(self.source.encode()[: node.col_offset].decode())))

    def fail(self, cause: str, place: int) -> NoReturn:
        start, end = max(place - 20, 0), place + 20
        before = "…" * (start > 0) + self.text[start:place]
        after = self.text[place:end] + "…" * (end < len(self.text))
        shown = "".join(sign if sign.isprintable() else "?" for sign in f"{before}▸{after}")
        raise InputError(f"At character {place + 1} of the formula, {shown}: {cause}") from None
