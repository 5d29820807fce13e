"""Charts on two number axes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike, NDArray

from hakari.charts.axes import Axis, fit_scale, round_step
from hakari.charts.marks import SIDE, Columns, Line, Mark, Points
from hakari.charts.svg import LEFT_MARGIN, ROW, frame, stretched, text

TOP = 30
MOST_BINS = 40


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


def histogram(title: str, values: ArrayLike, *, x: Axis, y: Axis, height: int = 200) -> Markup:
    """Counts in bins of a round width. Values beyond a fixed axis join its end bins."""
    finite = _joined([values])
    finite = finite[np.isfinite(finite)]
    scale = fit_scale(x, finite)
    wanted = min(max(3 * math.sqrt(finite.size), 12), MOST_BINS)
    width = round_step((scale.high - scale.low) / wanted)
    if x.whole:
        width = max(width, 1)
    edges = scale.low + width * np.arange(math.ceil((scale.high - scale.low) / width - 1e-9) + 1)
    counts, _ = np.histogram(finite.clip(edges[0], edges[-1]), edges)
    x = replace(x, low=edges[0], high=edges[-1])
    return plot(
        title, [Columns(edges, counts)], x=x, y=replace(y, low=0, whole=True), height=height
    )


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
