"""A student's home: their tests, their results as feedback allows, and their practice."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.irt.adaptive.rules import passed
from hakari.models import Allowance, Attempt, Test
from hakari.services.attempts.state import load
from hakari.services.attempts.view import view
from hakari.services.home.access import Student
from hakari.services.home.practice import PracticeTopic, topics_for
from hakari.services.tests.domains import get_grading
from hakari.services.tests.timing import Status, status_at

_COMING = 3  # a weekly test may have a whole term of them


@dataclass(frozen=True)
class Due:
    """until is when it closes for this student. attempt_id is their attempt under way."""

    test_id: str
    title: str
    access: str
    state: Literal["under_way", "open", "again", "scheduled"]
    opens_at: datetime | None
    until: datetime | None
    time_zone: str
    attempt_id: str | None


@dataclass(frozen=True)
class Taken:
    """score, level and passed are null if the attempt is incomplete or its test tells nothing.

    shown is the score as pages show it, which is on the test's linear scale if it has one.
    """

    attempt_id: str
    test_id: str
    title: str
    status: Status
    started_at: datetime
    time_zone: str
    score: float | None = None
    shown: str | None = None
    out_of_100: bool = True
    level: str | None = None
    passed: bool | None = None


@dataclass(frozen=True)
class Home:
    """results are newest first. study holds the topics to study after the latest one."""

    examinee_id: str
    name: str
    class_name: str
    tests: list[Due]
    results: list[Taken]
    study: list[str]
    practice: list[PracticeTopic]


def home_of(session: Session, student: Student, now: datetime) -> Home:
    """A guest's attempt is nobody's here, since anyone could have typed the name."""
    theirs = select(Attempt, Test).join(Test).where(Attempt.examinee_id == student.id)
    theirs = theirs.where(~Attempt.preview, Attempt.voided_at.is_(None))
    attempts = [(one, test) for one, test in session.execute(theirs.order_by(Attempt.pk.desc()))]
    taken = [_taken(session, one, test, now) for one, test in attempts]
    study, connection = [], session.connection()
    if latest := next((one for one in taken if one.score is not None), None):
        seen = view(connection, load(connection, latest.attempt_id), now)
        study = [one.topic for one in seen.study]
    return Home(
        student.id,
        student.name,
        student.class_name,
        tests=_due(session, student, taken, now),
        results=[one for one in taken if one.status != "active"],
        study=study,
        practice=topics_for(session, student.class_id),
    )


def _taken(session: Session, attempt: Attempt, test: Test, now: datetime) -> Taken:
    status = status_at(now, ended_at=attempt.ended_at, deadline=attempt.deadline)
    facts = attempt.id, test.id, test.title, status, attempt.started_at, test.time_zone
    if status != "finished" or test.feedback == "never" or (theta := attempt.theta) is None:
        return Taken(*facts)
    grading = get_grading(session.connection(), test, attempt.set_id, attempt.domain_id)
    return Taken(
        *facts,
        score=float(grading.scale.curve.at(theta)),
        shown=grading.scale.shown(theta),
        out_of_100=test.scale is None,
        level=grading.levels.at(theta),
        passed=passed(theta, grading.pass_theta),
    )


def _due(session: Session, student: Student, taken: list[Taken], now: datetime) -> list[Due]:
    """What is under way, then what closes soonest, then the next few to open."""
    under_way = {one.test_id: one.attempt_id for one in taken if one.status == "active"}
    made = Counter(one.test_id for one in taken)
    allowances = select(Allowance).filter_by(examinee_id=student.id)
    allowed = {one.test_id: one for one in session.scalars(allowances)}
    given = Test.given_to(student.class_id) & Test.archived_at.is_(None)
    query = select(Test).where(given | Test.id.in_(under_way)).order_by(Test.created_at, Test.id)
    due, coming = [], []
    for test in session.scalars(query):
        more, until = allowed.get(test.id), test.closes_at
        if until and more and more.retake_until:
            until = max(until, more.retake_until)
        left = test.max_attempts + (more.extra_attempts if more else 0) - made[test.id]
        named, times = (test.id, test.title, test.access), (test.opens_at, until, test.time_zone)
        if test.id in under_way:
            due.append(Due(*named, "under_way", *times, under_way[test.id]))
        elif test.opens_at and now < test.opens_at:
            coming.append(Due(*named, "scheduled", *times, None))
        elif (left > 0 or test.takes_guests) and (until is None or now < until):
            due.append(Due(*named, "again" if made[test.id] else "open", *times, None))
    urgency = ["under_way", "open", "again"]
    due.sort(key=lambda one: (urgency.index(one.state), one.until is None, one.until or now))
    return due + sorted(coming, key=lambda one: one.opens_at or now)[:_COMING]
