"""What each cell of an LMS's gradebook should hold. outbox.py gets it there."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Select, and_, or_, select, update
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.messages import Message
from hakari.models import Attempt, Examinee, SchoolClass, Test
from hakari.models.lti import Activity, Course, Grade, Learner, Platform
from hakari.services.attempts.watching import watch
from hakari.services.classes.examinees import BY_NAME
from hakari.services.lti import rosters
from hakari.services.results import changes
from hakari.services.results.counting import STATES, pick_counting
from hakari.services.results.rows import ResultRow, results_among

Outcome = Literal["graded", "incomplete", "under_way", "none"]
Status = Literal["held", "waiting", "arrived", "refused"]

_AT_ONCE = 200  # few enough for the write lock to be held only briefly
_OUTDATED = select(Activity.id, Test.id, Test.stamp).join(Test)
_OUTDATED = _OUTDATED.where(Activity.test_stamp != Test.stamp).limit(5)


class _Wanted(NamedTuple):
    outcome: Outcome
    score: float | None = None
    submitted_at: datetime | None = None


def collect(database: Database, now: datetime) -> bool:
    """Bring some of the outbox up to date, and say whether there was anything to do."""
    with database.reading() as session:
        if not (session.execute(_OUTDATED).first() or changes.are_waiting(session, now)):
            return False
    with database.writing() as session:
        # A test's settings decide which attempt counts, and whether its score may be shown.
        for activity_id, test_id, stamp in session.execute(_OUTDATED).all():
            activity = session.get_one(Activity, activity_id)
            activity.test_stamp = stamp
            in_course = Learner.class_id == activity.class_id
            watch(session.connection(), and_(Attempt.test_id == test_id, in_course))
    with database.writing() as session:
        changed = defaultdict(set)
        for test_id, examinee_id in changes.take(session, _AT_ONCE, now):
            changed[test_id].add(examinee_id)
        for test_id in sorted(changed):
            _update(session, test_id, changed[test_id], now)
    return True


def _update(session: Session, test_id: str, examinee_ids: Collection[str], now: datetime) -> None:
    # Results are read under this lock, so that a slower worker cannot store an older one.
    locked = select(Activity.id).filter_by(test_id=test_id).order_by(Activity.id)
    if not session.scalars(locked.with_for_update(key_share=True)).all():
        return
    test, results = session.get_one(Test, test_id), defaultdict(list)
    for row in results_among(
        session, test, Attempt.examinee_id.in_(examinee_ids), now, rescore=False
    ):
        results[row.examinee_id].append(row)
    cells = (
        select(Activity.id, Learner.examinee_id, Grade)
        .join_from(Activity, Learner, Learner.class_id == Activity.class_id)
        .outerjoin(Grade, _IN_CELL)
        .where(Activity.test_id == test_id, Activity.line_item_url.is_not(None))
        .where(Learner.examinee_id.in_(examinee_ids))
    )
    for activity_id, examinee_id, grade in session.execute(cells).all():
        wanted = _wanted(results[examinee_id], test.counting)
        if grade is None:
            if wanted.outcome in ("none", "under_way"):
                continue  # it would only erase what a teacher may have typed there
            grade = Grade(activity_id=activity_id, examinee_id=examinee_id, revision=0)
            session.add(grade)
        is_held = wanted.outcome == "graded" and test.feedback == "never"
        is_same = wanted == (grade.outcome, grade.score, grade.submitted_at)
        if not is_same or (grade.status == "held" and not is_held):
            grade.outcome, grade.score, grade.submitted_at = wanted
            grade.status, grade.due_at = ("held", None) if is_held else ("waiting", now)
            grade.tries, grade.refusals, grade.failure = 0, 0, None
            grade.revision += 1
        elif is_held and grade.status != "arrived":
            grade.status, grade.due_at, grade.revision = "held", None, grade.revision + 1


_IN_CELL = and_(Grade.activity_id == Activity.id, Grade.examinee_id == Learner.examinee_id)


def _wanted(results: list[ResultRow], rule: str) -> _Wanted:
    """Given one examinee's attempts. As everywhere, one that ran out of time has no score.

    A row's `counts` will not do: at an open test it yields to a guest who typed the same name.
    """
    if not (standing := [row for row in results if not row.voided]):
        return _Wanted("none")
    facts = ((0, rule, STATES.index(row.status), row.answered, row.theta or 0) for row in standing)
    counted = standing[pick_counting(*map(np.array, zip(*facts, strict=True)))[0]]
    if counted.status == "finished" and counted.score is not None:
        return _Wanted("graded", counted.score, counted.ended_at)
    is_under_way = any(row.status == "active" for row in standing)
    return _Wanted("under_way" if is_under_way else "incomplete")


def send_again(session: Session, among: ColumnElement[bool], now: datetime) -> int:
    """Gives how many. The courses' rosters are read again too.

    A cell that is known to be empty is left to what a teacher types there.
    """
    rosters.read_again(session, among, now)
    theirs = Grade.activity_id.in_(select(Activity.id).where(among))
    is_needed = or_(Grade.outcome == "graded", Grade.status != "arrived")
    again = update(Grade).where(theirs, Grade.status != "held", is_needed)
    again = again.values(
        status="waiting", due_at=now, tries=0, refusals=0, revision=Grade.revision + 1
    )
    return session.connection().execute(again).rowcount


def seen_activities(test: Test) -> ColumnElement[bool]:
    """In the classes that the test's viewer teaches."""
    return and_(Activity.test_id == test.id, Activity.class_id.in_(test.seen_class_ids))


@dataclass(frozen=True)
class Delivery:
    """One student's grade in one activity. Without a status, there is none to send yet."""

    activity_id: str
    examinee_id: str
    examinee: str
    student_number: str
    outcome: Outcome | None
    score: float | None
    status: Status | None
    failure: str | None
    next_try_at: datetime | None


@dataclass(frozen=True)
class ActivityReport:
    deliveries: list[Delivery]
    id: str
    class_id: str
    class_name: str
    platform: str
    takes_grades: bool
    has_roster: bool
    roster_at: datetime | None
    roster_failure: Message | None


def deliveries(test: Test, among: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    """The fields of Delivery. A student who has moved is their new teacher's to see."""
    return (
        select(Activity.id, Examinee.id, Examinee.name, Examinee.student_number, Grade.outcome)
        .add_columns(Grade.score, Grade.status, Grade.failure, Grade.due_at)
        .join_from(Activity, Learner, Learner.class_id == Activity.class_id)
        .join(Examinee)
        .outerjoin(Grade, _IN_CELL)
        .where(seen_activities(test), among, Examinee.class_id.in_(test.seen_class_ids))
        .order_by(Activity.id, *BY_NAME)
    )


def report(session: Session, test: Test, among: ColumnElement[bool]) -> list[ActivityReport]:
    rows = defaultdict(list)
    for row in session.execute(deliveries(test, among)):
        rows[row[0]].append(Delivery(*row))
    places = (
        select(Activity.id, SchoolClass.id, SchoolClass.name, Platform.name)
        .add_columns(Activity.line_item_url.is_not(None), Course.roster_url.is_not(None))
        .add_columns(Course.roster_at, Course.roster_failure)
        .join_from(Activity, Course)
        .join(SchoolClass)
        .join(Platform)
        .where(seen_activities(test), among)
        .order_by(SchoolClass.created_at.desc(), Activity.id)
    )
    return [ActivityReport(rows[place[0]], *place) for place in session.execute(places)]
