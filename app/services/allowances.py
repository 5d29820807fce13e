"""Extra time and extra attempts for individuals."""

from datetime import datetime

from pydantic import Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.errors import ConflictError
from app.models import Allowance, Examinee, Test
from app.services.attempts.timing import move_deadlines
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
    session.execute(delete(Allowance).filter_by(test_id=test.id, examinee_id=examinee.id))
    if extra.extra_seconds or extra.extra_attempts:
        session.add(Allowance(test_id=test.id, examinee_id=examinee.id, **extra.model_dump()))
    session.flush()
    move_deadlines(session, test, now=now)
    return _allowed(examinee, extra)


def _allowed(examinee: Examinee, extra: Extra | Allowance) -> Allowed:
    return Allowed(
        examinee_id=examinee.id,
        examinee=examinee.name,
        extra_seconds=extra.extra_seconds,
        extra_attempts=extra.extra_attempts,
    )
