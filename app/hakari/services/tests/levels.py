"""Ability in plain words."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hakari.irt.data import RANGE_Z
from hakari.messages import Message


@dataclass(frozen=True)
class Levels:
    """Names from the lowest up, and the θ at which each after the first begins."""

    names: Sequence[str]
    cuts: Sequence[float]

    def at(self, theta: float) -> str:
        return self.names[bisect_right(self.cuts, theta)]


DEFAULT_LEVELS = Levels(
    (
        Message("Beginning"),
        Message("Developing"),
        Message("Competent"),
        Message("Strong"),
        Message("Advanced"),
    ),
    (-1.5, -0.5, 0.5, 1.5),
)


def levels_of(stored: Sequence[dict[str, Any]] | None) -> Levels:
    if not stored:
        return DEFAULT_LEVELS
    return Levels([level["name"] for level in stored], [level["min_theta"] for level in stored[1:]])


@dataclass(frozen=True)
class Grade:
    """A score is never given without its range, which may span several levels."""

    level: str
    low: float
    high: float
    low_level: str
    high_level: str


def likely_range(theta: float, se: float) -> tuple[float, float]:
    return theta - RANGE_Z * se, theta + RANGE_Z * se


def grade(theta: float, se: float, levels: Levels) -> Grade:
    low, high = likely_range(theta, se)
    return Grade(levels.at(theta), low, high, levels.at(low), levels.at(high))
