"""Question files in and out: finds the format, and calls its reader or writer."""

import codecs
import re
from collections.abc import Callable, Sequence
from pathlib import PurePath

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.archive import Archive, is_zip
from hakari.formats.questions.aiken import KEY_LINE, OPTION_LINE, read_aiken
from hakari.formats.questions.gift import read_gift, write_gift
from hakari.formats.questions.json import read_json, write_json
from hakari.formats.questions.moodle.export import write_moodle_xml
from hakari.formats.questions.moodle.reading import read_moodle_xml
from hakari.formats.questions.qti.export import write_qti
from hakari.formats.questions.qti.reading import ROOTS, read_qti
from hakari.formats.questions.sheet.export import write_question_table
from hakari.formats.questions.sheet.reading import read_question_table
from hakari.formats.questions.types import (
    Export,
    ExportFormat,
    ImportFormat,
    ItemOptions,
    ReadItems,
)
from hakari.formats.questions.xml_tree import root_name
from hakari.formats.tables.layout import LayoutError
from hakari.formats.text import decode
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.item import Item

MAX_FILE_BYTES = 100 * 2**20

_READERS: dict[ImportFormat, Callable[[bytes, str, ItemOptions], ReadItems]] = {
    "json": read_json,
    "table": read_question_table,
    "gift": read_gift,
    "aiken": read_aiken,
    "moodle-xml": read_moodle_xml,
    "qti": read_qti,
}
_WRITERS: dict[ExportFormat, Callable[[Sequence[Item], str], Export]] = {
    "json": write_json,
    "gift": write_gift,
    "moodle-xml": write_moodle_xml,
    "qti": write_qti,
}
_NO_OPTIONS = ItemOptions()

_SAMPLE = 200_000
_BY_ENDING: dict[str, ImportFormat] = {
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"), "table"),
    ".json": "json",
    ".gift": "gift",
    ".aiken": "aiken",
}
_BY_ROOT: dict[str, ImportFormat] = {"quiz": "moodle-xml", **dict.fromkeys(ROOTS, "qti")}
_DOCUMENTS = (b"%PDF-", rb"{\rtf")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r'\s*+(?:\[\s*+[{\]]|\{\s*+")')
_GIFT = re.compile(
    r"^[ \t]*+(?:::|\$CATEGORY:)|(?<![\\^_])\{\s*+(?:[=~#]|(?:T|F|TRUE|FALSE)\s*+[#}])|\s\{\s*+\}",
    re.M,
)


def read_items(data: bytes, name: str, options: ItemOptions = _NO_OPTIONS) -> ReadItems:
    """Read a file of questions or parameters. It raises only if none of the file can be read."""
    if len(data) > MAX_FILE_BYTES:
        raise TooLargeError(
            "The file is larger than {limit} MB. Split it into smaller files.",
            limit=MAX_FILE_BYTES // 2**20,
        )
    if not data.strip():
        raise InvalidError("The file is empty.")
    format = options.format or _detect_format(data, name, options.encoding)
    read = _READERS[format](data, name, options)
    if not (read.items or read.parameters or read.skipped or read.errors):
        why = Message("The file holds no questions.")
        raise LayoutError(why, read.preview) if read.preview else InvalidError(why)
    return read


def write_items(
    items: Sequence[Item], format: ExportFormat, *, title: str, language: str = "en"
) -> Export:
    """A file of the items, whose images must be data: URIs. `language` is that of the headings."""
    if format in ("csv", "xlsx"):
        return write_question_table(items, format, language)
    return _WRITERS[format](items, title)


def _detect_format(data: bytes, name: str, encoding: str | None) -> ImportFormat:
    """By a signature or root element, or else by the file's name, or else by its text."""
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
    return _guess_text_format(decode(data, encoding).text[:_SAMPLE])


def _guess_text_format(text: str) -> ImportFormat:
    if _JSON.match(text):
        return "json"
    lines = [line.strip() for line in text.splitlines()]
    keys = sum(bool(KEY_LINE.match(line)) for line in lines)
    options = sum(bool(OPTION_LINE.match(line)) for line in lines)
    questions = max(keys, options // 4)
    marks = len(_GIFT.findall(text))
    if options and questions >= max(marks, 1):
        return "aiken"
    return "gift" if marks else "table"
