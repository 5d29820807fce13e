"""The way into an open test: a guest types a name. Limits bound what strangers can store."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, func, select

from hakari.db.prepared import Prepared
from hakari.errors import TooManyError
from hakari.models import Attempt
from hakari.services import rate_limits
from hakari.services.attempts.caches import CachedTest
from hakari.services.attempts.entry.admission import Admission
from hakari.services.cache import Cache

_FULL_FOR = timedelta(seconds=10)
# A browser that starts again this soon is taken for the same person, whatever the name. Later, it
# may be the next class in a computer room.
_SAME_PERSON_WITHIN = timedelta(minutes=10)
_DEMO_KEPT = timedelta(days=1)
_DEMO_DELETED_AT_ONCE = 500

_NEWEST_PK = select(func.coalesce(func.max(Attempt.pk), 0)).scalar_subquery()
_STARTS_AND_NEWEST_PK = Prepared(select(rate_limits.SHARDED_COUNT.scalar_subquery(), _NEWEST_PK))
_STARTED_SINCE = Prepared(
    select(Attempt.pk).where(
        Attempt.id == bindparam("id"), Attempt.started_at > bindparam("since"), Attempt.answered > 0
    )
)


@dataclass(frozen=True)
class GuestLimits:
    address: str
    starts: int  # from one address, in the rate limit's period
    questions: int  # the test's attempts times its length
    last_attempt_id: str | None = None  # this browser's, at this test


@dataclass
class _LastCount:
    """Each new attempt, in any process, takes a higher pk. So a test that had n free places
    cannot be full until the newest pk has grown by n, and need not be counted again before."""

    room_until_pk: int = 0
    full_until: datetime | None = None


_counts: Cache[_LastCount] = Cache(1024)


def admit(
    connection: Connection, test: CachedTest, name: str, limits: GuestLimits, now: datetime
) -> Admission:
    from_here = rate_limits.Limit(
        limits.starts, ("starts from", test.id, limits.address), sharded=True
    )
    [[starts, newest_pk]] = _STARTS_AND_NEWEST_PK.run(connection, **from_here.shards, now=now)
    if starts >= from_here.most:
        raise TooManyError(
            "Too many attempts were started from here. Try again in {minutes} minutes.",
            minutes=rate_limits.MINUTES,
        )
    capacity = limits.questions // test.most_questions
    if not _has_room(connection, test, capacity, newest_pk, now):
        raise TooManyError("This test is full, and takes no more attempts for now.")
    rate_limits.count(connection, [from_here], now)
    last_id, since = limits.last_attempt_id, now - _SAME_PERSON_WITHIN
    again = last_id and _STARTED_SINCE.run(connection, id=last_id, since=since)
    return Admission(name, same_browser=bool(again))


def _has_room(
    connection: Connection, test: CachedTest, capacity: int, newest_pk: int, now: datetime
) -> bool:
    last = _counts.get((test.id, capacity), _LastCount)
    if newest_pk < last.room_until_pk:
        return True
    if last.full_until and now < last.full_until:
        return False
    taken = connection.execute(select(func.count()).where(Attempt.test_id == test.id)).scalar_one()
    if taken < capacity:
        last.room_until_pk = newest_pk + capacity - taken
        return True
    # The next start counts the freed places, since this deletion may yet be rolled back.
    freed = test.owner_id is None and _delete_old_attempts(connection, test, now)
    last.room_until_pk, last.full_until = 0, None if freed else now + _FULL_FOR
    return freed


def _delete_old_attempts(connection: Connection, test: CachedTest, now: datetime) -> bool:
    """Only for the demo, which has no owner to want them or to make a new test."""
    oldest = select(Attempt.pk).filter_by(test_id=test.id).order_by(Attempt.pk)
    old = Attempt.pk.in_(oldest.limit(_DEMO_DELETED_AT_ONCE)), Attempt.started_at < now - _DEMO_KEPT
    return connection.execute(delete(Attempt).where(*old)).rowcount > 0
