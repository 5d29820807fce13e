"""Paging through long lists."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Select
from sqlalchemy.orm import Session

T = TypeVar("T")
Query = TypeVar("Query", bound=Select[*tuple[Any, ...]])

PAGE_LIMIT = 1000


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: list[T]
    has_more: bool


@dataclass(frozen=True)
class Window:
    limit: int = PAGE_LIMIT
    offset: int = 0

    def over(self, query: Query) -> Query:
        """Asks for one row too many, which tells whether more follow."""
        return query.limit(self.limit + 1).offset(self.offset)

    def cut(self, rows: list[T]) -> list[T]:
        """The same, for a list in memory."""
        return rows[self.offset : self.offset + self.limit + 1]

    def page(self, rows: list[T]) -> Page[T]:
        return Page(rows[: self.limit], has_more=len(rows) > self.limit)

    def fetch(self, session: Session, query: Select[T]) -> Page[T]:
        return self.page(list(session.scalars(self.over(query))))

    def within(self, everything: list[T]) -> Page[T]:
        return self.page(self.cut(everything))
