"""The line that carries one scale onto another, from items measured on both.

In every function, base and new hold the same common items in the same order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import least_squares

from hakari.irt.data import Floats, Parameters
from hakari.irt.model import probability

LinkMethod = Literal["mean-sigma", "mean-mean", "haebara", "stocking-lord"]
Weights = Literal["uniform", "normal"]

THETA = np.linspace(-4, 4, 41)

# A common item disagrees when its two curves part by this much in chance somewhere, and are also
# this many times as far apart as those of the typical common item.
NOTABLE_GAP = 0.15
UNUSUAL_RATIO = 4.0


@dataclass(frozen=True)
class Line:
    """θ_base = slope × θ_new + shift: the A and B of the literature."""

    slope: float
    shift: float

    def apply(self, new: Parameters) -> Parameters:
        return Parameters(new.a / self.slope, self.slope * new.b + self.shift, new.c)

    def inverse(self) -> "Line":
        return Line(1 / self.slope, -self.shift / self.slope)


@dataclass(frozen=True)
class Criterion:
    """weights and symmetric matter only to the curve methods, Haebara and Stocking-Lord.

    symmetric adds the loss of the inverse line, measured on the new scale.
    """

    method: LinkMethod = "mean-sigma"
    weights: Weights = "uniform"
    symmetric: bool = False


def find_line(base: Parameters, new: Parameters, criterion: Criterion) -> Line:
    if criterion.method == "mean-sigma":
        return _through_means(base, new, base.b.std() / new.b.std())
    if criterion.method == "mean-mean":
        return _through_means(base, new, new.a.mean() / base.a.mean())
    root_weights = np.exp(-(THETA**2) / 4) if criterion.weights == "normal" else 1.0

    def residuals(line: Line) -> Floats:
        gaps = [_curve_gaps(base, new, line)]
        if criterion.symmetric:
            gaps.append(_curve_gaps(new, base, line.inverse()))
        if criterion.method == "stocking-lord":
            gaps = [gap.sum(axis=0) for gap in gaps]
        return np.ravel(np.array(gaps) * root_weights)

    return _least_squares(residuals, _median_line(base, new))


def disagreements(base: Parameters, new: Parameters) -> dict[int, float]:
    """The common items that do not follow the rest, each with the widest gap between its curves.

    The gaps are taken under a line of least absolute distance, which such an item cannot drag
    toward itself as it drags the lines of least squares.
    """

    def distances(line: Line) -> Floats:
        return np.asarray(np.sqrt(np.square(_curve_gaps(base, new, line)).mean(axis=1) + 1e-4))

    line = _least_squares(lambda line: np.sqrt(distances(line)), _median_line(base, new))
    distance = distances(line)
    widest = np.abs(_curve_gaps(base, new, line)).max(axis=1)
    odd = (widest > NOTABLE_GAP) & (distance > UNUSUAL_RATIO * np.median(distance))
    return {int(item): float(widest[item]) for item in np.flatnonzero(odd)}


def _curve_gaps(base: Parameters, new: Parameters, line: Line) -> Floats:
    return probability(line.apply(new)[:, None], THETA) - probability(base[:, None], THETA)


def _through_means(base: Parameters, new: Parameters, slope: float) -> Line:
    return Line(float(slope), float(base.b.mean() - slope * new.b.mean()))


def _median_line(base: Parameters, new: Parameters) -> Line:
    slope = float(np.median(new.a / base.a))
    return Line(slope, float(np.median(base.b - slope * new.b)))


def _least_squares(residuals: Callable[[Line], Floats], start: Line) -> Line:
    """The search is over the slope's log, so that it cannot mirror the scale."""

    def line_at(point: Floats) -> Line:
        return Line(float(np.exp(point[0].clip(-20, 20))), float(point[1]))

    found = least_squares(
        lambda point: residuals(line_at(point)),
        [np.log(start.slope), start.shift],
        method="lm",
        ftol=1e-12,
    )
    return line_at(found.x)
