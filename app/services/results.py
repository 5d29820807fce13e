"""The attempts at a test, as its teacher sees them."""

from dataclasses import dataclass
from datetime import datetime
from itertools import starmap

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.models import Attempt, ParameterSet, Test
from app.services.attempts.timing import Status, status_column
from app.services.paging import Page, Window


@dataclass(frozen=True)
class ResultRow:
    """theta and se are the score so far, and are empty before the first answer."""

    attempt_id: str
    examinee: str
    examinee_id: str | None
    status: Status
    theta: float | None
    se: float | None
    correct: int
    answered: int
    started_at: datetime
    ended_at: datetime | None
    voided: bool
    parameter_set: int


def list_results(session: Session, test: Test, window: Window, now: datetime) -> Page[ResultRow]:
    """In the order of starting. Previews are left out."""
    query = (
        select(
            Attempt.id,
            Attempt.name,
            Attempt.examinee_id,
            status_column(now),
            Attempt.theta,
            Attempt.se,
            Attempt.correct,
            Attempt.answered,
            Attempt.started_at,
            Attempt.ended_at,
            Attempt.voided_at.is_not(None),
            ParameterSet.number,
        )
        .join_from(Attempt, ParameterSet)
        .where(Attempt.test_id == test.id, ~Attempt.preview)
        .order_by(Attempt.pk)
    )
    return window.page(list(starmap(ResultRow, session.execute(window.over(query)))))
