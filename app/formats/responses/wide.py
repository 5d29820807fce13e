"""A response file with a row for each person and a column for each item."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from app.errors import InvalidError, Problem
from app.formats.option_labels import is_label
from app.formats.person_headings import role_of
from app.formats.responses.columns import Column, find_items, survey
from app.formats.responses.people import find_people, identifying, label_columns
from app.formats.responses.platforms import Platform, find_platform
from app.formats.responses.rows import Rows, find_rows
from app.formats.responses.shapes import FileItem, Layout, ResponseOptions, check_size
from app.formats.tables.cells import brief, fold, to_number, words
from app.formats.tables.reading import Table, column_letter
from app.irt.data import Bools, Ints
from app.messages import Message

_ITEMS_IN_ROWS = words("item, items, item id, question, questions, question id, 問題, 設問, 項目")


def read_wide(table: Table, options: ResponseOptions, in_bank: Callable[[str], object]) -> Layout:
    rows = find_rows(table)
    if not rows.people.any():
        raise InvalidError("The file has no answers below its header.")
    columns = survey(table, _headings(table, rows), rows.people, options)
    if platform := find_platform(table, columns, rows.people):
        return _read_platform(table, rows, platform, options)
    keys = table.row(rows.key) if rows.key is not None else [""] * table.width
    known = {
        column.index
        for column in columns
        if in_bank(column.heading) or _has_key(column, keys[column.index])
    }
    item_columns = find_items(columns, known)
    taken = set(item_columns)
    others = [column for column in columns if column.size and column not in taken]
    items = _describe_items(table, rows, item_columns, keys)
    identity = identifying(others) or _unnamed_ids(others)
    labels = label_columns(identity) or identity
    if left_out := [column for column in others if column not in labels]:
        names = ", ".join(brief(one.heading) or column_letter(one.index) for one in left_out[:20])
        rows.notes.append(
            Message("These columns were not read as questions: {names}.", names=names)
        )
    merge = options.repeats != "all"
    persons, person_of_row = find_people(table, rows.people, identity, labels, merge=merge)
    cells = _cells(table, items, rows.people, options)
    return Layout(persons, items, person_of_row, *cells, rows.notes)


def _headings(table: Table, rows: Rows) -> list[str]:
    if rows.header is None:
        return [""] * table.width
    headings = table.top[rows.header]
    if fold(headings[0]) in _ITEMS_IN_ROWS:
        raise InvalidError(
            'The first column is headed "{heading}", so the rows seem to be items. Give each '
            "person a row and each item a column, or use the columns person, item and correct.",
            heading=headings[0].strip(),
        )
    return headings if role_of(headings[0]) else table.headings(rows.header)


def _has_key(column: Column, key: str) -> bool:
    """Under a total or an id, the key's row has its own total or its label."""
    if not key or column.role or not column.size:
        return False
    return (
        2 * column.labels > column.size
        or key in column.cells
        or (column.index > 0 and is_label(key) and not to_number(key))
    )


def _describe_items(
    table: Table, rows: Rows, columns: list[Column], keys: list[str]
) -> list[FileItem]:
    if not any(column.size for column in columns):
        raise InvalidError(
            "No column holds marks. Give each item a column with 1 for right, 0 for wrong and "
            "nothing for no answer, or use the three columns person, item and correct."
        )
    if rows.header is None:
        rows.notes.append(
            Message("The file has no header, so its questions are called item1, item2…")
        )
        columns = [replace(one, heading=f"item{number}") for number, one in enumerate(columns, 1)]
    maxima = table.row(rows.maximum) if rows.maximum is not None else [""] * table.width
    items = [
        FileItem(one.heading, table.where(rows.header or 0, one.index), one.index, keys[one.index])
        for one in columns
    ]
    _check_codes(items)
    # A row of points may stand above plain marks, too.
    if rows.key is None and any(
        one.marks < one.size and to_number(maxima[one.index]) for one in columns
    ):
        for item in items:
            item.maximum = to_number(maxima[item.column])
    return items


def _check_codes(items: list[FileItem]) -> None:
    problems, seen = [], set()
    for item in items:
        if not item.code:
            why = Message("Type the question's code above its marks.")
            problems.append(Problem(item.where, why))
        elif item.code in seen:
            why = Message('"{code}" heads another column too.', code=brief(item.code))
            problems.append(Problem(item.where, why))
        seen.add(item.code)
    if problems:
        raise InvalidError("Each question's column needs a heading of its own.", problems=problems)


def _unnamed_ids(others: list[Column]) -> list[Column]:
    first = others[0] if others else None
    if first and first.index == 0 and not first.role and len(first.cells) == first.size:
        return [first]
    return []


def _read_platform(
    table: Table, rows: Rows, platform: Platform, options: ResponseOptions
) -> Layout:
    items = [
        FileItem(code, table.where(rows.header or 0, one.index), one.index, maximum=maximum)
        for one, (code, maximum) in platform.items.items()
    ]
    if not items:
        raise InvalidError("None of the quiz's questions has a score.")
    _check_codes(items)
    cells = _cells(table, items, rows.people, options)
    labels = [column for column in platform.identity if column.role == "id"][:1]
    persons, person_of_row = find_people(
        table, rows.people, platform.identity, labels, merge=options.repeats != "all"
    )
    notes = platform.notes + rows.notes
    return Layout(
        persons,
        items,
        person_of_row,
        *cells,
        notes,
        from_platform=True,
        unfinished=platform.unfinished,
    )


def _cells(
    table: Table, items: list[FileItem], people: Bools, options: ResponseOptions
) -> tuple[Ints, Ints, Ints]:
    """The row, item and value of each cell. Empty ones matter only if they count as wrong."""
    if options.no_answer == "wrong":
        check_size(len(table) * len(items))
        everyone = np.arange(len(table), dtype=np.int32)
        columns: list[tuple[Ints, Ints]] = [(everyone, table.column(one.column)) for one in items]
    else:
        columns = [table.filled(item.column) for item in items]
    row, value = (np.concatenate(part) for part in zip(*columns, strict=True))
    item = np.repeat(np.arange(len(items), dtype=np.int32), [len(rows) for rows, _ in columns])
    kept = people[row]
    return row[kept], item[kept], value[kept]
