"""Making a database ready for use, with the starter banks and their demo tests."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import psycopg
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from hakari.config import Settings
from hakari.db.database import Database
from hakari.db.migrate import known_revisions, lock_out_other_starts, migrate, revision_of
from hakari.errors import UnavailableError
from hakari.messages import Message
from hakari.models import Bank, Test
from hakari.questions.item import parse_items
from hakari.services.banks import banks
from hakari.services.items.saving import prepare, save_items
from hakari.services.tests import tests
from hakari.services.tests.settings import TestSettings

_LEAST_FREE_BYTES = 10**6
# By language: the name of the starter bank, and the title of the demo test on it.
_NAMES = {
    "en": ("Starter bank: high-school maths", "High-school maths in five questions"),
    "ja": ("サンプルバンク：高校数学", "5問でわかる高校数学"),
}


def open_database(settings: Settings) -> Database:
    """Create or migrate it, and load the starter bank. A second call changes nothing."""
    with failing_as(Message("The database cannot be opened")):
        database = Database.from_settings(settings)
        migrate(database, backups=backups_folder(settings))
        with database.writing() as session:
            lock_out_other_starts(session.connection())
            _add_starter_banks(session, datetime.now(UTC))
    return database


def backups_folder(settings: Settings) -> Path:
    """Where hakari keeps its automatic backups."""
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
    """Turn a disk or database error into a message for the command line."""
    try:
        yield
    except (DBAPIError, sqlite3.Error, psycopg.Error, OSError) as error:
        cause = str(getattr(error, "orig", error)).strip()
        raise UnavailableError("{what}: {cause}", what=what, cause=cause) from error


def _add_starter_banks(session: Session, now: datetime) -> None:
    """Add what is missing. A bank that is there already is left as its admin has it."""
    present = set(session.scalars(select(Bank.starter_language).distinct()))
    for language, (name, title) in _NAMES.items():
        if language in present:
            continue
        bank = banks.create_bank(session, banks.NewBank(name=name), owner=None, now=now)
        bank.starter_language = language
        source = (files("hakari") / "starter" / f"maths.{language}.json").read_bytes()
        save_items(session, bank, prepare(parse_items(json.loads(source))), user=None, now=now)
        demo = TestSettings(title=title, feedback="review")
        tests.add_test(session, bank, demo, owner=None, now=now)


def demo_test_id(session: Session, language: str) -> str | None:
    ownerless = select(Test.id).filter_by(owner_id=None)
    return session.scalar(ownerless.join(Bank).where(Bank.starter_language == language))
