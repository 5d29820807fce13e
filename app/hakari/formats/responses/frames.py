"""Answers that are in memory. They mean what the same table would in a file.

A table of nothing but marks is taken as it is. Any other goes through the reader of files, which
finds what is where and names the cells at fault.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hakari.formats.responses.long import is_header
from hakari.formats.responses.marking import OMISSION_CODES, count_from_lowest
from hakari.formats.responses.people import made_distinct
from hakari.formats.responses.reading import keep_answered, read_response_table
from hakari.formats.responses.types import (
    MAX_MARKS,
    ItemKey,
    Numbers,
    ResponseFile,
    ResponseOptions,
    check_size,
)
from hakari.formats.responses.wide import ROW_LABELS, may_head_total
from hakari.formats.roster import role_of
from hakari.formats.tables import frames
from hakari.formats.tables.cells import fold
from hakari.formats.tables.layout import Layout
from hakari.formats.tables.reading import TOP_ROWS
from hakari.irt.data import Ints, Responses

_AS_IT_IS = ResponseOptions()
_CELLS_AT_ONCE = 2**17  # they stay in the processor's cache


def read_frame(
    frame: Any,
    options: ResponseOptions = _AS_IT_IS,
    keys: Mapping[str, ItemKey] | None = None,
    *,
    several_marks: bool = False,
) -> ResponseFile:
    columns, labels = frames.columns_of(frame), frames.row_labels(frame)
    if _has_special_row(labels) and not any(map(role_of, columns)):
        columns = {"id": frames.as_column(labels)} | columns
    marks, (first, cells), ids = dict(columns), next(iter(columns.items())), labels
    if role_of(first) in ("id", "name"):
        ids = frames.texts_of(marks.pop(first))
    elif len(cells) <= MAX_MARKS + 1 and several_marks:  # so few ids could pass for marks
        marks = {}
    is_plain = not any(role_of(name) or may_head_total(name) or not name.strip() for name in marks)
    is_plain &= all(one.dtype.kind in "biuf" for one in marks.values())
    is_plain &= len(set(ids) - {""}) == len(ids) and not is_header(list(columns))
    is_plain &= not _has_special_row(ids)
    if marks and is_plain and options == _AS_IT_IS:
        matrix = np.array(list(marks.values())).T
        if file := _read_marks(matrix, ids or Numbers(len(cells)), [*marks], keys, several_marks):
            return file
    options = replace(options, layout=f"header=1 {options.layout or ''}")
    table, rows = frames.table_of(columns), made_distinct(labels) or Numbers(len(cells))
    return read_response_table(table, options, keys, several_marks=several_marks, labels=rows)


def _has_special_row(ids: list[str]) -> bool:
    return any(fold(one) in ROW_LABELS for one in ids[:TOP_ROWS] + ids[-TOP_ROWS:])


def read_array(
    source: Any,
    codes: Sequence[str] = (),
    options: ResponseOptions = _AS_IT_IS,
    keys: Mapping[str, ItemKey] | None = None,
    *,
    several_marks: bool = False,
) -> ResponseFile:
    """Every row is a person and every column an item. Without codes they are item1, item2…"""
    matrix = frames.as_matrix(source)
    codes = list(codes) or [f"item{number + 1}" for number in range(matrix.shape[1])]
    persons = Numbers(len(matrix))
    is_plain = matrix.dtype.kind in "biuf" and options == _AS_IT_IS
    if is_plain and (file := _read_marks(matrix, persons, codes, keys, several_marks)):
        return file
    layout = Layout(1, False, dict.fromkeys(range(len(codes)), "marks"))
    table = frames.table_of(dict(zip(codes, matrix.T, strict=True)))
    options = replace(options, layout=str(layout))
    return read_response_table(table, options, keys, several_marks=several_marks, labels=persons)


def _read_marks(
    matrix: NDArray[Any],
    persons: Sequence[str],
    codes: list[str],
    keys: Mapping[str, ItemKey] | None,
    several_marks: bool,
) -> ResponseFile | None:
    """None if any cell is neither a mark nor NaN."""
    if (cells := _filled_cells(matrix)) is None:
        return None
    person, item, marks = cells
    if keys is None:
        highest = int(marks.max())
        is_code = highest >= min(OMISSION_CODES) and not (marks == min(OMISSION_CODES) - 1).any()
        if is_code or highest > (MAX_MARKS if several_marks else 1):
            return None
    elif keys.keys() < {*keys, *codes} or (
        (marks > np.array([keys[code].max_marks for code in codes])[item]).any()
    ):
        return None
    lowest, notes = count_from_lowest(marks) if keys is None else (0, [])
    responses = Responses(person, item, marks, *matrix.shape)
    return keep_answered(ResponseFile(persons, codes, responses, notes=notes, lowest=lowest))


def _filled_cells(matrix: NDArray[Any]) -> tuple[Ints, Ints, Ints] | None:
    """The row, column and value of each cell but the NaNs, if all are whole and from 0 to 127."""
    n_rows, width = matrix.shape
    step = max(_CELLS_AT_ONCE // width, 1)
    # NumPy finds true values twice as fast once they are a tenth of all, so some are added.
    filled = np.ones(min(step, n_rows) * width * 9 // 8, bool)
    places: list[Ints | None] = []
    marks = []
    for first in range(0, n_rows, step):
        values = matrix[first : first + step].ravel()
        own = np.equal(values, values, out=filled[: len(values)])
        places.append(None)
        if not own.all():
            cells = filled.nonzero()[0]
            places[-1] = cells = cells[: cells.searchsorted(len(values))]
            values = values.take(cells)
        with np.errstate(invalid="ignore"):
            marks.append(values.astype(np.int8))
        if not (marks[-1] == values).all():
            return None
    mark = np.concatenate(marks)
    check_size(len(mark))
    if not len(mark) or mark.min() < 0:
        return None
    if len(mark) == matrix.size:
        row, column = np.indices(matrix.shape, np.int32).reshape(2, -1)
        return row, column, mark
    sizes = list(map(len, marks))
    each = [np.arange(n) if own is None else own for own, n in zip(places, sizes, strict=True)]
    column = np.concatenate(each, dtype=np.int32)
    row = column // np.int32(width)
    column -= row * np.int32(width)
    row += np.repeat(np.arange(0, n_rows, step, dtype=np.int32), sizes)
    return row, column, mark
