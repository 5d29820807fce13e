"""One attempt, step by step."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from hakari.errors import NotFoundError
from hakari.models import Attempt, BankItem, FormerResult, Step, Test
from hakari.services.attempts.state import load
from hakari.services.attempts.view import Result, Reviewed, result_of, review_of
from hakari.services.banks.parameter_sets import read_entries
from hakari.services.results.counting import made_at
from hakari.services.results.rows import ResultRow, result_row
from hakari.services.tests.domains import get_curve
from hakari.services.tests.timing import EndReason


@dataclass(frozen=True)
class Replaced:
    """A result as it stood before a corrected key."""

    score: float | None
    marks: int
    max_marks: int
    correct: int
    theta: float | None
    se: float | None
    reason: str
    replaced_at: datetime


@dataclass(frozen=True)
class StepDetail:
    """a, b, c and steps are those that scored it, and theta and se the ability after it."""

    review: Reviewed
    item_id: str
    code: str
    topic: str
    revision: int
    a: float
    b: float
    c: float
    steps: list[float] | None
    theta: float | None
    se: float | None
    answered_at: datetime | None
    key_corrected: bool


@dataclass(frozen=True)
class AttemptDetail:
    """steps are the answered ones: a question that is on the screen or timed out has no mark."""

    summary: ResultRow
    deadline: datetime | None
    end_reason: EndReason | None
    reopened_at: datetime | None
    late_answer_at: datetime | None
    result: Result
    steps: list[StepDetail]
    former_results: list[Replaced]


def get_attempt(session: Session, test: Test, attempt_id: str) -> Attempt:
    attempt = session.scalar(select(Attempt).where(Attempt.id == attempt_id, made_at(test)))
    if attempt is None:
        raise NotFoundError("This test has no such attempt.")
    return attempt


def describe_attempt(session: Session, test: Test, attempt_id: str, now: datetime) -> AttemptDetail:
    attempt, connection = get_attempt(session, test, attempt_id), session.connection()
    state = load(connection, attempt_id)
    answered = (
        select(Step, BankItem)
        .join(BankItem)
        .where(Step.attempt_pk == attempt.pk, Step.marks.is_not(None))
        .order_by(Step.position)
    )
    rows = session.execute(answered).all()
    entries = read_entries(session, attempt.set_id)
    steps = [
        StepDetail(
            review,
            item_id=item.id,
            code=item.code,
            topic=item.topic,
            revision=step.revision,
            a=entries[item.pk].a,
            b=entries[item.pk].b,
            c=entries[item.pk].c,
            steps=entries[item.pk].steps,
            theta=step.theta,
            se=step.se,
            answered_at=step.answered_at,
            key_corrected=step.key_revision is not None,
        )
        for review, (step, item) in zip(review_of(connection, state), rows, strict=True)
    ]
    return AttemptDetail(
        summary=result_row(session, test, attempt, now),
        deadline=attempt.deadline,
        end_reason=state.end_reason(now),
        reopened_at=attempt.reopened_at,
        late_answer_at=attempt.late_answer_at,
        result=result_of(connection, state),
        steps=steps,
        former_results=former_results(session, Attempt.pk == attempt.pk)[attempt.id],
    )


def former_results(
    session: Session, among: ColumnElement[bool]
) -> defaultdict[str, list[Replaced]]:
    """By attempt id, oldest first."""
    query = select(Attempt, FormerResult).join(FormerResult).where(among)
    found = defaultdict(list)
    for attempt, one in session.execute(query.order_by(FormerResult.pk)).all():
        curve = get_curve(session.connection(), attempt.set_id, attempt.domain_id)
        score = None if one.theta is None else curve.at(one.theta)
        issued = (score, one.marks, one.max_marks, one.correct, one.theta, one.se)
        found[attempt.id].append(Replaced(*issued, one.reason, one.replaced_at))
    return found
