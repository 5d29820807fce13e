"""The response matrix, with the ablest examinees at the top and the easiest items at the left."""

from dataclasses import dataclass

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike, NDArray

from hakari.charts.svg import LEFT_MARGIN, Key, frame, stretched, text

# A larger matrix is drawn in blocks, each shaded by its share of right answers.
MOST_ROWS, MOST_COLUMNS = 200, 100
SHADES = 5
TOP = 24


@dataclass(frozen=True)
class MatrixLabels:
    rows: str
    columns: str
    right: str
    wrong: str
    empty: str


def response_matrix(
    title: str,
    *,
    person: ArrayLike,
    item: ArrayLike,
    correct: ArrayLike,
    theta: ArrayLike,
    b: ArrayLike,
    labels: MatrixLabels,
) -> Markup:
    """person, item and correct are (n_answers,); person indexes theta, and item indexes b."""
    row_of, rows = _blocks(-np.asarray(theta, dtype=float), MOST_ROWS)
    column_of, columns = _blocks(np.asarray(b, dtype=float), MOST_COLUMNS)
    cell = row_of[np.asarray(person, dtype=int)] * columns + column_of[np.asarray(item, dtype=int)]
    answers = np.bincount(cell, minlength=rows * columns)
    right = np.bincount(cell, weights=np.asarray(correct, dtype=float), minlength=rows * columns)
    shade = np.where(answers, np.rint(right / np.maximum(answers, 1) * (SHADES - 1)), -1)
    cells = "".join(
        f'<path class="cells shade-{n}" d="{_runs((shade == n).reshape(rows, columns))}"/>'
        for n in range(SHADES)
    )
    height = min(max(rows * 10, 80), 400)
    body = (
        text(labels.rows, "label", "0", 13, dx=4 - LEFT_MARGIN)
        + text("1", "end", "0", TOP + 10, dx=-7)
        + text(str(np.size(theta)), "end", "0", TOP + height, dx=-4)
        + stretched(cells, top=TOP, height=height, view=(columns, rows))
        + f'<rect class="grid" y="{TOP}" width="100%" height="{height}"/>'
        + text(labels.columns, "label middle", "50%", TOP + height + 20, dx=-LEFT_MARGIN / 3)
    )
    keys = [
        Key(labels.right, f"shade-{SHADES - 1}", "box"),
        Key(labels.wrong, "shade-0", "box"),
        Key(labels.empty if (answers == 0).any() else "", "axis", "box"),
    ]
    return frame(title, body, TOP + height + 28, keys)


def _blocks(values: NDArray[np.float64], most: int) -> tuple[NDArray[np.intp], int]:
    """The block that each value falls in once they are sorted, and how many blocks there are."""
    count = max(min(values.size, most), 1)
    block = np.empty(values.size, np.intp)
    block[np.argsort(values)] = np.arange(values.size) * count // max(values.size, 1)
    return block, count


def _runs(mask: NDArray[np.bool_]) -> str:
    """Each run of cells in a row as one stroke, in relative moves to keep the path short."""
    changes = np.diff(mask, axis=1, prepend=False, append=False)
    row, column = np.nonzero(changes)
    row, start, end = row[::2], column[::2], column[1::2]
    moves = np.column_stack([start - np.append(0, end)[:-1], np.diff(row, prepend=0), end - start])
    return "M0 .5" + ("m%d %dh%d" * len(moves)) % tuple(moves.ravel().tolist())
