"""The gradebook: a row for each student, and who needs attention."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.errors import NotFoundError
from hakari.irt.adaptive.forecast import LEVEL_CUTS
from hakari.irt.data import RANGE_Z, Bools, Floats, Ints
from hakari.irt.standing import CLEAR_TREND, TREND_STEPS
from hakari.messages import Message
from hakari.models import Attempt, Bank, SchoolClass, Test
from hakari.questions.characters import name_key
from hakari.services.gradebook.grid import (
    CELL_STATES,
    FINISHED,
    LEFT,
    MISSED,
    Grid,
    State,
    get_grid,
)
from hakari.services.gradebook.standings import Term, banks_with_results, get_term
from hakari.services.tests.levels import ForPages, points

Attention = Literal["low", "falling", "absent"]
Trend = Literal["rising", "steady", "falling"]

_FAR_BELOW = 1.25  # in θ: about the lowest tenth of an ordinary class
_MISSED_IN_A_ROW = 2


@dataclass(slots=True)
class Issued:
    """A result as it was issued. It never depends on the standing."""

    theta: float
    score: float


@dataclass(frozen=True)
class Standing:
    """On the live set. score, with its 95% range, is out of all that the tests so far could ask.

    trend is against the class, and empty until there are three results.
    """

    theta: float
    se: float
    score: float
    score_low: float
    score_high: float
    trend: Trend | None
    results: int


@dataclass(frozen=True)
class Row:
    """results and states follow the order of the tests. A state says why a result is null.

    reasons has a sentence for each entry of attention.
    """

    examinee_id: str
    name: str
    student_number: str
    left: bool
    results: list[Issued | None]
    states: list[State]
    standing: Standing | None
    attention: list[Attention]
    reasons: list[str]
    place: ForPages[int]  # in the grid


@dataclass(frozen=True, eq=False)
class Gradebook:
    """banks has the name of each bank with results, by id. The standings are on one of them."""

    grid: Grid
    banks: dict[str, str]
    term: Term | None

    @property
    def tests(self) -> list[Test]:
        return self.grid.tests

    @cached_property
    def staying(self) -> Bools:
        return np.array([one.left_at is None for one in self.grid.students], bool)

    @cached_property
    def standing_scores(self) -> Floats:
        """(3, n_students, n_steps): the score, and the ends of its range. NaN before any result."""
        if self.term is None:
            return np.full((3, len(self.grid.students), 1), np.nan)
        found = self.term.standings
        scores = np.array(self.term.curve.with_range(found.theta, found.se))
        return np.where(self.term.results.cumsum(axis=1) > 0, scores, np.nan)

    @cached_property
    def class_scores(self) -> Floats:
        """The mean standing after each step, of those who were still there."""
        gone = self.grid.state[:, self.term.columns] == LEFT if self.term else False
        return _means(np.where(gone, np.nan, self.standing_scores[0]))

    @cached_property
    def averages(self) -> list[str]:
        """Of each test, as pages show it, or empty."""
        means = zip(self.tests, _means(self.grid.shown).tolist(), strict=True)
        return ["" if np.isnan(mean) else points(mean, test.scale) for test, mean in means]

    @cached_property
    def missed_in_a_row(self) -> Ints:
        """Of the latest tests. One that is still open to a student neither adds to nor ends it."""
        state = self.grid.state[:, ::-1]
        return np.asarray(((state == MISSED) & ((state < MISSED).cumsum(axis=1) == 0)).sum(axis=1))

    @cached_property
    def attention(self) -> dict[Attention, Bools]:
        """Each is (n_students,)."""
        low = falling = np.zeros(len(self.grid.students), bool)
        if self.term:
            found = self.term.standings
            theta, level = found.theta[:, -1], found.level[-1]
            # The lowest level is low too, or nobody would be in a class that is weak throughout.
            low = (theta < LEVEL_CUTS[0]) & (theta + RANGE_Z * found.se[:, -1] < 0)
            low |= level - theta > np.maximum(_FAR_BELOW, RANGE_Z * found.place_se)
            low, falling = low & self.term.has_standing, found.trend < -CLEAR_TREND
        absent, staying = self.missed_in_a_row >= _MISSED_IN_A_ROW, self.staying
        return {"low": low & staying, "falling": falling & staying, "absent": absent & staying}

    @cached_property
    def needs_attention(self) -> Bools:
        return np.asarray(np.any(list(self.attention.values()), axis=0))

    def find(self, *, search: str = "", attention: bool = False, order: str = "name") -> list[int]:
        """Places in the grid. order is name, standing or a test's id: lowest first, unless after -.

        A search word matches part of the name or of the student number. Only a search finds those
        who have left.
        """
        words, by = search.split(), order.removeprefix("-")
        chosen = [
            place
            for place, one in enumerate(self.grid.students)
            if (self.needs_attention[place] or not attention)
            and (words or not one.left_at)
            and all(_matches(word, one.name, one.name_key, one.student_number) for word in words)
        ]
        keys = {test.id: self.grid.score[:, column] for column, test in enumerate(self.tests)}
        keys["standing"] = self.standing_scores[0, :, -1]
        key = keys.get(by, np.arange(len(self.grid.students)))[chosen]
        # Those with no score come last either way.
        return [chosen[one] for one in np.argsort(key if by == order else -key, kind="stable")]

    def rows(self, places: Sequence[int]) -> list[Row]:
        grid, found = self.grid, []
        cells = (one[list(places)].tolist() for one in (grid.state, grid.theta, grid.score))
        for place, states, thetas, scores in zip(places, *cells, strict=True):
            student, standing = grid.students[place], self._standing(place)
            kinds = [kind for kind, named in self.attention.items() if named[place]]
            results = zip(states, thetas, scores, strict=True)
            row = Row(
                student.id,
                student.name,
                student.student_number,
                bool(student.left_at),
                [Issued(t, score) if state == FINISHED else None for state, t, score in results],
                [CELL_STATES[state] for state in states],
                standing,
                kinds,
                [self._reason(kind, place) for kind in kinds],
                place,
            )
            found.append(row)
        return found

    def _standing(self, place: int) -> Standing | None:
        if self.term is None or not (results := int(self.term.results[place].sum())):
            return None
        found, trend = self.term.standings, None
        if z := found.trend[place]:
            trend = "falling" if z < -CLEAR_TREND else "rising" if z > CLEAR_TREND else "steady"
        score, low, high = self.standing_scores[:, place, -1].tolist()
        theta, se = float(found.theta[place, -1]), float(found.se[place, -1])
        return Standing(theta, se, score, low, high, trend, results)  # type: ignore[arg-type]

    def _reason(self, kind: Attention, place: int) -> Message:
        if kind == "absent" or self.term is None:
            return Message("Missed the last {count} tests.", count=int(self.missed_in_a_row[place]))
        if kind == "low":
            return Message(
                "Stands low, at {score} out of 100. The class stands at {mean}.",
                score=round(self.standing_scores[0, place, -1]),
                mean=round(self.class_scores[-1]),
            )
        since = self.tests[self.term.columns[-TREND_STEPS - 1 :][0]]
        return Message('Has lost ground against the class since "{title}".', title=since.title)


def get_gradebook(
    session: Session, school_class: SchoolClass, now: datetime, *, bank_id: str | None = None
) -> Gradebook:
    """Two banks are two scales, so the standings are on one: by default, the latest test's."""
    grid = get_grid(session, school_class.id, now)
    ids = banks_with_results(grid)
    names = dict(session.execute(select(Bank.id, Bank.name).where(Bank.id.in_(ids))).all())
    chosen = bank_id if bank_id in ids else next(iter(ids), None)
    term = get_term(session, grid, chosen) if chosen else None
    return Gradebook(grid, {one: names[one] for one in ids}, term)


def place_of(book: Gradebook, examinee_id: str) -> int:
    for place, student in enumerate(book.grid.students):
        if student.id == examinee_id:
            return place
    raise NotFoundError("There is no such examinee in this class.")


def attempt_ids(session: Session, book: Gradebook, places: Sequence[int]) -> dict[int, str]:
    """Of these students' attempts in the grid, by pk."""
    pks = book.grid.pk[list(places)].ravel().tolist()
    return dict(session.execute(select(Attempt.pk, Attempt.id).where(Attempt.pk.in_(pks))).all())


def _matches(word: str, name: str, key: str, number: str) -> bool:
    folded = word.casefold()
    return (name_key(word) or folded) in key or folded in f"{name} {number}".casefold()


def _means(table: Floats) -> Floats:
    """Of each column's numbers, or NaN if it has none."""
    count = np.isfinite(table).sum(axis=0)
    return np.where(count > 0, np.nansum(table, axis=0) / count.clip(1), np.nan)
