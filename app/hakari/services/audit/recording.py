"""The record of who changed a key, a result or a parameter set."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from sqlalchemy import insert
from sqlalchemy.orm import Session

from hakari.messages import Message
from hakari.models import AuditEvent, User

Action = Literal["key", "result", "parameters", "account", "examinee"]


def record(
    session: Session,
    action: Action,
    detail: Message,
    *,
    user: User | None,
    bank_id: str | None,
    now: datetime,
) -> None:
    """No examinee is named here, so that erasing one leaves nothing of them.

    In a "result", the value `id` is an attempt's. The log's reader sees whose it is.
    """
    user_id = user.id if user else None
    session.add(AuditEvent(at=now, user_id=user_id, bank_id=bank_id, action=action, detail=detail))


def record_all(
    session: Session,
    action: Action,
    details: Sequence[Message],
    *,
    user: User | None,
    bank_id: str | None,
    now: datetime,
) -> None:
    """As `record`, but in one statement, since an import may have thousands."""
    if details:
        user_id = user.id if user else None
        events = insert(AuditEvent).values(at=now, user_id=user_id, bank_id=bank_id, action=action)
        session.flush()  # what was recorded before stays before
        session.connection().execute(events, [{"detail": detail} for detail in details])
