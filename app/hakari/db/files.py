"""SQLite databases as files: private to their owner, and either whole or absent."""

import logging
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError

from hakari.db.database import Database
from hakari.db.write_lock import LOCK_WAIT_SECONDS, is_busy, locked

log = logging.getLogger(__name__)

PRIVATE = 0o600
SIDE_FILES = ("-wal", "-shm")

_QUIET_SECONDS, _BETWEEN_CHECKPOINTS = 1.0, 15.0
_WAIT_FOR_READERS = 0.02  # writers wait meanwhile
# VACUUM holds up writers, so the larger the file, the longer they must have been quiet.
_VACUUM_BYTES_PER_QUIET_SECOND = 2_000_000


def note_erasure(connection: Connection) -> None:
    """Ask for a VACUUM. secure_delete misses copies left where a row once stood."""
    if connection.dialect.name == "sqlite":
        erasures = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
        connection.exec_driver_sql(f"PRAGMA user_version={erasures + 1}")


class Checkpointer:
    """Empties the -wal file, which holds the latest changes and old copies of erased rows.

    It does so once writes pause, and only now and then during an exam: commits are slower while
    the file grows again.
    """

    def __init__(self, database: Database) -> None:
        self._database, self._last = database, time.monotonic()
        self._erasures = self._given_up = 0

    def run_if_due(self) -> None:
        if self._database.is_sqlite:
            with suppress(OSError, sqlite3.Error, DBAPIError):  # the next call tries again
                self._run_if_due(self._database.file)

    def _run_if_due(self, file: Path) -> None:
        wal = _wal_of(file)
        pending = wal.exists() and wal.stat().st_size
        quiet = abs(time.time() - (wal if pending else file).stat().st_mtime)
        if pending:
            if quiet > _QUIET_SECONDS or time.monotonic() - self._last > _BETWEEN_CHECKPOINTS:
                with _sole_writer(file, _QUIET_SECONDS) as connection:
                    self._erasures = _erasures(connection)
                    if _checkpoint(connection):
                        self._last = time.monotonic()
        elif self._erasures > self._given_up:
            if quiet * _VACUUM_BYTES_PER_QUIET_SECOND > file.stat().st_size:
                with _sole_writer(file, _QUIET_SECONDS) as connection:
                    self._given_up = self._erasures  # on a full disk, until there is one more
                    _vacuum(connection)
                    self._erasures = self._given_up = 0
                    _checkpoint(connection)
        else:
            self._last = time.monotonic()


def close(database: Database) -> None:
    """Leave all the data in the one file. The last to close it also takes it out of WAL mode."""
    database.engine.dispose()
    if not (database.is_sqlite and database.file.exists()):
        return
    try:
        with _sole_writer(database.file, LOCK_WAIT_SECONDS) as connection:
            _checkpoint(connection)
            connection.execute("PRAGMA journal_mode=DELETE")  # busy, if anyone else has it open
            if _erasures(connection):
                _vacuum(connection)
    except (sqlite3.Error, DBAPIError) as error:
        if not is_busy(error):
            log.warning("The database was not closed cleanly, so keep its side files: %s", error)


@contextmanager
def _sole_writer(file: Path, seconds: float) -> Iterator[sqlite3.Connection]:
    with locked(file, seconds), closing(sqlite3.connect(file, _WAIT_FOR_READERS)) as connection:
        connection.execute("PRAGMA fullfsync=ON")
        yield connection


def _checkpoint(connection: sqlite3.Connection) -> bool:
    """Whether it was complete: a long read holds part of it back."""
    [(held_back, _, _)] = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return not held_back


def _erasures(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _vacuum(connection: sqlite3.Connection) -> None:
    connection.executescript("VACUUM; PRAGMA user_version=0")


def may_lack_its_wal(file: Path) -> bool:
    """True of a lone copy of a database that was in use, or was not stopped cleanly."""
    with file.open("rb") as opened:
        in_wal_mode = opened.read(20)[18:] == b"\2\2"
    wal = _wal_of(file.resolve())
    return in_wal_mode and not (wal.exists() and wal.stat().st_size)


def _wal_of(file: Path) -> Path:
    return Path(f"{file}-wal")


@contextmanager
def opened(path: Path) -> Iterator[Database]:
    database = Database(URL.create("sqlite", database=str(path)))
    try:
        yield database
    finally:
        database.engine.dispose()


@contextmanager
def scratch_file(folder: Path) -> Iterator[Path]:
    with TemporaryDirectory(prefix=".hakari-", dir=folder) as scratch:
        path = Path(scratch) / "draft.sqlite3"
        path.touch(PRIVATE)
        yield path


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """An empty file to fill. It takes the target's place once it is whole and on the disk."""
    with scratch_file(target.parent) as draft:
        yield draft
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute("PRAGMA journal_mode=DELETE")  # one file, readable anywhere
        _sync(draft)
        draft.replace(target)
    _sync(target.parent)


def read_only(file: Path) -> sqlite3.Connection:
    # Otherwise SQLite would make side files beside a lone copy, or fail where it cannot.
    mode = "immutable=1" if may_lack_its_wal(file) else "mode=ro"
    return sqlite3.connect(f"{file.resolve().as_uri()}?{mode}", uri=True)


def copy_pages(source: Path, target: Path) -> None:
    """Replace all of the target in one transaction. The source is only read."""
    with (
        locked(target, LOCK_WAIT_SECONDS),
        closing(read_only(source)) as reading,
        closing(sqlite3.connect(target)) as writing,
    ):
        reading.backup(writing)


def new_backup_path(folder: Path, occasion: str) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / f"{occasion}-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}.sqlite3"


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
