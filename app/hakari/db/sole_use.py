"""Keeping a restore apart from running processes, whose caches it would make stale."""

import fcntl
import logging
import os
import signal
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NoReturn

import psycopg
from sqlalchemy import event, func, select

from hakari.db.database import OUTAGES, Database
from hakari.errors import ConflictError

log = logging.getLogger(__name__)

_IN_USE = 0x68616B617270
_RECONNECT_SECONDS = 1.0
# A restore truncates the tables, which gives each a new file.
_TABLE_FILE = "SELECT pg_relation_filenode(to_regclass('banks'))"


def mark_in_use(database: Database) -> None:
    """Block restores until this process ends.

    On PostgreSQL the lock goes with the connections. A process that finds that the data was
    restored while it had none stops, and its supervisor replaces it.
    """
    if database.is_sqlite:
        fcntl.flock(_open_lock_file(database), fcntl.LOCK_SH)
        return
    files_seen = set()

    @event.listens_for(database.engine, "connect")
    def share_the_lock(connection: psycopg.Connection[Any], _record: object) -> None:
        connection.execute("SELECT pg_advisory_lock_shared(%s)", [_IN_USE])
        files_seen.add(connection.execute(_TABLE_FILE).fetchone())
        connection.commit()
        if len(files_seen) > 1:
            connection.close()
            log.warning("The data was restored while this process was cut off, so it stops.")
            os.kill(os.getpid(), signal.SIGTERM)
            raise psycopg.OperationalError("the data was restored")

    _connect(database)


def stay_connected(database: Database) -> NoReturn:
    """For a thread of a process that may be idle: takes the lock again after an outage."""
    while True:
        time.sleep(_RECONNECT_SECONDS)
        _connect(database)


def _connect(database: Database) -> None:
    with suppress(*OUTAGES):
        database.engine.connect().close()  # the pool checks it first, and keeps it open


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
