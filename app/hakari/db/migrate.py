"""Brings a database to the present schema."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, inspect, select, text

from hakari.db import files
from hakari.db.copying import VERSION_TABLE, replace_rows
from hakari.db.database import Database
from hakari.db.write_lock import locked
from hakari.errors import ConflictError

log = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the migrations inside the package; a checkout has them beside it.
_PACKED = _PACKAGE / "_migrations"
SCRIPTS = _PACKED if _PACKED.is_dir() else _PACKAGE.parents[1] / "migrations"

_START_LOCK = 0x68616B617269


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    return config


@cache
def known_revisions() -> list[str]:
    """Newest first."""
    scripts = ScriptDirectory.from_config(alembic_config())
    return [script.revision for script in scripts.walk_revisions()]


def revision_of(connection: Connection) -> str | None:
    """None where hakari has never run."""
    if VERSION_TABLE not in inspect(connection).get_table_names():
        return None
    revision: str | None = connection.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}"))
    return revision


def lock_out_other_starts(connection: Connection) -> None:
    """Until the transaction ends. On SQLite its write lock does this already."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_START_LOCK)))


def migrate(database: Database, *, backups: Path | None = None) -> None:
    """All or nothing, and once only when several processes start together.

    A database with an older schema is first copied into the folder backups.
    """
    with _changing_schema(database) as connection:
        revision = revision_of(connection)
        if revision == known_revisions()[0]:
            return
        if revision and revision not in known_revisions():
            raise ConflictError(
                "This data is from a newer hakari (schema {found}, and this one knows up to "
                "{known}), and was left as it is. Upgrade hakari, or restore an earlier backup.",
                found=revision,
                known=known_revisions()[0],
            )
        if revision and backups:
            backup = files.new_backup_path(backups, f"before-upgrade-from-{revision}")
            with files.drafting(backup) as draft:
                write_snapshot(database, draft)
            log.warning("The database is being upgraded. As it was, it is kept in %s", backup)
        _run_scripts(connection, "head")


def upgrade(database: Database, revision: str) -> None:
    with _changing_schema(database) as connection:
        _run_scripts(connection, revision)


def write_snapshot(database: Database, empty_file: Path) -> None:
    """One moment of the data, as a SQLite file of the same schema. Writers carry on meanwhile."""
    if database.is_sqlite:
        with database.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(empty_file),))
        return
    with database.snapshot() as reading, files.opened(empty_file) as copy:
        upgrade(copy, revision_of(reading) or "base")
        with copy.transaction() as writing:
            replace_rows(reading, writing)


def _run_scripts(connection: Connection, revision: str) -> None:
    if connection.dialect.name == "sqlite":
        # With foreign keys on, rebuilding a table would delete its children's rows.
        connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        connection.detach()
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    config = alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, revision)
    connection.commit()


@contextmanager
def _changing_schema(database: Database) -> Iterator[Connection]:
    """Other starts wait for the block's end, however long an upgrade takes."""
    with locked(database.file, math.inf) if database.is_sqlite else nullcontext():
        if database.is_sqlite and not database.file.exists():
            database.file.touch(files.PRIVATE)  # the side files take its mode
        with database.engine.connect() as connection:
            lock_out_other_starts(connection)
            yield connection
