"""Tests, and the classes that take them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, ForeignKey, Index, func, select
from sqlalchemy.ext.hybrid import hybrid_property
from sqlalchemy.orm import Mapped, mapped_column, relationship

from hakari.models.accounts import User
from hakari.models.base import Base, Id, NameKey, new_id, one_of, part_of

OPEN, LTI = "open", "lti"


class SchoolClass(Base):
    __tablename__ = "classes"

    id: Mapped[Id]
    owner_id: Mapped[str] = mapped_column(ForeignKey("users.id"), index=True)
    name: Mapped[str]
    created_at: Mapped[datetime]
    archived_at: Mapped[datetime | None]


class ClassShare(Base):
    """A co-teacher."""

    __tablename__ = "class_shares"

    class_id: Mapped[str] = mapped_column(part_of("classes.id"), primary_key=True)
    user_id: Mapped[str] = mapped_column(part_of("users.id"), primary_key=True, index=True)


class Examinee(Base):
    __tablename__ = "examinees"
    __table_args__ = (Index(None, "class_id", "name_key"),)

    id: Mapped[Id]
    class_id: Mapped[str] = mapped_column(part_of("classes.id"))
    name: Mapped[str]
    name_key: Mapped[NameKey]
    student_number: Mapped[str] = mapped_column(default="")
    group: Mapped[str] = mapped_column(server_default="")  # only the class's teachers see it
    access_code: Mapped[str] = mapped_column(unique=True)  # in the clear, to be printed again
    created_at: Mapped[datetime]
    moved_at: Mapped[datetime | None]  # when they came from another class
    left_at: Mapped[datetime | None]  # their results stay, and no more are expected

    @hybrid_property
    def joined_at(self) -> datetime:
        return self.moved_at or self.created_at

    @joined_at.inplace.expression
    @classmethod
    def _joined_at(cls) -> ColumnElement[datetime]:
        return func.coalesce(cls.moved_at, cls.created_at)


class Assignment(Base):
    """A test is given to a class."""

    __tablename__ = "assignments"

    test_id: Mapped[str] = mapped_column(part_of("tests.id"), primary_key=True)
    class_id: Mapped[str] = mapped_column(ForeignKey("classes.id"), primary_key=True, index=True)
    position: Mapped[int] = mapped_column(default=0)


@dataclass(frozen=True)
class Viewer:
    """What one user may see of a test and do to it. The default is hakari's own view."""

    user: User | None = None  # only their students' attempts are seen; with None, all are
    hidden_class_ids: frozenset[str] = frozenset()
    only_class_id: str | None = None  # the one of their classes that they have chosen to see
    sees_bank: bool = True
    may_close: bool = True
    may_edit: bool = True


class Test(Base):
    __tablename__ = "tests"
    __table_args__ = (
        one_of("access", OPEN, "roster", LTI),
        one_of("feedback", "never", "score", "review", "each"),
        one_of("counting", "first", "last", "best"),
    )

    id: Mapped[Id]
    bank_id: Mapped[str] = mapped_column(part_of("banks.id"), index=True)
    owner_id: Mapped[str | None] = mapped_column(ForeignKey("users.id"), index=True)  # none: demo
    title: Mapped[str]
    purpose: Mapped[str | None]
    practice_topic: Mapped[str | None]  # only of the hidden tests behind a home's practice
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
    # The secret by which an LMS's activity names it, once it has been added to one.
    lti_key: Mapped[str | None] = mapped_column(index=True)
    # Replaced by every change to the settings, so that it can key a cache.
    stamp: Mapped[str] = mapped_column(default=new_id)
    created_at: Mapped[datetime]
    archived_at: Mapped[datetime | None]

    assignments: Mapped[list[Assignment]] = relationship(
        lazy="selectin", order_by=Assignment.position, cascade="all, delete-orphan"
    )
    # Not stored. get_test sets it, so that whatever is handed the test shows only that user's part.
    viewer = Viewer()

    @property
    def class_ids(self) -> list[str]:
        return [one.class_id for one in self.assignments]

    @class_ids.setter
    def class_ids(self, ids: Sequence[str]) -> None:
        kept = {one.class_id: one for one in self.assignments}
        self.assignments = [kept.get(one) or Assignment(class_id=one) for one in ids]
        for position, one in enumerate(self.assignments):
            one.position = position

    @property
    def seen_class_ids(self) -> list[str]:
        return [one for one in self.class_ids if one not in self.viewer.hidden_class_ids]

    @classmethod
    def given_to(cls, *class_ids: str) -> ColumnElement[bool]:
        """The tests of any of these classes."""
        return cls.id.in_(select(Assignment.test_id).where(Assignment.class_id.in_(class_ids)))

    @hybrid_property
    def takes_guests(self) -> bool:
        """Anyone may start it by typing a name. Any other way in identifies its examinees."""
        return self.access == OPEN


class Practice(Base):
    """A class may practise on a bank, for as long as the user who allowed it has that bank."""

    __tablename__ = "practice"

    class_id: Mapped[str] = mapped_column(part_of("classes.id"), primary_key=True)
    bank_id: Mapped[str] = mapped_column(part_of("banks.id"), primary_key=True)
    user_id: Mapped[str] = mapped_column(part_of("users.id"))


class Allowance(Base):
    """What one examinee is given beyond the test's own limits."""

    __tablename__ = "allowances"

    test_id: Mapped[str] = mapped_column(part_of("tests.id"), primary_key=True)
    examinee_id: Mapped[str] = mapped_column(part_of("examinees.id"), primary_key=True)
    extra_seconds: Mapped[int] = mapped_column(default=0)
    extra_attempts: Mapped[int] = mapped_column(default=0)
    retake_until: Mapped[datetime | None]  # they may start until then, though the test has closed
