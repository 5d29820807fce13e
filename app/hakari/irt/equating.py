"""Booklets put on one scale through the items that they share (the paper's §6.2.1).

Where a function takes base and new parameters, they are the same common items in the same order.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.optimize import least_squares

from hakari.errors import InvalidError, Problem
from hakari.irt.data import Floats
from hakari.irt.models.parameters import Parameters
from hakari.messages import Message

LinkMethod = Literal["mean-sigma", "mean-mean", "haebara", "stocking-lord"]
Weights = Literal["uniform", "normal"]

THETA = np.linspace(-4, 4, 41)

# A common item disagrees when its two curves part by this much in chance somewhere, and are also
# this many times as far apart as those of the typical common item.
NOTABLE_GAP = 0.15
UNUSUAL_RATIO = 4.0

# Any two items fit a line exactly, so nothing could show that one of them is wrong.
FEWEST_COMMON = 3
ENOUGH_COMMON = 6
LEAST_B_SPREAD = 0.01
LEAST_AGREEMENT = 0.5


@dataclass(frozen=True)
class Line:
    """θ_base = slope × θ_new + shift: the A and B of the literature."""

    slope: float
    shift: float

    def apply(self, new: Parameters) -> Parameters:
        offsets = None if new.offsets is None else self.slope * new.offsets
        return replace(
            new, a=new.a / self.slope, b=self.slope * new.b + self.shift, offsets=offsets
        )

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


@dataclass(frozen=True, eq=False)
class Booklet:
    name: str
    codes: Sequence[str]
    parameters: Parameters

    @cached_property
    def max_marks(self) -> dict[str, int]:
        return dict(zip(self.codes, self.parameters.max_marks.tolist(), strict=True))

    def select(self, codes: Sequence[str]) -> Parameters:
        place = {code: index for index, code in enumerate(self.codes)}
        return self.parameters[[place[code] for code in codes]]


@dataclass(frozen=True, eq=False)
class Link:
    """How one booklet was carried onto the base scale.

    anchors holds its common items as the base scale knew them. disagreeing maps the code of each
    one that does not follow the rest to the widest gap between its two curves.
    """

    booklet: Booklet
    line: Line
    anchors: Booklet
    disagreeing: dict[str, float]
    warnings: list[Message]

    @property
    def moved(self) -> Booklet:
        booklet = self.booklet
        return Booklet(booklet.name, booklet.codes, self.line.apply(booklet.parameters))


@dataclass(frozen=True, eq=False)
class Equating:
    """links are in the order of the booklets; merged holds every item, on the base scale."""

    base: Booklet
    criterion: Criterion
    links: list[Link]
    merged: Booklet


def equate(
    base: Booklet, booklets: Sequence[Booklet], criterion: Criterion, exclude: Collection[str] = ()
) -> Equating:
    """Link each booklet to the base, or else to the booklets that are already linked to it.

    An item of the base keeps its values; any other gets the mean of its linked values.
    The excluded items stay in the result, and play no part in any link.
    """
    if unknown := sorted(set(exclude).difference(base.codes, *(new.codes for new in booklets))):
        raise InvalidError(
            'No booklet has an item "{code}" to leave out. Check its spelling.', code=unknown[0]
        )
    stepped = [one for one in (base, *booklets) if one.parameters.max_marks.max() > 1]
    if others := [one for one in stepped if one.parameters.graded != stepped[0].parameters.graded]:
        raise InvalidError(
            'The steps of "{first}" and of "{second}" are of different models, gpcm and graded. '
            "Calibrate every booklet with the same one.",
            first=stepped[0].name,
            second=others[0].name,
        )
    links: dict[int, Link] = {}
    merged = base
    while waiting := [index for index in range(len(booklets)) if index not in links]:
        known = {code: marks for code, marks in merged.max_marks.items() if code not in exclude}
        common = {
            i: [code for code, marks in booklets[i].max_marks.items() if known.get(code) == marks]
            for i in waiting
        }
        ready = [index for index in waiting if len(common[index]) >= FEWEST_COMMON]
        if not ready:
            raise InvalidError(
                'Not every booklet can be put on the scale of "{base}".',
                base=base.name,
                problems=[
                    problem
                    for index in waiting
                    for problem in _unlinked(booklets[index], len(common[index]), known)
                ],
            )
        for index in ready:
            anchors = Booklet(base.name, common[index], merged.select(common[index]))
            links[index] = _link(booklets[index], anchors, criterion)
            links[index].warnings.extend(_other_marks(booklets[index], known))
        merged = _merge(base, [links[index].moved for index in sorted(links)])
    return Equating(base, criterion, [links[index] for index in sorted(links)], merged)


def _other_marks(booklet: Booklet, known: Mapping[str, int]) -> list[Message]:
    """In a response file, an item has only as many marks as the best answer to it got."""
    return [
        Message(
            'The highest mark of common item "{code}" is {own} here and {other} on the base '
            "scale, so it was left out of the link and keeps the values that it has there.",
            code=code,
            own=marks,
            other=known[code],
        )
        for code, marks in booklet.max_marks.items()
        if known.get(code, marks) != marks
    ]


def _unlinked(booklet: Booklet, shared: int, known: Mapping[str, int]) -> list[Problem]:
    if shared:
        why = Message(
            "Too few common items: it has {shared}, and a link needs at least {fewest}. "
            "Add items from the base booklet to it.",
            shared=shared,
            fewest=FEWEST_COMMON,
        )
    else:
        why = Message(
            "It is unlinked: it shares no item with the base booklet, or with one that is linked "
            "to the base. A common item must have the same code in both files."
        )
    return [Problem(booklet.name, one) for one in (why, *_other_marks(booklet, known))]


def _link(booklet: Booklet, anchors: Booklet, criterion: Criterion) -> Link:
    base, new = anchors.parameters, booklet.select(anchors.codes)
    spread = min(base.all_steps.std(), new.all_steps.std()) >= LEAST_B_SPREAD
    if criterion.method == "mean-sigma" and not spread:
        raise InvalidError(
            'The common items of "{name}" are all equally hard, so mean-sigma has no spread to '
            "compare. Use another method, such as stocking-lord.",
            name=booklet.name,
        )
    odd = {anchors.codes[item]: gap for item, gap in disagreements(base, new).items()}
    warnings = [
        Message(
            'Common item "{code}" disagrees with the rest: for equally able examinees, its chance '
            "of a right answer differs by up to {points} points in 100. If it was changed or "
            "leaked, leave it out of the link with the exclude option.",
            code=code,
            points=round(100 * gap),
        )
        for code, gap in odd.items()
    ]
    if len(anchors.codes) < ENOUGH_COMMON:
        warnings.append(
            Message(
                "The link rests on only {count} common items, so it is rough. Ten are better.",
                count=len(anchors.codes),
            )
        )
    if spread and not odd and np.corrcoef(base.b, new.b)[0, 1] < LEAST_AGREEMENT:
        warnings.append(
            Message(
                "The common items are not in the same order of difficulty in both booklets, so "
                "the link is doubtful. Check that equal codes mean the same question."
            )
        )
    return Link(booklet, find_line(base, new, criterion), anchors, odd, warnings)


def _merge(base: Booklet, moved: Sequence[Booklet]) -> Booklet:
    found: dict[str, list[list[float]]] = {}
    for booklet in (base, *moved):
        own = booklet.parameters
        for code, a, b, c, steps in zip(booklet.codes, own.a, own.b, own.c, own.steps, strict=True):
            rows, row = found.setdefault(code, []), [a, b, c, *(steps or [])]
            if not rows or (code not in base.max_marks and len(row) == len(rows[0])):
                rows.append(row)
    means = [np.mean(rows, axis=0).tolist() for rows in found.values()]
    a, b, c = np.array([row[:3] for row in means]).T
    graded = any(one.parameters.graded for one in (base, *moved) if any(one.parameters.steps))
    merged = Parameters.of(a, b, c, [row[3:] for row in means], graded=graded)
    return Booklet(base.name, list(found), merged)


def find_line(base: Parameters, new: Parameters, criterion: Criterion) -> Line:
    if criterion.method == "mean-sigma":
        return _through_means(base, new, base.all_steps.std() / new.all_steps.std())
    if criterion.method == "mean-mean":
        return _through_means(base, new, new.a.mean() / base.a.mean())
    root_weights = np.exp(-(THETA**2) / 4) if criterion.weights == "normal" else 1.0

    def curves(items: Parameters) -> Floats:
        if criterion.method == "stocking-lord":
            return np.asarray(items.max_marks @ items[:, None].probability(THETA))
        # With one mark, the curve of no marks would only repeat the other.
        if base.max_marks.max() == 1:
            return items[:, None].probability(THETA)
        return np.exp(items.log_table(THETA))

    of_base, of_new = curves(base), curves(new)

    def residuals(line: Line) -> Floats:
        gaps = [curves(line.apply(new)) - of_base]
        if criterion.symmetric:
            gaps.append(curves(line.inverse().apply(base)) - of_new)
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
    return line.apply(new)[:, None].probability(THETA) - base[:, None].probability(THETA)


def _through_means(base: Parameters, new: Parameters, slope: float) -> Line:
    return Line(float(slope), float(base.all_steps.mean() - slope * new.all_steps.mean()))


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
