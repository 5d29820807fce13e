"""Calibrations, the parameter sets that they make, and imported answers."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from hakari.messages import Message
from hakari.models.base import Base, Id, Pk, WithMessages, one_of, part_of
from hakari.models.jobs import Job


class Calibration(Base):
    """One run: what was asked for and what it found. Its job says how far it has got."""

    __tablename__ = "calibrations"

    id: Mapped[str] = mapped_column(part_of("jobs.id"), primary_key=True)
    bank_id: Mapped[str] = mapped_column(part_of("banks.id"), index=True)
    user_id: Mapped[str | None] = mapped_column(ForeignKey("users.id"))  # none: automatic
    options: Mapped[dict[str, Any]]
    verdict: Mapped[Message | None] = mapped_column(WithMessages)  # why it was published, or not
    report: Mapped[Any] = mapped_column(WithMessages, nullable=True)
    base_set_id: Mapped[str | None] = mapped_column(ForeignKey("parameter_sets.id"))
    proposed_set_id: Mapped[str | None] = mapped_column(ForeignKey("parameter_sets.id"))
    awaiting_approval: Mapped[bool] = mapped_column(default=False)
    published: Mapped[bool] = mapped_column(default=False)
    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True, cascade="all")

    @property
    def reason(self) -> Message | None:
        return self.verdict or self.job.error


class ParameterSet(Base):
    """A snapshot of a bank's item parameters. It never changes."""

    __tablename__ = "parameter_sets"
    __table_args__ = (
        UniqueConstraint("bank_id", "number"),
        one_of("origin", "items", "calibration", "rollback"),
    )

    id: Mapped[Id]
    bank_id: Mapped[str] = mapped_column(part_of("banks.id"))
    number: Mapped[int]
    origin: Mapped[str]
    # The set was fitted to the bank's cohorts up to this one, with the marks of that version.
    last_cohort: Mapped[int]
    marks_version: Mapped[int]
    created_at: Mapped[datetime]
    # A set with a parent stores only the entries that differ from it. Sets are deleted only with
    # their bank, so it needs no foreign key, which would fix the order in which rows are copied.
    parent_id: Mapped[str | None]
    # A list for each name, with item_pk among them. Read them with parameter_sets.read_entries.
    entries: Mapped[dict[str, Any]] = mapped_column(deferred=True)


class Publication(Base):
    """Append-only: a rollback is one more publication."""

    __tablename__ = "publications"

    pk: Mapped[Pk]
    bank_id: Mapped[str] = mapped_column(part_of("banks.id"), index=True)
    set_id: Mapped[str] = mapped_column(part_of("parameter_sets.id"))
    user_id: Mapped[str | None] = mapped_column(ForeignKey("users.id"))
    # That of its set, or "rollback" where the set had been live before.
    origin: Mapped[str]
    created_at: Mapped[datetime]


class Cohort(Base):
    """The attempts of one test that were new to one calibration, or one imported file."""

    __tablename__ = "cohorts"

    bank_id: Mapped[str] = mapped_column(part_of("banks.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    source_id: Mapped[str]  # the test's or the import's
    created_at: Mapped[datetime]


class ResponseImport(Base):
    __tablename__ = "response_imports"
    __table_args__ = (UniqueConstraint("bank_id", "digest"),)

    id: Mapped[Id]
    bank_id: Mapped[str] = mapped_column(part_of("banks.id"))
    name: Mapped[str]
    digest: Mapped[str]
    person_count: Mapped[int]
    answer_count: Mapped[int]
    cohort: Mapped[int | None]
    created_at: Mapped[datetime]
    persons: Mapped[list[Any]] = mapped_column(deferred=True)


class ImportedAnswers(Base):
    """One item's column of an imported file, packed so that a million answers are one quick write.

    The arrays are little-endian: persons int32, marks int8, and chosen int8 (−1 when unknown).
    """

    __tablename__ = "imported_answers"

    import_id: Mapped[str] = mapped_column(part_of("response_imports.id"), primary_key=True)
    item_pk: Mapped[int] = mapped_column(part_of("items.pk"), primary_key=True, index=True)
    revision: Mapped[int]
    count: Mapped[int]
    persons: Mapped[bytes]
    marks: Mapped[bytes]
    chosen: Mapped[bytes]
