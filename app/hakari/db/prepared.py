"""Statements that are compiled once and then handed straight to the driver.

On SQLite, SQLAlchemy's work around a small statement takes several times as long as the statement.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection

from hakari.db.driver import Compiled, Rows, Statement, run_sql


class Prepared:
    """Every run must name the same values. An INSERT or UPDATE sets the columns that they name.

    A cached SELECT runs once in a batch for the same values, so it must read nothing that the
    batch's work relies on seeing changed.
    """

    def __init__(self, statement: Statement, *, cached: bool = False) -> None:
        self._statement, self._cached = statement, cached
        self._by_dialect: dict[str, Compiled] = {}

    def run(self, connection: Connection, /, **values: Any) -> Rows:
        """Gives the rows that the statement selects or returns."""
        compiled = self.compiled_for(connection, values)
        if not self._cached or "cache" not in connection.info:
            return compiled.run(connection, values)
        found: dict[object, Rows] = connection.info["cache"]
        if (key := (self, *values.values())) not in found:
            found[key] = compiled.run(connection, values)
        return found[key]

    def run_many(self, connection: Connection, /, **columns: Sequence[Any]) -> None:
        """A change for each row of these columns, which give all of the statement's values."""
        self.compiled_for(connection, columns).run_many(connection, columns)

    def given(self, **values: Any) -> "Call":
        return Call(self, values)

    def compiled_for(self, connection: Connection, values: dict[str, Any]) -> Compiled:
        dialect = connection.dialect
        if dialect.name not in self._by_dialect:
            self._by_dialect[dialect.name] = Compiled(self._statement, dialect, list(values))
        return self._by_dialect[dialect.name]


class Call(NamedTuple):
    statement: Prepared
    values: dict[str, Any]

    def run(self, connection: Connection) -> Rows:
        return self.statement.run(connection, **self.values)


@contextmanager
def caching(connection: Connection) -> Iterator[None]:
    connection.info["cache"] = {}
    try:
        yield
    finally:
        connection.info.pop("cache", None)


def run_together(connection: Connection, changes: Sequence[Call]) -> None:
    """Changes to different rows, in no set order. On PostgreSQL they take one round trip."""
    if connection.dialect.name == "sqlite" or len(changes) < 2:
        for change in changes:
            change.run(connection)
        return
    parts: list[str] = []
    merged: dict[str, Any] = {}
    for place, (statement, values) in enumerate(changes):
        compiled = statement.compiled_for(connection, values)
        parts.append(compiled.sql)
        merged |= {f"{place}_{name}": value for name, value in compiled.bound(values).items()}
    run_sql(connection, _as_one(*parts), merged)


@cache
def _as_one(*statements: str) -> str:
    *others, last = (sql.replace("%(", f"%({place}_") for place, sql in enumerate(statements))
    return f"WITH {', '.join(f'change_{n} AS ({sql})' for n, sql in enumerate(others))} {last}"
