"""Rendered HTML as the XHTML and MathML that QTI 2.1 allows."""

import re
from html import escape, unescape

from app.formats.quiz.qti2 import STAND_IN
from app.formats.quiz.xml_tree import VOID_TAGS, xml_text

_QTI_TAGS = """
    a abbr b big blockquote br caption cite code col colgroup dd dfn div dl dt em h1 h2 h3 h4 h5 h6
    hr i img kbd li ol p pre q samp small span strong sub sup table tbody td tfoot th thead tr tt
    ul var
"""
_KNOWN = frozenset(_QTI_TAGS.split())
_BLOCKS = ("center", "figcaption", "figure")
_ATTRIBUTES = ("alt", "colspan", "height", "href", "rowspan", "scope", "src", "width")
# The renderer quotes every attribute, and escapes every < in text.
_TOKEN = re.compile(r'<(/?)(\w+)((?:"[^"]*+"|[^">])*+)>|([^<]++)')
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')


def mathml_with_source(formula: str, mathml: str) -> str:
    """Other systems draw the MathML, and ours takes the LaTeX back."""
    return mathml.replace("<math", f'<math class="{STAND_IN}latex" alttext="{escape(formula)}"', 1)


def to_xhtml(html: str) -> tuple[str, bool]:
    """The XHTML, and whether it shows all of the formatting to a reader other than ours."""
    parts, in_math, is_whole = [], 0, True
    for closing, tag, written, text in _TOKEN.findall(html):
        if text:
            parts.append(xml_text(unescape(text)))
            continue
        attributes = {name: unescape(value) for name, value in _ATTRIBUTE.findall(written)}
        if tag == "math":
            in_math += -1 if closing else 1
            attributes["xmlns"] = "http://www.w3.org/1998/Math/MathML"
        elif not in_math:
            is_whole &= tag in _KNOWN and not attributes.keys() & {"dir", "start", "type"}
            tag, attributes = _allowed(tag, attributes)
        if closing:
            parts.append(f"</{tag}>")
        else:
            pairs = "".join(f' {name}="{xml_text(value)}"' for name, value in attributes.items())
            slash = "/" if tag in VOID_TAGS or written.endswith("/") else ""
            parts.append(f"<{tag}{pairs}{slash}>")
    return "".join(parts), is_whole


def _allowed(tag: str, attributes: dict[str, str]) -> tuple[str, dict[str, str]]:
    if tag not in _KNOWN:
        return "div" if tag in _BLOCKS else "span", {"class": STAND_IN + tag}
    kept = {name: value for name, value in attributes.items() if name in _ATTRIBUTES}
    if "lang" in attributes:
        kept["xml:lang"] = attributes["lang"]
    required = {"img": "alt", "a": "href"}.get(tag)
    if required:
        kept.setdefault(required, "")
    return tag, kept
