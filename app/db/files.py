"""SQLite databases as files: private to their owner, and either whole or absent."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL

from app.db.database import Database

PRIVATE = 0o600
SIDE_FILES = ("-wal", "-shm")


def file_of(database: Database) -> Path:
    return Path(str(database.engine.url.database)).resolve()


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


def write_snapshot(database: Database, empty_file: Path) -> None:
    """One moment of a SQLite database, without its deleted rows. Writers carry on meanwhile."""
    with database.engine.connect() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(empty_file),))


def read_only(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)


def copy_pages(source: Path, target: Path) -> None:
    """Replace all of the target in one transaction. The source is only read."""
    with closing(read_only(source)) as reading, closing(sqlite3.connect(target)) as writing:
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
