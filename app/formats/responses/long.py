"""A response file with a row for each answer."""

import numpy as np

from app.errors import InvalidError, Problem
from app.formats.person_headings import role_of
from app.formats.responses.cells import to_mark
from app.formats.responses.columns import Column, survey
from app.formats.responses.people import (
    distinct_texts,
    find_people,
    first_places,
    identifying,
    label_columns,
)
from app.formats.responses.shapes import MAX_PROBLEMS, FileItem, Layout, ResponseOptions
from app.formats.tables.cells import fold, words
from app.formats.tables.reading import Table, unread_notes
from app.irt.data import Bools
from app.messages import Message

_ITEM = words(
    "item, item id, item code, item name, item no, item number, question, question id, qid, code,"
    "question code, question no, question number, problem, problem id, task, variable,"
    "content id, exercise id, 問題, 問題ID, 問題番号, 問題コード, 設問, 設問番号, 項目, 項目ID"
)
# In order of preference: beside marks, a column of responses says what was typed or chosen.
_ANSWER = (
    words("correct, is correct, correctness, answered correctly, right, mark, outcome, 正誤, 正否"),
    words("score, scored, auto score, points, result, 得点, 結果, 採点"),
    words(
        "response, resp, answer, chosen, choice, option, selected, value, 解答, 回答, 選択, 正解"
    ),
)


def read_long(table: Table, options: ResponseOptions) -> Layout | None:
    """None if the file is not long."""
    found = _by_headings(table, options) or _by_content(table, options)
    if not found:
        return None
    people, identity, item_column, answer_column, notes = found
    rows = np.flatnonzero(people).astype(np.int32)
    labels = label_columns(identity) or identity
    persons, person_of_row = find_people(table, people, identity, labels, merge=True)
    _check_filled(table, people, identity, Message("Type who gave this answer."))
    _check_filled(table, people, [item_column], Message("Type the question that was answered."))
    codes, item = distinct_texts(table, table.column(item_column.index)[rows], str.strip)
    first_rows = rows[first_places(item)].tolist()
    items = [
        FileItem(code, table.where(row, item_column.index), answer_column.index)
        for code, row in zip(codes, first_rows, strict=True)
    ]
    value = table.column(answer_column.index)[rows]
    return Layout(persons, items, person_of_row, rows, item, value, notes, is_long=True)


Found = tuple[Bools, list[Column], Column, Column, list[Message]]


def _by_headings(table: Table, options: ResponseOptions) -> Found | None:
    for index, row in enumerate(table.top):
        folded = set(map(fold, row))
        if not (folded & _ITEM and any(folded & names for names in _ANSWER)):
            continue
        people = np.arange(len(table)) > index
        if not people.any():
            raise InvalidError("The file has no answers below its header.")
        table.drop_repeats(index, people)
        columns = survey(table, table.headings(index), people, options)
        item = next((column for column in columns if fold(column.heading) in _ITEM), None)
        answers = [one for names in _ANSWER for one in columns if fold(one.heading) in names]
        others = [one for one in columns if one is not item and one not in answers and one.heading]
        if not item or not answers or _is_wide(item, others):
            return None
        # A column of row numbers would make a person of every answer.
        named = identifying([one for one in others if not _numbers_rows(one, others)])
        identity = named or [column for column in others if not column.role][:1]
        if not identity:
            raise InvalidError("No column says who answered. Add one that is headed person.")
        # "Correct" may head the right answer, beside a column of marks.
        answer = next((one for one in answers if 2 * one.marks > one.size), answers[-1])
        unread = [one for one in others + answers if one not in identity and one is not answer]
        notes = unread_notes({column.index: column.heading for column in unread})
        return people, identity, item, answer, notes
    return None


def _is_wide(item: Column, others: list[Column]) -> bool:
    """A wide file may have ids headed "code" and totals headed "score"."""
    marked = sum(one.labels == one.size > 0 and not one.role for one in others)
    return marked > 1 and len(item.cells) == item.size


def _numbers_rows(column: Column, columns: list[Column]) -> bool:
    plain_id = column.role == "serial" or fold(column.heading) == "id"
    return (
        plain_id
        and any(other.role in ("id", "name", "email") for other in columns if other is not column)
        and len(column.cells) == column.size
    )


def _by_content(table: Table, options: ResponseOptions) -> Found | None:
    """Three columns under other headings or none: two that repeat their values, then marks."""
    first = next((index for index, row in enumerate(table.top) if to_mark(row[-1]) is not None), 0)
    if table.width != 3 or not len(table) - first > 3:
        return None
    people = np.arange(len(table)) >= first
    columns = survey(table, [""] * 3, people, options)
    if len(columns) != 3 or 2 * columns[2].marks <= columns[2].size:
        return None
    person, item, answer = columns
    headings = table.top[first - 1] if first else [""] * 3
    repeats = all(len(np.unique(table.column(one)[people])) < people.sum() for one in (0, 1))
    if not repeats or role_of(headings[1]) or any(one.marks == one.size for one in (person, item)):
        return None
    # Under headings like Q1, Q2 and Q3 they are chosen options, or marks with a slip.
    if (
        any(character.isdigit() for character in headings[1])
        or item.labels == item.size == person.labels
    ):
        return None
    note = Message("The three columns were read as person, question and mark.")
    return people, [person], item, answer, [note]


def _check_filled(table: Table, people: Bools, columns: list[Column], why: Message) -> None:
    filled = np.any([table.column(column.index) for column in columns], axis=0)
    if empty := np.flatnonzero(people & ~filled)[:MAX_PROBLEMS].tolist():
        problems = [Problem(table.where(row, columns[0].index), why) for row in empty]
        raise InvalidError("Every answer needs its person and its question.", problems=problems)
