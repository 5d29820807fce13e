"""Writes plain sheets of text, numbers and times as XLSX.

Libraries write a cell at a time, which takes several times as long as a column at a time.
"""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from html import escape
from itertools import chain, repeat
from zipfile import ZIP_DEFLATED, ZipFile

from hakari.errors import TooLargeError
from hakari.formats.tables.cells import column_letter

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767

Value = str | int | float | datetime | None
Batch = Sequence[Sequence[Value]]  # the columns of some rows

_NOT_IN_SHEET_NAMES = re.compile(r"[\[\]:*?/\\'\x00-\x1f]")
# What XML cannot hold is written as _x000D_, and so the start of such a text must be too.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_DAY_ZERO, _DAY = datetime(1899, 12, 30), timedelta(days=1)  # noqa: DTZ001
_WIDTH_OF_A_TIME = 20

_HEAD = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_PLAIN, _BOLD, _TIME, _TEXT = "", ' s="1"', ' s="2"', ' s="3"'  # places in cellXfs
_FONT = '<sz val="11"/><name val="Calibri"/>'
_STYLES = (
    f"<styleSheet {_MAIN}>"
    '<numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss"/></numFmts>'
    f'<fonts count="2"><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="4">'
    + "".join(
        f'<xf numFmtId="{number}" fontId="{font}" fillId="0" borderId="0" xfId="0" '
        'applyNumberFormat="1" applyFont="1"/>'
        for number, font in ((0, 0), (0, 1), (164, 0), (49, 0))
    )
    + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/>'
    "</cellStyles></styleSheet>"
)
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    "</sheetView></sheetViews>"
)


def write_workbook(
    sheets: Mapping[str, tuple[Sequence[str], Iterable[Batch]]], *, text_columns: bool
) -> bytes:
    """Each sheet is its header and its rows. Numbers must be finite."""
    parts = {f"worksheets/sheet{number + 1}.xml": "worksheet" for number in range(len(sheets))}
    tabs = "".join(
        f'<sheet name="{escape(_NOT_IN_SHEET_NAMES.sub(" ", name)[:31])}" '
        f'sheetId="{number}" r:id="rId{number}"/>'
        for number, name in enumerate(sheets, 1)
    )
    inner = parts | {"styles.xml": "styles"}
    files = {
        "[Content_Types].xml": _content_types(inner | {"workbook.xml": "sheet.main"}),
        "_rels/.rels": _relations({"xl/workbook.xml": "officeDocument"}),
        "xl/_rels/workbook.xml.rels": _relations(inner),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}">'
        f"<bookViews><workbookView/></bookViews><sheets>{tabs}</sheets></workbook>",
        "xl/styles.xml": _STYLES,
    }
    out = io.BytesIO()
    with ZipFile(out, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in files.items():
            archive.writestr(name, _HEAD + text)
        for name, (header, batches) in zip(parts, sheets.values(), strict=True):
            with archive.open(f"xl/{name}", "w") as file:
                for text in _sheet(header, batches, _TEXT if text_columns else _PLAIN):
                    file.write(text.encode())
    return out.getvalue()


def _content_types(parts: Mapping[str, str]) -> str:
    each = "".join(
        f'<Override PartName="/xl/{name}" ContentType="{_TYPE}.{kind}+xml"/>'
        for name, kind in parts.items()
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{each}</Types>'
    )


def _relations(parts: Mapping[str, str]) -> str:
    each = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{name}"/>'
        for number, (name, kind) in enumerate(parts.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{each}</Relationships>'


def _sheet(header: Sequence[str], batches: Iterable[Batch], style: str) -> Iterable[str]:
    rest = iter(batches)
    first = next(rest, ())
    widths = {at: min(max(len(heading) + 2, 12), 40) for at, heading in enumerate(header)}
    for at, values in enumerate(first):
        if datetime in map(type, values):
            widths[at] = max(widths.get(at, 0), _WIDTH_OF_A_TIME)
    columns = "".join(
        f'<col min="{at + 1}" max="{at + 1}" width="{width}" customWidth="1"'
        f"{style.replace('s=', 'style=')}/>"
        for at, width in widths.items()
    )
    yield f"{_HEAD}<worksheet {_MAIN}>{_FROZEN_HEADER}{columns and f'<cols>{columns}</cols>'}"
    yield "<sheetData>" + _rows([[heading] for heading in header], 1, _BOLD)
    number = 2
    for batch in filter(None, chain([first], rest)):
        yield _rows(batch, number, style)
        number += len(batch[0])
    yield "</sheetData></worksheet>"


def _rows(batch: Batch, first: int, style: str) -> str:
    numbers = range(first, first + max(map(len, batch), default=0))
    if numbers.stop - 1 > MAX_ROWS or len(batch) > MAX_COLUMNS:
        raise _too_large()
    labels = list(map(str, numbers))
    pieces: list[Iterable[str]] = [repeat('<row r="'), labels, repeat('">')]
    for at, values in enumerate(batch):
        ends, start = (
            {one: _cell_end(one, style) for one in set(values)},
            f'<c r="{column_letter(at)}',
        )
        if all(ends.values()):
            pieces += repeat(start), labels, map(ends.__getitem__, values)
        elif any(ends.values()):
            own = zip(labels, map(ends.__getitem__, values), strict=True)
            pieces.append([end and start + label + end for label, end in own])
    return "".join(chain.from_iterable(zip(*pieces, repeat("</row>"), strict=False)))


def _cell_end(value: Value, style: str) -> str:
    """What follows the cell's place, or nothing if it is empty."""
    if isinstance(value, str):
        if len(value) > MAX_CHARACTERS:
            raise _too_large()
        text = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(value, quote=False))
        space = ' xml:space="preserve"' if text != text.strip() else ""
        return text and f'"{style} t="inlineStr"><is><t{space}>{text}</t></is></c>'
    if isinstance(value, datetime):  # a workbook's times have no zone
        value, style = (value.replace(tzinfo=None) - _DAY_ZERO) / _DAY, _TIME
    return "" if value is None else f'"{style}><v>{value!r}</v></c>'


def _too_large() -> TooLargeError:
    return TooLargeError(
        "An Excel sheet holds at most {rows} rows, {columns} columns and {characters} "
        "characters in a cell. Choose CSV instead.",
        rows=MAX_ROWS,
        columns=MAX_COLUMNS,
        characters=MAX_CHARACTERS,
    )
