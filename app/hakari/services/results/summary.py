"""A test's results as a whole: attempts by state, levels and absentees."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import and_, exists, func, select
from sqlalchemy.orm import Session

from hakari.models import Attempt, Examinee, Test
from hakari.services.classes.examinees import BY_NAME, STAYING
from hakari.services.permissions import whose
from hakari.services.results.counting import counted_attempts, made_at
from hakari.services.tests.domains import by_grading, get_grading
from hakari.services.tests.levels import Grading, level_names
from hakari.services.tests.timing import status_column


@dataclass(frozen=True)
class LevelCount:
    level: str
    examinees: int


@dataclass(frozen=True)
class Absentee:
    """in_doubt: a guest typed this name, which another in the class has too."""

    examinee_id: str
    examinee: str
    student_number: str
    in_doubt: bool


@dataclass(frozen=True)
class Progress:
    """The first four count attempts. levels (lowest first), the means and passed are of each
    examinee's one that counts. mean_scaled is on the test's linear scale, if it has one.

    If levels_sampled, they cover only the people behind an open test's latest 5,000 attempts.
    not_taken is those of the test's class who have no attempt, or only voided ones. At an
    open test they are known by the name that they typed.
    """

    active: int
    finished: int
    expired: int
    voided: int
    counting: str
    levels: list[LevelCount]
    levels_sampled: bool
    not_taken: list[Absentee]
    mean_score: float | None
    mean_scaled: float | None
    passed: int | None


def get_progress(session: Session, test: Test, now: datetime) -> Progress:
    not_voided = Attempt.voided_at.is_(None)
    unended = and_(not_voided, Attempt.ended_at.is_(None))
    tally = select(
        func.count(),
        func.count(Attempt.voided_at),
        func.count().filter(unended),
        func.count().filter(unended, status_column(now) == "expired"),
    )
    started, voided, unfinished, expired = session.execute(tally.where(made_at(test))).one()
    connection, counted = session.connection(), counted_attempts(session, test)
    query = select(Attempt.set_id, Attempt.domain_id, Attempt.theta).where(counted.attempts)
    found = connection.execute(query).all()
    thetas, names = np.array([row[2] for row in found], float), level_names(test.levels)
    scores, scaled = np.empty((2, len(found)))
    at_level, passed = np.zeros(len(names), int), 0
    for grading, places in by_grading(connection, test, (row[:2] for row in found)):
        own = thetas[places]
        scores[places], scaled[places] = grading.scale.curve.at(own), grading.scale.at(own)
        at_level += np.bincount(np.digitize(own, grading.levels.cuts), minlength=len(names))
        if grading.pass_theta is not None:
            passed += int(np.count_nonzero(own >= grading.pass_theta))
    return Progress(
        active=unfinished - expired,
        finished=started - voided - unfinished,
        expired=expired,
        voided=voided,
        counting=test.counting,
        levels=list(map(LevelCount, names, at_level.tolist())),
        levels_sampled=counted.sampled,
        not_taken=absentees(session, test),
        mean_score=float(scores.mean()) if found else None,
        mean_scaled=float(scaled.mean()) if found and test.scale else None,
        passed=None if test.rules.get("pass_theta") is None else passed,
    )


def latest_grading(session: Session, test: Test) -> Grading | None:
    """Where the levels and the pass mark lay for the attempt that began last."""
    newest = select(Attempt.set_id, Attempt.domain_id).where(made_at(test))
    ids = session.execute(newest.order_by(Attempt.pk.desc()).limit(1)).first()
    return get_grading(session.connection(), test, *ids) if ids else None


def absentees(session: Session, test: Test) -> list[Absentee]:
    if not test.class_ids:
        return []
    person = whose(Attempt, test.class_ids)
    alike = exists().where(
        made_at(test), Attempt.voided_at.is_(None), Attempt.name_key == Examinee.name_key
    )
    query = (
        select(Examinee.id, Examinee.name, Examinee.student_number, alike.where(person.is_(None)))
        .where(Examinee.class_id.in_(test.seen_class_ids), ~alike.where(person == Examinee.id))
        .where(STAYING)
        .order_by(*BY_NAME)
    )
    return [Absentee(*row) for row in session.execute(query)]
