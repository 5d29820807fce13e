"""Rendered HTML as the XHTML that QTI 2.1's schema allows, which is stricter than a browser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from html import escape
from itertools import groupby

from hakari.formats.questions.qti.v2 import CLASS_PREFIX
from hakari.formats.questions.xml_tree import VOID_TAGS, without_controls, xml_text
from hakari.questions.characters import unescape

_INLINE = re.compile(
    "a|abbr|b|big|br|cite|code|dfn|em|i|img|kbd|q|samp|small|span|strong|su[bp]|tt|var"
)
_HOLDS_INLINE = re.compile("caption|dt|h[1-6]|p|pre")
_HOLDS_ANYTHING = re.compile("blockquote|dd|div|hr|li|t[dh]")
# What these may hold. Anything else is put in one of the last kind.
_PARTS = {
    **dict.fromkeys(("ol", "ul"), ("li",)),
    "dl": ("dt", "dd"),
    "table": ("caption", "col", "colgroup", "thead", "tfoot", "tbody"),  # in this order
    "colgroup": ("col",),
    **dict.fromkeys(("thead", "tfoot", "tbody"), ("tr",)),
    "tr": ("th", "td"),
}
_OTHER_BLOCKS = ("center", "figcaption", "figure")
_ATTRIBUTES = ("alt", "colspan", "height", "href", "rowspan", "scope", "src", "width")
_UNSEEN = {"class": f"{CLASS_PREFIX}body"}  # our reader takes such an element off again

_OWN_MATH = f'<math class="{CLASS_PREFIX}latex"'
_MATHML = "http://www.w3.org/1998/Math/MathML"
# The renderer quotes every attribute, and escapes every < in text.
_TOKEN = re.compile(rf'({_OWN_MATH}.*?</math>)|<(/?)(\w+)((?:"[^"]*+"|[^">])*+)>|([^<]++)', re.S)
_NOT_IN_MATHML_2 = re.compile(
    r' (?:displaystyle|scriptlevel)="[^"]*+"(?=[^<>]*+>)|</?(?:b|code|em|i|span)\b[^<>]*+>'
)
_LENGTH = re.compile(r"[0-9]+%?")
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["_Node"] = field(default_factory=list)

    def __str__(self) -> str:
        pairs = "".join(f' {name}="{xml_text(value)}"' for name, value in self.attributes.items())
        if self.tag in VOID_TAGS:
            return f"<{self.tag}{pairs}/>"
        return f"<{self.tag}{pairs}>{''.join(map(str, self.children))}</{self.tag}>"


_Node = _Element | str  # a string is finished XML that may stand in a line of text


def mathml_with_source(formula: str, mathml: str) -> str:
    """Other systems draw the MathML, and our reader gets the LaTeX from its alttext."""
    opening = f'{_OWN_MATH} alttext="{escape(formula)}" xmlns="{_MATHML}"'
    return _NOT_IN_MATHML_2.sub("", mathml).replace("<math", opening, 1)


def to_xhtml(html: str) -> tuple[str, bool]:
    """The XHTML, and whether it shows all of the formatting to a reader other than ours."""
    converter = _Converter()
    nodes = converter.children(_parse(html))
    return "".join(map(str, nodes)), converter.is_whole


def _parse(html: str) -> _Element:
    path = [_Element("div")]
    for formula, closing, tag, written, text in _TOKEN.findall(html):
        if not tag:
            path[-1].children.append(without_controls(formula) or xml_text(unescape(text)))
        elif closing:
            del path[max(len(path) - 1, 1) :]
        else:
            attributes = {name: unescape(value) for name, value in _ATTRIBUTE.findall(written)}
            path[-1].children.append(element := _Element(tag, attributes))
            if not (tag in VOID_TAGS or written.endswith("/")):
                path.append(element)
    return path[0]


class _Converter:
    is_whole = True

    def children(self, parent: _Element) -> list[_Node]:
        return [node for child in parent.children for node in self._converted(child, parent.tag)]

    def _converted(self, node: _Node, parent: str) -> list[_Node]:
        if isinstance(node, str):
            return [node]
        tag, given = node.tag, node.attributes
        if tag == "math":
            return [str(replace(node, attributes=given | {"xmlns": _MATHML}))]
        if tag == "audio":
            kind = "audio/ogg" if given.get("src", "").endswith(".ogg") else "audio/mpeg"
            return [str(_Element("object", {"data": given.get("src", ""), "type": kind}))]
        children = self.children(node)
        self.is_whole &= not given.keys() & {"dir", "start", "type"}
        is_known = tag in (*_PARTS, "col") or any(
            kind.fullmatch(tag) for kind in (_INLINE, _HOLDS_INLINE, _HOLDS_ANYTHING)
        )
        if tag in ("li", "dt", "dd") and tag not in _PARTS.get(parent, ()):
            element = self._stand_in("div", tag, children)
        elif is_known:
            element = _Element(tag, _allowed(tag, given), children)
        else:
            element = self._stand_in("div" if tag in _OTHER_BLOCKS else "span", tag, children)
        if _INLINE.fullmatch(element.tag):
            return list(_around_text(element, children)) or [element]
        if _HOLDS_INLINE.fullmatch(element.tag):
            element.children = list(map(self._as_inline, children))
        elif tag == "blockquote":  # it may hold only blocks
            element.children = [_Element("div", _UNSEEN, children)]
        elif tag in _PARTS:
            return _with_parts(element)
        return [element]

    def _stand_in(self, tag: str, original: str, children: list[_Node]) -> _Element:
        self.is_whole = False
        return _Element(tag, {"class": CLASS_PREFIX + original}, children)

    def _as_inline(self, node: _Node) -> _Node:
        if isinstance(node, str) or not _is_block(node):
            return node
        original = node.attributes.get("class", node.tag).removeprefix(CLASS_PREFIX)
        return self._stand_in("span", original, [*map(self._as_inline, node.children), " "])


def _is_block(node: _Node) -> bool:
    return isinstance(node, _Element) and not _INLINE.fullmatch(node.tag)


def _around_text(inline: _Element, nodes: list[_Node]) -> Iterator[_Node]:
    """<b><p>x</p></b> becomes <p><b>x</b></p>."""
    for is_block, run in groupby(nodes, _is_block):
        if not is_block:
            yield replace(inline, children=list(run))
            continue
        for block in run:
            assert isinstance(block, _Element)
            yield replace(block, children=list(_around_text(inline, block.children)))


def _with_parts(element: _Element) -> list[_Node]:
    """A list or a part of a table, holding only what it may. An empty one is left out."""
    kinds, parts = _PARTS[element.tag], list[_Element]()
    for is_part, run in groupby(element.children, lambda one: getattr(one, "tag", "") in kinds):
        nodes = list(run)
        if is_part:
            parts += [one for one in nodes if isinstance(one, _Element)]
        elif any(isinstance(one, _Element) or one.strip() for one in nodes):
            parts.append(_Element(kinds[-1], _UNSEEN, nodes))
    if element.tag == "table":
        for part in parts[::-1]:  # it needs a body, and may have one of each other section
            tags = [one.tag for one in parts]
            if part.tag in ("thead", "tfoot") and ("tbody" not in tags or tags.count(part.tag) > 1):
                part.tag = "tbody"
        parts.sort(key=lambda one: kinds.index(one.tag))
        tags = [one.tag for one in parts]
        if "tbody" not in tags or tags.count("caption") > 1:
            captions = [replace(one, tag="p") for one in parts if one.tag == "caption"]
            rest = [one for one in parts if one.tag != "caption"]
            return [*captions, *[replace(element, children=[*rest])] * ("tbody" in tags)]
    return [replace(element, children=[*parts])] if parts else []


def _allowed(tag: str, attributes: dict[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in attributes.items() if name in _ATTRIBUTES}
    for name in ("width", "height"):
        if length := _LENGTH.match(kept.pop(name, "")):  # 100px is 100
            kept[name] = length[0]
    if attributes.get("lang"):
        kept["xml:lang"] = attributes["lang"]
    if required := {"img": "alt", "a": "href"}.get(tag):
        kept.setdefault(required, "")
    return kept
