"""Brings a database to the present schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, func, select

from app.db.database import Database

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the migrations inside the package; a checkout has them beside it.
_PACKED = _PACKAGE / "_migrations"
SCRIPTS = _PACKED if _PACKED.is_dir() else _PACKAGE.parent / "migrations"

_START_LOCK = 0x68616B617269


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    return config


def lock_out_other_starts(connection: Connection) -> None:
    """Until the transaction ends. On SQLite its write lock does this already."""
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(_START_LOCK)))


def migrate(database: Database) -> None:
    """All or nothing, and once only when several processes start together."""
    config = alembic_config()
    with database.engine.connect() as connection:
        if database.is_sqlite:
            # With foreign keys on, rebuilding a table would delete its children's rows.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
            connection.detach()
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        lock_out_other_starts(connection)
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        connection.commit()
