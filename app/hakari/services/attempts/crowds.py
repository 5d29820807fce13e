"""Whether the service has a crowd of examinees just now."""

from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hakari.models import Attempt, Step

_LOOKED_AT, _CROWD = 200, 20
_JUST_NOW = timedelta(seconds=5)


def crowd_is_sitting(session: Session, now: datetime) -> bool:
    """Many of the latest attempts, at any tests, have just started or answered, and will go on."""
    latest = select(Attempt.pk).order_by(Attempt.pk.desc()).limit(_LOOKED_AT)
    since = now - _JUST_NOW
    last_answer = select(func.max(Step.answered_at)).where(Step.attempt_pk == Attempt.pk)
    at_work = select(func.count()).where(
        Attempt.pk.in_(latest),
        Attempt.ended_at.is_(None),
        func.coalesce(last_answer.scalar_subquery(), Attempt.started_at) > since,
    )
    return session.execute(at_work).scalar_one() >= _CROWD
