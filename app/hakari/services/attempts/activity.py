"""Whether many examinees are answering just now, so that background jobs should yield."""

from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hakari.models import Attempt, Step

_LATEST, _MANY = 200, 20
_JUST_NOW = timedelta(seconds=5)


def many_are_answering(session: Session, now: datetime) -> bool:
    """Many of the latest attempts, at any tests, have just started or answered, and will go on."""
    latest = select(Attempt.pk).order_by(Attempt.pk.desc()).limit(_LATEST)
    since = now - _JUST_NOW
    last_answer = select(func.max(Step.answered_at)).where(Step.attempt_pk == Attempt.pk)
    at_work = select(func.count()).where(
        Attempt.pk.in_(latest),
        Attempt.ended_at.is_(None),
        func.coalesce(last_answer.scalar_subquery(), Attempt.started_at) > since,
    )
    return session.execute(at_work).scalar_one() >= _MANY
