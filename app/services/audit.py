"""The record of who changed a key, a result or a parameter set."""

from datetime import datetime
from typing import Literal

from sqlalchemy.orm import Session

from app.messages import Message
from app.models import AuditEvent, User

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
    """Name attempts and examinees by id, so that erasing a person leaves nothing of them here."""
    user_id = user.id if user else None
    session.add(AuditEvent(at=now, user_id=user_id, bank_id=bank_id, action=action, detail=detail))
