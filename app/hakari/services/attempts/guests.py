"""What people who give only a name may store: so many starts from one address, so many a test.

Both are counted in the database, so they hold across processes. Neither is counted at every
start, or a crowd would queue on one row.
"""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, delete, func, select

from hakari.config import Settings
from hakari.db.batching import on_rollback
from hakari.errors import TooManyError
from hakari.models import Attempt
from hakari.services import rate_limits
from hakari.services.attempts.caches import CachedTest
from hakari.services.cache import Cache

# An address's starts are sampled, and this many samples reach its limit: within 7%, as a rule.
_SAMPLES = 200
_STARTS_BETWEEN_COUNTS = 1000
_FULL_FOR = timedelta(seconds=10)
_DEMO_KEPT = timedelta(days=1)
_DEMO_CLEARED_AT_ONCE = 500


@dataclass(frozen=True)
class Guest:
    address: str
    settings: Settings


@dataclass
class _Room:
    """What this process last found at one test."""

    places: int = 0
    full_until: datetime | None = None

    def give_back(self) -> None:
        self.places += 1


_rooms: Cache[_Room] = Cache(1024)


def let_in(connection: Connection, test: CachedTest, guest: Guest, now: datetime) -> None:
    most = guest.settings.guest_starts
    from_here = rate_limits.Limit(min(most, _SAMPLES), ("starts from", test.id, guest.address))
    if rate_limits.is_reached(connection, from_here, now):
        raise TooManyError(
            "Too many attempts were started from here. Try again in {minutes} minutes.",
            minutes=rate_limits.MINUTES,
        )
    if not _take_a_place(connection, test, guest.settings.open_test_questions, now):
        raise TooManyError("This test is full, and takes no more attempts for now.")
    if random.random() * most < _SAMPLES:
        rate_limits.count(connection, [from_here], now)


def _take_a_place(connection: Connection, test: CachedTest, questions: int, now: datetime) -> bool:
    room = _rooms.get((test.id, questions), _Room)
    if not room.places:
        if room.full_until and now < room.full_until:
            return False
        taken = connection.execute(select(func.count()).where(Attempt.test_id == test.id))
        free = questions // test.most_questions - taken.scalar_one()
        if free <= 0:
            # The places that clearing frees are counted by the next start, once they are real.
            cleared = test.owner_id is None and _clear_old_attempts(connection, test, now)
            room.full_until = None if cleared else now + _FULL_FOR
            return cleared
        room.places = min(free, _STARTS_BETWEEN_COUNTS)
    room.places -= 1
    on_rollback(connection, room.give_back)
    return True


def _clear_old_attempts(connection: Connection, test: CachedTest, now: datetime) -> bool:
    """Only of the demo, which has no owner to want them or to make a new test."""
    oldest = select(Attempt.pk).filter_by(test_id=test.id).order_by(Attempt.pk)
    old = Attempt.pk.in_(oldest.limit(_DEMO_CLEARED_AT_ONCE)), Attempt.started_at < now - _DEMO_KEPT
    return connection.execute(delete(Attempt).where(*old)).rowcount > 0
