"""Question files in and out, whatever their format."""

from collections.abc import Callable, Sequence

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.questions.aiken import read_aiken
from hakari.formats.questions.detection import detect_format
from hakari.formats.questions.gift import read_gift
from hakari.formats.questions.gift_export import write_gift
from hakari.formats.questions.json import read_json, write_json
from hakari.formats.questions.moodle_xml import read_moodle_xml
from hakari.formats.questions.moodle_xml_export import write_moodle_xml
from hakari.formats.questions.qti.export import write_qti
from hakari.formats.questions.qti.reading import read_qti
from hakari.formats.questions.sheet.export import write_question_table
from hakari.formats.questions.sheet.reading import read_question_table
from hakari.formats.questions.types import (
    Export,
    ExportFormat,
    ImportFormat,
    ItemOptions,
    ReadItems,
)
from hakari.formats.tables.layout import LayoutError
from hakari.messages import Message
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


def read_items(data: bytes, name: str, options: ItemOptions = _NO_OPTIONS) -> ReadItems:
    """Read a file of questions or parameters. It raises only if none of the file can be read."""
    if len(data) > MAX_FILE_BYTES:
        raise TooLargeError(
            "The file is larger than {limit} MB. Split it into smaller files.",
            limit=MAX_FILE_BYTES // 2**20,
        )
    if not data.strip():
        raise InvalidError("The file is empty.")
    format = options.format or detect_format(data, name, options.encoding)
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
