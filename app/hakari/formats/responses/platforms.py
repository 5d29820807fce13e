"""The quiz reports of Moodle, Canvas, and Google's and Microsoft's Forms, known by their shape."""

import re
from itertools import pairwise

import numpy as np

from hakari.formats.responses.people import identifying, made_distinct
from hakari.formats.responses.types import Column, Parts
from hakari.formats.tables.answers import is_no_answer
from hakari.formats.tables.cells import fold, to_number, words
from hakari.formats.tables.reading import Table
from hakari.messages import Message
from hakari.questions.characters import normal

_OUT_OF = re.compile(r"(\D.{0,80}?)( ?)/ ?([0-9]+([.,][0-9]+)?)")
_FORMS_CELL = re.compile(r"(?:--|-?[0-9.,]+) / ([0-9.,]+)")
_CANVAS_QUESTION = re.compile(r"([0-9]+):(?:\s(.+))?", re.S)
_POINTS = words("points, puntos, pontos, punti, Punkte, punten, 点数")
_TIMESTAMP = words("timestamp, タイムスタンプ")
_FIRST_RESPONSE = words("response 1, 解答 1")
_NEW_QUIZZES = words(
    "item id, item type, earned points, status, submitted, elapsed time, section ids, section "
    "names, section sis ids, number of correct, number of incorrect, no response, points "
    "possible, overall score"
)

Scores = dict[Column, tuple[str, float]]  # each column of scores, its question and its maximum


def find_platform(table: Table, parts: Parts) -> bool:
    """If the file is such a report, gives its columns their roles."""
    columns = parts.columns
    found = {"Google Forms": _google_forms(columns), "Microsoft Forms": _microsoft_forms(columns)}
    found["Canvas"] = _canvas(columns) or _new_quizzes(columns)
    system = next(filter(found.get, found), "Moodle")
    if not (scores := found.get(system) or _moodle(table, parts)):
        return False
    scored = [column for column, (_, maximum) in scores.items() if maximum > 0]
    codes = [" ".join(scores[column][0].split()) for column in scored]
    for column in columns:
        addresses = ["@" in text for text in column.cells]
        if column in scores or column.heading in codes:  # a scored question may be called "Name"
            column.role = None
        elif not column.role and addresses and all(addresses):
            column.role = "email"
        elif system == "Microsoft Forms" and column.role == "email" and not any(addresses):
            column.role = None  # "anonymous", in the form's language
    if system == "Microsoft Forms" and fold(columns[0].heading) == "id":
        columns[0].role = "attempt"  # it numbers the responses, not the people
    # Two questions may have one title, but not one number.
    codes = codes if system == "Moodle" else made_distinct(codes)
    for column, code in zip(scored, codes, strict=True):
        column.role, column.code, column.maximum = "marks", code, scores[column][1]
    if system == "Moodle" and not identifying(columns):  # in a language that we do not know
        for column, role in zip(columns, ("last", "first"), strict=False):
            column.role = column.role if column in scores else role
    parts.from_platform = True
    note = Message(
        "This is a {system} quiz. Only the scores of its questions were read.", system=system
    )
    parts.notes.insert(0, note)
    return True


def lacks_marks(columns: list[Column]) -> bool:
    """Whether it is a report of unmarked answers, where TRUE or 1 would pass for a mark."""
    if any(fold(column.heading) in _FIRST_RESPONSE for column in columns):  # Moodle's responses
        return any(_OUT_OF.fullmatch(column.heading) for column in columns)
    is_linked_sheet = bool(columns) and fold(columns[0].heading) in _TIMESTAMP
    totals = (
        one for one in columns[1:3] if one.size and all(map(_FORMS_CELL.fullmatch, one.cells))
    )
    return is_linked_sheet and any(totals)


