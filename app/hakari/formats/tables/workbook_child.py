"""The process that opens a workbook: bytes on stdin, pickled sheet names and rows on stdout.

A sheet is unpacked as one block from its first cell to its last, so two far-apart cells in a tiny
file can ask for gigabytes, and native code cannot recover when it is refused them. Here that costs
only this process, whose memory is capped.
"""

import io
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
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
from xlfmt import format_value

from hakari.formats.tables.appearance import Appearance, Run
from hakari.formats.tables.cells import DateCell, EmphasisedCell, ErrorCell, NumberCell, Picture
from hakari.formats.tables.workbooks import HAS_PASSWORD, PAST_LIMIT, RawCell, Rows

_CELLS_AT_ONCE = 2**16
_BYTES_PER_CELL = 48
_PLAIN = (str, float)


def read_sheets(data: bytes, wanted: str, max_cells: int) -> Iterator[str | Picture | Rows]:
    """Each sheet's name, then if it is wanted its pictures, and its rows from row 1 in batches."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for about in workbook.sheets_metadata:
        shown = about.visible == SheetVisibleEnum.Visible
        yield about.name
        if about.typ == SheetTypeEnum.WorkSheet and (about.name == wanted if wanted else shown):
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            max_cells -= (sheet.total_height + 1) * (sheet.total_width + 1)
            if max_cells < 0:
                raise MemoryError
            appearance = Appearance(data, about.name)
            yield from appearance.pictures
            rows = _rows(sheet, appearance)
            while batch := list(islice(rows, 1 + _CELLS_AT_ONCE // (sheet.total_width + 1))):
                yield batch


def _rows(sheet: CalamineSheet, appearance: Appearance) -> Iterator[list[RawCell]]:
    if sheet.end is None:
        return
    rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
    for index, values in enumerate(rows):
        if values.count("") == len(values):
            yield []
            continue
        row: list[Any] = [""] * (sheet.end[1] + 1 - len(values)) + values
        formats, texts = appearance.formats.get(index, {}), appearance.texts.get(index, {})
        typed = (at for at, one in enumerate(row) if type(one) not in _PLAIN)
        for at in {*formats, *texts, *typed}:
            if at < len(row):
                row[at] = _raw(row[at], formats.get(at), texts.get(at))
        yield row


def _raw(value: Any, number_format: str | None, runs: list[Run] | None) -> RawCell:
    text = "".join(part for part, _ in runs) if runs else None
    if isinstance(value, str):
        if runs and any(tags for _, tags in runs):
            return (EmphasisedCell, *runs)
        return value and (text or value)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, CellError):
        return (ErrorCell, value.value)
    return _shown(value, number_format, text)


@lru_cache(maxsize=2**12)
def _shown(value: Any, number_format: str | None, text: str | None) -> RawCell:
    if number_format and number_format.lower() not in ("general", "@"):
        stored = value / timedelta(days=1) if isinstance(value, timedelta) else value
        with suppress(ArithmeticError, ValueError):  # too large for its format
            text = format_value(stored, number_format)
    shown = " ".join((text or "").split())
    if not isinstance(value, int | float):
        return (DateCell, str(value), shown)
    # A format may hide a number, or show 0 as a dash, which would pass for no answer.
    return (NumberCell, shown, float(value)) if any(map(str.isdigit, shown)) else float(value)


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
