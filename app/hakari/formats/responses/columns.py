"""Which columns of a wide response file are items."""

import re
from collections.abc import Container

import numpy as np

from hakari.formats.person_headings import role_of
from hakari.formats.questions.option_labels import is_label
from hakari.formats.responses.cells import is_no_answer, to_mark
from hakari.formats.responses.shapes import Column, Parts, listed
from hakari.formats.tables.cells import fold, plain, to_number
from hakari.formats.tables.reading import Table, column_letter

_SAMPLE = 500  # of its commonest texts say what a column is. Marking checks every cell.
_TOTAL = re.compile(
    r"total|percent|average|合計|小計|総合|平均|^(sum|summe|score|rawscore|numbercorrect|得点|計|正答数)$"
)


def survey(table: Table, headings: list[str], parts: Parts) -> list[Column]:
    """A description of each column that is not to be ignored."""
    ignored, missing = listed(parts.options.ignore), listed(parts.options.missing)
    named = {plain(heading) for heading in headings}
    kinds: dict[int, tuple[bool, bool, bool]] = {}
    columns = []
    for index, heading in enumerate(headings):
        if plain(heading) in ignored or column_letter(index).lower() in ignored - named:
            continue
        rows, values = table.filled(index)
        values = values[parts.people[rows]]
        column = Column(index, heading.strip(), role_of(heading))
        distinct, counts = np.unique(values, return_counts=True)
        sample = np.argsort(-counts, kind="stable")[:_SAMPLE]
        for value, count in zip(distinct[sample].tolist(), counts[sample].tolist(), strict=True):
            text = table.texts[value]
            if value not in kinds:
                absent = is_no_answer(text) or plain(text) in missing
                kinds[value] = absent, to_mark(text) is not None, is_label(text)
            absent, mark, label = kinds[value]
            if not absent:
                column.cells[text] += count
                column.marks += count * mark
                column.labels += count * (mark or label)
        columns.append(column)
    return columns


def find_items(columns: list[Column], known: Container[int]) -> list[Column]:
    """The items' columns. Those in `known` are a bank's or have a key.

    Taking too many is the safe side, since a cell that is no answer is then an error.
    """
    open_ = [
        column
        for column in columns
        if (column.index in known and not (column.index == 0 and column.role in ("id", "name")))
        or not (column.role or is_total(column))
    ]
    if open_ and open_[0].index not in known and _holds_ids(open_[0], open_[1:]):
        open_ = open_[1:]
    marked = [column for column in open_ if _holds_marks(column)]
    lettered = [column for column in open_ if 2 * column.labels > column.size]
    pure = sum(column.marks == column.size for column in marked)
    core = {*marked, *(column for column in open_ if column.index in known)}
    if len(lettered) > 2 * pure:
        core.update(lettered)
    if not core:
        return []
    patterns = {column.pattern for column in core} - {""}
    places = [column.index for column in open_ if column in core or column.pattern in patterns]
    spanned = [column for column in open_ if places[0] <= column.index <= places[-1]]
    if not any(column.heading for column in columns):
        return spanned
    # An item that nobody answered is kept, so that it can be reported.
    inside = {column for column in spanned if column.size}
    return [column for column in open_ if column in inside or (column.heading and not column.size)]


def is_total(column: Column) -> bool:
    return column.marks < column.size and bool(_TOTAL.search(fold(column.heading)))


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
    return first.marks < first.size and not alike
