"""The seconds that each answer of a response file took, from a table of their own."""

import math
import re

import numpy as np

from hakari.errors import InvalidError, Problem
from hakari.formats.responses.long import QUESTION
from hakari.formats.responses.people import distinct_texts, made_distinct
from hakari.formats.responses.types import MAX_PROBLEMS, ResponseFile
from hakari.formats.roster import role_of
from hakari.formats.tables.answers import is_no_answer
from hakari.formats.tables.cells import fold, plain, tidy_id, to_number, words
from hakari.formats.tables.reading import Table
from hakari.irt.data import Floats, Ints
from hakari.messages import Message

_SECONDS = words("seconds, secs, time, duration, response time, time taken, rt, 秒, 秒数, 解答時間")
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):([0-5]\d(?:\.\d+)?)")


def read_seconds(table: Table, file: ResponseFile) -> Floats:
    """(n_answers,), with NaN where there is no time.

    The table has a column for each item, or a row for each answer with a column headed "seconds".
    Of two times for one answer the first counts.
    """
    # Exact codes come last, and so win over those that only resemble a heading.
    codes = {spell(code): at for spell in (fold, str) for at, code in enumerate(file.items)}

    def item_of(text: str) -> int:
        return codes.get(text.strip(), codes.get(fold(text) or text, -1))

    for header in range(len(table.top)):
        headings = table.headings(header)
        question, times = (
            next((at for at, one in enumerate(headings) if fold(one) in names), None)
            for names in (QUESTION, _SECONDS)
        )
        columns = [at for at, heading in enumerate(headings) if item_of(heading) >= 0]
        if 2 * len(columns) > min(len(file.items), table.width):
            item = np.array([[item_of(headings[at])] for at in columns])
            break
        if question is not None and times is not None:
            columns, item = [times], table.map_column(question, item_of, int)[None, header + 1 :]
            break
    else:
        raise InvalidError(
            "The times need a column for each question, headed as in the answers, or the columns "
            "person, item and seconds."
        )
    others = [at for at in table.used_columns() if at not in columns]
    person = _people(table, header, others, file, by_row=item.shape[1] == 1)
    seconds = _times(table, header, columns)
    given = (person >= 0) & (item >= 0) & (seconds > 0)
    responses = file.responses
    cell, first = np.unique((person * responses.n_items + item)[given], return_index=True)
    wanted = responses.person * np.int64(responses.n_items) + responses.item
    if not np.isin(wanted, cell).any():
        raise InvalidError("None of the times belongs to an answer. Check the ids and the codes.")
    at = cell.searchsorted(wanted).clip(max=len(cell) - 1)
    return np.where(cell[at] == wanted, seconds[given][first][at], np.nan)


def _people(
    table: Table, header: int, columns: list[int], file: ResponseFile, by_row: bool
) -> Ints:
    """Each row's person, or −1: by the column that names most of them, or else in order."""
    labels, places = file.listed_persons or (file.persons, np.arange(len(file.persons)))
    known = {label: person for person, label in enumerate(file.persons)}
    best, most, has_ids = None, 0, False
    for column in columns:
        texts, cells = distinct_texts(table, table.column(column)[header + 1 :], tidy_id)
        role = role_of(table.headings(header)[column])
        has_ids |= role in ("id", "name", "email")
        if by_row and role == "name":  # namesakes are numbered as in the answers
            texts, cells = made_distinct([texts[one] for one in cells]), np.arange(len(cells))
        is_label = role in ("id", "name", "email") or not by_row or len(texts) == len(cells)
        count = len(known.keys() & texts) * is_label
        if count > most and 2 * count > len(texts):
            best, most = np.array([known.get(text, -1) for text in texts])[cells], count
    if best is not None:
        return best
    if has_ids or not by_row:
        raise InvalidError("The times are for other people than the answers. Use the same ids.")
    rows: Ints = np.arange(len(table) - header - 1)
    if len(rows) < len(labels):  # a row with no times at all is not in the table
        rows = table.row_numbers[header + 1 :] - table.row_numbers[header] - 1
    if (count := int(rows.max(initial=-1)) + 1) != len(labels):
        raise InvalidError(
            "The times have {count} rows and the answers {people}. Give both the same rows, or a "
            "column of ids.",
            count=count,
            people=len(labels),
        )
    person = np.full(len(labels), -1)
    person[places] = np.arange(len(places))
    return person[rows]


def _times(table: Table, header: int, columns: list[int]) -> Floats:
    """(n_columns, n_rows)."""
    cells = np.array([table.column(column)[header + 1 :] for column in columns])
    used, values = np.flatnonzero(np.bincount(cells.ravel())), np.zeros(len(table.texts))
    values[used] = [_to_seconds(table.texts[one]) for one in used.tolist()]
    seconds: Floats = values[cells]
    if len(faults := np.argwhere(seconds.T < 0)):
        why = Message("Type the seconds, such as 75 or 1:15, or leave the cell empty.")
        places = (table.where(header + 1 + row, columns[at]) for row, at in faults[:MAX_PROBLEMS])
        raise InvalidError(
            "Times that cannot be read: {count}.",
            count=len(faults),
            problems=[Problem(where, why) for where in places],
        )
    return seconds


def _to_seconds(text: str) -> float:
    """Below 0 if it is not a time."""
    if is_no_answer(text):
        return math.nan
    if clock := _CLOCK.fullmatch(plain(text)):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    seconds = to_number(text)
    return -1 if seconds is None else seconds
