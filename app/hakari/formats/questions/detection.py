"""Finds a question file's format from its name and content."""

import codecs
import re
from pathlib import PurePath

from hakari.errors import InvalidError
from hakari.formats.archive import Archive, is_zip
from hakari.formats.questions import aiken
from hakari.formats.questions.qti import reading
from hakari.formats.questions.types import ImportFormat
from hakari.formats.questions.xml_tree import root_name
from hakari.formats.text import decode
from hakari.questions.characters import excerpt

_SAMPLE = 200_000
_BY_ENDING: dict[str, ImportFormat] = {
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"), "table"),
    ".json": "json",
    ".gift": "gift",
    ".aiken": "aiken",
}
_BY_ROOT: dict[str, ImportFormat] = {"quiz": "moodle-xml", **dict.fromkeys(reading.ROOTS, "qti")}
_DOCUMENTS = (b"%PDF-", rb"{\rtf")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r'\s*+(?:\[\s*+[{\]]|\{\s*+")')
_GIFT = re.compile(
    r"^[ \t]*+(?:::|\$CATEGORY:)|(?<![\\^_])\{\s*+(?:[=~#]|(?:T|F|TRUE|FALSE)\s*+[#}])|\s\{\s*+\}",
    re.M,
)


def detect_format(data: bytes, name: str, encoding: str | None) -> ImportFormat:
    """Content that leaves no doubt comes first, then the name, then the look of the text."""
    ending = PurePath(name).suffix.lower()
    paths = Archive(data).paths if is_zip(data) or ending == ".zip" else None
    is_old_word = ending == ".doc" and data.startswith(_OLD_OFFICE)
    if is_old_word or data.startswith(_DOCUMENTS) or "word/document.xml" in (paths or ()):
        raise InvalidError(
            "Word and PDF documents cannot be read. Copy the questions into the spreadsheet "
            "template, or into a text file with a line such as ANSWER: B below each one's options."
        )
    if paths is not None:
        return "table" if "[Content_Types].xml" in paths or "content.xml" in paths else "qti"
    if data.startswith(_OLD_OFFICE):
        return "table"
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    root = root_name(data[:_SAMPLE].decode("utf-16" if is_wide else "utf-8-sig", "replace"))
    if root in _BY_ROOT:
        return _BY_ROOT[root]
    if ending in _BY_ENDING:
        return _BY_ENDING[ending]
    if ending == ".xml":
        raise InvalidError(
            "The file is neither Moodle XML, which starts with <quiz>, nor QTI. It starts with "
            '"{start}". Export the questions in one of those formats; QTI may be a whole zip.',
            start=excerpt(root or data[:40].decode(errors="replace").strip()),
        )
    return _by_look(decode(data, encoding).text[:_SAMPLE])


def _by_look(text: str) -> ImportFormat:
    if _JSON.match(text):
        return "json"
    lines = [line.strip() for line in text.splitlines()]
    keys = sum(bool(aiken.KEY_LINE.match(line)) for line in lines)
    options = sum(bool(aiken.OPTION_LINE.match(line)) for line in lines)
    questions = max(keys, options // 4)
    marks = len(_GIFT.findall(text))
    if options and questions >= max(marks, 1):
        return "aiken"
    return "gift" if marks else "table"
