"""Extra time and extra attempts for individuals."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.errors import ConflictError, NotFoundError
from hakari.models import Allowance, Attempt, Examinee, Test, User
from hakari.services.classes.examinees import BY_NAME
from hakari.services.corrections.attempts import reopen_for
from hakari.services.fields import Input
from hakari.services.paging import Page, Window
from hakari.services.tests.settings import LONGEST_TIME_LIMIT, MOST_ATTEMPTS
from hakari.services.tests.tests import check_active, state_of
from hakari.services.tests.timing import RETAKE_WINDOW, status_at

# Taking extra time away leaves an attempt under way at least this long.
_NOTICE = timedelta(minutes=1)

Effect = Literal["under_way", "reopened", "let_in", "next_attempt", "none"]


class Extra(Input):
    """Beyond the test's own limits. Nothing of either takes the allowance away."""

    extra_seconds: int = Field(
        default=0,
        ge=0,
        le=LONGEST_TIME_LIMIT,
        description="Added to the time limit and to the closing time.",
    )
    extra_attempts: int = Field(default=0, ge=0, le=MOST_ATTEMPTS)


class Allowed(Extra):
    examinee_id: str
    examinee: str
    student_number: str
    retake_until: datetime | None = Field(
        description="They may start until then, although the test has closed."
    )


class Granted(Allowed):
    effect: Effect = Field(
        description="What it applies to: an attempt under way, one that it reopened, a start after "
        "the closing, their next attempt, or nothing as things stand."
    )


def list_allowances(session: Session, test: Test, window: Window) -> Page[Allowed]:
    """By name."""
    query = select(Allowance, Examinee).join(Examinee).where(Allowance.test_id == test.id)
    query = query.where(Examinee.class_id.in_(test.seen_class_ids))
    rows = session.execute(window.over(query.order_by(*BY_NAME)))
    return window.page([_allowed(examinee, allowance) for allowance, examinee in rows])


def allow(
    session: Session, test: Test, examinee_id: str, extra: Extra, *, user: User, now: datetime
) -> Granted:
    """What is added takes effect even after their time has run out, or the test has closed.

    The caller holds the test's lock.
    """
    check_active(test)
    if test.takes_guests:
        raise ConflictError("An open test does not know who takes it. Give it to a class first.")
    examinee = session.get(Examinee, examinee_id)
    if examinee is None or examinee.class_id not in test.seen_class_ids:
        raise NotFoundError("There is no such examinee in this class.")
    key = {"test_id": test.id, "examinee_id": examinee.id}
    allowance = session.get(Allowance, key) or Allowance(**key, extra_seconds=0, extra_attempts=0)
    added = timedelta(seconds=extra.extra_seconds - allowance.extra_seconds)
    more_time, more_attempts = added > timedelta(), extra.extra_attempts > allowance.extra_attempts
    allowance.extra_seconds, allowance.extra_attempts = extra.extra_seconds, extra.extra_attempts

    theirs = select(Attempt).filter_by(**key, voided_at=None).order_by(Attempt.pk)
    taken = session.scalars(theirs.with_for_update()).all()
    statuses = [status_at(now, ended_at=one.ended_at, deadline=one.deadline) for one in taken]
    has_attempt_left = len(taken) < test.max_attempts + extra.extra_attempts
    is_closed = state_of(test, now) == "closed"
    effect: Effect = "none"
    if "active" in statuses:
        _move_deadline(taken[statuses.index("active")], added, now)
        effect = "under_way"
    elif has_attempt_left and not is_closed:
        effect = "next_attempt"
    elif more_time and not more_attempts and statuses[-1:] == ["expired"]:
        reopen_for(session, test, taken[-1], added, user=user, now=now)
        effect = "reopened"
    elif has_attempt_left and (more_time or more_attempts):
        allowance.retake_until, effect = now + RETAKE_WINDOW, "let_in"

    if extra.extra_seconds or extra.extra_attempts:
        session.add(allowance)
    else:
        allowance.retake_until = None
        if allowance in session:
            session.delete(allowance)
    return Granted(**dict(_allowed(examinee, allowance)), effect=effect)


def _move_deadline(attempt: Attempt, added: timedelta, now: datetime) -> None:
    """Taking time away neither ends the attempt at once nor undoes a reopening."""
    if attempt.deadline:
        kept = min(attempt.deadline, max(now + _NOTICE, attempt.reopened_until or now))
        attempt.deadline = max(attempt.deadline + added, kept)


def _allowed(examinee: Examinee, allowance: Allowance) -> Allowed:
    return Allowed(
        examinee_id=examinee.id,
        examinee=examinee.name,
        student_number=examinee.student_number,
        extra_seconds=allowance.extra_seconds,
        extra_attempts=allowance.extra_attempts,
        retake_until=allowance.retake_until,
    )
