"""MathML: what authors may write, what browsers need in order to draw it, and its plain text."""

import re
import unicodedata
from dataclasses import dataclass
from html import escape

from hakari.questions.characters import unescape

_TAGS = """
    math menclose merror mfenced mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts
    mroot mrow ms mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover
    none semantics
"""
_ATTRIBUTES = """
    accent accentunder close columnalign columnspan depth display displaystyle fence form height
    largeop linethickness lspace mathvariant maxsize minsize movablelimits notation open rowspan
    rspace scriptlevel separator separators stretchy symmetric width
"""
MATHML_ATTRIBUTES = {tag: set(_ATTRIBUTES.split()) for tag in _TAGS.split()}

_TAG = re.compile(r'<(/?)(\w+)((?:"[^"]*+"|[^">])*+)>')
# Most elements are a letter, a number or a sign, and those are taken in one step.
_PIECE = re.compile(rf'<m[ino](?: \w++="[^"]*+")*+>([^<]*+)</m[ino]>|{_TAG.pattern}|([^<]++)')
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_MATH = re.compile(r"<math[ >].*?</math>", re.S)
_SIMPLE = re.compile(r"[\w.′°∘]*|\([^()]*\)")
_STYLED_LETTER = re.compile("[\U0001d400-\U0001d7ff]")
_LONG = 14  # characters; a shorter formula fits any line
_WRAPPER = re.compile(r"<(mrow|semantics)>(.*)</\1>", re.S)
_OPERATOR = re.compile(r"<mo([^>]*)>([^<]*)</mo>")
_BREAK_AFTER = set("=≠<>≤≥≦≧≈≡∈⊂⊆→⇒⇔⟶⟹⟺⇌+−-±∓×÷⋅·∪∩∧∨,;")
_LAYOUTS = {
    "mfrac": "{}/{}",
    "mroot": "{}^(1/{})",
    "msub": "{}_{}",
    "msubsup": "{}_{}^{} ",
    "msup": "{}^{}",
    "munder": "{}_{} ",
    "munderover": "{}_{}^{} ",
}


@dataclass
class _Fence:
    close: str
    separators: str
    children: int = 0

    def before_child(self) -> str:
        self.children += 1
        if self.children == 1 or not self.separators:
            return ""
        return _operator(self.separators[min(self.children - 2, len(self.separators) - 1)])


def expand_fences(clean_html: str) -> str:
    """Spell out each <mfenced>, whose brackets and commas Chromium would leave out."""
    if "<mfenced" not in clean_html:
        return clean_html
    parents: list[_Fence | None] = []

    def expand(tag: re.Match[str]) -> str:
        if tag[2] not in MATHML_ATTRIBUTES:
            return tag[0]
        if tag[1]:
            fence = parents.pop() if parents else None
            return _operator(fence.close) + "</mrow>" if fence else tag[0]
        separator = parents[-1].before_child() if parents and parents[-1] else ""
        if tag[2] != "mfenced":
            parents.append(None)
            return separator + tag[0]
        given = {name: unescape(value) for name, value in _ATTRIBUTE.findall(tag[3])}
        parents.append(
            _Fence(given.get("close", ")"), "".join(given.get("separators", ",").split()))
        )
        return f"{separator}<mrow>{_operator(given.get('open', '('))}"

    return _TAG.sub(expand, clean_html)


def allow_line_breaks(html: str) -> str:
    """Split each long formula into rows that end on an operator, for math.css to wrap like words.

    Browsers do not break MathML across lines by themselves.
    """
    return _MATH.sub(lambda math: _in_rows(math[0]), html)


def _in_rows(mathml: str) -> str:
    if mathml.count("</") < 5 or len(_linear_formula(mathml)) < _LONG:
        return mathml
    opening, _, inside = mathml.removesuffix("</math>").partition(">")
    children = _children(inside)
    while len(children) == 1 and (wrapper := _WRAPPER.fullmatch(children[0])):
        children = _children(wrapper[2])
    rows, brackets = [""], 0
    for child in children:
        operator = _OPERATOR.fullmatch(child)
        attributes, sign = (operator[1], unescape(operator[2]).strip()) if operator else ("", "")
        if len(sign) == 1 and 'stretchy="false"' not in attributes:
            # A bracket stretches to the height of its row, so a pair must share one.
            brackets += {"Ps": 1, "Pe": -1}.get(unicodedata.category(sign), 0)
        is_sign = not rows[-1] or 'rspace="0"' in attributes
        if sign in _BREAK_AFTER and not brackets and not is_sign:
            # At the end of a row it would lose the space around it.
            rows[-1] += child if "form=" in attributes else f'<mo form="infix"{child[3:]}'
            rows.append("")
        else:
            rows[-1] += child
    if len(rows) == 1:
        return mathml
    return f'{opening} class="rows">{"".join(f"<mrow>{row}</mrow>" for row in rows)}</math>'


def _children(mathml: str) -> list[str]:
    children, start, depth = [], 0, 0
    for tag in _TAG.finditer(mathml):
        depth += -1 if tag[1] else tag[2] in MATHML_ATTRIBUTES and not tag[3].endswith("/")
        if depth == 0:
            children.append(mathml[start : tag.end()].strip())
            start = tag.end()
    rest = mathml[start:].strip()
    return [*children, rest] if rest else children


def linearise(html: str) -> str:
    """The HTML with each formula written on one line, so that c² does not read as c2."""
    return _MATH.sub(lambda math: _linear_formula(math[0]), html)


def _linear_formula(mathml: str) -> str:
    children: list[list[str]] = [[]]  # of each open element
    for leaf, closing, name, attributes, text in _PIECE.findall(mathml):
        if not name:
            if not text.isspace():
                children[-1].append((leaf or text).strip())
        elif name not in MATHML_ATTRIBUTES or attributes.endswith("/"):
            continue
        elif not closing:
            children.append([])
        elif len(children) > 1:
            parts = children.pop()
            children[-1].append(_linear_element(name, parts))
    line = "".join(part for parts in children for part in parts)
    if line.isascii():
        return line
    line = _STYLED_LETTER.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), line)
    return re.sub("[\u2061-\u2064]", "", line.replace("^∘", "°").replace("^′", "′"))


def _linear_element(name: str, parts: list[str]) -> str:
    layout = _LAYOUTS.get(name, "")
    if parts and layout.count("{}") == len(parts):
        # A base keeps its own shape: the ) of (a+b)² is all that the square is attached to.
        base = _bracketed(parts[0]) if name in ("mfrac", "mroot") else parts[0]
        return layout.format(base, *map(_bracketed, parts[1:]))
    joined = "".join(parts)
    if name == "msqrt":
        return "√" + _bracketed(joined)
    return joined + " " if name == "mtd" else joined


def _bracketed(part: str) -> str:
    return part if _SIMPLE.fullmatch(part) else f"({part})"


def _operator(sign: str) -> str:
    return f"<mo>{escape(sign)}</mo>" if sign else ""
