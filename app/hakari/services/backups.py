"""Backing up, restoring and moving all the data. A backup is a SQLite file, whatever the source."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from hakari.db import files
from hakari.db.copying import count_rows, replace_rows, tables_of
from hakari.db.database import Database
from hakari.db.migrate import lock_out_other_starts, migrate, revision_of, write_snapshot
from hakari.db.sole_use import sole_use
from hakari.errors import ConflictError, InvalidError
from hakari.messages import Message
from hakari.models import Base

_SQLITE_HEADER = b"SQLite format 3\0"

Counts = dict[str, int]


def back_up(database: Database, file: Path) -> Counts:
    """Write a consistent snapshot while the service runs. Returns each table's row count."""
    _check_target(database, file)
    with files.drafting(file.resolve()) as draft:
        write_snapshot(database, draft)
        with files.opened(draft) as copy:
            counts = _counts(copy)
        if not counts["users"] and _has_accounts(file):
            raise ConflictError(
                "{file} is a backup with accounts in it, and this database has none, so the file "
                "was kept. Are HAKARI_DATA_DIR and HAKARI_DATABASE_URL set as for the service?",
                file=str(file),
            )
        return counts


def restore(database: Database, file: Path, *, backups: Path) -> tuple[Counts, Path | None]:
    """Also gives where the data that was replaced is kept, unless there was none."""
    kept = files.new_backup_path(backups, "before-restore")
    _check_source(database, file)
    with sole_use(database), _checked_copy(file, backups) as backup:
        if database.is_sqlite:
            _restore_file(backup.file, database, kept)
        else:
            migrate(database)
            if any(_counts(database).values()):
                back_up(database, kept)
            with backup.snapshot() as reading, database.transaction() as writing:
                replace_rows(reading, writing)
        files.close(database)
        return _counts(backup), kept if kept.exists() else None


def move(source: Database, target: Database) -> Counts:
    """The source stays as it is."""
    with sole_use(source):
        if not target.is_sqlite or target.file.exists():
            with target.snapshot() as connection:
                _refuse_data(connection)  # before a migration changes it
        migrate(target)
        with source.snapshot() as reading, target.transaction() as writing:
            lock_out_other_starts(writing)
            _refuse_data(writing)
            replace_rows(reading, writing)
        counts = _counts(target)
        files.close(target)
        return counts


def _counts(database: Database) -> Counts:
    with database.snapshot() as connection:
        return count_rows(connection)


def _refuse_data(target: Connection) -> None:
    if any(count_rows(target).values()):
        raise ConflictError(
            "The target database holds data already, and was left as it is. Name an empty one, "
            "or replace its data with hakari backup and hakari restore."
        )


def _check_target(database: Database, file: Path) -> None:
    _refuse_live_file(database, file)
    if not file.parent.is_dir():
        raise InvalidError("There is no folder {folder}.", folder=str(file.parent))
    if file.exists() and not (file.is_file() and _header(file) in (b"", _SQLITE_HEADER)):
        raise InvalidError(
            "{file} exists, and is no earlier backup. Name another file.", file=str(file)
        )
    if Path(f"{file}-wal").exists():
        raise InvalidError("{file} is a database in use. Name another file.", file=str(file))


def _has_accounts(backup: Path) -> bool:
    with suppress(OSError, sqlite3.Error), closing(files.read_only(backup)) as connection:
        return connection.execute("SELECT 1 FROM users").fetchone() is not None
    return False


def _check_source(database: Database, file: Path) -> None:
    _refuse_live_file(database, file)
    if not file.is_file():
        raise InvalidError("There is no file {file}.", file=str(file))
    if _header(file) != _SQLITE_HEADER:
        raise _unusable(file, Message("it was not made by hakari backup"))


def _refuse_live_file(database: Database, file: Path) -> None:
    ends = ("", "-lock", *files.SIDE_FILES)
    if database.is_sqlite and str(file.resolve()) in {f"{database.file}{end}" for end in ends}:
        raise InvalidError("{file} is the database itself. Name another file.", file=str(file))


def _header(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(len(_SQLITE_HEADER))


@contextmanager
def _checked_copy(file: Path, folder: Path) -> Iterator[Database]:
    """A checked and migrated copy of a backup. The file itself is never changed."""
    with files.scratch_file(folder) as draft, files.opened(draft) as copy:
        try:
            files.copy_pages(file, draft)
            with copy.snapshot() as connection:
                if revision_of(connection) is None:
                    raise _unusable(file, Message("it was not made by hakari backup"))
                intact = _is_intact(connection)
        except (sqlite3.DatabaseError, DatabaseError) as error:
            if not _is_damage(error):
                raise
            intact = False
        if not intact:
            raise _unusable(file, Message("it is damaged"))
        migrate(copy)
        with copy.snapshot() as connection:
            found = {table.name: set(table.c.keys()) for table in tables_of(connection)}
        if any(found.get(name) != set(t.c.keys()) for name, t in Base.metadata.tables.items()):
            raise _unusable(file, Message("its tables are not those of hakari"))
        yield copy


def _is_intact(connection: Connection) -> bool:
    return (
        connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() == "ok"
        and connection.exec_driver_sql("PRAGMA foreign_key_check").first() is None
    )


def _is_damage(error: Exception) -> bool:
    code = getattr(getattr(error, "orig", error), "sqlite_errorname", "")
    return code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _unusable(file: Path, why: Message) -> InvalidError:
    return InvalidError(
        "{file} cannot be restored: {why}. Nothing was changed.", file=str(file), why=why
    )


def _restore_file(backup: Path, database: Database, kept: Path) -> None:
    """The present file may be damaged or from a newer hakari: that is when a restore is needed."""
    live = database.file
    if live.exists():
        try:
            back_up(database, kept)
        except DatabaseError as error:
            if not _is_damage(error):
                raise
            database.engine.dispose()
            for end in (*files.SIDE_FILES, ""):
                if (part := Path(f"{live}{end}")).exists():
                    shutil.move(part, f"{kept}{end}")
    if not live.exists():
        live.touch(files.PRIVATE)
    files.copy_pages(backup, live)
