"""The figures of IRT with their labels, for the reports and for the web pages."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from markupsafe import Markup

from hakari.charts.matrix import MatrixLabels, response_matrix
from hakari.charts.plots import (
    Axis,
    Band,
    Line,
    Mark,
    Points,
    density,
    histogram,
    plot,
    scatter,
)
from hakari.irt.data import Floats, Ints, Responses
from hakari.irt.models.parameters import Parameters
from hakari.messages import Message, translate

if TYPE_CHECKING:
    from hakari.irt.equating import Link

THETA = np.linspace(-3, 3, 49)


@dataclass(frozen=True)
class Figures:
    """Every figure, in the language of gettext."""

    gettext: Callable[[str], str] = str

    def say(self, message: str) -> str:
        return translate(message, self.gettext)

    def item_curve(
        self,
        code: str,
        item: Parameters,
        theta: Floats,
        observed: Floats,
        *,
        legend: bool = True,
        height: int = 140,
    ) -> Markup:
        """One item's curve, with the share of its marks observed at each theta."""
        title = Message("Chance of a right answer to {code}, by ability", code=code)
        axis = Message("Right answers")
        if item.max_marks.max() > 1:
            title = Message("Share of the marks for {code}, by ability", code=code)
            axis = Message("Share of the marks")
        labels = [Message("Fitted curve"), Message("Observed")] if legend else ["", ""]
        curve_label, points_label = map(self.say, labels)
        return plot(
            self.say(title),
            [
                Line(THETA, item.probability(THETA), curve_label),
                Points(theta, observed, points_label, "ink"),
            ],
            x=self._ability_axis(),
            y=Axis(self.say(axis), 0, 1, percent=True),
            height=height,
        )

    def information(self, parameters: Parameters, share_asked: Floats) -> Markup:
        """Test information, with each item counted by the share of examinees who met it."""
        total = share_asked @ parameters[:, None].information(THETA)
        return plot(
            self.say(Message("Test information at each level of ability")),
            [Band(THETA, total), Line(THETA, total)],
            x=self._ability_axis(),
            y=Axis(self.say(Message("Information")), low=0),
        )

    def abilities(self, theta: Floats) -> Markup:
        reach = max(3.0, float(np.ceil(np.abs(theta).max(initial=0))))
        return histogram(
            self.say(Message("Number of examinees at each level of ability")),
            theta,
            x=Axis(self.say(Message("Ability")), -reach, reach),
            y=Axis(self.say(Message("Examinees"))),
        )

    def matrix(
        self, responses: Responses, theta: Floats, b: Floats, max_marks: Ints | int = 1
    ) -> Markup:
        """max_marks is that of each answer. Partial credit gets a shade in between."""
        labels = (
            Message("Examinees, strongest first"),
            Message("Questions, from easy to hard"),
            Message("Right"),
            Message("Wrong"),
            Message("No answer"),
        )
        return response_matrix(
            self.say(Message("Right and wrong answers, sorted by ability and by difficulty")),
            person=responses.person,
            item=responses.item,
            correct=responses.marks / max_marks,
            theta=theta,
            b=b,
            labels=MatrixLabels(*map(self.say, labels)),
        )

    def trace(self, name: str, values: Sequence[float]) -> Markup:
        steps = np.arange(1, len(values) + 1)
        return plot(
            self.say(Message("{name} after each iteration", name=name)),
            [Line(steps, values), Points(steps[-1:], values[-1:])],
            x=Axis(self.say(Message("Iteration")), low=0, whole=True),
            y=Axis(self.say(name)),
            height=150,
        )

    def difficulty_densities(self, base: Parameters, link: "Link") -> Markup:
        samples = base.b, link.booklet.parameters.b, link.moved.parameters.b
        low, high = np.clip([min(map(min, samples)) - 1, max(map(max, samples)) + 1], -8, 8)
        at = np.linspace(np.floor(low), np.ceil(high) + (high <= low), 80)
        of_base, before, after = (density(sample, at) for sample in samples)
        marks: list[Mark] = [
            Band(at, of_base, self.say(Message("Base")), "muted"),
            Line(at, before, self.say(Message("Before")), "warn", dashed=True),
            Line(at, after, self.say(Message("After"))),
        ]
        return plot(
            self.say(Message("Spread of difficulty before and after equating")),
            marks,
            x=Axis(self.say(Message("Difficulty")), at[0], at[-1]),
            y=Axis(self.say(Message("Density")), low=0),
        )

    def common_items(self, link: "Link") -> Markup:
        codes = link.anchors.codes
        base, moved = link.anchors.parameters.b, link.moved.select(codes).b
        odd = np.array([code in link.disagreeing for code in codes])
        points = [Points(base[~odd], moved[~odd], self.say(Message("Common question")))]
        if odd.any():
            points.append(Points(base[odd], moved[odd], self.say(Message("Disagrees")), "bad"))
        return scatter(
            self.say(Message("Difficulty of the common questions in both booklets")),
            points,
            x=Axis(self.say(Message("Difficulty in the base"))),
            y=Axis(self.say(Message("Difficulty here, after equating"))),
            height=200,
        )

    def _ability_axis(self) -> Axis:
        return Axis(self.say(Message("Ability")), THETA[0], THETA[-1])
