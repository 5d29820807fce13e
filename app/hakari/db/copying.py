"""Copies every row from one database to another with the same schema, of either kind.

Rows travel as SQLite stores them: times as UTC text, and JSON as text. The tables are read from
the database and not from the models, so that any schema can be copied.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import JSON, Column, Connection, DateTime, MetaData, Table, func, select

from hakari.errors import ConflictError

VERSION_TABLE = "alembic_version"

Rows = Iterable[Sequence[Any]]


def tables_of(connection: Connection) -> list[Table]:
    """Parents before their children."""
    metadata = MetaData()
    metadata.reflect(connection)
    return [table for table in metadata.sorted_tables if table.name != VERSION_TABLE]


def count_rows(connection: Connection) -> dict[str, int]:
    return {table.name: _count(connection, table) for table in tables_of(connection)}


def replace_rows(source: Connection, target: Connection) -> None:
    """Inside the callers' transactions. Tables that only one side has are left alone."""
    shared = {table.name for table in tables_of(source)}
    tables = [table for table in tables_of(target) if table.name in shared]
    if target.dialect.name == "postgresql":
        target.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
        target.exec_driver_sql(f"TRUNCATE {', '.join(_quoted(table) for table in tables)}")
    else:
        for table in reversed(tables):
            target.execute(table.delete())
    for table in tables:
        write = _write_postgres if target.dialect.name == "postgresql" else _write_sqlite
        write(target, table, _read(source, table))
        expected, found = _count(source, table), _count(target, table)
        if found != expected:
            raise ConflictError(
                "The table {table} arrived with {found} of its {expected} rows, so the copy was "
                "undone.",
                table=table.name,
                found=found,
                expected=expected,
            )


def _count(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()


def _read(source: Connection, table: Table) -> Rows:
    # A qualified name, as SQLite would take the quoted name of a missing column for a string.
    columns = [f"{_quoted(table)}.{_quoted(column)}" for column in table.columns]
    if source.dialect.name == "postgresql":
        columns = list(map(_as_sqlite_stores_it, columns, table.columns))
    query = f"SELECT {', '.join(columns)} FROM {_quoted(table)}"
    # Few at a time where a row may hold a whole file.
    at_once = 20 if any(column.type.python_type is bytes for column in table.columns) else 2000
    with source.exec_driver_sql(query, execution_options={"stream_results": True}) as result:
        for rows in result.partitions(at_once):
            yield from map(tuple, rows)


def _as_sqlite_stores_it(name: str, column: Column[Any]) -> str:
    if isinstance(column.type, DateTime):
        return f"to_char({name} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS.US')"
    return f"{name}::text" if isinstance(column.type, JSON) else name


def _write_sqlite(target: Connection, table: Table, rows: Rows) -> None:
    marks = ", ".join("?" * len(table.columns))
    _driver(target).executemany(f"INSERT INTO {_with_columns(table)} VALUES ({marks})", rows)


def _write_postgres(target: Connection, table: Table, rows: Rows) -> None:
    with _driver(target).cursor().copy(f"COPY {_with_columns(table)} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    if (key := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(table.name, key.name)
        target.execute(select(func.setval(sequence, func.coalesce(func.max(key), 0) + 1, False)))
    target.exec_driver_sql(f"ANALYZE {_quoted(table)}")


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _quoted(part: Table | Column[Any]) -> str:
    return f'"{part.name}"'


def _with_columns(table: Table) -> str:
    return f"{_quoted(table)} ({', '.join(map(_quoted, table.columns))})"
