"""Which rows of a wide response file are its header, its key and its people's."""

from itertools import pairwise

import numpy as np

from hakari.formats.person_headings import role_of
from hakari.formats.questions.option_labels import is_label, letter_positions
from hakari.formats.responses.cells import is_no_answer, to_mark
from hakari.formats.responses.shapes import Parts, ResponseOptions
from hakari.formats.tables.cells import SUMMARY_LABELS, brief, fold, to_number, words
from hakari.formats.tables.layout import Layout
from hakari.formats.tables.reading import TOP_ROWS, Table
from hakari.messages import Message

_KEY = words(
    "key, keys, answer key, answer, answers, correct answer, correct answers, correct, solution,"
    "gabarito, clave, 正解, 正答, 解答, 模範解答, 答え"
)
_MAXIMUM = words("maximum, max points, max score, max marks, points possible, out of, 配点, 満点")
_LABEL_COLUMNS = 4


def find_rows(table: Table, said: Layout, options: ResponseOptions) -> Parts:
    found, first = _find_header(table.top)
    if (header := said.header_in(table, found)) != found:
        first = (found or 0) if header is None else header + 1
    rows = Parts(options, header, np.arange(len(table)) >= first)
    if header is not None:
        above = [index for index in range(header) if _is_bare_key(table.top[index])]
        rows.key = above[-1] if above else None
        table.drop_repeats(header, rows.people)
    for index in sorted({*range(len(table.top)), *range(len(table))[-TOP_ROWS:]} - {header}):
        _read_label(table, index, rows, first)
    return rows


def _find_header(top: list[list[str]]) -> tuple[int | None, int]:
    """The header's index, and that of the first row after it. A title above is much narrower."""
    filled = [[cell for cell in row if cell] for row in top]
    widest = max(map(len, filled))
    wide = [
        index
        for index, cells in enumerate(filled)
        if (2 * len(cells) > widest or _is_data(cells)) and _label(top[index]) not in _KEY
    ] or [0]
    data = (index for index in wide if _is_data(filled[index]) and not _tops_header(filled, index))
    first_data = next(data, len(top))
    # A header names many different things, where other rows repeat a few answers.
    before = [index for index in wide if index < first_data]
    if not before:
        return None, first_data
    header = max(before, key=lambda index: (_variety(filled[index]), len(filled[index])))
    return header, header + 1


def _is_data(cells: list[str]) -> bool:
    answers = sum(to_mark(cell) is not None or is_no_answer(cell) for cell in cells)
    names = role_of(cells[0]) and _label(cells) not in SUMMARY_LABELS
    return 2 * answers >= len(cells) and not names and not _counts_up(cells)


def _tops_header(filled: list[list[str]], index: int) -> bool:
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


def _read_label(table: Table, index: int, rows: Parts, first: int) -> None:
    row = table.row(index)
    label = _label(row)
    text = next(filter(None, row))
    if label in _KEY and _is_labelled_key(table, index, first):
        rows.key = index
    elif label in _MAXIMUM:
        rows.maximum = index
    elif label in SUMMARY_LABELS and rows.people[index]:
        note = Message('The row "{label}" was left out, as it is no one\'s.', label=brief(text))
        rows.notes.append(note)
    else:
        return
    rows.people[index] = False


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
