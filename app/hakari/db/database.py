"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Self

import psycopg
from sqlalchemy import URL, Connection, create_engine, event, exc, make_url
from sqlalchemy.orm import Session
from sqlalchemy.orm.exc import ObjectDeletedError, StaleDataError

from hakari.config import Settings
from hakari.db.prepared import before_statement, run_sql
from hakari.db.write_lock import LOCK_WAIT_SECONDS, FairWriter, retry_while_busy
from hakari.errors import ConflictError, InvalidError, UnavailableError

# The database is down, locked, out of disk or out of connections.
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)

_OLDEST_SQLITE = (3, 35)  # the first with RETURNING
_SQLITE_PRAGMAS = (
    "synchronous=FULL",
    "fullfsync=ON",  # on macOS, a plain fsync stops at the drive's cache
    "secure_delete=ON",
    "foreign_keys=ON",
    "journal_size_limit=64000000",  # a log that grew behind a long read shrinks again
)
# Without these, a server that has vanished holds its callers for minutes. The URL may set others.
_POSTGRES_TIMEOUTS = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "15000"}


def busy_error() -> UnavailableError:
    return UnavailableError("The service cannot take this just now. Try again in a moment.")


class Database:
    def __init__(self, url: URL) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        if self.is_sqlite:
            self.file = Path(str(url.database)).resolve()
            self._turn, self._write_lock = threading.Lock(), FairWriter(self.file)
            self.engine = create_engine(
                url,
                connect_args={"timeout": LOCK_WAIT_SECONDS},
                max_overflow=-1,
                pool_use_lifo=True,  # the last used has the warmest page cache
                hide_parameters=True,
            )
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            self.engine = create_engine(
                url.set(query={**_POSTGRES_TIMEOUTS, **url.query}),
                isolation_level="READ COMMITTED",  # a write that waited for a lock reads afresh
                pool_pre_ping=True,
                pool_timeout=10,
                hide_parameters=True,
            )
            event.listen(self.engine, "connect", _configure_postgres, insert=True)
        event.listen(self.engine, "before_cursor_execute", _before_statement)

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
        return self._on_sqlite() if self.is_sqlite else self.engine.begin()

    @contextmanager
    def _on_sqlite(self) -> Iterator[Connection]:
        give_up = time.monotonic() + LOCK_WAIT_SECONDS
        with (
            self._turn,
            self.engine.connect() as connection,
            self._write_lock.turn(connection, give_up - time.monotonic()) as pauses,
            connection.begin(),
        ):
            for pause in pauses:
                time.sleep(pause)
            yield connection

    @contextmanager
    def reading(self) -> Iterator[Session]:
        with self.snapshot() as connection, Session(connection) as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator[Session]:
        """Holds SQLite's only write lock: parse, hash and render outside it."""
        try:
            with self.transaction() as connection, Session(connection) as session:
                yield session
                session.flush()
        except exc.SQLAlchemyError as error:
            # On PostgreSQL writes run side by side, so a row may go after this one has read it.
            if self.is_sqlite or not _lost_a_row(error):
                raise
            raise ConflictError(
                "Someone has just changed or deleted what this needs, so nothing was saved."
            ) from error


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


def _lost_a_row(error: exc.SQLAlchemyError) -> bool:
    return (
        isinstance(error, exc.NoResultFound | ObjectDeletedError | StaleDataError)
        or isinstance(getattr(error, "orig", None), psycopg.errors.ForeignKeyViolation)
        or str(error).startswith("Could not refresh instance")  # it has no class of its own
    )


def _before_statement(connection: Connection, _cursor: object, sql: str, *_: object) -> None:
    before_statement(connection, connection.info, sql)


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise InvalidError(
            "This Python has SQLite {found}, and hakari needs {needed} or later. Use a newer "
            "Python, or PostgreSQL.",
            found=sqlite3.sqlite_version,
            needed=".".join(map(str, _OLDEST_SQLITE)),
        )
    connection.isolation_level = None  # the driver's own BEGIN comes too late
    # SQLite does not wait for its lock while it turns a file to WAL.
    retry_while_busy(lambda: connection.execute("PRAGMA journal_mode=WAL"), LOCK_WAIT_SECONDS)
    for pragma in _SQLITE_PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _configure_postgres(connection: psycopg.Connection[Any], _record: object) -> None:
    connection.autocommit = True
    try:
        _require_utf8(connection)
        _require_own_session(connection)
    except InvalidError:
        connection.close()
        raise
    # Every other value waits for the disk, and some for a standby as well.
    connection.execute(
        "SELECT set_config('synchronous_commit', "
        "replace(current_setting('synchronous_commit'), 'off', 'on'), false)"
    )
    connection.autocommit = False


def _require_utf8(connection: psycopg.Connection[Any]) -> None:
    encoding = (connection.pgconn.parameter_status(b"server_encoding") or b"").decode()
    if encoding != "UTF8":
        raise InvalidError(
            "The PostgreSQL database is in {encoding}, and hakari needs UTF-8. Create one with: "
            "createdb --encoding UTF8 --template template0 NAME",
            encoding=encoding,
        )


def _require_own_session(connection: psycopg.Connection[Any]) -> None:
    """Prepared statements, settings and the lock against a restore all live in the session."""
    if _backends(connection) == {connection.info.backend_pid}:
        return  # a pooler would have announced a number of its own
    info = connection.info
    with psycopg.connect(info.dsn, password=info.password, autocommit=True) as other:
        ours, theirs, ours_again = map(_backends, (connection, other, connection))
    if len(ours | ours_again) > 1 or ours & theirs:
        raise InvalidError(
            "This database is behind a pooler in transaction mode, and hakari needs each "
            "connection to keep its session. Connect to PostgreSQL directly, or set PgBouncer's "
            "pool_mode to session."
        )


def _backends(connection: psycopg.Connection[Any]) -> set[int]:
    """The server processes that answer two transactions in a row."""
    ask = "SELECT pg_backend_pid()"
    return {pid for _ in range(2) for [pid] in connection.execute(ask, prepare=False)}
