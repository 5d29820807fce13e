"""CSV and XLSX files in which text stays text and numbers keep every digit."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice, zip_longest
from numbers import Integral, Real
from types import NoneType
from typing import Any, Literal

from hakari.formats.tables.delimited import escape_formula
from hakari.formats.tables.xlsx import Batch, Value, write_workbook

SheetFormat = Literal["csv", "xlsx"]

CSV_TYPE = "text/csv; charset=utf-8"
XLSX_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
SHEET_TYPES = {"csv": CSV_TYPE, "xlsx": XLSX_TYPE}

Rows = Iterable[Sequence[Any]]

_NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_TRUTHS = {True: "TRUE", False: "FALSE"}
_CELLS_AT_ONCE = 2**18


def write_table(
    format: SheetFormat, name: str, header: Sequence[str], rows: Rows, *, text_columns: bool = False
) -> bytes:
    """One table in either format. The name and `text_columns` matter only to a workbook."""
    if format == "csv":
        return write_csv(header, rows)
    return write_xlsx({name: (header, rows)}, text_columns=text_columns)


def write_csv(header: Sequence[str], rows: Rows) -> bytes:
    """UTF-8. None and NaN are empty cells."""
    lines = [",".join(map(_csv_cell, header))]
    for batch in _batches(header, rows):
        lines += map(",".join, zip(*map(_csv_column, batch), strict=True))
    text = "".join([(line or '""') + "\r\n" for line in lines])
    # Excel needs the byte-order mark to see UTF-8, but some scripts read it as part of a heading.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def write_xlsx(
    sheets: Mapping[str, tuple[Sequence[str], Rows]], *, text_columns: bool = False
) -> bytes:
    """A sheet for each name. With `text_columns`, Excel leaves a 3/4 typed in later as it is."""
    batched = {name: (header, _batches(header, rows)) for name, (header, rows) in sheets.items()}
    return write_workbook(batched, text_columns=text_columns)


def _batches(header: Sequence[str], rows: Rows) -> Iterator[Batch]:
    """A column at a time takes half as long as a row at a time: most columns repeat themselves."""
    rest = iter(rows)
    while some := list(islice(rest, _CELLS_AT_ONCE // (len(header) + 1) + 1)):
        yield list(map(_plain_column, zip_longest(*some)))


def _plain_column(values: Sequence[Any]) -> Sequence[Value]:
    kinds = set(map(type, values)) - {NoneType}
    if kinds == {bool}:
        return list(map(_TRUTHS.get, values))
    is_finite = kinds == {float} and math.isfinite(sum(filter(None, values)))
    return values if is_finite or kinds <= {str, int, datetime} else list(map(_value, values))


def _csv_column(values: Sequence[Value]) -> Iterable[str]:
    if (kinds := set(map(type, values))) <= {float, datetime}:
        return map(str, values)
    if kinds <= {str, int, NoneType}:  # in a set, 1 is also 1.0
        return map({value: _csv_cell(value) for value in set(values)}.__getitem__, values)
    return map(_csv_cell, values)


def _csv_cell(value: Value) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = escape_formula(value)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _value(value: Any) -> Value:
    if value is None or type(value) in (int, str, datetime):
        return value  # type: ignore[no-any-return]
    if isinstance(value, float):  # before the abstract types, which are slow to test for
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bool):
        return _TRUTHS[value]
    if isinstance(value, Integral):
        return int(value)
    return _value(float(value)) if isinstance(value, Real) else str(value)
