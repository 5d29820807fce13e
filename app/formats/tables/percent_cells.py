"""Which cells of a workbook are shown as percentages. The library that reads values can't say."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from defusedxml.ElementTree import fromstring, iterparse

from app.formats.archive import Archive, is_zip

_BUILT_IN_PERCENT_FORMATS = {"9", "10"}
# A % that is quoted or escaped is only a sign after the number, and doesn't scale it.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].')
_CELL_NAME = re.compile(r"([A-Z]+)([0-9]+)")

Places = Iterator[tuple[int, int]]


def find_percent_cells(data: bytes, sheet: str) -> dict[int, list[int]]:
    """The columns of such cells in each row, both counted from 0."""
    if not is_zip(data):
        places = _in_xls(data, sheet)
    elif "content.xml" in (archive := Archive(data)).paths:
        places = _in_ods(archive.read("content.xml"), sheet)
    else:
        places = _in_xlsx(archive, sheet)
    columns = defaultdict(list)
    for row, column in places:
        columns[row].append(column)
    return columns


def _is_percent(number_format: str) -> bool:
    return "%" in _LITERALS.sub("", number_format)


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attribute(element: Element, name: str, default: str = "") -> str:
    return next((value for key, value in element.items() if _local(key) == name), default)


def _in_xls(data: bytes, name: str) -> Places:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
        logfile=io.StringIO(),
    )
    formats = {key for key, one in book.format_map.items() if _is_percent(one.format_str or "")}
    styles = {style.xf_index for style in book.xf_list if style.format_key in formats}
    if styles:
        sheet = book.sheet_by_name(name)
        for row in range(sheet.nrows):
            for column in range(sheet.row_len(row)):
                if sheet.cell_xf_index(row, column) in styles:
                    yield row, column


def _in_xlsx(archive: Archive, name: str) -> Places:
    if not (styles := _percent_styles(archive)):
        return
    row = 0
    for _, element in iterparse(io.BytesIO(archive.read(_sheet_path(archive, name)))):
        if _local(element.tag) != "row":
            continue
        # A row or cell that doesn't state its place follows the one before.
        row, column = int(element.get("r", row + 1)), 0
        for cell in element:
            place = _CELL_NAME.fullmatch(cell.get("r", ""))
            column = _column_number(place[1]) if place else column + 1
            if len(cell) and cell.get("s", "0") in styles:
                yield row - 1, column - 1
        element.clear()


def _percent_styles(archive: Archive) -> set[str]:
    if "xl/styles.xml" not in archive.paths:
        return set()
    root = fromstring(archive.read("xl/styles.xml"))
    formats = _BUILT_IN_PERCENT_FORMATS | {
        one.get("numFmtId")
        for one in root.iterfind("{*}numFmts/*")
        if _is_percent(one.get("formatCode", ""))
    }
    styles = enumerate(root.iterfind("{*}cellXfs/*"))
    return {str(index) for index, style in styles if style.get("numFmtId") in formats}


def _sheet_path(archive: Archive, name: str) -> str:
    sheets = fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/*")
    link = next(_attribute(sheet, "id") for sheet in sheets if sheet.get("name") == name)
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(one.attrib["Target"] for one in links if one.get("Id") == link)
    return "xl/" + target.removeprefix("/").removeprefix("xl/")


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _in_ods(content: bytes, name: str) -> Places:
    if b"percentage" not in content:
        return
    row, inside = 0, False
    for event, element in iterparse(io.BytesIO(content), events=("start", "end")):
        if (event, _local(element.tag)) == ("start", "table"):
            inside = _attribute(element, "name") == name
        elif (event, _local(element.tag)) == ("end", "table-row"):
            if inside:
                height = int(_attribute(element, "number-rows-repeated", "1"))
                for column in _ods_columns(element):
                    yield from ((row + down, column) for down in range(height))
                row += height
            element.clear()


def _ods_columns(row: Element) -> Iterator[int]:
    column = 0
    for cell in row:
        width = int(_attribute(cell, "number-columns-repeated", "1"))
        if _attribute(cell, "value-type") == "percentage":
            yield from range(column, column + width)
        column += width
