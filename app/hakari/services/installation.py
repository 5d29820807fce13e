"""Making a database ready for use."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import psycopg
from sqlalchemy.exc import DBAPIError

from hakari.config import Settings
from hakari.db.database import Database
from hakari.db.migrate import known_revisions, lock_out_other_starts, migrate, revision_of
from hakari.errors import UnavailableError
from hakari.messages import Message
from hakari.services import starter

_LEAST_FREE_BYTES = 10**6


def open_database(settings: Settings) -> Database:
    """Create or migrate it, and load the starter bank. A second call changes nothing."""
    with failing_as(Message("The database cannot be opened")):
        database = Database.from_settings(settings)
        migrate(database, backups=backups_folder(settings))
        with database.writing() as session:
            lock_out_other_starts(session.connection())
            starter.install(session, datetime.now(UTC))
    return database


def backups_folder(settings: Settings) -> Path:
    """For the backups that hakari makes unasked."""
    return settings.data_dir / "backups"


def check_ready(database: Database) -> None:
    """Raise unless an answer could be stored now."""
    with database.snapshot() as connection:
        if revision_of(connection) != known_revisions()[0]:
            raise UnavailableError("The database has the schema of another version of hakari.")
        if database.is_sqlite:
            if shutil.disk_usage(database.file).free < _LEAST_FREE_BYTES:
                raise UnavailableError("The disk is full.")
        elif connection.exec_driver_sql("SHOW transaction_read_only").scalar() == "on":
            raise UnavailableError("The database takes no writes.")


@contextmanager
def failing_as(what: Message) -> Iterator[None]:
    """For a command: a fault of the disk or of the database, in its own words."""
    try:
        yield
    except (DBAPIError, sqlite3.Error, psycopg.Error, OSError) as error:
        cause = str(getattr(error, "orig", error)).strip()
        raise UnavailableError("{what}: {cause}", what=what, cause=cause) from error
