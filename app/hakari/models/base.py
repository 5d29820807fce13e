"""What all tables share.

`id` is always random, and is what URLs and replies show. The large tables also have a small
integer `pk`, which never leaves the service.
"""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

from sqlalchemy import (
    JSON,
    CheckConstraint,
    Connection,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    MetaData,
    Text,
    TypeDecorator,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import DeclarativeBase, mapped_column

from hakari.messages import from_stored, to_stored
from hakari.questions.characters import name_key


def new_id() -> str:
    return secrets.token_hex(10)


class UtcTime(TypeDecorator[datetime]):
    """SQLite drops time zones, so times go in as UTC and come out marked as UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class WithMessages(TypeDecorator[Any]):
    """JSON whose Messages can still be translated when they are read back."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return to_stored(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return from_stored(value)


def _key_of_name(context: Any) -> str:
    return name_key(context.get_current_parameters()["name"])


NameKey = Annotated[str, mapped_column(default=_key_of_name)]
Id = Annotated[str, mapped_column(primary_key=True, default=new_id)]
Pk = Annotated[int, mapped_column(primary_key=True)]


def part_of(parent: str) -> ForeignKey:
    """A foreign key whose row is deleted with its parent."""
    return ForeignKey(parent, ondelete="CASCADE")


def one_of(column: str, *values: str) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=column)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        datetime: UtcTime,
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
    }


def insert_for(connection: Connection, table: type[Base]) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes ON CONFLICT, which both databases have and spell alike."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    return postgresql.insert(table)
