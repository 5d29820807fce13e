"""A table of named columns, each worked out when it is first read."""

from collections.abc import ItemsView, Iterator, Sequence, ValuesView
from functools import partial
from html import escape
from itertools import islice, repeat, zip_longest
from typing import Any

import numpy as np

from hakari.irt.data import Ints

ROWS_SHOWN = 12


class Table(dict[str, Any]):
    """A column is an array or a list, or a function that gives one.

    It is a dict because pandas and polars take no other mapping.
    """

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"There is no column {name!r}. The columns are: {', '.join(self)}.")
        column = super().__getitem__(name)
        if callable(column):
            column = self[name] = column()
        return column

    def __iter__(self) -> Iterator[str]:
        """Having one makes dict(table) and ** read each column through __getitem__."""
        return super().__iter__()

    def items(self) -> Any:
        return ItemsView(self)

    def values(self) -> Any:
        return ValuesView(self)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def pop(self, name: str, *default: Any) -> Any:
        self.get(name)
        return super().pop(name, *default)

    @property
    def header(self) -> list[str]:
        return list(self)

    def flat(self) -> "Table":
        """For a spreadsheet: a column of lists, such as steps, becomes step1, step2 and so on."""
        flat = Table()
        for name, column in self.items():
            if not isinstance(next(filter(None, column), None), list):
                flat[name] = column
                continue
            for place, part in enumerate(zip_longest(*(cell or [] for cell in column)), 1):
                flat[f"{name.removesuffix('s')}{place}"] = part
        return flat

    def spread(self, labels: Sequence[str], places: Ints) -> "Table":
        """With these labels as its first column, and its rows at these places among them.

        The other rows have NaN, None, or a count of 0.
        """

        def moved(name: str) -> Any:
            column = self[name]
            if isinstance(column, np.ndarray):
                wide = np.full(len(labels), np.nan if column.dtype.kind == "f" else 0, column.dtype)
                wide[places] = column
                return wide
            return list(
                map(dict(zip(places.tolist(), column, strict=True)).get, range(len(labels)))
            )

        first, *others = self
        return Table({first: lambda: list(labels)} | {one: partial(moved, one) for one in others})

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Of plain values, with None for a number that is not finite."""
        return zip(*map(_plain, self.values()), strict=True)

    def records(self) -> Iterator[dict[str, Any]]:
        return map(dict, map(zip, repeat(self.header), self.rows()))

    def __repr__(self) -> str:
        lines = [self.header, *self._shown()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        text = ["  ".join(map(str.rjust, line, widths)) for line in lines]
        return "\n".join([*text, self._caption()])

    def _repr_html_(self) -> str:
        lines = [("th", self.header), *(("td", row) for row in self._shown())]
        rows = ("".join(f"<{tag}>{escape(x)}</{tag}>" for x in line) for tag, line in lines)
        return f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table><p>{self._caption()}</p>"

    def _shown(self) -> list[list[str]]:
        return [list(map(brief, row)) for row in islice(self.rows(), ROWS_SHOWN)]

    def _caption(self) -> str:
        count = len(next(iter(self.values()), ()))
        return f"Rows: {count:,}" + (f", of which {ROWS_SHOWN} are shown" * (count > ROWS_SHOWN))


def _plain(column: Any) -> Sequence[Any]:
    if not isinstance(column, np.ndarray):
        return list(column)
    values: list[Any] = column.tolist()
    for index in np.flatnonzero(~np.isfinite(column)) if column.dtype.kind == "f" else ():
        values[index] = None
    return values


def brief(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(brief, value))
    return "-" if value is None else f"{value:z.3f}" if isinstance(value, float) else str(value)
