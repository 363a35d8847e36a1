"""A formula's text as Python's syntax tree, which is never run, and the marking of a mistake."""

import ast
import keyword
import re
from typing import NoReturn

from numviz.errors import InputError

DECIMAL_COMMA = "A comma only separates a function's arguments. Write 0.5 with a point."
_SIGNS = str.maketrans("−–×·÷\t\xa0", "--**/  ")
_NO_WORD_FOLLOWS = r"(?!\s+(?:if|else|and|or)\b)"
# Found before parsing, because Python would read them another way.
_SLIPS = {
    "[²³]": "Write a power as x^2.",
    r"""[^\w\s.,()\[\]^*/%+\-<>=!&|~;:'"]""": "This sign has no meaning in a formula.",
    rf"(?<![\w.])(?>\.?\d[\d.]*(?:[eE][+-]?\d+)?){_NO_WORD_FOLLOWS}\s*(?:[^\W\d]|\()"
    rf"|\){_NO_WORD_FOLLOWS}\s*[\w(]": "Write * for a product, as in 2*v.",
}
# Likely causes of a syntax error, which Python would explain badly.
_CAUSES = {
    r"\|": "Write abs(x) for |x|.",
    r"\b(?:if|elif|else|for|while)\b[^;]*:": "Write a choice as where(v < t, a, b), and no loop.",
    rf"\b(?!(?:return|if|else|and|or|not|None|True|False)\b)(?:{'|'.join(keyword.kwlist)})\b": (
        "This word is reserved. Choose another name."
    ),
}


class Source:
    def __init__(self, text: str) -> None:
        self.text = text.translate(_SIGNS)
        # Python's own ^ binds more weakly than +.
        self.python = self.text.replace("^", "**")
        self.places = [i for i, sign in enumerate(self.text) for _ in range(1 + (sign == "^"))]

    def statements(self) -> list[ast.stmt]:
        self._refuse(_SLIPS)
        try:
            return ast.parse(self.python).body
        except SyntaxError as error:
            self._refuse(_CAUSES)
            cause = error.msg if re.search(r"'[()]'", error.msg) else "something is missing"
            # Python gives no place for a formula that ends too soon.
            offset = error.offset or len(self.python) + 1
            self._fail(f"{cause[0].upper()}{cause[1:]}.", self._place(offset - 1))
        except (MemoryError, RecursionError):
            self._fail("It is nested too deeply.", 0)

    def fail_at(self, cause: str, node: ast.expr | ast.stmt | ast.keyword) -> NoReturn:
        self._fail(cause, self._place(self._offset(node.col_offset)))

    def fail_at_comma(self, cause: str, before: ast.expr) -> NoReturn:
        """Mark the comma that follows `before`."""
        end = self._offset(before.end_col_offset or 0)
        self._fail(cause, self._place(self.python.index(",", end)))

    def refuse_decimal_comma(self, arguments: list[ast.expr]) -> None:
        for argument in arguments[:-1]:
            if re.match(r"\d,\d", self.python[self._offset(argument.end_col_offset or 1) - 1 :]):
                self.fail_at_comma(DECIMAL_COMMA, argument)

    def _refuse(self, patterns: dict[str, str]) -> None:
        for pattern, advice in patterns.items():
            if slip := re.search(pattern, self.text):
                self._fail(advice, slip.start())

    def _offset(self, count: int) -> int:
        """The tree counts bytes, not characters."""
        return len(self.python.encode()[:count].decode())

    def _place(self, offset: int) -> int:
        return self.places[offset] if 0 <= offset < len(self.places) else len(self.text)

    def _fail(self, cause: str, place: int) -> NoReturn:
        start, end = max(place - 20, 0), place + 20
        before = "…" * (start > 0) + self.text[start:place]
        after = self.text[place:end] + "…" * (end < len(self.text))
        shown = "".join(sign if sign.isprintable() else "?" for sign in f"{before}▸{after}")
        raise InputError(f"At character {place + 1} of the formula, {shown}: {cause}") from None
