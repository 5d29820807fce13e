"""A response file with a row for each person and a column for each item."""

import re
from collections.abc import Callable, Container
from itertools import pairwise

import numpy as np

from hakari.errors import InvalidError, Problem
from hakari.formats.responses.people import identifying
from hakari.formats.responses.platforms import find_platform, lacks_marks
from hakari.formats.responses.types import (
    Cells,
    Column,
    FileItem,
    Parts,
    ResponseOptions,
    check_size,
)
from hakari.formats.roster import role_of
from hakari.formats.tables.answers import is_label, is_no_answer, letter_positions, to_mark
from hakari.formats.tables.cells import SUMMARY_LABELS, brief, fold, to_number, words
from hakari.formats.tables.layout import Layout
from hakari.formats.tables.reading import TOP_ROWS, Table, some_of
from hakari.irt.data import Ints
from hakari.messages import Message

_QUESTIONS_IN_ROWS = words(
    "item, items, item id, question, questions, question id, q, 問題, 問題番号, 設問, 項目"
)
_NUMBERED_QUESTION = re.compile(r"(q|question|item|problem|問|問題|設問)[0-9].*|第[0-9]+問")

_KEY = words(
    "key, keys, answer key, answer, answers, correct answer, correct answers, correct, solution,"
    "gabarito, clave, 正解, 正答, 解答, 模範解答, 答え"
)
_MAXIMUM = words("maximum, max points, max score, max marks, points possible, out of, 配点, 満点")
ROW_LABELS = _KEY | _MAXIMUM | SUMMARY_LABELS  # of rows that are no one's
_LABEL_COLUMNS = 4

_TOTAL = re.compile(
    r"total|percent|average|合計|小計|総合|平均|^(sum|summe|score|rawscore|numbercorrect|得点|計|正答数)$"
)


def find_wide(
    table: Table,
    given: Layout,
    options: ResponseOptions,
    in_bank: Callable[[str], object],
    max_marks: int,
) -> Parts:
    parts = _find_rows(table, given, options, max_marks)
    headings = [""] * table.width
    if parts.header is not None:
        row = table.top[parts.header]
        headings = row if role_of(row[0]) else table.headings(parts.header)
    parts.describe_columns(table, headings)
    if find_platform(table, parts) or not (columns := parts.columns):
        return parts
    if "marks" not in given.columns.values() and lacks_marks(columns):
        parts.doubt = Message(
            "The file has what each person answered, but not which answers were right. In Moodle, "
            "download the Grades report. In Google Forms, choose Download responses (.csv)."
        )
        return parts
    keys = table.row(parts.key) if parts.key is not None else [""] * table.width
    known = {one.index for one in columns if in_bank(one.heading) or _has_key(one, keys[one.index])}
    for column in _find_items(columns, known):
        column.role = "marks"
    first = columns[0]
    if not first.index and not first.role and first.is_distinct and not identifying(columns):
        first.role = "id"
    if given.turned is None and _has_questions_in_rows(first, parts.having("marks")):
        parts.doubt = Message(
            "The rows seem to be items. Swap rows and columns, or confirm that they are people."
        )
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


def _has_questions_in_rows(first: Column, marked: list[Column]) -> bool:
    def are_questions(texts: list[str]) -> bool:
        return 2 * sum(bool(_NUMBERED_QUESTION.fullmatch(fold(one))) for one in texts) > len(texts)

    heading = fold(first.heading)
    if first.is_binary or heading == "id":
        return False
    return heading in _QUESTIONS_IN_ROWS or (
        are_questions(list(first.cells)) and not are_questions([one.heading for one in marked])
    )


def wide_cells(table: Table, parts: Parts) -> Cells:
    """The cells of the items' columns, with empty ones only if they count as wrong."""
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
        note = Message("The file has no header, so its questions are called item1, item2…")
        parts.notes.append(note)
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
    totals = [one for one in parts.columns if not one.role and _is_total(one)]
    if len(totals) != 1 or parts.from_platform or parts.having("question") or mark.max() > 1:
        return []
    row, item = cells.row[mark == 1], cells.item[mark == 1]
    excess = np.bincount(row, minlength=len(table)) - table.map_column(
        totals[0].index, to_number, float
    )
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


def _find_rows(table: Table, given: Layout, options: ResponseOptions, max_marks: int) -> Parts:
    found, first = _find_header(table.top, max_marks)
    if (header := given.header_in(table, found)) != found:
        first = (found or 0) if header is None else header + 1
    parts = Parts(options, header, np.arange(len(table)) >= first, max_marks)
    if header is not None:
        above = [index for index in range(header) if _is_bare_key(table.top[index])]
        parts.key = above[-1] if above else None
        table.drop_header_copies(header, parts.people)
    for index in sorted({*range(len(table.top)), *range(len(table))[-TOP_ROWS:]} - {header}):
        _read_label(table, index, parts, first)
    return parts


def _find_header(top: list[list[str]], max_marks: int) -> tuple[int | None, int]:
    """The header's index, and that of the first row after it. A title above is much narrower."""
    filled = [[cell for cell in row if cell] for row in top]
    widest = max(map(len, filled))
    wide = [
        index
        for index, cells in enumerate(filled)
        if (2 * len(cells) > widest or _is_data(cells, max_marks))
        and _label(top[index]) not in _KEY
    ] or [0]
    data = (
        index
        for index in wide
        if _is_data(filled[index], max_marks) and not _is_above_header(filled, index)
    )
    first_data = next(data, len(top))
    # A header has many distinct cells, while other rows repeat a few answers.
    before = [index for index in wide if index < first_data]
    if not before:
        return None, first_data
    header = max(before, key=lambda index: (_variety(filled[index]), len(filled[index])))
    return header, header + 1


