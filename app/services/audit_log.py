"""Reading the audit log."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import and_, or_, select
from sqlalchemy.orm import Session

from app.models import AuditEvent, Bank, User
from app.services import banks
from app.services.audit import Action
from app.services.paging import Page, Window


@dataclass(frozen=True)
class Event:
    """Without a user, it was done by hakari itself or on the command line."""

    at: datetime
    action: str
    detail: str
    user: str | None
    bank_id: str | None
    bank: str | None


def list_events(
    session: Session,
    user: User,
    window: Window,
    *,
    action: Action | None = None,
    bank_id: str | None = None,
) -> Page[Event]:
    """Newest first. A teacher reads what they did, and what anyone did to a bank of theirs."""
    seen = and_(Bank.id == AuditEvent.bank_id, banks.visible_to(user))
    query = (
        select(AuditEvent.at, AuditEvent.action, AuditEvent.detail, User.name, Bank.id, Bank.name)
        .outerjoin(User, User.id == AuditEvent.user_id)
        .outerjoin(Bank, seen)
        .order_by(AuditEvent.pk.desc())
    )
    if not user.is_admin:
        # The starter bank is everyone's, and its events tell of other teachers' tests.
        theirs = and_(Bank.id.is_not(None), Bank.starter_language.is_(None))
        query = query.where(or_(theirs, AuditEvent.user_id == user.id))
    if action is not None:
        query = query.where(AuditEvent.action == action)
    if bank_id is not None:
        query = query.where(AuditEvent.bank_id == banks.get_bank(session, bank_id, user).id)
    return window.page([Event(*row) for row in session.execute(window.over(query))])
