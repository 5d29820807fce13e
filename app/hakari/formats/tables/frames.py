"""Tables that are in memory: pandas and polars frames, mappings of columns, and arrays.

They are told by what they offer, so neither library is imported.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hakari.errors import InvalidError
from hakari.formats.tables.reading import Table, table_of_rows

Columns = dict[str, NDArray[Any]]


def is_frame(source: object) -> bool:
    return isinstance(source, Mapping) or _is_lazy(source) or hasattr(source, "columns")


def _is_lazy(source: object) -> bool:
    return hasattr(type(source), "collect")


def columns_of(frame: Any) -> Columns:
    if _is_lazy(frame):
        frame = frame.collect()
    names = list(frame if isinstance(frame, Mapping) else frame.columns)
    for heading, count in Counter(map(str, names)).items():
        if count > 1:
            raise InvalidError('"{code}" heads another column too.', code=heading)
    columns = {str(name): as_column(frame[name]) for name in names}
    lengths = {len(column) for column in columns.values()}
    if len(lengths) != 1 or 0 in lengths:
        raise InvalidError("The table needs columns of one length, with at least one row.")
    return columns


def as_column(values: Any) -> NDArray[Any]:
    """NumPy would make a list of mixed values into text, and refuse one of lists."""
    return np.asarray(values) if hasattr(values, "__array__") else np.fromiter(values, object)


def as_matrix(source: Any) -> NDArray[Any]:
    if np.ma.isMaskedArray(source):
        source = np.ma.filled(source.astype(float), np.nan)
    try:
        matrix = np.asarray(source)
    except ValueError:  # its rows differ in length
        matrix = np.empty(0)
    if matrix.ndim != 2 or not matrix.size:
        raise InvalidError(
            "Give a path, a data frame, or a 2-D array with a row for each person and a column for "
            "each item."
        )
    return matrix


def row_labels(frame: Any) -> list[str]:
    """A pandas index, unless it only counts the rows."""
    index = getattr(frame, "index", None)
    is_plain = index is None or (index.name is None and np.array_equal(index, range(len(index))))
    return [] if is_plain else texts_of(np.asarray(index))


def texts_of(column: NDArray[Any]) -> list[str]:
    """As a CSV file would have them."""
    if column.dtype.kind == "O":
        return list(map(_text, column.tolist()))
    distinct, index = np.unique(column, return_inverse=True)
    texts: list[str] = np.array(list(map(_text, distinct.tolist())), object)[index].tolist()
    return texts


def _text(value: Any) -> str:
    if isinstance(value, float):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None or (text := str(value)) == "<NA>" else text


def table_of(columns: Columns) -> Table:
    """The table that the readers of files take. The headings are its first row."""
    return table_of_rows([list(columns), *zip(*map(texts_of, columns.values()), strict=True)])
