"""A class list, from a file or from pasted text."""

import re
from dataclasses import dataclass

from app.errors import InvalidError, Problem, TooLargeError
from app.formats.person_headings import Role, role_of
from app.formats.tables.cells import (
    DateCell,
    ErrorCell,
    brief,
    fold,
    is_rounded_id,
    plain,
    tidy_id,
    words,
)
from app.formats.tables.reading import Table, read_table, unread_notes
from app.messages import Message
from app.questions.characters import CONTROL

MAX_PEOPLE = 10_000
MAX_COLUMNS = 1000
MAX_NAME_LENGTH = 200

_JAPANESE_OR_CHINESE = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_SAYS_NAME = re.compile("name|名")
_ID = re.compile(r"[^\s0-9]*+[0-9]\S*+")
_NAMING: tuple[Role, ...] = ("name", "last", "first", "email", "id")
_NOT_PEOPLE = words("points possible")  # the second row of a Canvas gradebook


@dataclass(frozen=True)
class RosterEntry:
    name: str
    student_id: str | None
    row: int


@dataclass(frozen=True)
class Roster:
    entries: list[RosterEntry]
    notes: list[Message]


@dataclass(frozen=True)
class _Columns:
    first_row: int
    names: list[int]
    student_id: int | None
    joiner: str | None = None  # None joins a first and a last name in their language's order


def check_roster_size(people: int) -> None:
    if people > MAX_PEOPLE:
        raise TooLargeError("A roster holds at most {limit} people.", limit=MAX_PEOPLE)


def read_pasted_roster(text: str) -> Roster:
    """Names a line each, or cells that were copied from a spreadsheet."""
    return read_roster(text.encode(errors="replace"), "roster", encoding="utf-8")


def read_roster(
    data: bytes, name: str, *, encoding: str | None = None, sheet: str | None = None
) -> Roster:
    table = read_table(
        data, name, encoding=encoding, sheet=sheet, prefer=_by_headings, max_columns=MAX_COLUMNS
    )
    headed = _by_headings(table)
    check_roster_size(len(table) - (headed.first_row if headed else 0))
    columns = headed or _by_content(table)
    entries, problems = [], []
    ids: dict[str, RosterEntry] = {}
    for index in range(columns.first_row, len(table)):
        row = table.row(index)
        entry = _entry(row, columns, int(table.row_numbers[index]))
        if fold(entry.name) in _NOT_PEOPLE:
            continue
        first = ids.setdefault(entry.student_id, entry) if entry.student_id else entry
        if why := _fault(entry, first, row, columns):
            problems.append(Problem(table.where(index), why))
        entries.append(entry)
    if problems:
        raise InvalidError("Some rows of the roster cannot be used.", problems=problems)
    if not entries:
        raise InvalidError("The roster has no names. Give each person a line.")
    return Roster(entries, table.notes + _unread(table, columns))


def _by_headings(table: Table) -> _Columns | None:
    found = []
    for index, row in enumerate(table.top):
        roles: dict[Role | None, int] = {}
        for column, heading in enumerate(row):
            roles.setdefault(role_of(heading), column)
        if "first" in roles and "last" in roles:
            names = [roles["first"], roles["last"]]
        elif "name" in roles and ("first" in roles or "last" in roles):
            names = [roles.get("first", roles["name"]), roles.get("last", roles["name"])]
        else:
            names = [roles[role] for role in _NAMING if role in roles][:1]
        known = len(roles.keys() - {None})
        # Further down, a lone word such as "Student" may be what somebody is called.
        if names and (known > 1 or index == 0 or _SAYS_NAME.search(fold(row[names[0]]))):
            student_id = roles.get("id", _serial_as_id(table, index, roles.get("serial")))
            found.append(
                (known, _Columns(index + 1, names, None if [student_id] == names else student_id))
            )
    return max(found, key=lambda one: one[0])[1] if found else None


def _serial_as_id(table: Table, header: int, column: int | None) -> int | None:
    """Numbers in class serve as ids, unless several classes share the list."""
    if column is None:
        return None
    cells = table.column(column)[header + 1 :].tolist()
    return column if len(set(cells)) == len(cells) else None


def _by_content(table: Table) -> _Columns:
    """Without a header, a column with digits in every cell has the ids, and words are names."""
    rows = [table.row(index) for index in range(len(table))]
    ids, names = [], []
    for column in range(table.width):
        cells = [row[column].strip() for row in rows if row[column]]
        if cells and all(_ID.fullmatch(cell) and "@" not in cell for cell in cells):
            ids += [column] if len(set(cells)) > len(cells) / 2 else []
        elif 3 * len(set(cells)) > len(cells) and not all("@" in cell for cell in cells):
            names.append(column)
    if len(rows) == 1 and len(names) > 2:
        raise InvalidError("The names are all on one line. Give each person a line.")
    names = names[:2] or ids[:1] or [table.width - 1]
    student_id = next((column for column in ids if column not in names), None)
    # "Sato, Ken" on a line stays as it was typed.
    return _Columns(0, names, student_id, ", " if table.delimiter == "," else " ")


def _entry(row: list[str], columns: _Columns, number: int) -> RosterEntry:
    parts = [part for column in columns.names if (part := " ".join(row[column].split()))]
    if columns.joiner is None and _JAPANESE_OR_CHINESE.search("".join(parts)):
        parts.reverse()
    student_id = "" if columns.student_id is None else tidy_id(row[columns.student_id])
    return RosterEntry((columns.joiner or " ").join(parts), student_id or None, number)


def _fault(
    entry: RosterEntry, first: RosterEntry, row: list[str], columns: _Columns
) -> Message | None:
    used = [row[column] for column in (*columns.names, columns.student_id) if column is not None]
    if not entry.name:
        return Message("Type the person's name, or delete the row.")
    if any(isinstance(cell, DateCell | ErrorCell) or is_rounded_id(cell) for cell in used):
        return Message("The spreadsheet has changed a cell. Format it as text and type it again.")
    for text in (entry.name, entry.student_id or ""):
        if len(text) > MAX_NAME_LENGTH or CONTROL.search(text):
            return Message(
                "Keep a name or an id to one line of at most {limit} characters.",
                limit=MAX_NAME_LENGTH,
            )
    if plain(first.name) != plain(entry.name):
        return Message(
            'The id "{id}" is also in row {row}. Give each person their own.',
            id=brief(entry.student_id or ""),
            row=first.row,
        )
    return None


def _unread(table: Table, columns: _Columns) -> list[Message]:
    headings = table.top[columns.first_row - 1] if columns.first_row else [""] * table.width
    unread = {
        column: heading
        for column, heading in enumerate(headings)
        if column not in (*columns.names, columns.student_id) and len(table.filled(column)[0])
    }
    return unread_notes(unread)
