"""Tests, and the classes that take them."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column

from hakari.models.base import Base, Id, NameKey, new_id, one_of, part_of

OPEN = "open"


class SchoolClass(Base):
    __tablename__ = "classes"

    id: Mapped[Id]
    owner_id: Mapped[str] = mapped_column(ForeignKey("users.id"), index=True)
    name: Mapped[str]
    created_at: Mapped[datetime]


class Examinee(Base):
    __tablename__ = "examinees"
    __table_args__ = (Index(None, "class_id", "name_key"),)

    id: Mapped[Id]
    class_id: Mapped[str] = mapped_column(part_of("classes.id"))
    name: Mapped[str]
    name_key: Mapped[NameKey]
    student_number: Mapped[str] = mapped_column(default="")
    access_code: Mapped[str] = mapped_column(unique=True)  # in the clear, to be printed again
    created_at: Mapped[datetime]


class Test(Base):
    __tablename__ = "tests"
    __table_args__ = (
        one_of("access", OPEN, "roster"),
        one_of("feedback", "never", "score", "review", "each"),
        one_of("counting", "first", "last", "best"),
    )

    id: Mapped[Id]
    bank_id: Mapped[str] = mapped_column(part_of("banks.id"), index=True)
    owner_id: Mapped[str | None] = mapped_column(ForeignKey("users.id"), index=True)  # none: demo
    class_id: Mapped[str | None] = mapped_column(ForeignKey("classes.id"), index=True)
    title: Mapped[str]
    access: Mapped[str]
    feedback: Mapped[str]
    rules: Mapped[dict[str, Any]]
    levels: Mapped[list[Any] | None]
    scale: Mapped[dict[str, Any] | None]  # a linear scale's mean and sd
    time_limit_seconds: Mapped[int | None]
    opens_at: Mapped[datetime | None]
    closes_at: Mapped[datetime | None]
    time_zone: Mapped[str]
    max_attempts: Mapped[int]
    counting: Mapped[str]
    # A roster test keeps the set that was live at its first attempt.
    pinned_set_id: Mapped[str | None] = mapped_column(ForeignKey("parameter_sets.id"))
    # The pks of the only items that it asks. Tests that show their keys leave these out.
    reserved: Mapped[list[Any] | None]
    # Once its owner has lost access to the bank: the [item pk, revision] pairs of that moment.
    known_revisions: Mapped[list[Any] | None]
    # Replaced by every change to the settings, so that it can key a cache.
    stamp: Mapped[str] = mapped_column(default=new_id)
    created_at: Mapped[datetime]

    @hybrid_property
    def takes_guests(self) -> bool:
        """Anyone may start it by typing a name. Any other way in identifies its examinees."""
        return self.access == OPEN


class Allowance(Base):
    """What one examinee is given beyond the test's own limits."""

    __tablename__ = "allowances"

    test_id: Mapped[str] = mapped_column(part_of("tests.id"), primary_key=True)
    examinee_id: Mapped[str] = mapped_column(part_of("examinees.id"), primary_key=True)
    extra_seconds: Mapped[int] = mapped_column(default=0)
    extra_attempts: Mapped[int] = mapped_column(default=0)
    retake_until: Mapped[datetime | None]  # they may start until then, though the test has closed
