"""Voiding an attempt, undoing that, and letting its examinee go on or start again."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import ColumnElement, and_, exists, select, update
from sqlalchemy.orm import Session, aliased

from hakari.errors import ConflictError
from hakari.messages import Message
from hakari.models import Allowance, Attempt, Bank, Examinee, Step, Test, User
from hakari.services.attempts.watching import watch
from hakari.services.audit import recording
from hakari.services.banks import banks
from hakari.services.classes import examinees
from hakari.services.fields import Input, Reference, person_label
from hakari.services.paging import Page, Window
from hakari.services.results.counting import made_at
from hakari.services.results.detail import get_attempt
from hakari.services.tests import tests
from hakari.services.tests.timing import (
    GRACE,
    RETAKE_WINDOW,
    EndReason,
    end_reason,
    status_at,
    status_column,
)

LONGEST_REOPENING = 7 * 24 * 60
MOST_AT_ONCE = 1000


class Reopening(Input):
    minutes: int = Field(ge=1, le=LONGEST_REOPENING, description="From now.", examples=[10])


class Chosen(Input):
    attempt_ids: list[Reference] | None = Field(
        default=None,
        min_length=1,
        max_length=MOST_AT_ONCE,
        description="Without it, the latest 1,000 attempts that were cut off.",
    )


class ReopeningChosen(Reopening, Chosen):
    pass


@dataclass(frozen=True)
class CutOff:
    """late_answer_at is when an answer came after the end, as one does after a network cut."""

    attempt_id: str
    examinee: str
    end_reason: EndReason | None
    deadline: datetime | None
    answered: int
    late_answer_at: datetime | None


def list_cut_off(session: Session, test: Test, window: Window, now: datetime) -> Page[CutOff]:
    """The attempts that ran out and that no later one has followed, the latest to end first."""
    later = aliased(Attempt)
    followed = exists().where(_by_same_person(later, Attempt), later.pk > Attempt.pk)
    query = (
        select(Attempt, Examinee.student_number)
        .outerjoin(Examinee, Examinee.id == Attempt.examinee_id)
        .where(made_at(test), Attempt.voided_at.is_(None), status_column(now) == "expired")
        .where(~followed)
        .order_by(Attempt.deadline.desc(), Attempt.pk)
    )
    return window.page(
        [
            CutOff(
                one.id,
                person_label(one.name, number),
                end_reason("expired", voided=False, cause=one.deadline_cause),
                one.deadline,
                one.answered,
                one.late_answer_at,
            )
            for one, number in session.execute(window.over(query))
        ]
    )


def reopen_chosen(
    session: Session, test: Test, more: ReopeningChosen, *, user: User, now: datetime
) -> list[str]:
    ids = _chosen_ids(session, test, more, now)
    return [reopen(session, test, one, more, user=user, now=now).id for one in ids]


def restart_chosen(
    session: Session, test: Test, chosen: Chosen, *, user: User, now: datetime
) -> list[str]:
    ids = _chosen_ids(session, test, chosen, now)
    return [restart(session, test, one, user=user, now=now).id for one in ids]


def _chosen_ids(session: Session, test: Test, chosen: Chosen, now: datetime) -> list[str]:
    if chosen.attempt_ids is not None:
        return list(dict.fromkeys(chosen.attempt_ids))
    return [one.attempt_id for one in list_cut_off(session, test, Window(MOST_AT_ONCE), now).rows]


def has_retake(session: Session, attempt: Attempt) -> bool:
    """Whether its examinee has made a later attempt that stands."""
    later = aliased(Attempt)
    found = exists().where(_by_same_person(later, attempt), later.pk > attempt.pk)
    return bool(session.scalar(select(found)))


def _by_same_person(other: type[Attempt], one: Attempt | type[Attempt]) -> ColumnElement[bool]:
    """Voided attempts and previews aside. A guest is known only by their name."""
    return and_(
        other.test_id == one.test_id,
        other.name_key == one.name_key,
        other.examinee_id.is_not_distinct_from(one.examinee_id),
        other.voided_at.is_(None),
        ~other.preview,
    )


def void(session: Session, test: Test, attempt_id: str, *, user: User, now: datetime) -> Attempt:
    """It stays on record, and counts neither as a result nor in calibration."""
    bank, attempt = _lock(session, test, attempt_id)
    if attempt.voided_at is not None:
        return attempt
    attempt.voided_at = now
    _raise_version(session, attempt)
    if status_at(now, ended_at=attempt.ended_at, deadline=attempt.deadline) == "active":
        attempt.deadline = now - 2 * GRACE  # it stops at once, and can be reopened if restored
        attempt.deadline_cause = "voiding"
    _count_answers(session, bank, attempt, counted=False)
    detail = Message('Attempt {id} at "{title}" was voided.', id=attempt.id, title=test.title)
    recording.record(session, "result", detail, user=user, bank_id=bank.id, now=now)
    return attempt


def restore(session: Session, test: Test, attempt_id: str, *, user: User, now: datetime) -> Attempt:
    bank, attempt = _lock(session, test, attempt_id)
    if attempt.voided_at is None:
        return attempt
    attempt.voided_at = attempt.retake_until = None
    _raise_version(session, attempt)
    _count_answers(session, bank, attempt, counted=True)
    detail = Message('Attempt {id} at "{title}" was restored.', id=attempt.id, title=test.title)
    recording.record(session, "result", detail, user=user, bank_id=bank.id, now=now)
    return attempt


def restart(session: Session, test: Test, attempt_id: str, *, user: User, now: datetime) -> Attempt:
    """Void it, and let its examinee start a new one even if the test has closed."""
    tests.check_active(test)
    attempt = void(session, test, attempt_id, user=user, now=now)
    if has_retake(session, attempt):
        raise ConflictError(
            '"{name}" has already made a later attempt. Open that one instead.',
            name=examinees.label_of(session, attempt),
        )
    if tests.state_of(test, now) != "closed":
        return attempt
    if test.takes_guests:
        attempt.retake_until = now + RETAKE_WINDOW
    elif attempt.examinee_id is not None:
        key = {"test_id": test.id, "examinee_id": attempt.examinee_id}
        session.merge(Allowance(**key, retake_until=now + RETAKE_WINDOW))
    else:
        raise ConflictError(
            '"{name}" is not on the roster, so they cannot start at a closed test.',
            name=attempt.name,
        )
    detail = Message(
        'Attempt {id} at "{title}" may be made again after the closing.',
        id=attempt.id,
        title=test.title,
    )
    recording.record(session, "result", detail, user=user, bank_id=test.bank_id, now=now)
    return attempt


def reopen(
    session: Session, test: Test, attempt_id: str, more: Reopening, *, user: User, now: datetime
) -> Attempt:
    """Its examinee goes on from the question that they were on, even if the test has closed."""
    _, attempt = _lock(session, test, attempt_id)
    reopen_for(session, test, attempt, timedelta(minutes=more.minutes), user=user, now=now)
    return attempt


def reopen_for(
    session: Session, test: Test, attempt: Attempt, time: timedelta, *, user: User, now: datetime
) -> None:
    """The caller holds the attempt's lock."""
    if attempt.voided_at is not None:
        raise ConflictError("This attempt is voided. Restore it first.")
    if status_at(now, ended_at=attempt.ended_at, deadline=attempt.deadline) != "expired":
        raise ConflictError("Only an attempt that ran out of time can be reopened.")
    if attempt.examinee_id is not None:
        session.get_one(Examinee, attempt.examinee_id, with_for_update=True)
        theirs = select(Attempt.pk).filter_by(test_id=test.id, examinee_id=attempt.examinee_id)
        if session.scalar(theirs.where(status_column(now) == "active")):
            raise ConflictError("This examinee has another attempt under way. Let it end first.")
    attempt.reopened_at, attempt.deadline_cause, attempt.late_answer_at = now, "time", None
    attempt.deadline = attempt.reopened_until = now + time
    _raise_version(session, attempt)
    detail = Message(
        'Attempt {id} at "{title}" was reopened for {minutes} min.',
        id=attempt.id,
        title=test.title,
        minutes=math.ceil(time / timedelta(minutes=1)),
    )
    recording.record(session, "result", detail, user=user, bank_id=test.bank_id, now=now)


def _lock(session: Session, test: Test, attempt_id: str) -> tuple[Bank, Attempt]:
    """The attempts are the test owner's to decide on, whoever manages the bank."""
    bank = banks.lock(session, test.bank_id)
    attempt = get_attempt(session, test, attempt_id)
    session.refresh(attempt, with_for_update=True)
    return bank, attempt


def _raise_version(session: Session, attempt: Attempt) -> None:
    attempt.version = Attempt.version + 1
    watch(session.connection(), Attempt.pk == attempt.pk)


def _count_answers(session: Session, bank: Bank, attempt: Attempt, *, counted: bool) -> None:
    answered = update(Step).where(Step.attempt_pk == attempt.pk, Step.marks.is_not(None))
    if session.connection().execute(answered.values(counted=counted)).rowcount:
        bank.marks_version += 1
