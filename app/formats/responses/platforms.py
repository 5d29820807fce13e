"""The quiz reports of Moodle, Canvas, and Google's and Microsoft's Forms, known by their shape."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from app.errors import InvalidError
from app.formats.responses.cells import is_no_answer
from app.formats.responses.columns import Column
from app.formats.responses.people import identifying, made_distinct
from app.formats.tables.cells import fold, to_number, words
from app.formats.tables.reading import Table
from app.irt.data import Bools
from app.messages import Message
from app.questions.characters import normal

_OUT_OF = re.compile(r"(\D.{0,80}?)( ?)/ ?([0-9]+([.,][0-9]+)?)")
_FORMS_CELL = re.compile(r"(?:--|-?[0-9.,]+) / ([0-9.,]+)")
_CANVAS_QUESTION = re.compile(r"[0-9]+:\s(.+)", re.S)
_POINTS = words("points, puntos, pontos, punti, Punkte, punten, 点数")
_TIMESTAMP = words("timestamp, タイムスタンプ")
_FIRST_RESPONSE = words("response 1, 解答 1")

Scores = dict[Column, tuple[str, float]]  # each column of scores, its question and its maximum


@dataclass(eq=False)
class Platform:
    """The items' columns, and the columns that tell people apart."""

    items: Scores
    identity: list[Column]
    unfinished: Bools | None = None
    notes: list[Message] = field(default_factory=list)


def find_platform(table: Table, columns: list[Column], people: Bools) -> Platform | None:
    """None for any other file. Rows of averages are taken out of `people`."""
    platform = (
        _google_forms(columns)
        or _microsoft_forms(columns)
        or _canvas(columns)
        or _moodle(table, columns, people)
    )
    if not platform and _lacks_marks(columns):
        raise InvalidError(
            "The file has what each person answered, but not which answers were right. In Moodle, "
            "download the Grades report. In Google Forms, choose Download responses (.csv)."
        )
    return platform


def _lacks_marks(columns: list[Column]) -> bool:
    """There, an answer of TRUE or 1 would pass for a mark."""
    if any(fold(column.heading) in _FIRST_RESPONSE for column in columns):  # Moodle's responses
        return any(_OUT_OF.fullmatch(column.heading) for column in columns)
    is_linked_sheet = bool(columns) and fold(columns[0].heading) in _TIMESTAMP
    totals = (
        one for one in columns[1:3] if one.size and all(map(_FORMS_CELL.fullmatch, one.cells))
    )
    return is_linked_sheet and any(totals)


def _identity(others: list[Column]) -> list[Column]:
    for column in others:
        if not column.role and column.size and all("@" in text for text in column.cells):
            column.role = "email"
    return identifying(others)


def _google_forms(columns: list[Column]) -> Platform | None:
    """A question has the columns "X", "X [Score]" with cells like "1.00 / 1", "X [Feedback]"."""
    maxima = {}
    for column in columns:
        cells = [_FORMS_CELL.fullmatch(text.strip()) for text in column.cells]
        if column.heading.endswith("]") and cells and all(cells):
            maxima[column] = max(to_number(cell[1]) or 0 for cell in cells if cell)
    found = {one: (one.heading.rpartition("[")[0], most) for one, most in maxima.items()}
    return _titled("Google Forms", found, columns)


def _microsoft_forms(columns: list[Column]) -> Platform | None:
    """A question has the columns "X", "Points - X" and "Feedback - X", and no stated maximum."""
    headings = {fold(column.heading) for column in columns}
    found = {}
    for column in columns:
        word, _, title = column.heading.partition(" - ")
        if column.size and title and fold(word) in _POINTS and fold(title) in headings:
            found[column] = (title, max(filter(None, map(to_number, column.cells)), default=1))
    return _titled("Microsoft Forms", found, columns)


def _canvas(columns: list[Column]) -> Platform | None:
    """A question has a column headed "123: X", and then one that is headed by its points."""
    found = {}
    for asked, scored in pairwise(columns):
        question = _CANVAS_QUESTION.fullmatch(asked.heading)
        if question and (maximum := to_number(scored.heading)) is not None:
            found[scored] = (question[1], maximum)
    return _titled("Canvas", found, columns)


def _titled(system: str, found: Scores, columns: list[Column]) -> Platform | None:
    if not found:
        return None
    scored = [column for column, (_, maximum) in found.items() if maximum > 0]
    codes = made_distinct([" ".join(found[column][0].split()) for column in scored])
    items = {column: (code, found[column][1]) for column, code in zip(scored, codes, strict=True)}
    # A scored question may be called "Name" too.
    others = [one for one in columns if one not in found and one.heading not in codes]
    note = Message(
        "This is a {system} quiz. Only the scores of its questions were read.", system=system
    )
    return Platform(items, _identity(others), notes=[note])


def _moodle(table: Table, columns: list[Column], people: Bools) -> Platform | None:
    """Headings are "Grade/9.00" and then "Q. 1 /1.00", each with its maximum."""
    scored = {}
    for column in columns:
        heading = " ".join(normal("NFKC", column.heading).split())
        if (match := _OUT_OF.fullmatch(heading)) and (match[2] or match[4]):
            scored[column] = (match[1], to_number(match[3]) or 0)
    numbered = {column: found for column, found in scored.items() if found[0][-1].isdigit()}
    if not numbered:
        return None
    first = min(column.index for column in scored)
    others = [column for column in columns if column.index < first]
    if any(one.size == one.marks > 0 for one in columns if one not in scored and not one.role):
        return None  # marks under other headings would be lost
    notes = [Message("This is a Moodle grades report. Names and e-mail addresses were not kept.")]
    total = next((column for column in scored if column not in numbered), None)
    if total and len(others) > 3:
        # An attempt has a state and a start. A row of averages has only its label.
        described = np.sum([_has_value(table, column) for column in others[1:20]], axis=0) > 0
        if (people & described).any() and (people & ~described).any():
            people &= described
            notes.append(Message("The rows of averages were left out."))
    unfinished = ~_has_value(table, total) if total else None
    items = {column: found for column, found in numbered.items() if found[1]}
    return Platform(items, _identity(others) or others[:2], unfinished, notes)


def _has_value(table: Table, column: Column) -> Bools:
    values, inverse = np.unique(table.column(column.index), return_inverse=True)
    return np.array([not is_no_answer(table.texts[value]) for value in values.tolist()])[inverse]
