"""LaTeX formulas as MathML. What only MathJax or an equation editor takes is rewritten first."""

import re
from collections.abc import Callable
from functools import lru_cache
from html import escape

from math_core import LatexError, LatexToMathML

from hakari.errors import InvalidError
from hakari.messages import Message
from hakari.questions.characters import excerpt

_OPERATORS = "arccot arccsc arcsec arcsen csch sech sen sgn"
_SIGNS = {
    "celsius": "℃", "degree": "°", "euro": "€", "micro": "µ", "ohm": "Ω", "permil": "‰",
    "dotsb": r"\cdots", "dotsm": r"\cdots", "dotsc": r"\ldots", "dotso": r"\ldots",
    "C": r"\mathbb{C}", "Q": r"\mathbb{Q}", "hfill": "{}",
}  # fmt: skip

_MACROS = {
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

MAX_DEPTH = 100
MAX_COMMANDS = 400

# Patterns that capture a formula's source. None reads past the next opening mark, which keeps a
# search linear however many marks are left unclosed.
BRACKETED_FORMULA = (
    r"\$\$(?P<display>(?:[^\\$]|\\[\s\S]|\$(?!\$))++)\$\$"
    r"|\\\[(?P<bracket>(?:[^\\]|\\[^\[\]])*+)\\\]"
    r"|\\\((?P<paren>(?:[^\\]|\\[^()])*+)\\\)"
)
# A $ with a space inside it or a digit outside it is money, unless what follows is plainly LaTeX.
DOLLAR_FORMULA = (
    r"\$(?:(?=[\\^_])(?P<latex>)|(?<![0-9]\$))"
    r"(?P<dollar>(?!\s)(?:[^\\$\n`]|\\[\s\S]|\n(?!\s*\n))++)(?<!\s)\$(?(latex)|(?![0-9]))"
    # With a space inside both marks, a formula has a variable or a command, and no words.
    r"|\$(?<![0-9]\$)(?<![0-9] \$) (?=[^$\n]{0,200}?(?:[\^\\]|(?<![a-zA-Z])[a-zA-Z](?![a-zA-Z])))"
    r"(?P<spaced>(?:\\(?:text\{[^{}$]*+\}|[a-zA-Z]++)|(?![^\W\d]{3})[^$\n`]){1,200}+)(?<= )\$"
    r"(?! ?[0-9])"
)

_CONVERTER = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True, macros=_MACROS)
_UNKNOWN = re.compile(r'Unknown (?:command|environment) "(.+)"')
_UNCLOSED = re.compile(r'Expected closing token "(.+?)"')
# Marked for math.css: Chromium does not stretch the line of \overline, and shrinks a prime.
_LINE, _DRAWN_LINE = '<mo stretchy="true">\u0332', '<mo class="line">\u0332'
_PRIME = re.compile("<mo>(?=[′″‴])")
_TOKEN = re.compile(r"\\sqrt\s*\[|\\[a-zA-Z]+|\\[\s\S]|\S")
_CLOSERS = {"{": "}", r"\left": r"\right", r"\begin": r"\end"}
# A definition can recurse out of sight of the depth check, and a label would put an id in the page.
_REFUSED = re.compile(
    r"\\(?:[gex]?def|let|(?:new|renew|provide)command|DeclareMathOperator|label|(?:eq)?ref)"
    r"(?![a-zA-Z])"
)
# The converter copies an operator's name into its output unescaped, so it may only be a word.
_ODD_OPERATOR_NAME = re.compile(
    r"\\operatorname(?!(?:withlimits)?\s*+\*?\s*+\{(?:[^\W_]|[ .+*/-]|\\[ ,;])*+\})"
)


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


def _rewritten(latex: str) -> str:
    if _MAY_NEED_REWRITING.search(latex):
        for pattern, replacement in _COMPILED:
            latex = pattern.sub(replacement, latex)
    return latex


def matched_formula(match: re.Match[str]) -> tuple[str, bool]:
    """The source that one of the patterns above captured, and whether it is set on its own line."""
    return match[match.lastgroup or 0], match.lastgroup in ("display", "bracket")


@lru_cache(maxsize=4096)
def to_mathml(latex: str, display: bool) -> str:
    """The formula's MathML, or an InvalidError that quotes it."""
    if "\\" in latex:
        _check_commands(latex)
    if len(latex) > MAX_DEPTH:
        _check_depth(latex)
    try:
        mathml = _CONVERTER.convert_with_local_state(_rewritten(latex), displaystyle=display)
    except LatexError as error:
        raise InvalidError(
            'The formula "{formula}" is not valid LaTeX: {reason} Correct it, or write \\$ for '
            "a dollar sign.",
            formula=excerpt(latex),
            reason=_reason(excerpt(str(error).partition(": ")[2], 200)),
        ) from None
    if mathml.isascii() and "&" not in mathml:
        return mathml
    mathml = mathml.replace("&ApplyFunction;", "\u2061")  # XML exports know no such entity
    return _PRIME.sub('<mo class="prime">', mathml.replace(_LINE, _DRAWN_LINE))


def _reason(said: str) -> str:
    """The converter speaks only English, so its commonest complaints are put in our words."""
    if unknown := _UNKNOWN.match(said):
        return Message('"{name}" is not known.', name=unknown[1])
    if unclosed := _UNCLOSED.match(said):
        return Message('A closing "{mark}" is missing.', mark=unclosed[1])
    return said


def formula_html(latex: str, display: bool) -> str:
    """The formula's MathML, or its source if it is broken, as it may be in a preview."""
    try:
        return to_mathml(latex, display)
    except InvalidError:
        return f'<code class="broken-formula">{escape(latex)}</code>'


def _check_commands(latex: str) -> None:
    if refused := _REFUSED.search(latex):
        raise InvalidError(
            'The formula "{formula}" uses {command}, which is not supported. Write it without.',
            formula=excerpt(latex),
            command=refused[0],
        )
    if _ODD_OPERATOR_NAME.search(latex):
        raise InvalidError(
            'In the formula "{formula}", \\operatorname needs a plain word in braces after it.',
            formula=excerpt(latex),
        )


def _check_depth(latex: str) -> None:
    """The converter recurses without a limit, and a stack overflow would end the process.

    Braces are not the only way down: \\sqrt\\sqrt x nests, and so does each \\color. So every
    command counts against a second, looser limit until the group around it closes.
    """
    groups: list[tuple[str, int]] = []  # what closes each, and the commands before it
    commands = in_a_row = 0
    for token in _TOKEN.findall(latex):
        if closer := "]" if token.endswith("[") and len(token) > 2 else _CLOSERS.get(token):
            groups.append((closer, commands))
            in_a_row = 0
        elif groups and token == groups[-1][0]:
            commands, in_a_row = groups.pop()[1], 0
            commands += token == "]"  # the root's own argument is still to come
        elif token.startswith("\\"):
            commands, in_a_row = commands + 1, in_a_row + 1
        else:
            in_a_row = 0
        if max(len(groups), in_a_row) > MAX_DEPTH:
            raise InvalidError(
                'The formula "{formula}" is nested more than {limit} deep. Simplify it.',
                formula=excerpt(latex),
                limit=MAX_DEPTH,
            )
        if commands > MAX_COMMANDS:
            raise InvalidError(
                'The formula "{formula}" has more than {limit} commands. Split it up.',
                formula=excerpt(latex),
                limit=MAX_COMMANDS,
            )
