"""Connections and transactions, alike on SQLite and PostgreSQL."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from sqlite3 import Connection as SqliteConnection
from typing import Self

from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError
from sqlalchemy.orm import Session

from app.config import Settings
from app.errors import InvalidError

LOCK_WAIT_SECONDS = 30


class Database:
    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._turn: AbstractContextManager[object] = nullcontext()
        if self.is_sqlite:
            self.engine = create_engine(
                url,
                connect_args={"timeout": LOCK_WAIT_SECONDS},
                max_overflow=-1,
                hide_parameters=True,
            )
            event.listen(self.engine, "connect", _configure_sqlite)
            # SQLite polls for its write lock, so a busy thread could starve the others.
            self._turn = threading.Lock()
        else:
            self.engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        if settings.database_url is not None:
            return cls(parse_url(settings.database_url))
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        return cls(URL.create("sqlite", database=str(settings.data_dir / "hakari.sqlite3")))

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """One consistent view of the data, which takes no write lock."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ").begin()
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Changes that are durable once the block ends, and undone if it raises."""
        with self._turn, self.engine.begin() as connection:
            if self.is_sqlite:
                # A transaction that reads first and asks for the lock later fails under load.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self.snapshot() as connection, Session(connection) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Holds SQLite's only write lock: parse, hash and render outside it."""
        with self.transaction() as connection, Session(connection) as session:
            yield session
            session.flush()


def parse_url(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise InvalidError(
        "The database URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE."
    )


def _configure_sqlite(connection: SqliteConnection, _record: object) -> None:
    connection.isolation_level = None  # the driver's own BEGIN comes too late
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")
