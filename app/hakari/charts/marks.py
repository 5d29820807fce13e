"""What a plot can draw. Each kind thins its data to what a screen can show."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hakari.charts.axes import Scale
from hakari.charts.svg import Key, Tone

# The plotting area's own coordinates run from 0 to this, both ways.
SIDE = 1000
MOST_VERTICES = 400
MOST_PATHS = 150
# Dots nearer than this cover each other, so one stands for all.
DOT_CELL = 12
CROWD = 150


@dataclass(frozen=True, eq=False)
class Mark:
    """x and y are both (n,). Pairs that are not finite are left out. A label adds a legend key."""

    x: ArrayLike
    y: ArrayLike
    label: str = ""
    tone: Tone = "accent"

    shape: ClassVar[Literal["line", "dot", "box"]] = "line"

    def extent(self) -> tuple[ArrayLike, ArrayLike]:
        return self.x, self.y

    def classes(self) -> str:
        raise NotImplementedError

    def outline(self, across: Scale, up: Scale) -> str:
        raise NotImplementedError

    def draw(self, across: Scale, up: Scale) -> str:
        return f'<path class="{self.classes()}" d="{self.outline(across, up)}"/>'

    def key(self) -> Key:
        return Key(self.label, self.classes(), self.shape)


@dataclass(frozen=True, eq=False)
class Line(Mark):
    dashed: bool = False

    def classes(self) -> str:
        return f"line tone-{self.tone}" + " dashed" * self.dashed

    def outline(self, across: Scale, up: Scale) -> str:
        return _polyline(_place(self.x, self.y, across, up))


@dataclass(frozen=True, eq=False)
class Paths(Mark):
    """Many faint lines. y is (n_lines, n), with NaN where a line has ended."""

    def classes(self) -> str:
        return f"line faint tone-{self.tone}"

    def draw(self, across: Scale, up: Scale) -> str:
        # A path each, so that the colour deepens where lines run together.
        rows = _evenly(np.asarray(self.y, dtype=float), MOST_PATHS)
        lines = (f'<path d="{_polyline(_place(self.x, row, across, up))}"/>' for row in rows)
        return f'<g class="{self.classes()}">{"".join(lines)}</g>'


@dataclass(frozen=True, eq=False)
class Band(Mark):
    """The area from base up to y."""

    base: ArrayLike = 0.0
    shape = "box"

    def extent(self) -> tuple[ArrayLike, ArrayLike]:
        return self.x, np.append(self.y, self.base)

    def classes(self) -> str:
        return f"band tone-{self.tone}"

    def outline(self, across: Scale, up: Scale) -> str:
        upper = _place(self.x, self.y, across, up)
        lower = _place(self.x, np.broadcast_to(self.base, np.shape(self.y)), across, up)
        return _polyline(np.concatenate([upper, lower[::-1]]))


@dataclass(frozen=True, eq=False)
class Points(Mark):
    shape = "dot"

    def classes(self) -> str:
        return f"dots tone-{self.tone}" + " crowded" * (np.size(self.x) > CROWD)

    def outline(self, across: Scale, up: Scale) -> str:
        spots = _place(self.x, self.y, across, up)
        cells = spots // DOT_CELL
        _, first = np.unique(cells[:, 0] * 10 * SIDE + cells[:, 1], return_index=True)
        # A round cap on a line of no length stays a circle however the chart is stretched.
        return "".join(f"M{x} {y}h0" for x, y in spots[first].tolist())


@dataclass(frozen=True, eq=False)
class Columns(Mark):
    """Bars standing on zero. x holds their edges, so it is one longer than y."""

    shape = "box"

    def extent(self) -> tuple[ArrayLike, ArrayLike]:
        return self.x, np.append(self.y, 0)

    def classes(self) -> str:
        return f"columns tone-{self.tone}"

    def outline(self, across: Scale, up: Scale) -> str:
        edges = np.rint(across.share(self.x) * SIDE)
        *tops, floor = np.rint((1 - up.share(np.append(self.y, 0))) * SIDE)
        return "".join(
            f"M{left:.0f} {floor:.0f}V{top:.0f}H{right:.0f}V{floor:.0f}z"
            for left, right, top in zip(edges[:-1], edges[1:], tops, strict=True)
            if top != floor
        )


def _place(x: ArrayLike, y: ArrayLike, across: Scale, up: Scale) -> NDArray[np.int64]:
    shares = np.column_stack([across.share(x), 1 - up.share(y)])
    shares = shares[np.isfinite(shares).all(axis=1)]
    # What lies beyond a fixed axis is drawn on its edge, not over the labels.
    return np.asarray(np.rint(shares.clip(0, 1) * SIDE), np.int64)


def _evenly(rows: NDArray[Any], most: int) -> NDArray[Any]:
    if len(rows) <= most:
        return rows
    return np.asarray(rows[np.linspace(0, len(rows) - 1, most).round().astype(int)])


def _polyline(spots: NDArray[np.int64]) -> str:
    if not len(spots):
        return ""
    return "M" + " ".join(map(str, _evenly(spots, MOST_VERTICES).ravel().tolist())) + "h0"
