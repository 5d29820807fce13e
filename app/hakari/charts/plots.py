"""Charts on two number axes: their scales, the marks drawn on them, and the plots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike, NDArray

from hakari.charts.svg import LEFT_MARGIN, ROW, Key, Tone, frame, stretched, text
from hakari.messages import signed

# Six short labels still fit side by side on a phone.
MAX_INTERVALS = 6

# The plotting area's own coordinates run from 0 to this, both ways.
SIDE = 1000
MAX_VERTICES = 400
MAX_PATHS = 150
# Dots nearer than this cover each other, so one stands for all.
DOT_CELL = 12
MANY_POINTS = 150

TOP = 30
MAX_BINS = 40


@dataclass(frozen=True)
class Axis:
    """An end that is not given is a round number just beyond the data.

    percent shows 0.25 as 25%; whole keeps the ticks on whole numbers.
    """

    label: str
    low: float | None = None
    high: float | None = None
    percent: bool = False
    whole: bool = False


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: list[tuple[float, str]]

    def share(self, values: ArrayLike) -> NDArray[np.float64]:
        """How far along the axis each value lies: 0 at its low end and 1 at its high end."""
        return np.asarray(np.subtract(values, self.low) / (self.high - self.low))


def round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that is at least this."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))


def fit_scale(axis: Axis, values: NDArray[np.float64]) -> Scale:
    values = values[np.isfinite(values)]
    least, most = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    low = least if axis.low is None else axis.low
    high = most if axis.high is None else axis.high
    if high - low <= 1e-6 * max(abs(low), abs(high), 1e-6):
        low, high = (low - 1, high + 1) if axis.low is None else (low, low + 1)
    step = round_step((high - low) / MAX_INTERVALS)
    if axis.whole:
        step = max(step, 1)
    if axis.low is None:
        low = math.floor(low / step + 1e-9) * step
    if axis.high is None:
        high = math.ceil(high / step - 1e-9) * step
    marks = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return Scale(low, high, [(n * step, _tick_label(n * step, step, axis)) for n in marks])


def _tick_label(value: float, step: float, axis: Axis) -> str:
    unit = ""
    if axis.percent:
        value, step, unit = value * 100, step * 100, "%"
    elif value and step >= 1e6:
        value, step, unit = value / 1e6, step / 1e6, "M"
    elif value and step >= 1e3:
        value, step, unit = value / 1e3, step / 1e3, "k"
    decimals = max(0, -math.floor(math.log10(step) + 1e-9))
    return signed(value, decimals).replace(",", "") + unit  # the margin has no room for commas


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
        return _polyline(_coordinates(self.x, self.y, across, up))


@dataclass(frozen=True, eq=False)
class Paths(Mark):
    """Many faint lines. y is (n_lines, n), with NaN where a line has ended."""

    def classes(self) -> str:
        return f"line faint tone-{self.tone}"

    def draw(self, across: Scale, up: Scale) -> str:
        # A path each, so that the colour deepens where lines run together.
        rows = _thinned(np.asarray(self.y, dtype=float), MAX_PATHS)
        lines = (f'<path d="{_polyline(_coordinates(self.x, row, across, up))}"/>' for row in rows)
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
        upper = _coordinates(self.x, self.y, across, up)
        lower = _coordinates(self.x, np.broadcast_to(self.base, np.shape(self.y)), across, up)
        return _polyline(np.concatenate([upper, lower[::-1]]))


@dataclass(frozen=True, eq=False)
class Points(Mark):
    shape = "dot"

    def classes(self) -> str:
        return f"dots tone-{self.tone}" + " crowded" * (np.size(self.x) > MANY_POINTS)

    def outline(self, across: Scale, up: Scale) -> str:
        spots = _coordinates(self.x, self.y, across, up)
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


def _coordinates(x: ArrayLike, y: ArrayLike, across: Scale, up: Scale) -> NDArray[np.int64]:
    shares = np.column_stack([across.share(x), 1 - up.share(y)])
    shares = shares[np.isfinite(shares).all(axis=1)]
    # What lies beyond a fixed axis is drawn on its edge, not over the labels.
    return np.asarray(np.rint(shares.clip(0, 1) * SIDE), np.int64)


def _thinned(rows: NDArray[Any], most: int) -> NDArray[Any]:
    if len(rows) <= most:
        return rows
    return np.asarray(rows[np.linspace(0, len(rows) - 1, most).round().astype(int)])


def _polyline(spots: NDArray[np.int64]) -> str:
    if not len(spots):
        return ""
    return "M" + " ".join(map(str, _thinned(spots, MAX_VERTICES).ravel().tolist())) + "h0"


def plot(title: str, marks: Sequence[Mark], *, x: Axis, y: Axis, height: int = 200) -> Markup:
    """Marks drawn in order, over a plotting area that is this many pixels high."""
    extents = [mark.extent() for mark in marks]
    across = fit_scale(x, _joined([extent[0] for extent in extents]))
    up = fit_scale(y, _joined([extent[1] for extent in extents]))
    bottom = TOP + height
    parts = [text(y.label, "label", "0", 13, dx=4 - LEFT_MARGIN)]
    for value, label in up.ticks:
        level = bottom - round(float(up.share(value)) * height)
        parts.append(f'<line class="grid" x2="100%" y1="{level}" y2="{level}"/>')
        parts.append(text(label, "end", "0", level + 4, dx=-7))
    for value, label in across.ticks:
        at = f"{float(across.share(value)):.2%}"
        parts.append(f'<line class="axis" x1="{at}" x2="{at}" y1="{bottom}" y2="{bottom + 4}"/>')
        parts.append(text(label, "middle", at, bottom + 18))
    parts.append(f'<line class="axis" x2="100%" y1="{bottom}" y2="{bottom}"/>')
    drawn = "".join(mark.draw(across, up) for mark in marks)
    parts.append(stretched(drawn, top=TOP, height=height, view=(SIDE, SIDE)))
    parts.append(text(x.label, "label middle", "50%", bottom + 18 + ROW, dx=-LEFT_MARGIN / 3))
    return frame(title, "".join(parts), bottom + 26 + ROW, [mark.key() for mark in marks])


def histogram(title: str, values: ArrayLike, *, x: Axis, y: Axis) -> Markup:
    """Counts in bins of a round width. Values beyond a fixed axis join its end bins."""
    finite = _joined([values])
    finite = finite[np.isfinite(finite)]
    scale = fit_scale(x, finite)
    wanted = min(max(3 * math.sqrt(finite.size), 12), MAX_BINS)
    width = round_step((scale.high - scale.low) / wanted)
    if x.whole:
        width = max(width, 1)
    edges = scale.low + width * np.arange(math.ceil((scale.high - scale.low) / width - 1e-9) + 1)
    counts, _ = np.histogram(finite.clip(edges[0], edges[-1]), edges)
    x = replace(x, low=edges[0], high=edges[-1])
    return plot(title, [Columns(edges, counts)], x=x, y=replace(y, low=0, whole=True))


def scatter(
    title: str, points: Sequence[Points], *, x: Axis, y: Axis, diagonal: str = "", height: int = 260
) -> Markup:
    """Before against after, on one range both ways. diagonal labels the line of no change."""
    scale = fit_scale(x, _joined([values for mark in points for values in mark.extent()]))
    ends = [scale.low, scale.high]
    x, y = (replace(axis, low=scale.low, high=scale.high) for axis in (x, y))
    marks = [Line(ends, ends, diagonal, "muted", dashed=True), *points]
    return plot(title, marks, x=x, y=y, height=height)


def density(values: ArrayLike, at: ArrayLike) -> NDArray[np.float64]:
    """A normal kernel density of some values at the given points, with Scott's bandwidth."""
    sample = np.asarray(values, dtype=float)
    points = np.asarray(at, dtype=float)
    width = max(1.06 * sample.std() * sample.size**-0.2, np.ptp(points) / 50)
    counts, edges = np.histogram(sample, 256)
    z = (points[:, None] - (edges[:-1] + edges[1:]) / 2) / width
    return np.asarray(np.exp(-(z**2) / 2) @ counts / (sample.size * width * math.sqrt(math.tau)))


def _joined(arrays: Sequence[ArrayLike]) -> NDArray[np.float64]:
    return np.concatenate([np.empty(0), *(np.ravel(np.asarray(a, dtype=float)) for a in arrays)])
