"""Taking SQLite's only write lock in turn with other threads and processes.

SQLite keeps no queue: a waiter looks ever more rarely, and one that is always busy shuts it out.
So waiters look every millisecond, and a busy one stands back now and then for longer than that.
"""

import sqlite3
import time
from collections.abc import Iterator

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from app.db.driver import run_sql

LOCK_WAIT_SECONDS = 30

_LOOK_EVERY = 0.001
_STAND_BACK = 0.003
_TURN = 0.04


class Contender:
    """Someone who writes in one transaction after another."""

    def __init__(self) -> None:
        self._turn_began = self._released = 0.0

    def pauses(self, connection: Connection, seconds: float) -> Iterator[float]:
        """The caller sleeps for each of these, and at their end is in a write transaction."""
        asked = time.monotonic()
        rested = asked - self._released > _STAND_BACK
        if not rested and asked - self._turn_began > _TURN:
            rested = True
            yield _STAND_BACK
        while not _begin(connection, last_try=time.monotonic() - asked > seconds):
            rested = True
            yield _LOOK_EVERY
        if rested:
            self._turn_began = time.monotonic()

    def released(self) -> None:
        self._released = time.monotonic()


def _begin(connection: Connection, *, last_try: bool) -> bool:
    run_sql(connection, "PRAGMA busy_timeout=0", fetch=True)
    try:
        # A transaction that reads first and asks for the lock later fails under load.
        run_sql(connection, "BEGIN IMMEDIATE")
    except OperationalError as error:
        if last_try or getattr(error.orig, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY:
            raise
        return False
    finally:
        run_sql(connection, f"PRAGMA busy_timeout={LOCK_WAIT_SECONDS * 1000}", fetch=True)
    return True
