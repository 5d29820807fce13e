"""LaTeX that MathJax and equation editors take, written as our converter knows it."""

import re
from collections.abc import Callable

_OPERATORS = "arccot arccsc arcsec arcsen csch sech sen sgn"
_SIGNS = {
    "celsius": "℃", "degree": "°", "euro": "€", "micro": "µ", "ohm": "Ω", "permil": "‰",
    "dotsb": r"\cdots", "dotsm": r"\cdots", "dotsc": r"\ldots", "dotso": r"\ldots",
    "C": r"\mathbb{C}", "Q": r"\mathbb{Q}", "hfill": "{}",
}  # fmt: skip

MACROS = {
    **_SIGNS,
    **{name: rf"\operatorname{{{name}}}" for name in _OPERATORS.split()},
    **dict.fromkeys(("hbox", "mbox", "textnormal"), r"\text{#1}"),
    **dict.fromkeys(("nicefrac", "sfrac"), "{#1}/{#2}"),
    "overarc": r"\overset{\frown}{#1}",
    "widehat": r"\hat{#1}",  # Chromium would not draw it
}

_SIZES = "tiny|scriptsize|footnotesize|small|normalsize|large|Large|LARGE|huge|Huge"
_REWRITES: dict[str, str | Callable[[re.Match[str]], str]] = {
    # To LaTeX a bare % starts a comment, but a teacher means per cent.
    r"(\\[\s\S])|%": lambda match: match[1] or r"\%",
    # A screen reader would say "to the power of ring".
    r"(?<=\d)\s?\^(?:\\circ(?![a-zA-Z])|\{\\circ\})": "°",
    rf"(?<!\\)\\(?:{_SIZES})(?![a-zA-Z])": " ",
    r"\\require\{\w++\}": " ",
    r"(?<!\\)\\cr(?![a-zA-Z])": r"\\\\",
    r"\\left<": r"\\left\\langle ",
    r"\\right>": r"\\right\\rangle ",
    r"\\begin\{eqnarray\*?\}": r"\\begin{array}{rcl}",
    r"\\end\{eqnarray\*?\}": r"\\end{array}",
    r"\\(begin|end)\{split\}": r"\\\1{aligned}",
    r"(?<=\\begin\{array\}\{)\*\{(\d\d?)\}\{([lcr])\}": lambda match: match[2] * int(match[1]),
    r"(?<!\\)_{3,}+": r"\\underline{\\qquad}",  # a gap to fill
}
_COMPILED = [(re.compile(pattern), replacement) for pattern, replacement in _REWRITES.items()]
# Most formulas need none of them.
_MAY_NEED_REWRITING = re.compile(rf"%|___|\\(?:circ|{_SIZES}|require|cr|left<|right>|begin)")


def rewritten(latex: str) -> str:
    if _MAY_NEED_REWRITING.search(latex):
        for pattern, replacement in _COMPILED:
            latex = pattern.sub(replacement, latex)
    return latex
