"""Counts of wrong guesses. They are rows, so that they hold across processes and restarts."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, case, delete, literal, select, update

from hakari.db.prepared import Prepared
from hakari.models import Throttle
from hakari.models.base import UtcTime, insert_for
from hakari.services.secrets import digest

# A count ends this long after its first guess. Later guesses never put that off.
MINUTES = 5
_SWEPT_AT_ONCE = 20


@dataclass(frozen=True)
class Limit:
    """At most this many wrong guesses of the kind that `of` describes."""

    most: int
    of: tuple[str | None, ...]

    @property
    def key(self) -> str:
        """A digest, because people type their password where their name belongs."""
        return digest(repr(self.of))


_COUNT = Prepared(
    select(Throttle.count).where(
        Throttle.key == bindparam("key"), Throttle.expires_at > bindparam("now")
    )
)


def is_reached(connection: Connection, limit: Limit, now: datetime) -> bool:
    return any(so_far >= limit.most for [so_far] in _COUNT.run(connection, key=limit.key, now=now))


def count(connection: Connection, limits: list[Limit], now: datetime) -> bool:
    """Count one guess against each limit, and say whether it is within them all."""
    ended, end = Throttle.expires_at <= now, now + timedelta(minutes=MINUTES)
    again = {
        "count": case((ended, 1), else_=Throttle.count + 1),
        "expires_at": case((ended, literal(end, UtcTime)), else_=Throttle.expires_at),
    }
    within = True
    for limit in limits:
        first = insert_for(connection, Throttle).values(key=limit.key, count=1, expires_at=end)
        counted = first.on_conflict_do_update(index_elements=[Throttle.key], set_=again)
        within &= connection.execute(counted.returning(Throttle.count)).scalar_one() <= limit.most
    old = select(Throttle.key).where(ended).limit(_SWEPT_AT_ONCE).with_for_update(skip_locked=True)
    connection.execute(delete(Throttle).where(Throttle.key.in_(old)))
    return within


def take_back(connection: Connection, limits: list[Limit]) -> None:
    """A guess that was counted before it was checked has turned out right."""
    for limit in limits:
        counted = update(Throttle).where(Throttle.key == limit.key, Throttle.count > 0)
        connection.execute(counted.values(count=Throttle.count - 1))
