"""Rendered HTML as the XHTML and MathML that QTI 2.1 allows."""

import re
from html import escape, unescape

from hakari.formats.questions.qti.v2 import STAND_IN
from hakari.formats.questions.xml_tree import VOID_TAGS, without_controls, xml_text

_QTI_TAGS = """
    a abbr b big blockquote br caption cite code col colgroup dd dfn div dl dt em h1 h2 h3 h4 h5 h6
    hr i img kbd li ol p pre q samp small span strong sub sup table tbody td tfoot th thead tr tt
    ul var
"""
_KNOWN = frozenset(_QTI_TAGS.split())
_BLOCKS = ("center", "figcaption", "figure")
_ATTRIBUTES = ("alt", "colspan", "height", "href", "rowspan", "scope", "src", "width")
_OWN_MATH = f'<math class="{STAND_IN}latex"'
_MATHML = "http://www.w3.org/1998/Math/MathML"
# The renderer quotes every attribute, and escapes every < in text.
_TOKEN = re.compile(rf'({_OWN_MATH}.*?</math>)|<(/?)(\w+)((?:"[^"]*+"|[^">])*+)>|([^<]++)', re.S)
_NOT_IN_MATHML_2 = re.compile(
    r' (?:displaystyle|scriptlevel)="[^"]*+"(?=[^<>]*+>)|</?(?:b|code|em|i|span)\b[^<>]*+>'
)
_LENGTH = re.compile(r"[0-9]+%?")
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')


def mathml_with_source(formula: str, mathml: str) -> str:
    """Other systems draw the MathML, and ours takes the LaTeX back."""
    opening = f'{_OWN_MATH} alttext="{escape(formula)}" xmlns="{_MATHML}"'
    return _NOT_IN_MATHML_2.sub("", mathml).replace("<math", opening, 1)


def to_xhtml(html: str) -> tuple[str, bool]:
    """The XHTML, and whether it shows all of the formatting to a reader other than ours."""
    parts, in_math, is_whole = [], 0, True
    for formula, closing, tag, written, text in _TOKEN.findall(html):
        if not tag:
            parts.append(without_controls(formula) or xml_text(unescape(text)))
            continue
        attributes = {name: unescape(value) for name, value in _ATTRIBUTE.findall(written)}
        if tag == "math":
            in_math += -1 if closing else 1
            attributes["xmlns"] = _MATHML
        elif not in_math:
            is_whole &= tag in _KNOWN and not attributes.keys() & {"dir", "start", "type"}
            tag, attributes = _allowed(tag, attributes)
        if closing:
            parts.append("</div></blockquote>" if tag == "blockquote" else f"</{tag}>")
        else:
            pairs = "".join(f' {name}="{xml_text(value)}"' for name, value in attributes.items())
            slash = "/" if tag in VOID_TAGS or written.endswith("/") else ""
            parts.append(f"<{tag}{pairs}{slash}>")
            if tag == "blockquote":  # it may hold only blocks, and our reader takes this one off
                parts.append(f'<div class="{STAND_IN}body">')
    return "".join(parts), is_whole


def _allowed(tag: str, attributes: dict[str, str]) -> tuple[str, dict[str, str]]:
    if tag not in _KNOWN:
        return "div" if tag in _BLOCKS else "span", {"class": STAND_IN + tag}
    kept = {name: value for name, value in attributes.items() if name in _ATTRIBUTES}
    for name in ("width", "height"):
        if length := _LENGTH.match(kept.pop(name, "")):  # 100px is 100
            kept[name] = length[0]
    if attributes.get("lang"):
        kept["xml:lang"] = attributes["lang"]
    required = {"img": "alt", "a": "href"}.get(tag)
    if required:
        kept.setdefault(required, "")
    return tag, kept
