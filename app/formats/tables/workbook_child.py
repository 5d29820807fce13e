"""The process that opens a workbook: bytes on stdin, pickled sheet names and rows on stdout.

A sheet is unpacked as one block from its first cell to its last, so two far-apart cells in a tiny
file can ask for gigabytes, and native code cannot recover when it is refused them. Here that costs
only this process, whose memory is capped.
"""

import datetime
import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from app.formats.tables.cells import DateCell, ErrorCell, PercentCell
from app.formats.tables.percent_cells import find_percent_cells
from app.formats.tables.workbooks import HAS_PASSWORD, PAST_LIMIT, RawCell, Rows

_CELLS_AT_ONCE = 2**16
_BYTES_PER_CELL = 48


def read_sheets(data: bytes, wanted: str, max_cells: int) -> Iterator[str | Rows]:
    """Each sheet's name, followed by its rows from row 1 if it is wanted, a batch at a time."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in workbook.sheets_metadata:
        shown = about.visible == SheetVisibleEnum.Visible
        yield about.name
        if about.typ == SheetTypeEnum.WorkSheet and (about.name == wanted if wanted else shown):
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            max_cells -= (sheet.total_height + 1) * (sheet.total_width + 1)
            if max_cells < 0:
                raise MemoryError
            rows = _rows(sheet, find_percent_cells(data, about.name))
            while batch := list(islice(rows, 1 + _CELLS_AT_ONCE // (sheet.total_width + 1))):
                yield batch


def _rows(sheet: CalamineSheet, percents: dict[int, list[int]]) -> Iterator[list[RawCell]]:
    if sheet.end is None:
        return
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for index, values in enumerate(rows):
        if values.count("") == len(values):
            yield []
            continue
        row: list[Any] = [""] * (sheet.end[1] + 1 - len(values))
        row += [value if type(value) in (str, float) else _raw(value) for value in values]
        for column in percents.get(index, ()):
            if column < len(row) and isinstance(row[column], float):
                row[column] = (PercentCell, f"{row[column] * 100:.15g}%")
        yield row


def _raw(value: object) -> RawCell:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int):
        return float(value)
    if isinstance(value, CellError):
        return (ErrorCell, value.value)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return (DateCell, str(value))
    return str(value)


def main(memory: int, wanted: str) -> None:
    with suppress(ImportError, ValueError):  # Windows has no such cap, and macOS may refuse it
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        for part in read_sheets(sys.stdin.buffer.read(), wanted, memory // _BYTES_PER_CELL):
            pickle.dump(part, sys.stdout.buffer)
    except PasswordError:
        sys.exit(HAS_PASSWORD)
    except MemoryError:
        sys.exit(PAST_LIMIT)
    except CalamineError as error:
        sys.exit(PAST_LIMIT if "limit exceeded" in str(error) else 1)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
