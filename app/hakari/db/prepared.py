"""Statements that are compiled once and then run on the driver's own cursor.

On SQLite, SQLAlchemy's work around a small statement takes several times as long as the statement.
Values and errors are still converted as SQLAlchemy would.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from pydantic_core import to_json
from sqlalchemy import (
    JSON,
    BindParameter,
    Boolean,
    Connection,
    Dialect,
    Insert,
    PoolProxiedConnection,
    Select,
    Subquery,
    Update,
    bindparam,
    func,
    literal_column,
    select,
    true,
)
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.visitors import iterate, replacement_traverse
from sqlalchemy.types import TypeEngine

Statement = Select[*tuple[Any, ...]] | Insert | Update
Rows = list[list[Any]]


def run_sql(connection: Connection, sql: str, values: Any = (), *, fetch: bool = False) -> Any:
    """Gives the driver's cursor and its rows. Its errors are raised as SQLAlchemy would."""
    pooled = connection.connection
    before_statement(connection, pooled.info, sql)
    try:
        cursor = _cursor_for(pooled, sql)
        cursor.execute(sql, values)
        return cursor, cursor.fetchall() if fetch else []
    except connection.dialect.loaded_dbapi.Error as error:
        raise _converted(connection, sql, error) from error


def before_statement(connection: Connection, info: dict[Any, Any], sql: str) -> None:
    """Every statement passes here, SQLAlchemy's too, so each sees the changes made before it."""
    if (batch := info.get("batch")) and batch.unsent:
        send_changes(connection, batch)
    if not sql.startswith("SELECT"):
        info["may_have_written"] = True


def send_changes(connection: Connection, batch: "BatchCache") -> None:
    """Send what run_together has held back. After a failure it stays, and fails the batch."""
    for sql, values in batch.unsent.items():
        try:
            _cursor_for(connection.connection, sql).executemany(sql, values)
        except connection.dialect.loaded_dbapi.Error as error:
            raise _converted(connection, sql, error) from error
    batch.unsent.clear()


def _cursor_for(pooled: PoolProxiedConnection, sql: str) -> Any:
    """One for each statement, as psycopg then keeps the adapters that it has looked up."""
    if (cursor := pooled.info.get(sql)) is None:
        cursor = pooled.info[sql] = pooled.cursor()
    return cursor


def _converted(connection: Connection, sql: str, error: Exception) -> Exception:
    return DBAPIError.instance(sql, None, error, connection.dialect.loaded_dbapi.Error)


class Compiled:
    """A statement in one dialect, for runs that give these names."""

    def __init__(self, statement: Statement, dialect: Dialect, names: list[str]) -> None:
        compiled = statement.compile(dialect=dialect, column_keys=names)
        binds = {name: bind for bind, name in compiled.bind_names.items()}
        self.sql, self._order = compiled.string, compiled.positiontup
        self._constants = {name: bind.value for name, bind in binds.items() if name not in names}
        self._writers = [
            (name, write)
            for name, bind in binds.items()
            if (write := _writer(bind.type.dialect_impl(dialect), dialect))
        ]
        self._types = [column.type.dialect_impl(dialect) for column in statement.exported_columns]
        self._readers: list[tuple[int, Callable[[Any], Any]]] | None = None

    def bound(self, values: dict[str, Any]) -> Any:
        """The values as the driver takes them."""
        values = values | self._constants
        for name, write in self._writers:
            if (value := values[name]) is not None:
                values[name] = write(value)
        return [*map(values.__getitem__, self._order)] if self._order else values

    def run_many(self, connection: Connection, columns: dict[str, Sequence[Any]]) -> None:
        written = columns | {name: map(write, columns[name]) for name, write in self._writers}
        rows: list[Any] = list(zip(*map(written.__getitem__, self._order or written), strict=True))
        if not self._order:
            rows = [dict(zip(written, row, strict=True)) for row in rows]
        if rows:
            connection.exec_driver_sql(self.sql, rows)

    def run(self, connection: Connection, values: dict[str, Any]) -> Rows:
        cursor, found = run_sql(connection, self.sql, self.bound(values), fetch=bool(self._types))
        if not found:
            return []
        if self._readers is None:  # they depend on the types that the database reports
            self._readers = [
                (place, read)
                for place, kind in enumerate(self._types)
                if (read := kind.result_processor(connection.dialect, cursor.description[place][1]))
            ]
        rows = [*map(list, found)]
        for row in rows:
            for place, convert in self._readers:
                if row[place] is not None:
                    row[place] = convert(row[place])
        return rows


