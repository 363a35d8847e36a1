"""A formula's tree as LaTeX, as plain text and as Python."""

import math
import unicodedata

from numviz.losses.formula.operations import (
    COMPARISONS,
    FUNCTIONS,
    LOGIC,
    OPERATIONS,
    TESTS,
    Node,
    head_of,
    names_in,
)

_STRENGTHS = {"+": 1, "-": 1, "*": 2, "/": 2, "%": 2, "neg": 3, "^": 4}
_ATOM = 5
_SYMBOLS: dict[Node, str] = {math.pi: r"\pi ", math.e: r"\mathrm{e}"}
_GREEK = "alpha beta gamma delta epsilon eta theta kappa mu nu rho sigma tau phi omega"


def as_latex(node: Node) -> str:
    if isinstance(node, str):
        return _latex_name(node)
    if node in _SYMBOLS:
        return _SYMBOLS[node]
    if not isinstance(node, tuple):
        mantissa, _, power = _number(node).partition("e")
        scale = rf"10^{{{int(power or 0)}}}"
        return mantissa if not power else scale if mantissa == "1" else rf"{mantissa}\cdot{scale}"
    name, *arguments = node

    def part(index: int, least: int = 0) -> str:
        argument = arguments[index]
        is_power = isinstance(argument, float) and "e" in _number(argument)
        strength = 2 if is_power else _strength(argument)
        return rf"\left({as_latex(argument)}\right)" if strength < least else as_latex(argument)

    match name:
        case "/":
            return rf"\frac{{{part(0)}}}{{{part(1)}}}"
        case "^":
            return f"{{{part(0, _ATOM)}}}^{{{part(1)}}}"
        case "*":
            return rf"{part(0, 2)}\cdot {part(1, 2)}"
        case "%":
            return rf"\operatorname{{mod}}\left({part(0)},{part(1)}\right)"
        case "where" if arguments[1:] == [1, 0]:
            return rf"\left[{part(0)}\right]"
        case "+" | "-":
            return f"{part(0)}{name}{part(1, 2)}"
        case "neg":
            return f"-{part(0, 2)}"
    parts = tuple(map(as_latex, arguments))
    plain = rf"\operatorname{{{name}}}\left({','.join(['%s'] * len(parts))}\right)"
    return (OPERATIONS[str(name)].latex or plain) % parts


def latex_terms(node: Node) -> list[str]:
    """The terms of a sum, each with its sign, so that a line can break between them."""
    if not (isinstance(node, tuple) and node[0] in ("+", "-")):
        return [as_latex(node)]
    return [*latex_terms(node[1]), "{}" + as_latex((node[0], 0.0, node[2])).removeprefix("0")]


def as_text(node: Node, least: int = 0) -> str:
    """As a person types it, in brackets if it binds more weakly than `least`."""
    if not isinstance(node, tuple):
        return node if isinstance(node, str) else _number(node)
    name, *arguments = node
    if name in FUNCTIONS:
        return f"{name}({', '.join(map(as_text, arguments))})"
    strength = _STRENGTHS.get(str(name), 0)
    last = as_text(arguments[-1], strength + 1)
    if len(arguments) == 1:
        text = f"-{last}" if name == "neg" else f"not {last}"
    else:
        sign = name if strength > 1 else f" {name} "
        text = f"{as_text(arguments[0], strength + (name == '^' or not strength))}{sign}{last}"
    return f"({text})" if strength < least else text


def as_python(node: Node) -> str:
    """An expression over tensors named as in the formula."""
    if not isinstance(node, tuple):
        return node if isinstance(node, str) else _number(node)
    name, *arguments = node
    if name == "detach":
        return f"{as_python(arguments[0])}.detach()"
    if name in FUNCTIONS or name in LOGIC:
        # Between two plain numbers, where would choose in float32 or in integers.
        takes_numbers = name in ("where", "xlogy") and any(map(names_in, arguments[-2:]))
        parts = map(as_python if takes_numbers else _as_tensor, arguments)
        return f"torch.{OPERATIONS[str(name)].compute.__name__}({', '.join(parts)})"
    strength = _STRENGTHS.get(str(name), 0)

    def part(index: int, least: int) -> str:
        argument = arguments[index]
        # Between plain numbers Python raises errors, and finds complex roots.
        is_lifted = not index and name != "neg" and not names_in(node)
        text = _as_tensor(argument) if is_lifted else as_python(argument)
        return f"({text})" if _strength(argument) < least else text

    if name == "neg":
        return f"-{part(0, strength + 1)}"
    if name == "^":
        return f"{part(0, _ATOM)} ** {part(1, _ATOM)}"
    return f"{part(0, strength)} {name} {part(1, strength + (name not in COMPARISONS))}"


def _as_tensor(node: Node) -> str:
    is_tensor = names_in(node) or head_of(node) in TESTS
    return as_python(node) if is_tensor else f"(v.new_zeros(()) + {as_python(node)})"


def _strength(node: Node) -> int:
    return _STRENGTHS.get(head_of(node), _ATOM)


def _number(value: float) -> str:
    return repr(value).removesuffix(".0")


def _latex_name(name: str) -> str:
    if name in _GREEK.split():
        return f"\\{name} "
    if len(name) == 1 and unicodedata.category(name).startswith("L"):
        return name
    return rf"\mathrm{{{name}}}".replace("_", r"\_")
