"""Statements that are compiled once and then handed straight to the driver.

On SQLite, SQLAlchemy's work around a small statement takes several times as long as the statement.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from hakari.db.driver import Compiled, Rows, Statement

# What was read ahead for a statement, by the items of each call's values. It is kept in
# connection.info, under the statement.
ReadAhead = dict[tuple[tuple[str, Any], ...], Rows]


class Prepared:
    """Every run must name the same values. An INSERT or UPDATE sets the columns that they name.

    A steady SELECT reads what no work in a batch changes, so all may share what was read ahead.
    """

    def __init__(self, statement: Statement, *, steady: bool = False) -> None:
        self._statement, self._steady = statement, steady
        self._by_dialect: dict[str, Compiled] = {}

    def run(self, connection: Connection, /, **values: Any) -> Rows:
        """Gives the rows that the statement selects or returns."""
        ahead: ReadAhead | None = connection.info.get(self)
        if ahead and (key := tuple(values.items())) in ahead:
            return ahead[key] if self._steady else ahead.pop(key)
        return self.compiled_for(connection, values).run(connection, values)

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
