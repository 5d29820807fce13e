"""Rate limits. The counts are rows, so that they hold across processes and restarts."""

import os
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, case, delete, func, literal, select, update

from hakari.db.prepared import Prepared
from hakari.models import Throttle
from hakari.models.base import UtcTime, insert_for
from hakari.services.secrets import digest

# A count expires this long after its first event. Later events do not extend it.
MINUTES = 5
_DELETED_AT_ONCE = 20


class Limit:
    """At most this many events of the kind that `of` describes.

    A sharded count has a row for each process, so that frequent events do not queue for one lock.
    Its total is SHARDED_COUNT, given its shards.
    """

    def __init__(self, most: int, of: tuple[str | None, ...], *, sharded: bool = False) -> None:
        self.most = most
        key = digest(repr(of))  # since people type their password where their name belongs
        self.key = f"{key}{os.getpid() % 100:02}" if sharded else key
        self.shards = {"first_key": f"{key}00", "last_key": f"{key}99"}


_RUNNING = Throttle.expires_at > bindparam("now")
SHARDED_COUNT = select(func.coalesce(func.sum(Throttle.count), 0)).where(
    Throttle.key.between(bindparam("first_key"), bindparam("last_key")), _RUNNING
)
_COUNTS = Prepared(
    select(Throttle.key, Throttle.count).where(
        Throttle.key.in_([bindparam("one"), bindparam("other")]), _RUNNING
    )
)
_ADD_ONE = Prepared(
    update(Throttle)
    .where(Throttle.key == bindparam("row"), _RUNNING)
    .values(count=Throttle.count + 1)
    .returning(Throttle.count)
)


def are_reached(connection: Connection, one: Limit, other: Limit, now: datetime) -> list[bool]:
    """For each of the two, in one round trip."""
    rows = _COUNTS.run(connection, one=one.key, other=other.key, now=now)
    return [
        any(key == limit.key and so_far >= limit.most for key, so_far in rows)
        for limit in (one, other)
    ]


def count(connection: Connection, limits: list[Limit], now: datetime) -> bool:
    """Count one event against each limit, and say whether its row is within them all."""
    within = True
    for limit in limits:
        added = _ADD_ONE.run(connection, row=limit.key, now=now)
        within &= (added[0][0] if added else _start_count(connection, limit, now)) <= limit.most
    return within


def _start_count(connection: Connection, limit: Limit, now: datetime) -> int:
    """Another process may have just started it. Some expired counts are deleted on the way."""
    ended, end = Throttle.expires_at <= now, now + timedelta(minutes=MINUTES)
    again = {
        "count": case((ended, 1), else_=Throttle.count + 1),
        "expires_at": case((ended, literal(end, UtcTime)), else_=Throttle.expires_at),
    }
    first = insert_for(connection, Throttle).values(key=limit.key, count=1, expires_at=end)
    counted = first.on_conflict_do_update(index_elements=[Throttle.key], set_=again)
    so_far = connection.execute(counted.returning(Throttle.count)).scalar_one()
    old = (
        select(Throttle.key).where(ended).limit(_DELETED_AT_ONCE).with_for_update(skip_locked=True)
    )
    connection.execute(delete(Throttle).where(Throttle.key.in_(old)))
    return so_far


def take_back(connection: Connection, limits: list[Limit]) -> None:
    """For a guess that was counted before it was checked, and turned out right."""
    for limit in limits:
        counted = update(Throttle).where(Throttle.key == limit.key, Throttle.count > 0)
        connection.execute(counted.values(count=Throttle.count - 1))
