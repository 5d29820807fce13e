"""Ability as people read it: a score, a level, and pass or fail."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import Field

from hakari.irt.adaptive.forecast import LEVEL_CUTS
from hakari.irt.curve import ScoreCurve
from hakari.irt.data import RANGE_Z
from hakari.irt.scoring import Number
from hakari.messages import Message, signed

Linear = Mapping[str, float]  # a mean and an sd

_BEYOND_ANY_THETA = 50.0

_T = TypeVar("_T")
ForPages = Annotated[_T, Field(exclude=True)]  # left out of REST, whose scores are 0 to 100


def decimals_of(linear: Linear | None) -> int:
    """Enough that a step is at most a tenth of the SD. The score from 0 to 100 has none."""
    return max(0, math.ceil(1 - math.log10(linear["sd"]))) if linear else 0


def points(value: float | None, linear: Linear | None) -> str:
    """A score as a page shows it."""
    return signed(value, decimals_of(linear)).replace(",", "")


@dataclass(frozen=True, eq=False)
class Scale:
    """The numbers that a test's pages show: the score from 0 to 100, or the test's linear scale.

    They are shown rounded, so a mark is reached by whatever rounds to it.
    """

    curve: ScoreCurve
    linear: Linear | None = None

    def at(self, theta: Number) -> Number:
        if self.linear:
            return self.linear["mean"] + self.linear["sd"] * theta
        return self.curve.at(theta)

    def shown(self, theta: float) -> str:
        return points(self.at(theta), self.linear)

    def error(self, theta: float, error: float) -> float:
        """An error in θ, as points at this ability."""
        return (self.at(theta + error) - self.at(theta - error)) / 2

    def margin(self, se: float) -> str:
        """How far a middling result's range reaches to either side."""
        return points(self.error(0.0, RANGE_Z * se), self.linear)

    def cut_for(self, mark: float) -> float:
        """The θ from which a result shows this mark or more."""
        steps = 10 ** decimals_of(self.linear)
        least: float = (math.ceil(mark * steps - 1e-6) - 0.5) / steps
        if self.linear:
            return (least - self.linear["mean"]) / self.linear["sd"]
        return self.curve.theta_at(least)

    def mark_for(self, cut: float) -> float:
        """The lowest number shown that always reaches this θ."""
        steps: int = 10 ** decimals_of(self.linear)
        cut = min(max(cut, -_BEYOND_ANY_THETA), _BEYOND_ANY_THETA)
        return math.ceil(self.at(cut) * steps + 0.5 - 1e-6) / steps

    def mark(self, score: float | None, theta: float | None) -> float | None:
        """A cut as the teacher sees it, whether it was set as a score or as θ."""
        if score is not None and not self.linear:
            return score
        cut = cut_of(self.curve, score, theta)
        return None if cut is None else self.mark_for(cut)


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
    LEVEL_CUTS,
)


def cut_of(curve: ScoreCurve, score: float | None, theta: float | None) -> float | None:
    """A cut that was set as a score stays at that score when the questions are recalibrated."""
    return theta if score is None else Scale(curve).cut_for(score)


def level_names(stored: Sequence[dict[str, Any]] | None) -> Sequence[str]:
    return [level["name"] for level in stored] if stored else DEFAULT_LEVELS.names


def levels_of(stored: Sequence[dict[str, Any]] | None, curve: ScoreCurve) -> Levels:
    if not stored:
        return DEFAULT_LEVELS
    cuts = (cut_of(curve, level.get("min_score"), level["min_theta"]) for level in stored[1:])
    return Levels(level_names(stored), [cut or 0.0 for cut in cuts])


@dataclass(frozen=True)
class Grade:
    """A score is never given without its range, which may span several levels."""

    level: str
    low: float
    high: float
    low_level: str
    high_level: str


def likely_range(theta: Number, se: Number) -> tuple[Number, Number]:
    return theta - RANGE_Z * se, theta + RANGE_Z * se


@dataclass(frozen=True, eq=False)
class Grading:
    """How a test reports the attempts that share a score curve."""

    scale: Scale
    levels: Levels
    pass_theta: float | None

    def scores(self, theta: Number, se: Number) -> list[Number | None]:
        """The score with its low and high ends, then the same on the linear scale if it has one."""
        at, (low, high) = self.scale.at, likely_range(theta, se)
        score, score_low, score_high = self.scale.curve.with_range(theta, se)
        if not self.scale.linear:
            return [score, score_low, score_high, None, None, None]
        return [score, score_low, score_high, at(theta), at(low), at(high)]

    def grade(self, theta: float, se: float) -> Grade:
        (low, high), level_at = likely_range(theta, se), self.levels.at
        return Grade(level_at(theta), low, high, level_at(low), level_at(high))

    def pass_mark(self, theta: float) -> str | None:
        """As shown beside this result. A cut given as θ can lie within one rounded number."""
        if self.pass_theta is None:
            return None
        mark = self.scale.mark_for(self.pass_theta)
        mark = min(mark, self.scale.at(theta)) if theta >= self.pass_theta else mark
        return points(mark, self.scale.linear)
