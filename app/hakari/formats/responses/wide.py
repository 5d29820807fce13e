"""A response file with a row for each person and a column for each item."""

import re
from collections.abc import Callable

import numpy as np

from hakari.errors import InvalidError, Problem
from hakari.formats.person_headings import role_of
from hakari.formats.questions.option_labels import is_label
from hakari.formats.responses.columns import find_items, is_total, survey
from hakari.formats.responses.people import identifying
from hakari.formats.responses.platforms import find_platform, lacks_marks
from hakari.formats.responses.rows import find_rows
from hakari.formats.responses.shapes import (
    Cells,
    Column,
    FileItem,
    Parts,
    ResponseOptions,
    check_size,
)
from hakari.formats.tables.cells import fold, to_number, words
from hakari.formats.tables.layout import Layout
from hakari.formats.tables.reading import Table, some_of
from hakari.irt.data import Ints
from hakari.messages import Message

_QUESTIONS_IN_ROWS = words(
    "item, items, item id, question, questions, question id, q, 問題, 問題番号, 設問, 項目"
)
_NUMBERED_QUESTION = re.compile(r"(q|question|item|problem|問|問題|設問)[0-9].*|第[0-9]+問")


def find_wide(
    table: Table, said: Layout, options: ResponseOptions, in_bank: Callable[[str], object]
) -> Parts:
    parts = find_rows(table, said, options)
    headings = [""] * table.width
    if parts.header is not None:
        row = table.top[parts.header]
        headings = row if role_of(row[0]) else table.headings(parts.header)
    columns = parts.columns = survey(table, headings, parts)
    if find_platform(table, parts) or not columns:
        return parts
    if "marks" not in said.columns.values() and lacks_marks(columns):
        parts.doubt = Message(
            "The file has what each person answered, but not which answers were right. In Moodle, "
            "download the Grades report. In Google Forms, choose Download responses (.csv)."
        )
        return parts
    keys = table.row(parts.key) if parts.key is not None else [""] * table.width
    known = {one.index for one in columns if in_bank(one.heading) or _has_key(one, keys[one.index])}
    for column in find_items(columns, known):
        column.role = "marks"
    first = columns[0]
    if not first.index and not first.role and first.is_distinct and not identifying(columns):
        first.role = "id"
    if said.turned is None and (why := _questions_in_rows(first, parts.having("marks"))):
        parts.doubt = Message("{why} Or swap rows and columns (--layout turned=yes).", why=why)
    return parts


def _has_key(column: Column, key: str) -> bool:
    """Under a total or an id, the key's row has its own total or its label."""
    if not key or column.role or not column.size:
        return False
    return (
        2 * column.labels > column.size
        or key in column.cells
        or (column.index > 0 and is_label(key) and not to_number(key))
    )


def _questions_in_rows(first: Column, marked: list[Column]) -> Message | None:
    def are_questions(texts: list[str]) -> bool:
        return 2 * sum(bool(_NUMBERED_QUESTION.fullmatch(fold(one))) for one in texts) > len(texts)

    heading = fold(first.heading)
    if first.marks == first.size or heading == "id":
        return None
    if heading in _QUESTIONS_IN_ROWS:
        return Message(
            'The first column is headed "{heading}", so the rows seem to be items. Give each '
            "person a row and each item a column, or use the columns person, item and correct.",
            heading=first.heading,
        )
    if are_questions(list(first.cells)) and not are_questions([one.heading for one in marked]):
        return Message("The rows seem to be items. Give each person a row.")
    return None


def wide_cells(table: Table, parts: Parts) -> Cells:
    """Empty cells are among them only if they count as wrong."""
    items = _items(table, parts)
    if parts.options.no_answer == "wrong":
        check_size(len(table) * len(items))
        everyone = np.arange(len(table), dtype=np.int32)
        columns: list[tuple[Ints, Ints]] = [(everyone, table.column(one.column)) for one in items]
    else:
        columns = [table.filled(item.column) for item in items]
    row, value = (np.concatenate(part) for part in zip(*columns, strict=True))
    item = np.repeat(np.arange(len(items), dtype=np.int32), [len(rows) for rows, _ in columns])
    kept = parts.people[row]
    return Cells(items, row[kept], item[kept], value[kept])


def _items(table: Table, parts: Parts) -> list[FileItem]:
    columns = parts.having("marks")
    if parts.from_platform and not columns:
        raise InvalidError("None of the quiz's questions has a score.")
    if not any(column.size for column in columns):
        raise InvalidError(
            "No column holds marks. Give each item a column with 1 for right, 0 for wrong and "
            "nothing for no answer, or use the three columns person, item and correct."
        )
    if parts.header is None:
        parts.notes.append(
            Message("The file has no header, so its questions are called item1, item2…")
        )
    keys, maxima = (
        [""] * table.width if row is None else table.row(row) for row in (parts.key, parts.maximum)
    )
    # A row of points may stand above plain marks, too.
    in_points = parts.key is None and any(
        one.marks < one.size and to_number(maxima[one.index]) for one in columns
    )
    items = []
    for number, one in enumerate(columns, 1):
        code = f"item{number}" if parts.header is None else one.code or one.heading
        maximum = one.maximum or (to_number(maxima[one.index]) if in_points else None)
        where = table.where(parts.header or 0, one.index)
        items.append(FileItem(code, where, one.index, keys[one.index], maximum))
    why = Message("Type the question's code above its marks.")
    if problems := [Problem(item.where, why) for item in items if not item.code]:
        raise InvalidError("Each question's column needs a heading of its own.", problems=problems)
    return items


def total_notes(table: Table, parts: Parts, cells: Cells, mark: Ints) -> list[Message]:
    """A column of 0s and 1s that the file's own total does not count may be no question."""
    totals = [one for one in parts.columns if not one.role and is_total(one)]
    if len(totals) != 1 or parts.from_platform or parts.having("question"):
        return []
    row, item = cells.row[mark == 1], cells.item[mark == 1]
    excess = np.bincount(row, minlength=len(table)) - table.numbers(totals[0].index)
    right = np.bincount(item, minlength=len(cells.items))
    counted = np.bincount(item, excess[row] < 1, len(right)) > 0
    extra = []
    for index in sorted(np.flatnonzero(~counted & (right > 0)), key=lambda one: -right[one])[:5]:
        if not (excess[rows := row[item == index]] < 1).any():
            excess[rows] -= 1
            extra.append(cells.items[index].code)
    if not extra or np.nan_to_num(excess[parts.people]).any():
        return []
    note = Message(
        'The column "{total}" does not count {names}. If that is no question, leave it out.',
        total=totals[0].heading,
        names=some_of(extra),
    )
    return [note]
