"""Which part of a table holds what: as a user gives it, and as a preview shows it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from hakari.errors import InvalidError, Problem, field_error
from hakari.formats.tables.cells import brief, column_index, column_letter, plain
from hakari.formats.tables.reading import MAX_COLUMNS, Table
from hakari.messages import Message

# What a reader can take a column for: each role's name in a layout, and its label on a page.
Roles = Mapping[str, str]

IGNORE = "ignore"  # a role of every reader

_SHOWN_ROWS = 5  # below the header
_SHOWN_COLUMNS = 200
_SPAN = re.compile(r"([a-z]{1,3})(?:[-:]([a-z]{1,3}))?")
_ROW = re.compile(r"[0-9]{1,8}")


@dataclass(frozen=True)
class Layout:
    """Spelled as in "header=2,turned=no,A=question,B-E=option". What it omits is detected."""

    header: int | None = None  # its row as a spreadsheet numbers it, or 0 if there is none
    turned: bool | None = None  # rows and columns change places before the table is read
    columns: Mapping[int, str] = field(default_factory=dict)

    def __str__(self) -> str:
        parts = [] if self.header is None else [f"header={self.header or 'none'}"]
        if self.turned is not None:
            parts.append(f"turned={'yes' if self.turned else 'no'}")
        ordered = enumerate(sorted(self.columns))
        for (role, _), run in groupby(ordered, lambda at: (self.columns[at[1]], at[1] - at[0])):
            first, *rest = (column_letter(column) for _, column in run)
            parts.append(f"{'-'.join([first, *rest[-1:]])}={role}")
        return ",".join(parts)

    def header_in(self, table: Table, found: int | None) -> int | None:
        """The index of the header row that was given, or else `found`. None if there is none."""
        if not self.header:
            return found if self.header is None else None
        numbers = table.row_numbers[: len(table.top)].tolist()
        if self.header not in numbers:
            why = Message("Row {row} is empty, or too far down to be the header.", row=self.header)
            raise field_error("layout", why)
        return int(numbers.index(self.header))

    def apply(self, found: Mapping[int, str], table: Table) -> dict[int, str]:
        """Each column's role. A role that is given leaves the columns that it was found in."""
        given = set(self.columns.values())
        roles = {column: role for column, role in found.items() if role not in given}
        roles |= self.columns
        return {at: roles[at] for at in sorted(roles) if roles[at] != IGNORE and at < table.width}


def parse_layout(text: str | None, roles: Roles | None = None) -> Layout:
    """Without `roles`, a column may have any."""
    layout = Layout()
    columns: dict[int, str] = {}
    for part in re.sub(r" ?([=:-]) ?", r"\1", plain(text or "")).replace(",", " ").split():
        name, _, value = part.partition("=")
        if name == "header" and (value == "none" or _ROW.fullmatch(value)):
            layout = replace(layout, header=0 if value == "none" else int(value))
        elif name == "turned" and value in ("", "yes", "no"):
            layout = replace(layout, turned=value != "no")
        elif (span := _span(name)) and (roles is None or value == IGNORE or value in roles):
            columns |= dict.fromkeys(span, value)
        else:
            why = Message(
                '"{part}" is no part of a layout. Write header=2 or header=none, turned=yes, and '
                "columns as in A=ROLE or B-E=ROLE, with commas between them. The roles: {roles}.",
                part=brief(part),
                roles=", ".join([*(roles or ()), IGNORE]),
            )
            raise field_error("layout", why)
    return replace(layout, columns=columns)


def _span(letters: str) -> range:
    if not (ends := _SPAN.fullmatch(letters)):
        return range(0)
    return range(column_index(ends[1]), min(column_index(ends[2] or ends[1]) + 1, MAX_COLUMNS))


@dataclass(frozen=True)
class Preview:
    """The layout that a table was read with, and its first rows, as data that can be stored."""

    layout: str  # whole, so that it reads the table in the same way again
    header: int
    turned: bool
    roles: dict[str, str]
    columns: dict[str, str]  # each shown column's letter and role
    rows: list[tuple[int, list[str]]]  # each one's number, and its cells in those columns
    sheet: str | None
    sheets: list[str]


def preview_of(
    table: Table, header: int | None, columns: Mapping[int, str], roles: Roles
) -> Preview:
    """`header` is an index into the table. A column that has no role is left out."""
    number = 0 if header is None else int(table.row_numbers[header])
    used = {at: columns.get(at, IGNORE) for at in table.used_columns()} | dict(columns)
    shown = sorted(used)[:_SHOWN_COLUMNS]
    top = table.top[: 2 * _SHOWN_ROWS if header is None else header + 1 + _SHOWN_ROWS]
    return Preview(
        str(Layout(number, table.turned, used)),
        number,
        table.turned,
        {IGNORE: Message("Leave out"), **roles},
        {column_letter(column): used[column] for column in shown},
        [
            (int(table.row_numbers[index]), [brief(row[column]) for column in shown])
            for index, row in enumerate(top)
        ],
        table.sheet,
        table.sheets,
    )


class OptionAdvice(Problem):
    """Names an option to the command's or a program's user. A page has a field for it instead."""


@dataclass(frozen=True)
class LayoutAdvice(OptionAdvice):
    """Gives the layout to edit."""

    layout: str


class LayoutError(InvalidError):
    """The table cannot be read as it was taken, or could be read in another way too."""

    def __init__(self, why: str, preview: Preview, faults: Sequence[Problem] = ()) -> None:
        advice = Message(
            "To say what is where, edit this and give it as the layout option (--layout): "
            '"{layout}". The roles: {roles}.',
            layout=preview.layout,
            roles=", ".join(preview.roles),
        )
        super().__init__(why, problems=[*faults, LayoutAdvice("layout", advice, preview.layout)])
        self.preview = preview
        self.faults = [fault for fault in faults if not isinstance(fault, OptionAdvice)]
