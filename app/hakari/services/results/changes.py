"""The event "a result changed", for the grades that go to an LMS.

Answering, voiding, restoring, reopening and a new mark each raise Attempt.version, in the UPDATE
that makes the change. Expiry writes nothing: the version just starts to show when time runs out.

So an attempt is watched from its start until it is over, and again when a teacher corrects it
(attempts/watching.py). A watch holds the version that was last seen, and not a time or a place in
a log, so no change that commits late is missed. Old attempts have no watch, and cost nothing.
"""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Select, case, delete, or_, select, update
from sqlalchemy.orm import Session

from hakari.models import Attempt
from hakari.models.lti import Watch
from hakari.services.tests.timing import status_column

_UNDER_WAY = -1
# An answer that was sent in time may be stored a little after the deadline.
_SETTLED_AFTER = timedelta(minutes=5)


def _changed(now: datetime) -> Select[int, int, bool, str, str | None]:
    version = case((status_column(now) == "active", _UNDER_WAY), else_=Attempt.version)
    settled: ColumnElement[bool] = status_column(now - _SETTLED_AFTER) != "active"
    # An outer join, so that the database starts from the few watches and not from all attempts.
    return (
        select(Watch.pk, version, settled, Attempt.test_id, Attempt.examinee_id)
        .outerjoin(Attempt, Attempt.pk == Watch.attempt_pk)
        .where(or_(Watch.seen_version.is_distinct_from(version), settled))
    )


def are_waiting(session: Session, now: datetime) -> bool:
    return session.execute(_changed(now).limit(1)).first() is not None


def take(session: Session, most: int, now: datetime) -> set[tuple[str, str]]:
    """The test's id and the examinee's for some changes. Read their results in this transaction."""
    first = _changed(now).order_by(Watch.pk).limit(most)
    rows = session.execute(first.with_for_update(of=Watch, skip_locked=True)).all()
    done = [pk for pk, _, settled, _, _ in rows if settled]
    session.connection().execute(delete(Watch).where(Watch.pk.in_(done)))
    if going_on := [{"pk": row[0], "seen_version": row[1]} for row in rows if not row[2]]:
        session.execute(update(Watch), going_on)
    return {(test_id, examinee_id) for *_, test_id, examinee_id in rows if examinee_id}
