"""A bank as a spreadsheet that can be imported again, and the template to fill in."""

from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from app.errors import Problem
from app.formats.item_types import Export
from app.formats.tables.writing import (
    CSV_TYPE,
    SHEET_TYPES,
    XLSX_MAX_CHARACTERS,
    XLSX_TYPE,
    SheetFormat,
    write_csv,
    write_table,
    write_xlsx,
)
from app.messages import Message
from app.questions.item import Item

_BEFORE = ("code", "kind", "topic", "stem")
_AFTER = (
    *("tolerance", "explanation", "difficulty", "a", "b", "c", "se_a", "se_b", "provisional"),
    *("shuffle", "case_sensitive", "wildcards", "text_format"),
)
_OPTIONS = [f"option {letter}" for letter in "ABCD"]
_TEMPLATE_HEADER = ["code", "topic", "question", *_OPTIONS, "answer", "explanation", "difficulty"]
_TEMPLATE_ROWS = [
    ["", "algebra", "Solve $2x = 6$.", "2", "3", "4", "12", "B", "Divide both sides by 2.", "easy"],
    ["", "numbers", "Choose all the primes.", "2", "9", "11", "15", "A, C", "", "medium"],
    ["", "numbers", "What is $1 - \\frac{1}{4}$?", "", "", "", "", "0.75", "", "easy"],
    ["", "geometry", "Every square is a rhombus.", "", "", "", "", "true", "", "hard"],
    ["", "geometry", "What is a polygon with six sides called?", "", "", "", "", "hexagon", "", ""],
]


def write_question_csv(items: Sequence[Item], title: str) -> Export:
    return Export(write_csv(*_as_table(items)), CSV_TYPE, "csv")


def write_question_xlsx(items: Sequence[Item], title: str) -> Export:
    header, rows = _as_table(items)
    why = Message(
        "The question was left out, as it has a text or an image that is too large for a cell. "
        "CSV and JSON can hold it."
    )
    fitting, losses = [], []
    for item, row in zip(items, rows, strict=True):
        if any(isinstance(cell, str) and len(cell) > XLSX_MAX_CHARACTERS for cell in row):
            losses.append(Problem(item.code, why))
        else:
            fitting.append(row)
    data = write_xlsx({"questions": (header, fitting)}, text_columns=True)
    return Export(data, XLSX_TYPE, "xlsx", losses)


def question_template(format: SheetFormat) -> Export:
    """A table with one example of each kind of question."""
    data = write_table(format, "questions", _TEMPLATE_HEADER, _TEMPLATE_ROWS, text_columns=True)
    return Export(data, SHEET_TYPES[format], format)


def _as_table(items: Sequence[Item]) -> tuple[list[str], list[list[Any]]]:
    count = max([4, *(len(item.options) for item in items)])
    # Letters give out before Z: "option S" reads as "options".
    labels = ascii_uppercase[:count] if count <= 18 else [str(n + 1) for n in range(count)]
    header = [*_BEFORE, *(f"option {label}" for label in labels), "answer", *_AFTER]
    return header, [_as_row(item, labels) for item in items]


def _as_row(item: Item, labels: Sequence[str]) -> list[Any]:
    texts = [option.text for option in item.options]
    right = [label for label, option in zip(labels, item.options, strict=False) if option.correct]
    # Answers are a line each. Marking takes any run of spaces for one, a line break too.
    answers = [answer.replace("\n", " ") for answer in item.answers]
    return [
        *(getattr(item, name) for name in _BEFORE),
        *texts,
        *[None] * (len(labels) - len(texts)),
        ", ".join(right) or "\n".join(answers),
        *(getattr(item, name) for name in _AFTER),
    ]
