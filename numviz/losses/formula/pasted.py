"""Code as people paste it, on one line that fits a link, a legend and a command."""

import re

from numviz.errors import InputError

MOST_PASTED = 4000
_NOT_CODE = re.compile(
    r"""#.*|(?s:\"\"\".*?\"\"\"|'''.*?''')"""
    r"|^[ \t]*(?:@|import |from \S+ import |super\().*|^[ \t]*class \w+[^:\n]*:",
    re.M,
)
_HEADER = re.compile(
    r"\bdef\s+(?P<name>\w+)\s*\((?P<parameters>[^()]*)\)[^:]*:"
    r"|(?:\b\w+\s*=\s*|\breturn\s+)?\blambda\s(?P<bare>[\w\s,=.+-]*):"
)


def one_line(text: str) -> str:
    """The statements, joined by semicolons. Of a function's header only the defaults remain.

    >>> one_line("def loss(y_true, y_pred, k=2):\\n    e = y_pred - y_true  # gap\\n    return k*e")
    'k=2; e = y_pred - y_true; return k*e'
    """
    if len(text) > MOST_PASTED:
        raise InputError(f"The code has {len(text):,} characters; the limit is {MOST_PASTED:,}.")
    code = _NOT_CODE.sub("", text).replace("\\\n", " ")
    for header in _HEADER.finditer(code):
        if header["name"]:
            # A Keras loss with constants is a function that returns the loss function.
            code = re.sub(rf"\breturn {header['name']}\s*$", "", code)
    joined = ""
    for line in filter(None, map(str.strip, _HEADER.sub(_defaults, code).splitlines())):
        is_open = joined.count("(") > joined.count(")")
        continues = is_open or joined.endswith((*"+-*/^=;",)) or line.startswith((*"+-*/^.",))
        joined += f"{' ' if continues else '; '}{line}" if joined else line
    return joined


def _defaults(header: re.Match[str]) -> str:
    parameters = header["parameters"] or header["bare"] or ""
    defaults = re.findall(r"(\w+)\s*(?::[^,=]*)?=\s*([^,]*[^,\s])", parameters)
    return "".join(f"{name}={value};\n" for name, value in defaults if value[0] in "+-.0123456789")
