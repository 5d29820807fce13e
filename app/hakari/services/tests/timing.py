"""When an attempt runs out. The server's clock alone decides."""

from datetime import datetime, timedelta
from functools import partial
from typing import Literal, NamedTuple, cast

from sqlalchemy import ColumnElement, and_, case, select
from sqlalchemy.orm import Session

from hakari.models import Allowance, Attempt, Test

Status = Literal["active", "finished", "expired"]
Cause = Literal["time", "closing", "voiding"]
EndReason = Literal["completed", Cause]

# An answer sent at the last moment needs this long to arrive.
GRACE = timedelta(seconds=2)
# How long someone has to start, when their teacher lets them into a test that has closed.
RETAKE_WINDOW = timedelta(days=1)


class Deadline(NamedTuple):
    at: datetime | None
    cause: Cause | None


def deadline_for(
    started_at: datetime,
    *,
    time_limit_seconds: int | None,
    closes_at: datetime | None,
    extra_seconds: int,
) -> Deadline:
    """Extra time runs past the closing time too, or a tight window would take it away again."""
    extra = timedelta(seconds=extra_seconds)
    if time_limit_seconds:
        end = started_at + timedelta(seconds=time_limit_seconds)
        if closes_at is None or end <= closes_at:
            return Deadline(end + extra, "time")
    return Deadline(closes_at + extra, "closing") if closes_at else Deadline(None, None)


def end_reason(status: Status, *, voided: bool, cause: str | None) -> EndReason | None:
    """Why an attempt is over, given what set its deadline. None while it is under way."""
    if voided:
        return "voiding"
    if status == "expired":
        return cast(Cause, cause or "time")
    return "completed" if status == "finished" else None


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
    """After a change to the test's times, for the attempts under way.

    Only the closing takes time from them. A shorter limit is for those who start later.
    """
    its_allowance = and_(Allowance.test_id == test.id, Allowance.examinee_id == Attempt.examinee_id)
    under_way = (
        select(Attempt, Allowance.extra_seconds)
        .outerjoin(Allowance, its_allowance)
        .where(Attempt.test_id == test.id, status_column(now) == "active", ~Attempt.preview)
    )
    for attempt, extra_seconds in session.execute(under_way):
        after = partial(deadline_for, attempt.started_at, extra_seconds=extra_seconds or 0)
        had = attempt.deadline
        closing = after(time_limit_seconds=None, closes_at=test.closes_at)
        cuts_in = closing.at is not None and (had is None or closing.at <= had)
        if attempt.reopened_at:
            # It keeps the time that it was given, unless the closing is brought forward into it.
            since = test.closes_at is not None and test.closes_at >= attempt.reopened_at
            if closes_sooner and since and cuts_in:
                attempt.deadline, attempt.deadline_cause = closing
            continue
        new = after(time_limit_seconds=test.time_limit_seconds, closes_at=test.closes_at)
        if new.at is None or (had is not None and new.at >= had):
            attempt.deadline, attempt.deadline_cause = new
        elif cuts_in or attempt.deadline_cause == "closing":
            attempt.deadline, attempt.deadline_cause = closing
