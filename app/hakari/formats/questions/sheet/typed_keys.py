"""The key of a row whose answer is typed, with numbers as a spreadsheet shows them."""

import math
import re
from typing import Any

from hakari.errors import InvalidError
from hakari.formats.parameters import UnusableRow
from hakari.formats.questions.sheet.rows import QuestionRow
from hakari.formats.tables.cells import (
    NumberCell,
    plain,
    to_number,
)
from hakari.messages import Message
from hakari.questions.numbers import is_number_key, parse_key

_THOUSANDS_OR_DECIMAL = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_ASKS_FOR_PERCENT = re.compile(r"[%％]|per ?cent|パーセント|百分率", re.IGNORECASE)


def typed_answer(row: QuestionRow) -> dict[str, Any]:
    """The kind and key of a question that has no options."""
    answers = [line.strip() for line in row.key.split("\n") if line.strip()]
    if row.kind == "expression":
        return {
            "kind": row.kind,
            "answers": answers,
            "form": plain(row.field("form")) or None,
        }
    if row.kind != "text" and "[[" in row.key and row.field("variables"):
        return {"kind": "number", "answers": answers, "tolerance": row.number("tolerance")}
    cells = [row.cells[column] for column in row.columns.keys if row.kind != "text"]
    numbers = {str(cell): cell for cell in cells if isinstance(cell, NumberCell)}
    answers = [_as_key(row, numbers[one]) if one in numbers else one for one in answers]
    if row.kind == "text" or (row.kind != "number" and not all(map(_is_number, answers))):
        return {"kind": "text", "answers": answers}
    tolerance = row.number("tolerance") or 0.0
    percents = [answer for answer in answers if plain(answer).endswith("%")]
    if plain(row.field("tolerance")).endswith("%") and not percents:
        why = Message("Type how far an answer may be from the key, as a number without %.")
        raise UnusableRow(why, row.columns.fields["tolerance"])
    keys = []
    for answer in answers:
        if answer in percents and (share := to_number(answer)) is not None:
            keys += _percent_keys(row, answer, share, tolerance)
        else:
            keys.append(answer if row.columns.is_ours else _with_point(row, answer))
    try:
        for key in keys:
            parse_key(key)
    except InvalidError as error:
        raise UnusableRow(error.message, row.columns.keys[0]) from None
    raw: dict[str, Any] = {"kind": "number", "answers": keys}
    return raw | {"tolerance": tolerance} if "tolerance" in row.columns.fields else raw


def _as_key(row: QuestionRow, cell: NumberCell) -> str:
    """A key shown as £3.50 is the number 3.50."""
    key = cell.bare()
    if (number := to_number(key)) is not None and not math.isclose(number, cell.value):
        why = Message(
            "The key is {key}, as the sheet shows it. The cell holds {value}.",
            key=key,
            value=f"{cell.value:.15g}",
        )
        row.note(why)
    return key


def _with_point(row: QuestionRow, answer: str) -> str:
    """1,5 as 1.5. What 1,500 and 1.500 are shows only in how the file was saved."""
    if unsure := _THOUSANDS_OR_DECIMAL.fullmatch(answer):
        if unsure[1] == "." and row.table.has_decimal_commas:
            why = Message(
                '"{key}" could be in thousands, as the file has decimal commas. Type it with '
                "a decimal comma, or with no separator.",
                key=answer,
            )
            raise UnusableRow(why, row.columns.keys[0])
        if not row.table.has_decimal_commas:
            return answer
    return answer if to_number(answer) is None else answer.replace(",", ".")


def _percent_keys(row: QuestionRow, answer: str, share: float, tolerance: float) -> list[str]:
    keys = [f"{share:.15g}"]
    # Examinees are told to leave out the sign, and to type 25 if asked for a percentage.
    if _ASKS_FOR_PERCENT.search(row.field("question")):
        keys.append(f"{share * 100:.15g}" + (f" ± {tolerance * 100:.15g}" if tolerance else ""))
    note = Message('The key "{key}" was read as: {keys}.', key=answer, keys=", ".join(keys))
    row.note(note)
    return keys


def _is_number(text: str) -> bool:
    return is_number_key(text) or to_number(text) is not None
