"""Reading the audit log."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import and_, or_, select
from sqlalchemy.orm import Session

from hakari.messages import Message
from hakari.models import Attempt, AuditEvent, Bank, Examinee, Test, User
from hakari.services.audit.recording import Action
from hakari.services.fields import person_label
from hakari.services.paging import Page, Window
from hakari.services.permissions import visible_attempts, visible_banks, visible_tests


@dataclass(frozen=True)
class Event:
    """Without a user, it was done by hakari itself or on the command line.

    test_id and attempt_id are those of the attempt that it tells of, if that is there to see.
    """

    at: datetime
    action: str
    detail: str
    user: str | None
    bank_id: str | None
    bank: str | None
    test_id: str | None = None
    attempt_id: str | None = None


def list_events(
    session: Session,
    user: User,
    window: Window,
    *,
    action: Action | None = None,
    bank: Bank | None = None,
) -> Page[Event]:
    """Newest first. A teacher reads what they did, and what anyone did to a bank of theirs."""
    seen = and_(Bank.id == AuditEvent.bank_id, visible_banks(user))
    query = (
        select(AuditEvent.at, AuditEvent.action, AuditEvent.detail, User.name, Bank.id, Bank.name)
        .outerjoin(User, User.id == AuditEvent.user_id)
        .outerjoin(Bank, seen)
        .order_by(AuditEvent.pk.desc())
    )
    if not user.is_admin:
        # The starter bank is everyone's, and its events mention other teachers' tests.
        theirs = and_(Bank.id.is_not(None), Bank.starter_language.is_(None))
        query = query.where(or_(theirs, AuditEvent.user_id == user.id))
    if action is not None:
        query = query.where(AuditEvent.action == action)
    if bank is not None:
        query = query.where(AuditEvent.bank_id == bank.id)
    events = [Event(*row) for row in session.execute(window.over(query))]
    return window.page(_with_names(session, events, user))


def _with_names(session: Session, events: list[Event], user: User) -> list[Event]:
    """The log holds only an attempt's id, so that its name goes when the attempt is erased."""
    about = {
        index: event.detail
        for index, event in enumerate(events)
        if event.action == "result"
        and isinstance(event.detail, Message)
        and "id" in event.detail.values
    }
    tests = select(Test.id).where(visible_tests(user))
    query = (
        select(Attempt.id, Attempt.name, Examinee.student_number, Attempt.test_id)
        .add_columns(and_(visible_attempts(user), Attempt.test_id.in_(tests)))
        .outerjoin_from(Attempt, Examinee, Examinee.id == Attempt.examinee_id)
        .where(Attempt.id.in_({detail.values["id"] for detail in about.values()}))
    )
    found = {row[0]: row for row in session.execute(query)}
    for index, detail in about.items():
        event, who = events[index], Message("(since erased)")
        if (attempt_id := detail.values["id"]) in found:
            _, name, number, test_id, visible = found[attempt_id]
            who = Message("by another teacher's examinee")
            if visible:
                who = Message("by {name}", name=person_label(name, number))
                event = replace(event, test_id=test_id, attempt_id=attempt_id)
        events[index] = replace(
            event, detail=Message(detail.template, **detail.values | {"id": who})
        )
    return events
