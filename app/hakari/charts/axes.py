"""Axes: a range that fits the data, and round numbers to mark it with."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hakari.messages import signed

# Six short labels still fit side by side on a phone.
MOST_INTERVALS = 6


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
    step = round_step((high - low) / MOST_INTERVALS)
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
