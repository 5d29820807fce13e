"""A response file with a row for each answer."""

import numpy as np

from hakari.errors import InvalidError, Problem
from hakari.formats.responses.people import distinct_texts, first_indices, identifying
from hakari.formats.responses.types import (
    MAX_PROBLEMS,
    Cells,
    Column,
    FileItem,
    Parts,
    ResponseOptions,
)
from hakari.formats.tables.answers import to_mark
from hakari.formats.tables.cells import fold, words
from hakari.formats.tables.layout import Layout
from hakari.formats.tables.reading import Table
from hakari.messages import Message

QUESTION = words(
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
_CHOSEN = _ANSWER[-1] - words("value, 正解")


def find_long(
    table: Table, given: Layout, options: ResponseOptions, max_marks: int
) -> Parts | None:
    """None if the file is not long."""
    at = {role: column for column, role in given.columns.items() if column < table.width}
    header = next((index for index, row in enumerate(table.top) if is_header(row)), None)
    if not (is_known := header is not None):
        if "question" not in at and table.width != 3:
            return None
        marked = [to_mark(row[at.get("marks", -1)], max_marks) is not None for row in table.top]
        header = marked.index(True) - 1 if any(marked) and not marked[0] else None
    header = given.header_in(table, header)
    people = np.arange(len(table)) > (-1 if header is None else header)
    parts = Parts(options, header, people, max_marks)
    headings = [""] * table.width if header is None else table.headings(header)
    if header is not None:
        table.drop_header_copies(header, parts.people)
    parts.describe_columns(table, headings)
    question = _by_headings(parts.columns) if is_known else _by_content(table, parts)
    is_kept = question and question.index not in given.columns
    return parts if is_kept or "question" in at else None


def is_header(row: list[str]) -> bool:
    folded = set(map(fold, row))
    return bool(folded & QUESTION) and any(folded & names for names in _ANSWER)


def _by_headings(columns: list[Column]) -> Column | None:
    """Gives the columns their roles, and returns the questions'."""
    question = next((one for one in columns if fold(one.heading) in QUESTION), None)
    answers = [one for names in _ANSWER for one in columns if fold(one.heading) in names]
    others = [one for one in columns if one is not question and one not in answers and one.heading]
    if not question or not answers:
        return None
    # A wide file may have ids headed "code" and totals headed "score".
    if (
        question.is_distinct
        and sum(one.labels == one.size > 0 for one in others if not one.role) > 1
    ):
        return None
    named = [one for one in others if one.role in ("id", "name", "email")]
    for one in others:  # a column of row numbers would make a person of every answer
        if (one.role == "serial" or fold(one.heading) == "id") and set(named) - {one}:
            one.role = "other" if one.is_distinct else one.role
    if not identifying(others) and (unknown := [one for one in others if not one.role]):
        unknown[0].role = "id"
    # "Correct" may head the right answer, beside a column of marks.
    answer = next((one for one in answers if 2 * one.marks > one.size), answers[-1])
    question.role, answer.role = "question", "marks"
    return question


def _by_content(table: Table, parts: Parts) -> Column | None:
    """Three columns under other headings or none: two that repeat their values, then marks."""
    if len(parts.columns) != 3 or (count := parts.people.sum()) < 4:
        return None
    person, question, answer = parts.columns
    if (
        2 * answer.marks <= answer.size
        or question.role
        or any(len(np.unique(table.column(one)[parts.people])) == count for one in (0, 1))
        or any(one.is_binary for one in (person, question))
        # Under headings like Q1, Q2 and Q3 they are chosen options, or marks with a typing error.
        or question.pattern
        or question.labels == question.size == person.labels
    ):
        return None
    person.role, question.role, answer.role = "id", "question", "marks"
    parts.notes.append(Message("The three columns were read as person, question and mark."))
    return question


def long_cells(table: Table, parts: Parts) -> Cells:
    questions, answers = parts.having("question"), parts.having("marks")
    if not (identity := identifying(parts.columns)):
        raise InvalidError("No column says who answered. Add one that is headed person.")
    if len(questions) > 1 or len(answers) != 1:
        raise InvalidError(
            "With a row for each answer, take one column for the question and one for the marks."
        )
    for columns, why in (
        (identity, Message("Type who gave this answer.")),
        (questions, Message("Type the question that was answered.")),
    ):
        filled = np.any([table.column(column.index) for column in columns], axis=0)
        if empty := np.flatnonzero(parts.people & ~filled)[:MAX_PROBLEMS].tolist():
            problems = [Problem(table.where(row, columns[0].index), why) for row in empty]
            raise InvalidError("Every answer needs its person and its question.", problems=problems)
    question, answer = questions[0].index, answers[0].index
    rows = np.flatnonzero(parts.people).astype(np.int32)
    codes, item = distinct_texts(table, table.column(question)[rows], str.strip)
    items = [
        FileItem(code, table.where(row, question), answer)
        for code, row in zip(codes, rows[first_indices(item)].tolist(), strict=True)
    ]
    return Cells(items, rows, item, table.column(answer)[rows])


def chosen_column(parts: Parts) -> Column | None:
    """The one that says, beside the marks, what was chosen or typed."""
    unread = (
        one for one in parts.columns if not one.role and one.size and parts.having("question")
    )
    return next((one for one in unread if fold(one.heading) in _CHOSEN), None)
