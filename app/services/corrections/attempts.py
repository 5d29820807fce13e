"""Voiding an attempt, undoing that, and reopening one that ran out."""

from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.errors import ConflictError
from app.messages import Message
from app.models import Attempt, Bank, Examinee, Step, Test, User
from app.services import audit, banks
from app.services.attempts.timing import GRACE, status_at, status_column
from app.services.fields import Input
from app.services.results.detail import get_attempt

LONGEST_REOPENING = 7 * 24 * 60


class Reopening(Input):
    minutes: int = Field(ge=1, le=LONGEST_REOPENING, description="From now.", examples=[10])


def void(session: Session, test: Test, attempt_id: str, *, user: User, now: datetime) -> Attempt:
    """It stays on record, and counts neither as a result nor in calibration."""
    bank, attempt = _lock(session, test, attempt_id)
    if attempt.voided_at is not None:
        return attempt
    attempt.voided_at = now
    if status_at(now, ended_at=attempt.ended_at, deadline=attempt.deadline) == "active":
        attempt.deadline = now - 2 * GRACE  # it stops at once, and can be reopened if restored
    _count_answers(session, bank, attempt, counted=False)
    detail = Message('Attempt {id} at "{title}" was voided.', id=attempt.id, title=test.title)
    audit.record(session, "result", detail, user=user, bank_id=bank.id, now=now)
    return attempt


def restore(session: Session, test: Test, attempt_id: str, *, user: User, now: datetime) -> Attempt:
    bank, attempt = _lock(session, test, attempt_id)
    if attempt.voided_at is None:
        return attempt
    attempt.voided_at = None
    _count_answers(session, bank, attempt, counted=True)
    detail = Message('Attempt {id} at "{title}" was restored.', id=attempt.id, title=test.title)
    audit.record(session, "result", detail, user=user, bank_id=bank.id, now=now)
    return attempt


def reopen(
    session: Session, test: Test, attempt_id: str, more: Reopening, *, user: User, now: datetime
) -> Attempt:
    """Its examinee goes on from the question that they were on, even if the test has closed."""
    _, attempt = _lock(session, test, attempt_id)
    if attempt.voided_at is not None:
        raise ConflictError("This attempt is voided. Restore it first.")
    if status_at(now, ended_at=attempt.ended_at, deadline=attempt.deadline) != "expired":
        raise ConflictError("Only an attempt that ran out of time can be reopened.")
    if attempt.examinee_id is not None:
        session.get_one(Examinee, attempt.examinee_id, with_for_update=True)
        theirs = select(Attempt.pk).filter_by(test_id=test.id, examinee_id=attempt.examinee_id)
        if session.scalar(theirs.where(status_column(now) == "active")):
            raise ConflictError("This examinee has another attempt under way. Let it end first.")
    attempt.reopened_at, attempt.deadline = now, now + timedelta(minutes=more.minutes)
    detail = Message(
        'Attempt {id} at "{title}" was reopened for {minutes} min.',
        id=attempt.id,
        title=test.title,
        minutes=more.minutes,
    )
    audit.record(session, "result", detail, user=user, bank_id=test.bank_id, now=now)
    return attempt


def _lock(session: Session, test: Test, attempt_id: str) -> tuple[Bank, Attempt]:
    """The attempts are the test owner's to decide on, whoever manages the bank."""
    bank = banks.lock(session, test.bank_id)
    attempt = get_attempt(session, test, attempt_id)
    session.refresh(attempt, with_for_update=True)
    return bank, attempt


def _count_answers(session: Session, bank: Bank, attempt: Attempt, *, counted: bool) -> None:
    answered = update(Step).where(Step.attempt_pk == attempt.pk, Step.correct.is_not(None))
    if session.connection().execute(answered.values(counted=counted)).rowcount:
        bank.marks_version += 1
