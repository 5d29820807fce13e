"""Tables of item parameters: ours, and those of R's mirt, catR and Concerto."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from hakari.errors import InvalidError, Problem
from hakari.formats.parameter_rows import (
    SUMS_UP,
    UnusableRow,
    convert_row,
    name_columns,
    names_a_model,
    scale_notes,
    scale_of,
)
from hakari.formats.tables.cells import SUMMARY_LABELS, fold, to_number, words
from hakari.formats.tables.reading import Table, read_table
from hakari.irt.models.logistic import Parameters
from hakari.messages import Message

ScaleConstant = Literal["1", "1.7"]

SCALE_QUESTION = Message(
    "The table does not say whether its slopes are for a scale constant D of 1 or of 1.7. Which "
    "was used? catR and Concerto use 1 unless told otherwise."
)

_CODE = (
    words("code, item code, コード, 問題コード"),
    words("item id, item, item name, items, question id, task, 問題ID, 項目ID, 項目, 問題番号"),
    words("id, name, label, 番号"),
)


@dataclass(frozen=True, eq=False)
class ParameterFile:
    """`skipped` lists the rows whose model is not ours."""

    codes: list[str]
    parameters: Parameters
    skipped: list[Problem]
    notes: list[Message]


@dataclass(frozen=True)
class ParameterColumns:
    """A header's index, the column of each parameter that it names, and of the codes."""

    header: int
    columns: Mapping[str, int]
    code: int | None
    scale: float | None  # the constant D that the slopes go with, if the columns tell

    @property
    def roles(self) -> dict[int, str]:
        named = {**self.columns, "code": self.code}
        return {column: role for role, column in named.items() if column is not None}


@dataclass
class ParameterRows:
    """Each code with its a, b and c, on our metric, and the rows that gave none."""

    values: list[tuple[str, float, float, float | None]] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)


def is_parameter_table(
    data: bytes, name: str, *, encoding: str | None = None, sheet: str | None = None
) -> bool:
    """Whether a file holds parameters rather than responses."""
    return find_parameter_columns(_read(data, name, encoding, sheet, top_only=True)) is not None


def read_parameters(
    data: bytes,
    name: str,
    *,
    scale_constant: ScaleConstant | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> ParameterFile:
    """A table's parameters on our metric. It raises if the table's own metric is not known."""
    table = _read(data, name, encoding, sheet)
    if (found := find_parameter_columns(table)) is None:
        raise InvalidError('"{name}" needs the columns code, a and b.', name=name)
    if (scale := float(scale_constant) if scale_constant else found.scale) is None:
        raise InvalidError("{why} Give it as the scale_constant option.", why=SCALE_QUESTION)
    rows = read_parameter_rows(table, found, scale)
    if rows.errors or not rows.values:
        problems = rows.errors or rows.skipped
        raise InvalidError('"{name}" has rows that cannot be used.', name=name, problems=problems)
    codes, a, b, c = zip(*rows.values, strict=True)
    parameters = Parameters(np.array(a), np.array(b), np.array([one or 0.0 for one in c]))
    return ParameterFile(list(codes), parameters, rows.skipped, table.notes + rows.notes)


def _read(
    data: bytes, name: str, encoding: str | None, sheet: str | None, *, top_only: bool = False
) -> Table:
    return read_table(
        data,
        name,
        encoding=encoding,
        sheet=sheet,
        prefer=find_parameter_columns,
        spaces=True,
        top_only=top_only,
    )


def find_parameter_columns(table: Table) -> ParameterColumns | None:
    for index, row in enumerate(table.top):
        if not names_a_model(name_columns(row)):
            continue
        headings = table.headings(index) if 0 in name_columns(row).values() else row
        columns, below = name_columns(headings), table.top[index + 1 :]
        code = _code_column(headings, below)
        ours = (
            code is not None and fold(headings[code]) in _CODE[0] and columns.keys() >= {"a", "b"}
        )
        numbers = {to_number(cells[column]) for cells in below for column in columns.values()}
        # A response file's items may be called a and b, or P1 and P2.
        if numbers <= {None, 0, 1, -99} and not (ours or columns.keys() >= {"a1", "d"}):
            return None
        by_letter = ours and fold(headings[columns["b"]]) == "b"
        return ParameterColumns(index, columns, code, scale_of(columns, ours=by_letter))
    return None


def _code_column(headings: list[str], rows: list[list[str]]) -> int | None:
    folded = [fold(heading) for heading in headings]
    for names in _CODE:
        for index, heading in enumerate(folded):
            cells = [row[index] for row in rows]
            if heading in names and (heading != "task" or len(set(cells)) == len(cells)):
                return index
    return 0 if folded[0] in ("", "x", "unnamed0") else None  # R's row names


def read_parameter_rows(
    table: Table, found: ParameterColumns, scale: float, *, for_bank: bool = False
) -> ParameterRows:
    """A bank takes only an a up to 10 and a b within ±10."""
    rows = ParameterRows(notes=scale_notes(scale))
    if found.code is None:
        rows.notes.append(
            Message("The table has no codes, so its questions are called item1, item2…")
        )
    seen = set()
    for number, index in enumerate(range(found.header + 1, len(table)), 1):
        row = table.row(index)
        code = f"item{number}" if found.code is None else row[found.code].strip()
        try:
            if not code or code in seen:
                raise UnusableRow(Message("Give the question a code of its own."), found.code)
            if fold(code) in SUMMARY_LABELS and index >= len(table) - 3:
                raise UnusableRow(SUMS_UP)
            seen.add(code)
            a, b, c = convert_row(row, found.columns, scale)
            if for_bank and max(a, abs(b)) > 10:
                raise UnusableRow(Message("A bank takes an a up to 10, and a b from -10 to 10."))
            rows.values.append((code, a, b, c))
        except UnusableRow as fault:
            problems = rows.skipped if fault.column is None else rows.errors
            problems.append(Problem(table.where(index, fault.column), fault.why))
    return rows
