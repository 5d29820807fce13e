"""A student's report: their row of the gradebook, their course so far, and their topics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from hakari.services.gradebook.gradebook import Gradebook, Row
from hakari.services.gradebook.grid import LEFT
from hakari.services.results.topics import Topic, topics_by_student


@dataclass(frozen=True)
class Point:
    """The standing after one test, as a score with its 95% range, and the class's mean."""

    test_id: str
    score: float
    score_low: float
    score_high: float
    class_score: float


@dataclass(frozen=True)
class Report:
    """course begins at their first result. topics come weakest first. It holds no question."""

    student: Row
    course: list[Point]
    topics: list[Topic]


def get_reports(session: Session, book: Gradebook, places: Sequence[int]) -> list[Report]:
    rows, term = book.rows(places), book.term
    if term is None:
        return [Report(row, [], []) for row in rows]
    # Expected at the class's level of the time, so that an early topic does not seem a weak one.
    found, theirs = term.standings, np.isin(term.student, places)
    student = term.student[theirs]
    theta = found.test_level[term.step[theirs]] + found.theta[student, -1] - found.level[-1]
    expected = zip(student.tolist(), theta.tolist(), strict=True)
    attempts = dict(zip(term.pk[theirs].tolist(), expected, strict=True))
    topics = topics_by_student(session, term.bank_id, attempts)

    def points_of(place: int) -> list[Point]:
        scores = np.vstack([book.standing_scores[:, place], book.class_scores]).T.tolist()
        return [
            Point(book.tests[column].id, *four)
            for column, four in zip(term.columns, scores, strict=True)
            if not np.isnan(four).any() and book.grid.state[place, column] != LEFT
        ]

    return [Report(row, points_of(row.place), topics[row.place]) for row in rows]
