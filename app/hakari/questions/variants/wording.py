"""Values put into a text as a teacher would write them: x - 3, not 1x + -3.

Each rule looks only at the characters beside a value. Where they leave any doubt, the value is
written in full, which is never wrong.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from hakari.questions.markup.formulas import BRACKETED_FORMULA, DOLLAR_FORMULA
from hakari.questions.variants.values import Value, Written, written

Notation = Literal["latex", "typed", "prose"]  # typed is that of a key

# [[1]] is a gap. The look-ahead leaves a root its bracket in \sqrt[[[n]]]{x}.
FORMULA = re.compile(r"\[\[(?!\[|\s*[0-9]+\s*\]\])([^\[\]]*+)\]\]")
_SLOT = "\ufdd2"  # stands for a value that is still to be put in

_MATHS = re.compile(rf"\\\$|{BRACKETED_FORMULA}|{DOLLAR_FORMULA}")
_MATHS_IN_HTML = re.compile(BRACKETED_FORMULA)
_WORDS_IN_MATHS = re.compile(r"\\(?:text[a-z]*|mbox)\{([^{}]*)\}")

_FUNCTION = r"(?:sin|cos|tan|ln|log|exp)"
_RELATION = r"(?:[=<>≤≥≠,]|&[lg]t;|\\(?:[lg]eq?|neq?|[lg]t|approx|equiv|to|quad)(?![a-zA-Z]))"
_OPENS = re.compile(rf"(?:^|[(\[{{&:]|\\\\|\\begin\{{\w+\}}|{_RELATION})\s*$")
_CLOSES = re.compile(rf"\s*(?:$|[)\]}}&]|\\right|\\\\|\\\}}|[.?](?!\S)|{_RELATION})")
_SIGN = re.compile(r"([-+−])(\s*)$")
_NEXT_SIGN = re.compile(r"\s*(?:\+\s*|([-−])\s*)")
_OPERATOR = re.compile(r"(?:[*×·/÷±^]|\\(?:times|cdot|div|pm|mp))\s*$")
_OPERAND = re.compile(rf"(?:[\w)\]}}!'²³{_SLOT}]\s*|[0-9{_SLOT}]\.)$")
_OPERAND_IN_PROSE = re.compile(rf"(?:(?:[0-9)²³{_SLOT}]|(?<![^\W\d])[a-z]) ?|[0-9{_SLOT}][.,])$")
_COMMAND = re.compile(r"\\[a-zA-Z]+$")
_ARGUMENT = re.compile(r"(?:[\^_]|\\sqrt|\\[dt]?frac(?:\{[^{}]*\}|\ufdd2)?)\s*$")
_RAISED = re.compile(r"\s*(?:\^(?!\{?\\circ)|[²³]|\*\*\S)")
_BASE = re.compile(r"((?:(?<![a-zA-Z\\_])[a-zA-Z]{1,2}|\)))\^([{(]?)$")
_POWER = r"(?:\^(?:[0-9]+|[a-z]|\{[^{}]*\}|\(-?[0-9]+\))|[²³])?"
_UNIT = r"(?:[cmk]?[mgl]|[shNVAJWKLC]|st|nd|rd|th|min|mol|Hz|Pa|ft|in|lb|oz|am|pm)(?![a-zA-Z])"
_LETTERS = rf"(?!{_UNIT}(?!{_POWER}\s*[-+=]))[a-zA-Zπθ]{{1,3}}(?![a-zA-Z0-9{_SLOT}]| [0-9])"
_GREEK = r"\\(?:pi|theta|alpha|beta|lambda)(?![a-zA-Z])"
# What a number can be the coefficient of. In prose, a letter after a number is mostly a unit.
_FACTOR = {
    "latex": re.compile(rf"\s*(?:{_LETTERS}|{_GREEK}|\(|\\left\(|\\sqrt|\\{_FUNCTION})"),
    "typed": re.compile(rf"{_LETTERS}|[(√]|sqrt|{_FUNCTION}|\*(?=[a-zA-Z(])"),
    "prose": re.compile(r"[xyz](?![a-zA-Zà-ÿ0-9]| [0-9])|\((?=[xyz]\b)"),
}
_MONOMIAL = re.compile(rf"\s*\*?(?:(?:[a-zA-Zπθ]|{_GREEK}){_POWER})+")
_ALGEBRA = re.compile(rf"(?<![a-zA-Z\\])[a-z]{{1,2}}{_POWER}\s*$")
_BEFORE_A_FACTOR = re.compile(rf"(?:[×·±]|\\(?:times|cdot|pm|{_FUNCTION}))\s*$")
_LONE_LETTER = re.compile(r"((?:^|[-+=)])\s*)\(([a-z])$")
_NEAR = 60  # characters before a value that a rule may look at


class Run(NamedTuple):
    """A stretch of one notation: the texts, and the formulas that stand between them."""

    notation: Notation
    texts: list[str]
    formulas: list[str]


def runs_of(text: str, text_format: str | None) -> list[Run]:
    """A key has no text_format. Few long texts are kept: they may embed images."""
    return (_short_runs if len(text) < 5000 else _long_runs)(text, text_format)


def _runs(text: str, text_format: str | None) -> list[Run]:
    # As digits, since a dollar sign before a digit is money.
    masked = FORMULA.sub(lambda found: "0" * len(found[0]), text)
    edges = [0, *_maths_edges(masked, text_format), len(text)]
    runs = []
    for index in range(len(edges) - 1):
        parts = FORMULA.split(text[edges[index] : edges[index + 1]])
        notation: Notation = "latex" if index % 2 else "prose" if text_format else "typed"
        runs.append(Run(notation, parts[::2], [one.strip() for one in parts[1::2]]))
    return runs


_short_runs, _long_runs = lru_cache(4096)(_runs), lru_cache(4)(_runs)


def _maths_edges(masked: str, text_format: str | None) -> Iterator[int]:
    for found in (_MATHS_IN_HTML if text_format == "html" else _MATHS).finditer(masked):
        if found.lastgroup:
            start, end = found.span(found.lastgroup)
            yield start
            for words in _WORDS_IN_MATHS.finditer(masked, start, end):
                yield from words.span(1)
            yield end


def filled(run: Run, values: Sequence[Value | str], digits: int) -> str:
    """From the right, so that a coefficient sees its power as it will be."""
    texts = list(run.texts)
    after = texts.pop()
    for value in reversed(values):
        before = texts.pop()
        if isinstance(value, str):
            after = before + value + after
            continue
        number = written(value, latex=run.notation == "latex", digits=digits)
        # A rule sees the start of the run, or else something that it takes for an operand.
        kept, near = before[:-_NEAR], before[-_NEAR:]
        mark = _SLOT if texts or kept else ""
        if texts and len(before) < _NEAR:
            mark = texts[-1][-_NEAR:] + _SLOT
        after = kept + _put(mark + near, number, after, run.notation)[len(mark) :]
    return after


def _put(before: str, number: Written, after: str, notation: Notation) -> str:
    digits, negative, compound = number
    if digits == "1" and not negative and (without := _without_power(before, after)):
        return without
    whole = "-" * negative + digits
    if not before and not after:
        return whole
    if notation == "latex" and _ARGUMENT.search(before):
        return f"{before}{{{whole}}}{after}"
    factor = _FACTOR[notation].match(after)
    opening, closing = (r"\left(", r"\right)") if compound and notation == "latex" else "()"
    if (negative or compound) and _RAISED.match(after):
        return f"{before}{opening}{whole}{closing}{after}"

    sign = _SIGN.search(before)
    start = before[: sign.start()] if sign else before
    follows = _follows_operand(start, notation)
    if sign and notation == "prose" and not follows and (sign[2] or start[-1:].isalpha()):
        return before + whole + after  # a dash, a hyphen or a list's mark
    in_product = bool(_OPERATOR.search(start)) and (notation != "prose" or _is_product(start))
    if in_product or (follows and not sign and (notation != "prose" or start[-1] != " ")):
        divides = start.rstrip().endswith(("/", "÷", "^", r"\div"))
        if whole == "1" and factor and not sign and _BEFORE_A_FACTOR.search(start):
            return _joined(before, after.lstrip("* "))
        if notation == "typed" and not sign and in_product and after.lstrip()[:1] in "±":
            # A number's key takes no brackets, and its last part needs few.
            needs_brackets = compound if divides else negative
        else:
            needs_brackets = negative or (compound and (divides or notation != "latex"))
        if needs_brackets:
            whole = f"{opening}{whole}{closing}"
        return before + whole + after

    if digits == "0" and (without := _without_term(start, sign, follows, factor, after)):
        return without
    if digits == "1" and factor:
        digits, after = "", after.lstrip("* ")
    elif compound and factor and notation != "latex":
        digits = f"({digits})"
    if sign and negative:
        flipped = "-" if sign[1] == "+" else "+"
        before = start + (flipped + sign[2] if follows or flipped == "-" else "")
    elif negative:
        before += "-"
    return _joined(before, digits + after)


def _is_product(prose: str) -> bool:
    """An asterisk may also open bold type."""
    return bool(_OPERAND_IN_PROSE.search(prose.rstrip()[:-1]))


def _follows_operand(text: str, notation: Notation) -> bool:
    if notation == "prose":
        return bool(_OPERAND_IN_PROSE.search(text))
    if text.rstrip().endswith("|"):
        return text.count("|") % 2 == 0
    return bool(_OPERAND.search(text)) and not (_OPENS.search(text) or _OPERATOR.search(text))


def _without_power(before: str, after: str) -> str | None:
    """x for x^1. A number keeps its power, as in 10^1."""
    if not (base := _BASE.search(before)):
        return None
    closing = {"{": "}", "(": ")", "": ""}[base[2]]
    rest = after.removeprefix(closing)
    if not after.startswith(closing) or re.match(r"[0-9^_!]|\.[0-9]", rest):
        return None
    return before[: base.end(1)] + " " * rest[:1].isalpha() + rest


def _without_term(
    start: str, sign: re.Match[str] | None, follows: bool, factor: re.Match[str] | None, after: str
) -> str | None:
    """Without 0x, or the 0 of x + 0. A sum of plain numbers keeps its 0."""
    if factor and (monomial := _MONOMIAL.match(after)):
        after = after[monomial.end() :]
    elif not (sign and follows and _ALGEBRA.search(start)):
        return start + "0" + after if sign and not follows else None
    onward = _NEXT_SIGN.match(after)
    if not onward and not _CLOSES.match(after):
        return None
    if follows and after.startswith(")") and (lone := _LONE_LETTER.search(start.rstrip())):
        return start[: lone.end(1)] + lone[2] + after[1:]
    if follows:
        return start.rstrip() + after
    return _joined(start, (onward[1] or "") + after[onward.end() :] if onward else "0" + after)


def _joined(before: str, after: str) -> str:
    return before + " " * bool(after[:1].isalpha() and _COMMAND.search(before)) + after
