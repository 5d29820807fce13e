"""Run by hakari with its own connection, and by the alembic command to draft a migration."""

from alembic import context
from sqlalchemy import Connection, TypeDecorator

from hakari.config import Settings
from hakari.db.database import Database
from hakari.models import Base


def render_item(kind: str, item: object, _context: object) -> str | bool:
    """Write our column types as the plain ones beneath, so that a migration never changes."""
    return f"sa.{item.impl!r}" if kind == "type" and isinstance(item, TypeDecorator) else False


def run(connection: Connection) -> None:
    context.configure(
        connection=connection,
        target_metadata=Base.metadata,
        render_as_batch=True,
        render_item=render_item,
    )
    with context.begin_transaction():
        context.run_migrations()


if connection := context.config.attributes.get("connection"):
    run(connection)
else:
    with Database.from_settings(Settings()).engine.begin() as connection:
        run(connection)
