"""Connections and transactions, alike on SQLite and PostgreSQL."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from sqlite3 import Connection as SqliteConnection
from typing import Any, Self

from sqlalchemy import URL, Connection, create_engine, event, exc, make_url
from sqlalchemy.orm import Session

from app.config import Settings
from app.db.driver import run_sql
from app.db.write_lock import LOCK_WAIT_SECONDS, Contender
from app.errors import InvalidError, UnavailableError

# The database is down, locked, out of disk or out of connections.
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)

_SQLITE_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    "foreign_keys=ON",
    "journal_size_limit=64000000",  # a log that grew behind a long read shrinks again
)
# Without these, a server that has vanished holds its callers for minutes. The URL may set others.
_POSTGRES_PATIENCE = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "15000"}


def busy_error() -> UnavailableError:
    return UnavailableError("The service cannot take this just now. Try again in a moment.")


class Database:
    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self._turn, self._contender = threading.Lock(), Contender()
        if self.is_sqlite:
            self.engine = create_engine(
                url,
                connect_args={"timeout": LOCK_WAIT_SECONDS},
                max_overflow=-1,
                pool_use_lifo=True,  # its cache of pages is the warmest
                hide_parameters=True,
            )
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            self.engine = create_engine(
                url.set(query={**_POSTGRES_PATIENCE, **url.query}),
                pool_pre_ping=True,
                pool_timeout=10,
                hide_parameters=True,
            )
            event.listen(self.engine, "connect", _require_utf8, insert=True)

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
                connection.begin()
                run_sql(connection, "BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ").begin()
            yield connection

    def transaction(self) -> AbstractContextManager[Connection]:
        """Changes that are durable once the block ends, and undone if it raises."""
        return self._holding_the_write_lock() if self.is_sqlite else self.engine.begin()

    @contextmanager
    def _holding_the_write_lock(self) -> Iterator[Connection]:
        give_up = time.monotonic() + LOCK_WAIT_SECONDS
        with self._turn:
            try:
                with self.engine.begin() as connection:
                    for pause in self._contender.pauses(connection, give_up - time.monotonic()):
                        time.sleep(pause)
                    yield connection
            finally:
                self._contender.released()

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
    except (exc.ArgumentError, ValueError):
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
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _require_utf8(connection: Any, _record: object) -> None:
    if (encoding := connection.pgconn.parameter_status(b"server_encoding").decode()) != "UTF8":
        connection.close()
        raise InvalidError(
            "The PostgreSQL database is in {encoding}, and hakari needs UTF-8. Create one with: "
            "createdb --encoding UTF8 --template template0 NAME",
            encoding=encoding,
        )
