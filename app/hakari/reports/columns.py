"""A table of named columns, each worked out when it is first read."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from html import escape
from itertools import islice, repeat, zip_longest
from typing import Any

import numpy as np

from hakari.irt.data import Ints

ROWS_SHOWN = 12


class Table(Mapping[str, Any], dict[str, Any]):  # type: ignore[misc]
    """A column is an array or a list, or a function that gives one.

    It is a dict because pandas and polars take no other mapping.
    """

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(f"There is no column {name!r}. The columns are: {', '.join(self)}.")
        column = dict.__getitem__(self, name)
        if callable(column):
            column = self[name] = column()
        return column

    def __iter__(self) -> Iterator[str]:
        return dict.__iter__(self)

    def __len__(self) -> int:
        return dict.__len__(self)

    def __contains__(self, name: object) -> bool:
        return dict.__contains__(self, name)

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
