"""The one reader of tables: CSV and its kin, XLSX, XLS and ODS."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, count
from typing import Any

import numpy as np

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.tables.cells import NumberCell, Picture, brief, column_letter
from hakari.formats.tables.delimited import (
    find_delimiter,
    needs_no_parser,
    split_cells,
    split_rows,
    unescape_formula,
)
from hakari.formats.text import decode
from hakari.irt.data import Bools, Ints
from hakari.messages import Message

MAX_ROWS = 10_000_000
MAX_COLUMNS = 16_384
MAX_CELLS = 250_000_000
TOP_ROWS = 30  # a header is looked for among these

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table)", re.IGNORECASE)
_WITH_DECIMAL_COMMA = re.compile(r"-?[0-9]+,[0-9]+")


@dataclass(eq=False)
class Table:
    """The rows that hold anything. A cell is an index into `texts`, whose first is the empty one.

    So a million marks take little memory, and each distinct text is interpreted only once.
    """

    texts: list[str]
    row_numbers: Ints  # as a spreadsheet shows them
    width: int
    _starts: Ints  # of each row, in the two arrays of filled cells
    _columns: Ints
    _values: Ints
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)  # all of the workbook's that hold anything
    turned: bool = False
    encoding: str | None = None
    delimiter: str | None = None
    notes: list[Message] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def row(self, index: int) -> list[str]:
        row = [""] * self.width
        span = slice(self._starts[index], self._starts[index + 1])
        filled = zip(self._columns[span].tolist(), self._values[span].tolist(), strict=True)
        for column, value in filled:
            row[column] = self.texts[value]
        return row

    @cached_property
    def top(self) -> list[list[str]]:
        return [self.row(index) for index in range(min(len(self), TOP_ROWS))]

    @cached_property
    def has_decimal_commas(self) -> bool:
        """Whether it has semicolons between its cells, and commas in its numbers."""
        return self.delimiter == ";" and any(map(_WITH_DECIMAL_COMMA.fullmatch, self.texts))

    @cached_property
    def pictures_by_row(self) -> dict[int, list[Picture]]:
        """Each picture under every row that it covers, or else under the row above it.

        It keeps its source only if it covers just one, since otherwise its row is in doubt.
        """
        # Imported here: a table of numbers should not wait for Markdown and Pillow.
        from hakari.questions.markup.checks import MAX_IMAGES

        found: dict[int, list[Picture]] = defaultdict(list)
        for one in self.pictures:
            ends = [one.top, max(one.top, one.bottom) + 1]
            first, end = np.searchsorted(self.row_numbers, ends, side="right").tolist()
            for row in range(min(first, end - 1), end):
                if len(found[row]) <= MAX_IMAGES:
                    found[row].append(one if end - first == 1 else one._replace(source=None))
        return found

    def headings(self, index: int) -> list[str]:
        """A header row, moved right if it is R's, which has no cell above the row names."""
        row = self.row(index)
        if row[0] and not row[-1] and self.width > 1 and row[-2]:
            names = self.column(0)[index + 1 :]
            ends = np.count_nonzero(self.column(self.width - 1))
            sure = self.delimiter == " " or (len(names) > 2 and not self.sheet)
            if sure and len(np.unique(names)) == len(names) == ends:
                return ["", *row[:-1]]
        return row

    def drop_header_copies(self, header: int, rows: Bools) -> None:
        """Clear in `rows` the copies of the header, which concatenated files have."""
        copies = np.arange(len(self))
        for column in range(self.width):
            if len(copies) > 1:
                cells = self.column(column)
                copies = copies[cells[copies] == cells[header]]
        if not all(len(heading) < 2 for heading in self.row(header)):
            rows[copies] = False

    def filled(self, column: int) -> tuple[Ints, Ints]:
        """The rows in which the column holds something, and what, as indices into `texts`."""
        rows, values, starts = self._by_column
        span = slice(starts[column], starts[column + 1])
        return rows[span], values[span]

    def column(self, column: int) -> Ints:
        """Every row's cell, as an index into `texts`."""
        rows, values = self.filled(column)
        cells = np.zeros(len(self), np.int32)
        cells[rows] = values
        return cells

    def map_column(self, column: int, convert: Callable[[str], Any], dtype: type) -> Any:
        """An array of every row's converted cell. Each distinct text is converted once."""
        values, inverse = np.unique(self.column(column), return_inverse=True)
        return np.array([convert(self.texts[one]) for one in values.tolist()], dtype)[inverse]

    def tally(self, cells: Ints) -> tuple[Ints, Ints]:
        """The distinct ones among these cells, in order, and how often each comes."""
        if len(cells) < len(self.texts):
            return np.unique(cells, return_counts=True)
        counts = np.bincount(cells)
        return np.flatnonzero(counts), counts[counts > 0]

    def used_columns(self) -> list[int]:
        return np.flatnonzero(np.diff(self._by_column[2])).tolist()

    def turn(self) -> "Table":
        """The transposed table. `where` still names the cells of the file."""
        width = int(self.row_numbers[-1])
        if width > MAX_COLUMNS:
            raise TooLargeError("A table is turned only up to {limit} rows.", limit=MAX_COLUMNS)
        rows, values, starts = self._by_column
        used = np.flatnonzero(np.diff(starts))
        return replace(
            self,
            row_numbers=used + 1,
            width=width,
            _starts=np.append(starts[used], len(rows)),
            _columns=(self.row_numbers[rows] - 1).astype(np.int16),
            _values=values,
            turned=True,
            pictures=[Picture(one.column, one.column, one.top) for one in self.pictures],
        )

    def where(self, row: int, column: int | None = None) -> Message:
        number = int(self.row_numbers[row])
        if self.turned:
            if column is None:
                return Message("column {column}", column=column_letter(number - 1))
            number, column = column + 1, number - 1
        if column is None:
            return Message("row {row}", row=number)
        letter = column_letter(column)
        return Message("row {row}, column {column} (cell {column}{row})", row=number, column=letter)

    @cached_property
    def _by_column(self) -> tuple[Ints, Ints, Ints]:
        order = np.argsort(self._columns, kind="stable")
        rows = np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self._starts))
        starts = np.searchsorted(self._columns[order], np.arange(self.width + 1, dtype=np.int16))
        return rows[order], self._values[order], starts


