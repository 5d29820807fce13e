"""Keeps a restore or a move away from a running service, which remembers what it has read."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from sqlalchemy import event, func, select

from hakari.db.database import OUTAGES, Database
from hakari.errors import ConflictError

_IN_USE = 0x68616B617270


def mark_in_use(database: Database) -> None:
    """For the rest of this process's life. It waits for a restore that is under way."""
    if database.is_sqlite:
        fcntl.flock(_open_lock_file(database), fcntl.LOCK_SH)
        return

    @event.listens_for(database.engine, "connect")
    def share_the_lock(connection: Any, _record: object) -> None:
        connection.execute("SELECT pg_advisory_lock_shared(%s)", [_IN_USE])
        connection.commit()

    with suppress(*OUTAGES):
        database.engine.connect().close()  # the pool keeps it open


def sole_use(database: Database) -> AbstractContextManager[None]:
    return _sole_use_of_file(database) if database.is_sqlite else _sole_use_of_server(database)


@contextmanager
def _sole_use_of_file(database: Database) -> Iterator[None]:
    with os.fdopen(_open_lock_file(database)) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _in_use() from None
        yield


@contextmanager
def _sole_use_of_server(database: Database) -> Iterator[None]:
    with database.engine.connect() as connection:
        if not connection.scalar(select(func.pg_try_advisory_xact_lock(_IN_USE))):
            raise _in_use()
        yield


def _open_lock_file(database: Database) -> int:
    """Not the database itself: closing that would drop SQLite's own locks on it."""
    return os.open(f"{database.file}-lock", os.O_RDONLY | os.O_CREAT, 0o644)


def _in_use() -> ConflictError:
    return ConflictError(
        "hakari is running on this database, so nothing was changed. "
        "Stop every `hakari serve` and `hakari worker`, and try again."
    )