def _google_forms(columns: list[Column]) -> Scores:
    """A question has the columns "X", "X [Score]" with cells like "1.00 / 1", "X [Feedback]"."""
    maxima = {}
    for column in columns:
        cells = [_FORMS_CELL.fullmatch(text.strip()) for text in column.cells]
        if column.heading.endswith("]") and cells and all(cells):
            maxima[column] = max(to_number(cell[1]) or 0 for cell in cells if cell)
    return {one: (one.heading.rpartition("[")[0], most) for one, most in maxima.items()}


def _microsoft_forms(columns: list[Column]) -> Scores:
    """A question has the columns "X", "Points - X" and "Feedback - X", and no stated maximum."""
    headings = {fold(column.heading) for column in columns}
    found = {}
    for column in columns:
        word, _, title = column.heading.partition(" - ")
        if column.size and title and fold(word) in _POINTS and fold(title) in headings:
            found[column] = (title, _highest(column))
    return found


def _canvas(columns: list[Column]) -> Scores:
    """A question has a column headed "123: X", and then one that is headed by its points.

    X is empty if the question is a picture.
    """
    found: Scores = {}
    for asked, scored in pairwise(columns):
        question = _CANVAS_QUESTION.fullmatch(asked.heading)
        if question and (maximum := to_number(scored.heading)) is not None:
            found[scored] = (question[2] or question[1], maximum)
    return found


def _new_quizzes(columns: list[Column]) -> Scores:
    """Canvas's New Quizzes give a question the columns "ItemType", "X" and "EarnedPoints"."""
    headings = [fold(column.heading) for column in columns]
    scores = [at for at, heading in enumerate(headings) if heading == "earnedpoints"]
    usual = {at - 1 for at in scores if headings[at - 2] == "itemtype"}  # a title may be "Name"
    titles = [
        at
        for at, heading in enumerate(headings)
        if heading not in _NEW_QUIZZES and (columns[at].role in (None, "other") or at in usual)
    ]
    if {at - 1 for at in scores} <= set(titles):  # in Canvas's own order
        titles = [at - 1 for at in scores]
    # All scores have one heading, so they can be named only if they alternate with the titles.
    pairs = list(zip(titles, scores, strict=False))
    alternate = len(titles) == len(scores) and all(max(a) < min(b) for a, b in pairwise(pairs))
    names = [columns[at].heading for at in titles] if alternate else [""] * len(scores)
    return {
        columns[at]: (name or f"item{number}", _highest(columns[at]))
        for number, (at, name) in enumerate(zip(scores, names, strict=True), 1)
        if "itemtype" in headings
    }


def _highest(column: Column) -> float:
    return max(filter(None, map(to_number, column.cells)), default=1)


def _moodle(table: Table, parts: Parts) -> Scores:
    """Headings are "Grade/9.00" and then "Q. 1 /1.00", each with its maximum."""
    columns, people, scored = parts.columns, parts.people, {}
    for column in columns:
        heading = " ".join(normal("NFKC", column.heading).split())
        if (match := _OUT_OF.fullmatch(heading)) and (match[2] or match[4]):
            scored[column] = (match[1], to_number(match[3]) or 0)
    numbered = {column: found for column, found in scored.items() if found[0][-1].isdigit()}
    others = [column for column in columns if column not in scored]
    # Marks under other headings would be lost.
    if not numbered or any(one.size == one.marks > 0 for one in others if not one.role):
        return {}
    others = [column for column in others if column.index < next(iter(scored)).index]
    if total := next((column for column in scored if column not in numbered), None):
        parts.unfinished = table.map_column(total.index, is_no_answer, bool)
    if total and len(others) > 3:
        # An attempt has a state and a start. A row of averages has only its label.
        empty = [table.map_column(one.index, is_no_answer, bool) for one in others[1:20]]
        described = ~np.all(empty, axis=0)
        if (people & described).any() and (people & ~described).any():
            people &= described
            parts.notes.append(Message("The rows of averages were left out."))
    return numbered
