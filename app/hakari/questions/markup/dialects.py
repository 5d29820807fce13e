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
# Of mhchem, only what has one reading: formulas, charges, states, sums and arrows.
_SPECIES = re.compile(r"(\d*+)((?:[A-Za-z()\[\]]\d*+)++)(?:\^?([+-])|\^(\d[+-]))?(\([a-z]{1,2}\))?")
_REACTION_SIGNS = {"+": "+", "=": "=", "->": r"\rightarrow", "<=>": r"\rightleftharpoons"}


def _chemistry(match: re.Match[str]) -> str:
    terms = []
    for term in re.sub(r"\^\{(\d?[+-])\}", r"^\1", match[1]).split():
        if species := _SPECIES.fullmatch(term):
            count, atoms, sign, charge, state = species.groups("")
            raised = f"^{{{sign}{charge}}}" if sign or charge else ""
            terms.append(
                count + r"\mathrm{" + re.sub(r"\d+", r"_{\g<0>}", atoms) + raised + state + "}"
            )
        elif term in _REACTION_SIGNS or term.isdigit():
            terms.append(_REACTION_SIGNS.get(term, term))
        else:
            return match[0]
    return "{" + " ".join(terms) + "}"


_REWRITES: dict[str, str | Callable[[re.Match[str]], str]] = {
    # To LaTeX a bare % starts a comment, but a teacher means per cent.
    r"(\\[\s\S])|%": lambda match: match[1] or r"\%",
    # A screen reader would say "to the power of ring".
    r"(?<=\d)\s?\^(?:\\circ(?![a-zA-Z])|\{\\circ\})": "°",
    rf"(?<!\\)\\(?:{_SIZES})(?![a-zA-Z])": " ",
    r"\\ce\{((?:[^{}]|\{\d?[+-]\})++)\}": _chemistry,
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
_MAY_NEED_REWRITING = re.compile(rf"%|___|\\(?:ce|circ|{_SIZES}|require|cr|left<|right>|begin)")


def rewritten(latex: str) -> str:
    if _MAY_NEED_REWRITING.search(latex):
        for pattern, replacement in _COMPILED:
            latex = pattern.sub(replacement, latex)
    return latex
