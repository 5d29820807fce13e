"""The figures of one attempt's result."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from fastapi import Request
from markupsafe import Markup

from hakari.charts.axes import Axis
from hakari.charts.marks import Band, Line, Points
from hakari.charts.plots import plot
from hakari.irt.data import RANGE_Z
from hakari.messages import Message
from hakari.services.attempts.view import Estimate, Result
from hakari.services.tests.levels import Levels
from hakari.web.http.templating import say


@dataclass(frozen=True)
class LevelScale:
    """Places from 0 to 100 on a bar that gives each level the same width."""

    low: float
    theta: float
    high: float


def level_scale(result: Result, levels: Levels) -> LevelScale | None:
    if result.grade is None or result.theta is None:
        return None
    edges = [levels.cuts[0] - 1, *levels.cuts, levels.cuts[-1] + 1]
    values = [result.grade.low, result.theta, result.grade.high]
    return LevelScale(*np.interp(values, edges, np.linspace(0, 100, len(edges))).clip(1, 99))


def theta_path(request: Request, path: Sequence[Estimate]) -> Markup:
    """From what is assumed of anyone, through each answer."""
    theta, se = np.array([(0.0, 1.0), *((step.theta, step.se) for step in path)]).T
    answers = np.arange(len(theta))
    return plot(
        say(request, Message("The estimate of ability after each answer")),
        [
            Band(
                answers,
                theta + RANGE_Z * se,
                say(request, Message("Likely range")),
                base=theta - RANGE_Z * se,
            ),
            Line(answers, theta, say(request, Message("Estimate"))),
            Points(answers, theta),
        ],
        x=Axis(say(request, Message("Answers")), low=0, high=len(path), whole=True),
        y=Axis("θ"),
    )
