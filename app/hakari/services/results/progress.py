"""How far a test has got: its attempts by state, its results by level, and who is missing."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import and_, exists, func, select
from sqlalchemy.orm import Session

from hakari.models import Attempt, Examinee, Test
from hakari.services.classes.examinees import BY_NAME, whose
from hakari.services.results.counting import made_at, summarised
from hakari.services.tests.levels import levels_of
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
    """The first four count attempts. levels, lowest first, has each examinee's one that counts.

    If levels_sampled, it covers only the people behind an open test's latest 5,000 attempts.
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


def get_progress(session: Session, test: Test, now: datetime) -> Progress:
    standing = Attempt.voided_at.is_(None)
    open_ended = and_(standing, Attempt.ended_at.is_(None))
    tally = select(
        func.count(),
        func.count(Attempt.voided_at),
        func.count().filter(open_ended),
        func.count().filter(open_ended, status_column(now) == "expired"),
    )
    started, voided, unfinished, expired = session.execute(tally.where(made_at(test))).one()
    levels, summary = levels_of(test.levels), summarised(session, test)
    thetas = np.array(session.scalars(select(Attempt.theta).where(summary.attempts)).all(), float)
    at_level = np.bincount(np.digitize(thetas, levels.cuts), minlength=len(levels.names))
    return Progress(
        active=unfinished - expired,
        finished=started - voided - unfinished,
        expired=expired,
        voided=voided,
        counting=test.counting,
        levels=list(map(LevelCount, levels.names, at_level.tolist())),
        levels_sampled=summary.sampled,
        not_taken=absentees(session, test),
    )


def absentees(session: Session, test: Test) -> list[Absentee]:
    if test.class_id is None:
        return []
    person = whose(Attempt, test.class_id)
    alike = exists().where(
        made_at(test), Attempt.voided_at.is_(None), Attempt.name_key == Examinee.name_key
    )
    query = (
        select(Examinee.id, Examinee.name, Examinee.student_number, alike.where(person.is_(None)))
        .where(Examinee.class_id == test.class_id, ~alike.where(person == Examinee.id))
        .order_by(*BY_NAME)
    )
    return [Absentee(*row) for row in session.execute(query)]