def some_of(names: Sequence[str]) -> str:
    """The first of these, for a message, with a count of the rest."""
    named, rest = ", ".join(map(brief, names[:20])), len(names) - 20
    return Message("{names} and {count} more", names=named, count=rest) if rest > 0 else named


def unread_notes(headings: Mapping[int, str]) -> list[Message]:
    """A note that names these columns, if there are any."""
    names = [heading.strip() or column_letter(column) for column, heading in headings.items()]
    note = Message("These columns were not read: {names}.", names=some_of(names))
    return [note] if names else []


def read_table(
    data: bytes,
    name: str,
    encoding: str | None = None,
    sheet: str | None = None,
    *,
    turned: bool | None = None,
    prefer: Callable[[Table], object] = bool,
    spaces: bool = False,
    max_columns: int = MAX_COLUMNS,
    top_only: bool = False,
) -> Table:
    """A file's table: the sheet named, or else the first that `prefer` takes, or else the first.

    `spaces` is for tables of numbers, whose cells may have only spaces between them. With
    `top_only`, a text file is read little further than its header could be.
    """
    if data.startswith(_WORKBOOK_STARTS):
        tables = _read_sheets(data, sheet)
    else:
        text, encoding = decode(data, encoding)
        if _MARKUP.match(text):
            raise InvalidError(
                '"{name}" is a web page or XML. Open it in a spreadsheet program, and save it as '
                "XLSX or CSV.",
                name=name,
            )
        tables = [_read_text(text, encoding, find_delimiter(text, spaces=spaces), top_only)]
    if not (tables := [table for table in tables if len(table)]):
        raise InvalidError('"{name}" is empty.', name=name)
    table = next(filter(prefer, tables), tables[0]) if len(tables) > 1 else tables[0]
    table.sheets = [one.sheet for one in tables if one.sheet]
    others = [name for name in table.sheets if name != table.sheet]
    table = table.turn() if turned else table
    if table.width > max_columns:
        raise TooLargeError(
            "The table has more than {limit} columns. Delete those that are not needed.",
            limit=max_columns,
        )
    if table.encoding not in (None, "UTF-8", "UTF-16"):
        table.notes.append(Message("The text was read as {encoding}.", encoding=table.encoding))
    if any(one.top < 0 for one in table.pictures):
        table.notes.append(Message("A picture is anchored to no cell, so it was left out."))
    if others:
        note = Message(
            'Only the sheet "{sheet}" was read. The workbook also has: {others}.',
            sheet=table.sheet,
            others=", ".join(others),
        )
        table.notes.append(note)
    return table


