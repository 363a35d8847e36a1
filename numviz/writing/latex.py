"""Plain text as LaTeX that pdflatex sets with no package."""

import re
import unicodedata

from numviz.writing.numbers import E_NOTATION, RAISED_DIGITS

_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma
tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"""
_SIGNS = {
    **{sign: "\\" + sign for sign in "#$%&_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': r"\texttt{\char34}",
    "\xa0": "~",
    "–": "--",
    "—": "---",
    "…": r"\ldots{}",
    "‘": "`",
    "’": "'",
    "“": "``",
    "”": "''",
    "−": "$-$",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "±": r"$\pm$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "≈": r"$\approx$",
    "→": r"$\to$",
    "√": r"$\surd$",
    "∞": r"$\infty$",
    "≠": r"$\neq$",
    "∝": r"$\propto$",
    "∇": r"$\nabla$",
    "∂": r"$\partial$",
    "←": r"$\leftarrow$",
    "↓": r"$\downarrow$",
    "÷": r"$\div$",
    "⋅": r"$\cdot$",
    "‖": r"$\|$",
    "⁄": "/",
    "°": r"$^\circ$",
    "µ": r"$\mu$",
    "£": r"\pounds{}",
    "€": r"\texteuro{}",
    "¥": r"\textyen{}",
    "‰": r"\textperthousand{}",
    "␣": r"\textvisiblespace{}",
    "ᵏ": "$^k$",
    "✓": r"$\surd$",
    "✕": r"$\times$",
    "○": r"$\circ$",
    "●": r"$\bullet$",
    **{sign: f"$_{digit}$" for digit, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{
        sign: f"$\\{name}$"
        for sign, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK.split(), strict=True)
    },
}
_LOWERED = {raised: plain for plain, raised in RAISED_DIGITS.items()}
_PARTS = re.compile(rf"{E_NOTATION.pattern}|(?P<raised>[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+)|-(?=-)|[^A-Za-z0-9 ]")


def latex_text(text: str, known: str = "") -> str:
    """Escape a text, and set 3.6e18 and 10⁶ as maths.

    A sign that TeX lacks becomes its code, unless it is among the `known` ones.
    """
    return _PARTS.sub(lambda match: _part(match, known), text)


def _part(match: re.Match[str], known: str) -> str:
    if mantissa := match[1]:
        power = f"10^{{{int(match[2])}}}"
        return f"${power}$" if mantissa == "1" else rf"${mantissa} \times {power}$"
    sign = match[0]
    if match["raised"]:
        return f"$^{{{sign.translate(_LOWERED)}}}$"
    if sign == "-" and match.string.startswith("--", match.start()):
        return "-{}"
    if sign in _SIGNS:
        return _SIGNS[sign]
    if sign.isspace() or unicodedata.category(sign) == "Cc":
        return " "
    is_latin = sign.isascii() or ("À" <= sign <= "ÿ" and sign not in "ÐðÞþ")
    return sign if is_latin or sign in known else f"(U+{ord(sign):04X})"