def _is_data(cells: list[str], max_marks: int) -> bool:
    answers = sum(to_mark(cell, max_marks) is not None or is_no_answer(cell) for cell in cells)
    names = role_of(cells[0]) and _label(cells) not in SUMMARY_LABELS
    return 2 * answers >= len(cells) and not names and not _counts_up(cells)


def _is_above_header(filled: list[list[str]], index: int) -> bool:
    """A row like 1, 1, 2 that comes first, above a row of names, holds a key or points."""
    below = filled[index + 1] if index + 1 < len(filled) else []
    is_first = not any(len(cells) > len(filled[index]) for cells in filled[:index])
    return is_first and len(below) >= len(filled[index]) and _variety(below) >= len(below) > 1


def _counts_up(cells: list[str]) -> bool:
    numbers = [number for cell in cells if (number := to_number(cell)) is not None]
    steps = {after - before for before, after in pairwise(numbers)}
    return steps == {1} and numbers[-1] > 1


def _variety(cells: list[str]) -> float:
    return sum(_name_weight(cell) for cell in set(cells))


def _name_weight(cell: str) -> float:
    if to_mark(cell) is not None or is_no_answer(cell):
        return 0
    if role_of(cell):
        return 2
    return 0.5 if is_label(cell) or to_number(cell) is not None else 1


def _label(row: list[str]) -> str:
    """The word that names a row, if it stands before the row's other cells."""
    return fold(next((cell for cell in row[:_LABEL_COLUMNS] if cell), ""))


def _is_bare_key(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    labels = sum(is_label(cell) or to_mark(cell) is not None for cell in cells)
    short = all(len(letter_positions(cell) or ()) < 6 and len(cell) < 12 for cell in cells[1:])
    numbering = len(cells) > 4 and _counts_up(cells)
    return labels > 1 and 2 * labels > len(cells) and short and not numbering


def _read_label(table: Table, index: int, parts: Parts, first: int) -> None:
    row = table.row(index)
    label = _label(row)
    text = next(filter(None, row))
    if label in _KEY and _is_labelled_key(table, index, first):
        parts.key = index
    elif label in _MAXIMUM:
        parts.maximum = index
    elif label in SUMMARY_LABELS and parts.people[index]:
        note = Message('The row "{label}" was left out, as it is no one\'s.', label=brief(text))
        parts.notes.append(note)
    else:
        return
    parts.people[index] = False


def _is_labelled_key(table: Table, index: int, first: int) -> bool:
    """Key is a surname too, and "correct" a mark."""
    row = table.row(index)
    label, *cells = filter(None, row)
    if index >= first and to_mark(label) is not None:
        column = [one[row.index(label)] for one in table.top[first:] if one[row.index(label)]]
        if 3 * sum(to_mark(cell) is not None for cell in column) > 2 * len(column):
            return False
    numbers = {to_number(cell) for cell in cells}
    if numbers & {0, 1} and numbers <= {0, 1, None}:
        return index <= first and to_number(cells[0]) is not None
    return bool(cells) and (index <= first + 1 or index == len(table) - 1)


def holds_answers(table: Table) -> bool:
    """Whether a sheet is more likely the answers than a cover or a list of names."""
    cells = [cell for row in table.top for cell in row if cell]
    return 4 * sum(to_mark(cell) is not None or is_label(cell) for cell in cells) > len(cells)


def _find_items(columns: list[Column], known: Container[int]) -> list[Column]:
    """The items' columns. Those in `known` are a bank's or have a key.

    It errs towards too many, since a cell that is not an answer then raises an error.
    """
    candidates = [
        column
        for column in columns
        if (column.index in known and not (column.index == 0 and column.role in ("id", "name")))
        or not (column.role or _is_total(column))
    ]
    if (
        candidates
        and candidates[0].index not in known
        and _holds_ids(candidates[0], candidates[1:])
    ):
        candidates = candidates[1:]
    marked = [column for column in candidates if _holds_marks(column)]
    lettered = [column for column in candidates if 2 * column.labels > column.size]
    pure = sum(column.marks == column.size for column in marked)
    core = {*marked, *(column for column in candidates if column.index in known)}
    if len(lettered) > 2 * pure:
        core.update(lettered)
    if not core:
        return []
    patterns = {column.pattern for column in core} - {""}
    places = [column.index for column in candidates if column in core or column.pattern in patterns]
    spanned = [column for column in candidates if places[0] <= column.index <= places[-1]]
    if not any(column.heading for column in columns):
        return spanned
    # An item that nobody answered is kept, so that it can be reported.
    inside = {column for column in spanned if column.size}
    return [
        column for column in candidates if column in inside or (column.heading and not column.size)
    ]


def _is_total(column: Column) -> bool:
    return may_head_total(column.heading) and not column.is_binary


def may_head_total(heading: str) -> bool:
    return bool(_TOTAL.search(fold(heading)))


def _holds_marks(column: Column) -> bool:
    if not column.marks:
        return False
    others = [text for text in column.cells if to_mark(text) is None]
    # Totals and ids have their 0s and 1s as well, among other numbers.
    stray_words = column.marks > len(others) / 2 and all(to_number(one) is None for one in others)
    return 2 * column.marks >= column.size or (stray_words and column.labels <= column.marks)


def _holds_ids(first: Column, others: list[Column]) -> bool:
    if not others or not first.is_distinct:
        return False
    if not first.heading and any(column.heading for column in others):
        return True  # R and pandas leave their row names without one
    alike = first.pattern and any(column.pattern == first.pattern for column in others)
    return not first.is_binary and not alike
