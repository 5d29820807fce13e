"""When an attempt runs out. The server's clock alone decides."""

from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import ColumnElement, and_, case, select
from sqlalchemy.orm import Session

from app.models import Allowance, Attempt, Test

Status = Literal["active", "finished", "expired"]

# An answer sent at the last moment needs this long to arrive.
GRACE = timedelta(seconds=2)


def deadline_for(
    started_at: datetime,
    *,
    time_limit_seconds: int | None,
    closes_at: datetime | None,
    extra_seconds: int,
) -> datetime | None:
    """Extra time runs past the closing time too, or a tight window would take it away again."""
    ends = [closes_at] if closes_at else []
    if time_limit_seconds:
        ends.append(started_at + timedelta(seconds=time_limit_seconds))
    return min(ends) + timedelta(seconds=extra_seconds) if ends else None


def status_at(now: datetime, *, ended_at: datetime | None, deadline: datetime | None) -> Status:
    if ended_at is not None:
        return "finished"
    return "expired" if deadline is not None and deadline < now - GRACE else "active"


def status_column(now: datetime) -> ColumnElement[Status]:
    """status_at, for queries."""
    return case(
        (Attempt.ended_at.is_not(None), "finished"),
        (Attempt.deadline < now - GRACE, "expired"),
        else_="active",
    )


def move_deadlines(
    session: Session, test: Test, *, now: datetime, closes_sooner: bool = False
) -> None:
    """After a change to the test's times, for the attempts under way."""
    its_allowance = and_(Allowance.test_id == test.id, Allowance.examinee_id == Attempt.examinee_id)
    under_way = (
        select(Attempt, Allowance.extra_seconds)
        .outerjoin(Allowance, its_allowance)
        .where(Attempt.test_id == test.id, status_column(now) == "active", ~Attempt.preview)
    )
    for attempt, extra_seconds in session.execute(under_way):
        if attempt.reopened_at and attempt.deadline:
            # It keeps the time that it was given, unless the closing is brought forward into it.
            if closes_sooner and test.closes_at and test.closes_at >= attempt.reopened_at:
                extra = timedelta(seconds=extra_seconds or 0)
                attempt.deadline = min(attempt.deadline, test.closes_at + extra)
            continue
        attempt.deadline = deadline_for(
            attempt.started_at,
            time_limit_seconds=test.time_limit_seconds,
            closes_at=test.closes_at,
            extra_seconds=extra_seconds or 0,
        )
