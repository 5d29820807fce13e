"""Extra time and extra attempts for individuals."""

from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.errors import ConflictError
from app.models import Allowance, Attempt, Examinee, Test
from app.services.attempts.timing import status_column
from app.services.examinees import get_examinee
from app.services.fields import Input
from app.services.paging import Page, Window
from app.services.test_settings import LONGEST_TIME_LIMIT, MOST_ATTEMPTS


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


def list_allowances(session: Session, test: Test, window: Window) -> Page[Allowed]:
    """By name."""
    query = select(Allowance, Examinee).join(Examinee).where(Allowance.test_id == test.id)
    rows = session.execute(window.over(query.order_by(Examinee.name, Examinee.id)))
    return window.page([_allowed(examinee, allowance) for allowance, examinee in rows])


def allow(
    session: Session, test: Test, examinee_id: str, extra: Extra, *, now: datetime
) -> Allowed:
    """It applies to an attempt under way too. The caller holds the test's lock."""
    if test.access != "roster":
        raise ConflictError("An open test does not know who takes it. Give it to a class first.")
    examinee = get_examinee(session, test.class_id, examinee_id)
    theirs = delete(Allowance).filter_by(test_id=test.id, examinee_id=examinee.id)
    seconds_before = session.scalar(theirs.returning(Allowance.extra_seconds)) or 0
    if extra.extra_seconds or extra.extra_attempts:
        session.add(Allowance(test_id=test.id, examinee_id=examinee.id, **extra.model_dump()))
    # A deadline moves by the difference, which also suits one that was set by reopening.
    under_way = select(Attempt).where(
        Attempt.examinee_id == examinee.id, Attempt.test_id == test.id
    )
    for attempt in session.scalars(
        under_way.where(status_column(now) == "active").with_for_update()
    ):
        if attempt.deadline:
            attempt.deadline += timedelta(seconds=extra.extra_seconds - seconds_before)
    return _allowed(examinee, extra)


def _allowed(examinee: Examinee, extra: Extra | Allowance) -> Allowed:
    return Allowed(
        examinee_id=examinee.id,
        examinee=examinee.name,
        extra_seconds=extra.extra_seconds,
        extra_attempts=extra.extra_attempts,
    )
