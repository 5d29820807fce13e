"""A key that was written in LaTeX, as an examinee would type it.

It goes by way of MathML, so the key is what the same LaTeX shows in a stem. Unlike the plain text
that mathml.py makes for searching, it keeps every bracket that the value depends on.
"""

import re
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

from hakari.errors import InvalidError
from hakari.questions.markup.formulas import BRACKETED_FORMULA, matched_formula, to_mathml

# No key is money, so unlike in a stem, any pair of dollar signs holds a formula.
_FORMULA = re.compile(rf"{BRACKETED_FORMULA}|\$(?P<dollar>[^$]++)\$")
_COMMA_IN_NUMBER = re.compile(r"\d\{?,\}?\d")
_UNBRACKETED = re.compile(r"-?[\d.]+|[^\W\d]")
_PLAIN_SIGNS = str.maketrans({"−": "-", "\u2061": None, "\u2062": None, "\xa0": " "})
# A fraction between these two needs no brackets, which a number's key cannot have.
_STARTS_A_TERM = re.compile(r"(?:^|[=≠<>≤≥,;(\[{]|(?<![/÷])[-+±∓])$")
_ENDS_A_TERM = "+-±∓=≠<>≤≥,;)]}"
_DERIVATIVE = re.compile(r"^\((d[a-z])\)/\((d[a-z])\)(?==)")  # a label, and not y/x
_LAYOUTS = {"mfrac": "{}/{}", "msub": "{}_{}", "msubsup": "{}_{}^{}", "msup": "{}^{}"}


class _Piece(NamedTuple):
    tag: str  # MathML's, or "word" as for sin, or "call" as for sqrt(2)
    text: str


def is_latex(key: str) -> bool:
    return "$" in key or "\\" in key


def as_typed(key: str) -> str:
    """What cannot be converted is left as it is. So is a [[formula]], until it has a value."""
    return _converted(key) if is_latex(key) and "[[" not in key else key


@lru_cache(4096)
def _converted(key: str) -> str:
    try:
        typed, count = _FORMULA.subn(lambda found: _formula(matched_formula(found)[0]), key)
        return typed if count else _formula(key)
    except (InvalidError, ParseError, LookupError):
        return key


def _formula(latex: str) -> str:
    if "\\" not in latex and "{" not in latex:  # so x^10 and sqrt(2) mean what they do when typed
        return latex.strip()
    typed = _DERIVATIVE.sub(r"\1/\2", _line(fromstring(to_mathml(latex, False))))
    return typed if _COMMA_IN_NUMBER.search(latex) else re.sub(", ?", ", ", typed)


def _pieces(element: Element) -> list[_Piece]:
    """A LookupError for what cannot be typed, such as a matrix or an arrow over a letter."""
    tag = element.tag
    if tag in ("math", "mrow", "mstyle", "mspace"):
        return [piece for child in element for piece in _pieces(child)]
    if tag in ("mi", "mn", "mo", "mtext"):
        text = (element.text or "").translate(_PLAIN_SIGNS).strip()
        is_word = len(text) > 1 and text.isalpha()
        return [_Piece("word" if is_word else tag, text)] if text else []
    if tag == "msqrt":
        return [_Piece("call", f"sqrt({_line(*element)})")]
    if tag == "mroot" or element.get("linethickness") == "0":
        name = "root" if tag == "mroot" else "binomial"
        return [_Piece("call", f"{name}({', '.join(map(_line, element))})")]
    if tag == "mfrac":
        return [_Piece(tag, _LAYOUTS[tag].format(*map(_bracketed, map(_line, element))))]
    before = _pieces(element[0])
    base = before.pop()
    text = _bracketed(base.text) if base.tag in _LAYOUTS else base.text
    scripts = (_bracketed(_line(script)) for script in element[1:])
    text = _LAYOUTS[tag].format(text, *scripts).replace("^(′)", "'")
    return [*before, _Piece("word" if base.tag == "word" else tag, text)]


def _bracketed(text: str) -> str:
    return text if _UNBRACKETED.fullmatch(text) else f"({text})"


def _line(*elements: Element) -> str:
    edge = _Piece("mo", ",")
    pieces = [edge, *(piece for element in elements for piece in _pieces(element)), edge]
    line = ""
    for before, piece, after in zip(pieces, pieces[1:], pieces[2:], strict=False):
        text = _fraction(line, before, piece.text, after) if piece.tag == "mfrac" else piece.text
        # A name, a number or an exponent must not run on into what follows it.
        runs_on = before.tag in ("word", "msub", "msubsup", "msup") or piece.tag == "word"
        runs_on |= before.tag == "mn" and text[0].isdigit()
        runs_on |= before.tag == "mi" and piece.tag == "call"
        touches = text[0].isalnum() or (text[0] == "(" and before.tag == "msup")
        line += " " * (runs_on and touches and line[-1:].isalnum()) + text
    return line


def _fraction(line: str, before: _Piece, text: str, after: _Piece) -> str:
    is_mixed = before.text.isdigit() and re.fullmatch(r"\d+/\d+", text)
    if (_STARTS_A_TERM.search(line[-2:]) or is_mixed) and after.text[0] in _ENDS_A_TERM:
        return text
    if is_mixed or (before.tag == "word" and after.tag in ("mi", "msup")):
        raise LookupError  # 2½x and sin ½x can each be read in two ways
    return f"({text})"
