"""SQL that is handed straight to the driver, with SQLAlchemy's types and errors."""

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import Connection, Dialect, Insert, Select, Update
from sqlalchemy.exc import DBAPIError

Statement = Select[*tuple[Any, ...]] | Insert | Update
Rows = list[list[Any]]


def run_sql(connection: Connection, sql: str, values: Any = (), *, fetch: bool = False) -> Any:
    """Gives the driver's cursor and its rows. Its errors are raised as SQLAlchemy would."""
    pooled, driver = connection.connection, connection.dialect.loaded_dbapi
    note_statement(connection, sql)
    try:
        # A cursor for each statement, as psycopg then keeps the adapters that it has looked up.
        if (cursor := pooled.info.get(sql)) is None:
            cursor = pooled.info[sql] = pooled.cursor()
        cursor.execute(sql, values)
        return cursor, cursor.fetchall() if fetch else []
    except driver.Error as error:
        raise DBAPIError.instance(sql, None, error, driver.Error) from error


def note_statement(connection: Connection, sql: str) -> None:
    if not sql.startswith("SELECT"):
        connection.info["may_have_written"] = True


def may_have_written(connection: Connection) -> bool:
    """Since this was last asked."""
    return bool(connection.info.pop("may_have_written", False))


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
        return self.rows_of(connection, cursor, found)

    def rows_of(self, connection: Connection, cursor: Any, found: list[Any]) -> Rows:
        """What the driver fetched, with the values in Python's types."""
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
