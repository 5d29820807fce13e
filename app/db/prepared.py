"""Statements that are compiled once and then handed straight to the driver.

On SQLite, SQLAlchemy's work around a small statement takes several times as long as the statement.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, Dialect, Insert, Select, Update
from sqlalchemy.exc import DBAPIError

Statement = Select[*tuple[Any, ...]] | Insert | Update
Rows = list[list[Any]]
_Key = tuple[tuple[str, Any], ...]

_READ_AHEAD = "rows that were read ahead"


class Prepared:
    """Every run must name the same values. An INSERT or UPDATE sets the columns that they name.

    A steady SELECT reads what no work in a batch changes, so all may share what was read ahead.
    """

    def __init__(self, statement: Statement, *, steady: bool = False) -> None:
        self._statement, self._steady = statement, steady
        self._by_dialect: dict[str, _Compiled] = {}

    def run(self, connection: Connection, /, **values: Any) -> Rows:
        """Gives the rows that the statement selects or returns."""
        ahead: dict[_Key, Rows] | None = connection.info.get((_READ_AHEAD, self))
        if ahead and (key := tuple(values.items())) in ahead:
            return ahead[key] if self._steady else ahead.pop(key)
        return self.compiled_for(connection, values).run(connection, values)

    def run_many(self, connection: Connection, /, **columns: Sequence[Any]) -> None:
        """A change for each row of these columns, which give all of the statement's values."""
        self.compiled_for(connection, columns).run_many(connection, columns)

    def given(self, **values: Any) -> "Call":
        return Call(self, values)

    def compiled_for(self, connection: Connection, values: dict[str, Any]) -> "_Compiled":
        dialect = connection.dialect
        if dialect.name not in self._by_dialect:
            self._by_dialect[dialect.name] = _Compiled(self._statement, dialect, list(values))
        return self._by_dialect[dialect.name]


class Call(NamedTuple):
    statement: Prepared
    values: dict[str, Any]

    def run(self, connection: Connection) -> Rows:
        return self.statement.run(connection, **self.values)


@contextmanager
def reading_ahead(connection: Connection, selects: Iterable[Call]) -> Iterator[None]:
    """On PostgreSQL, make these calls now, in one round trip a statement. Their values are text.

    In the block, the first to make one of them is given its rows. A second asks the database, and
    so sees whatever the first has changed.
    """
    wanted: dict[Prepared, dict[_Key, dict[str, Any]]] = defaultdict(dict)
    for statement, values in selects if connection.dialect.name == "postgresql" else ():
        wanted[statement][tuple(values.items())] = values
    info = connection.info
    try:
        for statement, by_key in wanted.items():
            calls = list(by_key.values())
            found = statement.compiled_for(connection, calls[0]).select_each(connection, calls)
            info[_READ_AHEAD, statement] = dict(zip(by_key, found, strict=True))
        yield
    finally:
        for statement in wanted:
            info.pop((_READ_AHEAD, statement), None)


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


@cache
def _for_each(select: str) -> str:
    """Each row ends with the number of its call. OFFSET keeps the planner to one look-up a call."""
    each = re.sub(r"%\((\w+)\)s", r"(call.given->>'\1')", select)
    return (
        "SELECT found.*, call.number FROM jsonb_array_elements(%s::jsonb) WITH ORDINALITY "
        f"AS call(given, number), LATERAL ({each} OFFSET 0) AS found"
    )


def run_sql(connection: Connection, sql: str, values: Any = (), *, fetch: bool = False) -> Any:
    """Gives the driver's cursor and its rows. Its errors are raised as SQLAlchemy would."""
    pooled, driver = connection.connection, connection.dialect.loaded_dbapi
    try:
        # A cursor for each statement, as psycopg then keeps the adapters that it has looked up.
        if (cursor := pooled.info.get(sql)) is None:
            cursor = pooled.info[sql] = pooled.cursor()
        cursor.execute(sql, values)
        return cursor, cursor.fetchall() if fetch else []
    except driver.Error as error:
        raise DBAPIError.instance(sql, None, error, driver.Error) from error


class _Compiled:
    def __init__(self, statement: Statement, dialect: Dialect, names: list[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=names)
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self.sql, self._order = compiled.string, compiled.positiontup
        self._constants = {name: bind.value for name, bind in binds.items() if name not in names}
        self._writers = [
            (name, write)
            for name, bind in binds.items()
            if (write := bind.type.dialect_impl(dialect).bind_processor(dialect))
        ]
        self._types = [column.type.dialect_impl(dialect) for column in statement.exported_columns]
        self._readers: list[tuple[int, Callable[[Any], Any]]] | None = None

    def bound(self, values: dict[str, Any]) -> dict[str, Any]:
        """The values as the driver takes them."""
        values = values | self._constants
        for name, write in self._writers:
            values[name] = write(values[name])
        return values

    def run_many(self, connection: Connection, columns: dict[str, Sequence[Any]]) -> None:
        written = columns | {name: map(write, columns[name]) for name, write in self._writers}
        rows: list[Any] = list(zip(*map(written.__getitem__, self._order or written), strict=True))
        if not self._order:
            rows = [dict(zip(written, row, strict=True)) for row in rows]
        if rows:
            connection.exec_driver_sql(self.sql, rows)

    def run(self, connection: Connection, values: dict[str, Any]) -> Rows:
        values = self.bound(values)
        ordered = [values[name] for name in self._order] if self._order else values
        cursor, found = run_sql(connection, self.sql, ordered, fetch=bool(self._types))
        return self._read(connection, cursor, found)

    def select_each(self, connection: Connection, calls: list[dict[str, Any]]) -> list[Rows]:
        given = json.dumps(list(map(self.bound, calls)))
        cursor, found = run_sql(connection, _for_each(self.sql), [given], fetch=True)
        by_call: list[Rows] = [[] for _ in calls]
        for row in self._read(connection, cursor, found):
            by_call[row.pop() - 1].append(row)
        return by_call

    def _read(self, connection: Connection, cursor: Any, found: list[Any]) -> Rows:
        if not found:
            return []
        if self._readers is None:  # they depend on the types that the database reports
            self._readers = [
                (place, read)
                for place, kind in enumerate(self._types)
                if (read := kind.result_processor(connection.dialect, cursor.description[place][1]))
            ]
        rows = [list(row) for row in found]
        for row in rows:
            for place, convert in self._readers:
                if row[place] is not None:
                    row[place] = convert(row[place])
        return rows
