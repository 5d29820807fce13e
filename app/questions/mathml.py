"""The MathML that authors may write, and its older forms that browsers no longer draw."""

import re
import unicodedata
from dataclasses import dataclass
from html import escape, unescape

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
