"""CSV and XLSX files in which text stays text and numbers keep every digit."""

import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import islice, zip_longest
from numbers import Integral, Real
from typing import Any, Literal

from hakari.errors import TooLargeError
from hakari.formats.tables.delimited import escape_formula

SheetFormat = Literal["csv", "xlsx"]

CSV_TYPE = "text/csv; charset=utf-8"
XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
SHEET_TYPES = {"csv": CSV_TYPE, "xlsx": XLSX_TYPE}
XLSX_MAX_ROWS = 1_048_576
XLSX_MAX_COLUMNS = 16_384
XLSX_MAX_CHARACTERS = 32_767

Rows = Iterable[Sequence[Any]]

_NOT_IN_SHEET_NAMES = re.compile(r"[\[\]:*?/\\'\x00-\x1f]")
_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_WIDTH_OF_A_TIME = 20
_CELLS_AT_ONCE = 2**18


class _AllDigits(float):
    """xlsxwriter formats to 16 digits, and a float needs up to 17."""

    def __format__(self, spec: str) -> str:
        return repr(float(self)).removesuffix(".0")


def write_table(
    format: SheetFormat, name: str, header: Sequence[str], rows: Rows, *, text_columns: bool = False
) -> bytes:
    """One table in either format. The name and `text_columns` matter only to a workbook."""
    if format == "csv":
        return write_csv(header, rows)
    return write_xlsx({name: (header, rows)}, text_columns=text_columns)


def write_csv(header: Sequence[str], rows: Rows) -> bytes:
    """UTF-8. None and NaN are empty cells."""
    lines, rest = [",".join(map(_csv_cell, header))], iter(rows)
    # A column at a time takes half as long as csv.writer, since most columns repeat themselves.
    while some := list(islice(rest, _CELLS_AT_ONCE // (len(header) + 1) + 1)):
        lines += map(",".join, zip(*map(_csv_column, zip_longest(*some)), strict=True))
    text = "".join([(line or '""') + "\r\n" for line in lines])
    # Excel needs the byte-order mark to see UTF-8, but some scripts read it as part of a heading.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def write_xlsx(
    sheets: Mapping[str, tuple[Sequence[str], Rows]], *, text_columns: bool = False
) -> bytes:
    """A sheet for each name. With `text_columns`, Excel leaves a 3/4 typed in later as it is."""
    import xlsxwriter

    out = io.BytesIO()
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with xlsxwriter.Workbook(out, options) as workbook:
        bold = workbook.add_format({"bold": True})
        text = workbook.add_format({"num_format": "@"}) if text_columns else None
        for name, (header, rows) in sheets.items():
            sheet = workbook.add_worksheet(_NOT_IN_SHEET_NAMES.sub(" ", name)[:31])
            sheet.freeze_panes(1, 0)
            for column, heading in enumerate(header):
                sheet.set_column(column, column, min(max(len(heading) + 2, 12), 40), text)
                _write_cell(sheet, 0, column, heading, bold)
            for index, row in enumerate(rows, 1):
                for column, value in enumerate(row):
                    if isinstance(value, datetime):  # a workbook's times have no zone
                        sheet.write_datetime(index, column, value.replace(tzinfo=None))
                        sheet.set_column(column, column, _WIDTH_OF_A_TIME)
                    elif value is not None:
                        _write_cell(sheet, index, column, value)
    return out.getvalue()


def _csv_column(values: Sequence[Any]) -> Iterable[str]:
    kinds = set(map(type, values))
    if kinds == {bool} or kinds <= {str, int, type(None)}:  # in a set, 1 is also True and 1.0
        return map({value: _csv_cell(value) for value in set(values)}.__getitem__, values)
    return map(_csv_cell, values)


def _csv_cell(value: Any) -> str:
    value = _value(value)
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = escape_formula(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _value(value: Any) -> str | int | float | None:
    if value is None or type(value) in (int, str):
        return value  # type: ignore[no-any-return]
    if isinstance(value, float):  # before the abstract types, which are slow to test for
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, Integral):
        return int(value)
    return _value(float(value)) if isinstance(value, Real) else str(value)


def _write_cell(sheet: Any, row: int, column: int, value: Any, *style: Any) -> None:
    value = _value(value)
    if value is None or value == "":
        return
    if not isinstance(value, str):
        refused = sheet.write_number(row, column, _AllDigits(value))
    elif value.startswith("<r>") and value.endswith("</r>"):
        # xlsxwriter would take this for its own markup, and write it into the file unescaped.
        refused = sheet.write_rich_string(row, column, value[0], value[1], value[2:])
    else:
        refused = sheet.write_string(row, column, value, *style)
    if refused:
        raise TooLargeError(
            "An Excel sheet holds at most {rows} rows, {columns} columns and {characters} "
            "characters in a cell. Choose CSV instead.",
            rows=XLSX_MAX_ROWS,
            columns=XLSX_MAX_COLUMNS,
            characters=XLSX_MAX_CHARACTERS,
        )
