"""Many prepared calls in one round trip to PostgreSQL. SQLite has no round trips to save."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import zip_longest
from typing import Any

from sqlalchemy import Connection

from hakari.db.driver import run_sql
from hakari.db.prepared import Call, Prepared, ReadAhead


@contextmanager
def reading_ahead(connection: Connection, reads: Iterable[Sequence[Call]]) -> Iterator[None]:
    """Make the reads of several pieces of work now. Their values are text.

    All first reads come before all second ones, and so on, so one that follows a lock sees what
    the lock's last holder wrote. In the block, the first to make a call is given its rows. A second
    asks the database, and so sees whatever the first has changed.
    """
    ahead: dict[Prepared, ReadAhead] = defaultdict(dict)
    if connection.dialect.name == "postgresql":
        for turn in zip_longest(*reads):
            alike = defaultdict(list)
            for statement, values in filter(None, turn):
                alike[statement].append(values)
            for statement, calls in alike.items():
                ahead[statement] |= _select_each(connection, statement, calls)
    info = connection.info
    info.update(ahead)
    try:
        yield
    finally:
        for statement in ahead:
            info.pop(statement, None)


def _select_each(
    connection: Connection, statement: Prepared, calls: list[dict[str, Any]]
) -> ReadAhead:
    compiled = statement.compiled_for(connection, calls[0])
    keys = list(dict.fromkeys(tuple(values.items()) for values in calls))
    given = json.dumps([compiled.bound(dict(key)) for key in keys])
    cursor, fetched = run_sql(connection, _for_each(compiled.sql), [given], fetch=True)
    found: ReadAhead = {key: [] for key in keys}
    for row in compiled.rows_of(connection, cursor, fetched):
        found[keys[row.pop() - 1]].append(row)
    return found


@cache
def _for_each(select: str) -> str:
    """Each row ends with the number of its call. OFFSET keeps the planner to one look-up a call."""
    each = re.sub(r"%\((\w+)\)s", r"(call.given->>'\1')", select)
    return (
        "SELECT found.*, call.number FROM jsonb_array_elements(%s::jsonb) WITH ORDINALITY "
        f"AS call(given, number), LATERAL ({each} OFFSET 0) AS found"
    )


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
