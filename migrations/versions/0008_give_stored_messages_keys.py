"""Give each stored message its key: a hash of the wording in which it was first released"""

from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

# Table, column of messages, primary key.
_COLUMNS = (
    ("audit_events", "detail", ["pk"]),
    ("flags", "detail", ["item_pk", "kind"]),
    ("former_results", "reason", ["pk"]),
    ("jobs", "error", ["id"]),
    ("calibrations", "verdict", ["id"]),
    ("calibrations", "report", ["id"]),
    ("analyses", "problems", ["id"]),
)


def upgrade() -> None:
    connection = op.get_bind()
    for name, column, primary_key in _COLUMNS:
        table = sa.table(name, sa.column(column, sa.JSON()), *map(sa.column, primary_key))
        changes = [
            {"keyed": keyed, **{f"of_{part}": row[part] for part in primary_key}}
            for row in connection.execute(sa.select(table)).mappings()
            if (keyed := _with_keys(row[column])) != row[column]
        ]
        if changes:
            same_row = (table.c[part] == sa.bindparam(f"of_{part}") for part in primary_key)
            update = table.update().where(*same_row).values({column: sa.bindparam("keyed")})
            connection.execute(update, changes)


def _with_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_keys(part) for part in value]
    if not isinstance(value, dict):
        return value
    keyed = {name: _with_keys(part) for name, part in value.items()}
    if "$message" in value:
        keyed["key"] = sha256(value["$message"].encode()).hexdigest()[:8]
    return keyed
