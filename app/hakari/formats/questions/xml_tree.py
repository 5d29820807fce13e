"""Uploaded XML, read one question at a time, with no entities and within limits."""

import codecs
import re
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from html import escape
from html.entities import html5
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.text import Decoded, decode

MAX_DEPTH = 150
MAX_ELEMENTS_AT_ONCE = 600_000  # a package's manifest is read whole
MAX_ELEMENTS = 5_000_000

_CHUNK = 2**20
_DECLARATION = re.compile(r"\s*+<\?xml\s[^<>]*+>")
_DECLARED_ENCODING = re.compile(rb"""\s*+<\?xml\s[^<>]{0,100}?encoding\s*=\s*["']([\w-]{1,30})""")
_ROOT = re.compile(
    r"(?:\s++|<\?[^<>]*+>|<!--.*?-->|<!DOCTYPE\s++(?=\w)|<(?=\w))*+([\w:.-]++)", re.S
)
VOID_TAGS = {"br", "col", "hr", "img"}
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Entry(NamedTuple):
    element: Element
    line: int
    ancestors: list[Element]


def decode_xml(data: bytes, encoding: str | None) -> Decoded:
    """XML states its own encoding: by a byte-order mark, in its declaration, or it is UTF-8."""
    if encoding or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return decode(data, encoding or "utf_16")
    declared = _DECLARED_ENCODING.match(data)
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    if declared and not declared[1].upper().startswith(b"UTF"):
        return decode(data, declared[1].decode())
    try:
        return Decoded(data.decode("utf-8-sig"), "UTF-8")
    except UnicodeDecodeError as error:
        raise InvalidError(
            "The XML should be in UTF-8, but line {line} is not. "
            "Save it as UTF-8, or say which text encoding it has.",
            line=data.count(b"\n", 0, error.start) + 1,
        ) from error


def root_name(text: str) -> str:
    """The root element's name, from the start of a document. It is empty for other texts."""
    root = _ROOT.match(text) if text.lstrip().startswith("<") else None
    return _name(root[1]) if root else ""


@lru_cache(maxsize=1024)
def _name(written: str) -> str:
    """Without a prefix, and in QTI 2's spelling where QTI 3 has qti-simple-choice."""
    name = written.rpartition(":")[2]
    return _camel_case(name[4:]) if name.startswith("qti-") else name


def _camel_case(name: str) -> str:
    return re.sub(r"-(\w)", lambda match: match[1].upper(), name) if "-" in name else name


class _Reader:
    """Expat is used directly: it alone gives line numbers, and can stop at a limit."""

    def __init__(self, tags: Collection[str]) -> None:
        self.tags = tags
        self.builder = TreeBuilder()
        self.open: list[Element] = []
        self.entry: Entry | None = None
        self.ready: list[Entry] = []
        self.held = self.held_outside = 0
        self.parser = parser = expat.ParserCreate()
        parser.buffer_text = parser.specified_attributes = True
        parser.UseForeignDTD(True)  # so that &nbsp; reaches `skipped`; no DTD is ever loaded
        parser.StartElementHandler = self.start
        parser.EndElementHandler = self.end
        parser.CharacterDataHandler = self.builder.data
        parser.SkippedEntityHandler = self.skipped
        parser.EntityDeclHandler = self.refuse_entity

    def start(self, written: str, attributes: dict[str, str]) -> None:
        if attributes and "qti-" in written:
            attributes = {_camel_case(key): value for key, value in attributes.items()}
        element = self.builder.start(_name(written), attributes)
        if self.entry is None and element.tag in self.tags:
            self.entry = Entry(element, self.parser.CurrentLineNumber, self.open.copy())
            self.held_outside = self.held
        self.open.append(element)
        self.held += 1
        if len(self.open) > MAX_DEPTH or self.held > MAX_ELEMENTS_AT_ONCE:
            raise TooLargeError(
                "At line {line}, the XML is nested more than {depth} deep or one part of it has "
                "too many elements. Export the file again.",
                line=self.parser.CurrentLineNumber,
                depth=MAX_DEPTH,
            )

    def end(self, _written: str) -> None:
        element = self.open.pop()
        self.builder.end(element.tag)
        if self.entry and element is self.entry.element:
            self.ready.append(self.entry)
            self.entry, self.held = None, self.held_outside
            if self.open:
                del self.open[-1][-1]

    def skipped(self, name: str, _is_parameter: bool) -> None:
        if f"{name};" not in html5:
            self.refuse_entity()
        self.builder.data(html5[f"{name};"])

    def refuse_entity(self, *_: object) -> None:
        raise InvalidError(
            "Line {line} has an XML entity, and those are not accepted. Write out its text.",
            line=self.parser.CurrentLineNumber,
        )


def entries(text: str, tags: Collection[str]) -> Iterator[Entry]:
    """The outermost elements with these names, each dropped from the tree once it is read."""
    if max(text.count("<"), text.count("=")) > 2 * MAX_ELEMENTS:
        raise TooLargeError(
            "The XML has more than {limit} elements. Split it into smaller files.",
            limit=MAX_ELEMENTS,
        )
    if declaration := _DECLARATION.match(text):  # expat refuses one that is not at the start
        text = "\n" * declaration[0].count("\n") + text[declaration.end() :]
    reader = _Reader(tags)
    try:
        for start in range(0, len(text) + 1, _CHUNK):
            chunk = without_controls(text[start : start + _CHUNK])
            reader.parser.Parse(chunk.encode(errors="replace"), start + _CHUNK > len(text))
            yield from reader.ready
            reader.ready.clear()
    except expat.ExpatError as error:
        raise InvalidError(
            "The XML is broken or cut short at line {line}, column {column} ({cause}). "
            "Export it again, or mend it there: & is written &amp; and < is written &lt;.",
            line=error.lineno,
            column=error.offset + 1,
            cause=expat.ErrorString(error.code),
        ) from error
    finally:
        del reader.parser  # its handlers would keep the tree alive until the next collection


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()


def inner_html(element: Element, replace: Callable[[Element], str | None] | None = None) -> str:
    """An element's content as HTML. `replace` may give other HTML for an element within it."""
    parts = [escape(element.text or "", quote=False)]
    for child in element:
        html = replace(child) if replace else None
        if html is None:
            attributes = "".join(
                f' {key.removeprefix("xml:")}="{escape(value)}"'
                for key, value in child.items()
                if not key.startswith(("xmlns", "xsi:"))
            )
            html = f"<{child.tag}{attributes}>"
            if child.tag not in VOID_TAGS:
                html += f"{inner_html(child, replace)}</{child.tag}>"
        parts += [html, escape(child.tail or "", quote=False)]
    return "".join(parts)


def embedded_markup(element: Element | None) -> str:
    """Text that holds HTML, which should be escaped or in CDATA but is sometimes left bare."""
    if element is None:
        return ""
    return inner_html(element) if len(element) else element.text or ""


def without_controls(text: str) -> str:
    """XML has no way to write control characters."""
    return _CONTROLS.sub(" ", text)


def xml_text(text: str) -> str:
    """Fit for an element or a quoted attribute."""
    return escape(without_controls(text), quote=False).replace('"', "&quot;")
