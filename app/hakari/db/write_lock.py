"""Taking turns to write to SQLite, with other threads and processes.

SQLite's own write lock is not enough. A commit lets go of it before its automatic checkpoint, and
up to 3.51.2 another's commit during a checkpoint can corrupt the file (the "WAL-reset bug" in
sqlite.org/wal.html). So every commit and checkpoint is made under a lock on the database's folder.

Neither lock keeps a queue, so a writer that is always busy would starve the others. Waiters poll
every millisecond, and a busy writer pauses for longer than that after each time slice.
"""

import fcntl
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from hakari.db.prepared import run_sql

LOCK_WAIT_SECONDS = 30

_POLL_SECONDS = 0.001
_YIELD_SECONDS = 0.003
_SLICE_SECONDS = 0.04


@contextmanager
def locked(file: Path, seconds: float) -> Iterator[None]:
    """For a change that is no transaction, such as a checkpoint."""
    with _folder_of(file) as folder:
        retry_while_busy(lambda: _lock(folder), seconds)
        yield


def retry_while_busy(act: Callable[[], object], seconds: float) -> None:
    for pause in _until_free(act, seconds):
        time.sleep(pause)


class FairWriter:
    """Takes the lock for one transaction after another, and now and then yields it to others."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._slice_began = self._released = 0.0

    @contextmanager
    def turn(self, connection: Connection, seconds: float) -> Iterator[Iterator[float]]:
        """The caller sleeps for each pause, is then in a transaction, and commits in the block."""
        try:
            with _folder_of(self._file) as folder:
                yield self._pauses(folder, connection, seconds)
        finally:
            self._released = time.monotonic()

    def _pauses(self, folder: int, connection: Connection, seconds: float) -> Iterator[float]:
        asked = time.monotonic()
        paused = asked - self._released > _YIELD_SECONDS
        if not paused and asked - self._slice_began > _SLICE_SECONDS:
            paused = True
            yield _YIELD_SECONDS
        for pause in _until_free(lambda: _begin(folder, connection), seconds):
            paused = True
            yield pause
        if paused:
            self._slice_began = time.monotonic()


@contextmanager
def _folder_of(file: Path) -> Iterator[int]:
    """Not the database itself: closing that would drop SQLite's own locks on it."""
    folder = os.open(file.parent, os.O_RDONLY)
    try:
        yield folder
    finally:
        os.close(folder)


def _until_free(act: Callable[[], object], seconds: float) -> Iterator[float]:
    give_up = time.monotonic() + seconds
    while True:
        try:
            act()
            return
        except (OperationalError, sqlite3.OperationalError) as error:
            if not is_busy(error) or time.monotonic() > give_up:
                raise
        yield _POLL_SECONDS


def is_busy(error: Exception) -> bool:
    code: int = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0)
    return code & 0xFF == sqlite3.SQLITE_BUSY


def _lock(folder: int) -> None:
    try:
        fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        busy = sqlite3.OperationalError("database is locked")
        busy.sqlite_errorcode = sqlite3.SQLITE_BUSY
        raise OperationalError(None, None, busy) from None


def _begin(folder: int, connection: Connection) -> None:
    _lock(folder)
    run_sql(connection, "PRAGMA busy_timeout=0", fetch=True)
    try:
        # A transaction that reads first and asks for the lock later fails under load.
        run_sql(connection, "BEGIN IMMEDIATE")
    finally:
        run_sql(connection, f"PRAGMA busy_timeout={LOCK_WAIT_SECONDS * 1000}", fetch=True)