def table_of_rows(rows: Sequence[Sequence[str]]) -> Table:
    builder = _Builder()
    builder.add(rows)
    return builder.finish(str)


def _read_text(text: str, encoding: str, delimiter: str, top_only: bool) -> Table:
    builder = _Builder()
    if not top_only and needs_no_parser(text, delimiter):
        for cells, lengths in split_cells(text, delimiter):
            builder.add_cells(cells, lengths)
    else:
        for batch in split_rows(text, delimiter):
            builder.add(batch)
            if top_only and sum(map(any, batch)) >= TOP_ROWS:
                break
    to_text = unescape_formula if "'" in text else str
    return replace(builder.finish(to_text), encoding=encoding, delimiter=delimiter)


def _read_sheets(data: bytes, wanted: str | None) -> list[Table]:
    from hakari.formats.tables.workbooks import read_workbook

    sheets: list[tuple[str, _Builder]] = []
    for part in read_workbook(data, wanted):
        if isinstance(part, str):
            sheets.append((part, _Builder()))
        elif isinstance(part, Picture):
            sheets[-1][1].pictures.append(part)
        else:
            sheets[-1][1].add(part)
    names = [name for name, _ in sheets]
    if wanted and wanted not in names:
        raise InvalidError(
            'There is no sheet "{sheet}". The workbook has: {names}.',
            sheet=wanted,
            names=", ".join(names),
        )
    return [builder.finish(_workbook_text, name) for name, builder in sheets]


def _workbook_text(raw: str | float | tuple[Any, ...]) -> str:
    if isinstance(raw, float):
        return NumberCell(repr(raw).removesuffix(".0"), raw)
    return raw if isinstance(raw, str) else raw[0](*raw[1:])


class _Builder:
    def __init__(self) -> None:
        self._indices: dict[Any, int] = defaultdict(count(1).__next__, {"": 0})
        self._rows, self._columns, self._values = array("i"), array("h"), array("i")
        self._height = self._width = 0
        self.pictures: list[Picture] = []

    def add(self, rows: Sequence[Sequence[Any]]) -> None:
        self.add_cells(chain.from_iterable(rows), np.fromiter(map(len, rows), np.int64, len(rows)))

    def add_cells(self, cells: Iterable[Any], lengths: Ints) -> None:
        values = np.fromiter(map(self._indices.__getitem__, cells), np.int32, lengths.sum())
        filled = np.flatnonzero(values)
        ends = np.cumsum(lengths)
        row = np.repeat(np.arange(len(lengths)), lengths)[filled]
        column = filled - (ends - lengths)[row]
        self._rows.frombytes((row + self._height).astype(np.int32).tobytes())
        self._columns.frombytes(column.astype(np.int16).tobytes())
        self._values.frombytes(values[filled].tobytes())
        self._height += len(lengths)
        self._width = max(self._width, int(column.max(initial=-1)) + 1)
        if (
            self._height > MAX_ROWS
            or self._width > MAX_COLUMNS
            or self._height * self._width > MAX_CELLS
        ):
            raise TooLargeError(
                "The table is past the limit of {rows} rows, {columns} columns or {cells} cells. "
                "Split it into smaller files.",
                rows=MAX_ROWS,
                columns=MAX_COLUMNS,
                cells=MAX_CELLS,
            )

    def finish(self, to_text: Callable[[Any], str], sheet: str | None = None) -> Table:
        texts = list(map(to_text, self._indices))
        rows, columns, values = map(np.asarray, (self._rows, self._columns, self._values))
        blank = np.fromiter(map(str.isspace, texts), bool, len(texts))
        if blank.any():
            kept = ~blank[values]
            rows, columns, values = rows[kept], columns[kept], values[kept]
        starts = np.flatnonzero(np.diff(rows, prepend=np.int32(-1)))
        width = int(columns.max(initial=-1)) + 1
        numbers = rows[starts] + 1
        starts = np.append(starts, len(rows))
        return Table(texts, numbers, width, starts, columns, values, sheet, pictures=self.pictures)