def _writer(kind: TypeEngine[Any], dialect: Dialect) -> Callable[[Any], Any] | None:
    if isinstance(kind, JSON) and kind.none_as_null:  # several times as fast as json.dumps
        return lambda value: None if value is None else to_json(value).decode()
    if isinstance(kind, Boolean) and dialect.name == "sqlite":
        return int
    return kind.bind_processor(dialect)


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
        if not self._cached or (batch := connection.info.get("batch")) is None:
            return compiled.run(connection, values)
        found: dict[object, Rows] = batch.rows.setdefault(self, {})
        if (key := tuple(values.values())) not in found:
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


class Lookup:
    """A SELECT by a key, which one statement reads for all the requests of a batch.

    Unless it is cached, each key's rows are handed out once. A second request with that key asks
    the database, and so sees what the first has changed.
    """

    def __init__(
        self, query: Select[*tuple[Any, ...]], key: str = "id", *, cached: bool = False
    ) -> None:
        self._key, self._cached, self._one = key, cached, Prepared(query, cached=cached)
        # As text, or a subquery would get a FROM of its own with all the keys.
        wanted: Any = literal_column("wanted.value")

        def from_keys(element: Any, **_: Any) -> Any:
            return wanted if isinstance(element, BindParameter) and element.key == key else None

        by_key: Any = replacement_traverse(query, {}, from_keys)
        keys = bindparam("keys", type_=JSON(none_as_null=True))
        listed = func.json_array_elements_text(keys).table_valued("value").render_derived("wanted")
        each = by_key.offset(0).lateral()  # OFFSET keeps the planner to one index scan a key
        self._all = {"postgresql": Prepared(select(each, wanted).join_from(listed, each, true()))}
        # SQLite has no LATERAL, and with other values to go by it may choose a worse index.
        parts = [one for one in iterate(query) if isinstance(one, BindParameter | Subquery)]
        if len(parts) == 1:
            listed = func.json_each(keys).table_valued("value", name="wanted")
            self._all["sqlite"] = Prepared(by_key.add_columns(listed.c.value))

    def run(self, connection: Connection, /, **values: Any) -> Rows:
        if (batch := connection.info.get("batch")) and connection.dialect.name in self._all:
            found = self._read_ahead(connection, batch, values)
            if (key := values[self._key]) in found:
                return found[key] if self._cached else found.pop(key)
        return self._one.run(connection, **values)

    def _read_ahead(
        self, connection: Connection, batch: "BatchCache", values: dict[str, Any]
    ) -> dict[object, Rows]:
        """Only a request that looks up its own key starts it, as that one has taken the locks."""
        others = {name: value for name, value in values.items() if name != self._key}
        read, keys = (self, *others.values()), batch.keys[self._key]
        is_own = batch.running_keys.get(self._key) == values[self._key]
        if read not in batch.rows and is_own and len(keys) > 1:
            found = batch.rows[read] = {key: [] for key in keys}
            for row in self._all[connection.dialect.name].run(
                connection, keys=list(found), **others
            ):
                found[row.pop()].append(row)
        return batch.rows.get(read, {})


class BatchCache:
    """What the requests of a batch share, as connection.info["batch"]."""

    def __init__(self, requests_keys: Iterable[dict[str, str]]) -> None:
        self.keys: dict[str, list[str]] = defaultdict(list)
        for keys in requests_keys:
            for name, key in keys.items():
                self.keys[name].append(key)
        self.unsent: dict[str, list[Any]] = {}  # the values of each statement
        self.running_keys: dict[str, str] = {}
        self.rows: dict[object, dict[object, Rows]] = {}


class Call(NamedTuple):
    statement: Prepared
    values: dict[str, Any]


def run_together(connection: Connection, changes: Sequence[Call]) -> None:
    """Changes to different rows, in no set order. On PostgreSQL they are one statement.

    In a batch they wait for its next statement, and are sent with other requests' changes.
    Requests may then change places, so each must have locked what its rows belong to.
    """
    parts = []
    for statement, values in changes:
        compiled = statement.compiled_for(connection, values)
        parts.append((compiled.sql, compiled.bound(values)))
    if connection.dialect.name == "postgresql" and len(parts) > 1:
        merged = {
            f"{n}_{name}": one for n, (_, own) in enumerate(parts) for name, one in own.items()
        }
        parts = [(_as_one(*(sql for sql, _ in parts)), merged)]
    info = connection.info
    for sql, bound in parts:
        if batch := info.get("batch"):
            info["may_have_written"] = True
            batch.unsent.setdefault(sql, []).append(bound)
        else:
            run_sql(connection, sql, bound)


@cache
def _as_one(*statements: str) -> str:
    *others, last = (sql.replace("%(", f"%({place}_") for place, sql in enumerate(statements))
    return f"WITH {', '.join(f'change_{n} AS ({sql})' for n, sql in enumerate(others))} {last}"
