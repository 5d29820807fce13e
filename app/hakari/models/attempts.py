"""One examinee's run through a test."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, Text, cast, false, text
from sqlalchemy.orm import Mapped, column_property, mapped_column

from hakari.models.base import Base, NameKey, Pk, WithMessages, part_of

_NEW_TO_CALIBRATION = text("cohort IS NULL")
_ON_A_ROSTER = text("examinee_id IS NOT NULL")


class Domain(Base):
    """The items that a test could ask at some time. It never changes."""

    __tablename__ = "domains"

    id: Mapped[str] = mapped_column(primary_key=True)
    bank_id: Mapped[str] = mapped_column(part_of("banks.id"), index=True)
    item_pks: Mapped[list[Any]]


class Attempt(Base):
    """Its status is not stored: it follows from ended_at, the deadline and the clock."""

    __tablename__ = "attempts"
    __table_args__ = (
        Index(None, "test_id", "pk"),
        Index(None, "test_id", "name_key", "pk"),
        Index(None, "examinee_id", sqlite_where=_ON_A_ROSTER, postgresql_where=_ON_A_ROSTER),
        Index(
            "ix_attempts_new_to_calibration",
            "test_id",
            sqlite_where=_NEW_TO_CALIBRATION,
            postgresql_where=_NEW_TO_CALIBRATION,
        ),
    )

    pk: Mapped[Pk]
    id: Mapped[str] = mapped_column(unique=True)
    test_id: Mapped[str] = mapped_column(part_of("tests.id"))
    set_id: Mapped[str] = mapped_column(ForeignKey("parameter_sets.id"))
    # What its score is out of. A foreign key would need an index, which would slow every start.
    domain_id: Mapped[str] = mapped_column(server_default="")
    examinee_id: Mapped[str | None] = mapped_column(part_of("examinees.id"))
    name: Mapped[str]
    name_key: Mapped[NameKey]
    token_digest: Mapped[str]
    preview: Mapped[bool]  # it counts nowhere. With an examinee_id, it is their practice.
    avoid: Mapped[list[Any] | None]  # the items of this examinee's earlier attempts
    started_at: Mapped[datetime]
    deadline: Mapped[datetime | None]
    deadline_cause: Mapped[str | None]  # time, closing or voiding
    reopened_at: Mapped[datetime | None]  # its deadline was then set by hand
    reopened_until: Mapped[datetime | None]  # that deadline, before any change of extra time
    late_answer_at: Mapped[datetime | None]  # when an answer came after the deadline
    ended_at: Mapped[datetime | None]
    stop_reason: Mapped[str | None]
    voided_at: Mapped[datetime | None]
    retake_until: Mapped[datetime | None]  # its guest may start again at the closed test
    cohort: Mapped[int | None]
    same_browser: Mapped[bool | None]  # a guest started it straight after another at this test

    # The score so far, over the scored questions.
    answered: Mapped[int] = mapped_column(default=0)
    correct: Mapped[int] = mapped_column(default=0)  # the answers with full marks
    marks: Mapped[int] = mapped_column(server_default="0")
    max_marks: Mapped[int] = mapped_column(server_default="0")
    theta: Mapped[float | None]
    se: Mapped[float | None]
    provisional: Mapped[bool] = mapped_column(server_default=false())  # most b were guesses
    # Raised by every write that can change the result: see services/results/changes.py.
    version: Mapped[int] = mapped_column(server_default="0")


class Step(Base):
    """A question as it was shown and, once there is one, its answer.

    Only the question's kind knows what is inside shown and answer.
    """

    __tablename__ = "steps"
    __table_args__ = (
        Index(None, "item_pk", "counted", "revision"),
        {"sqlite_with_rowid": False},
    )

    attempt_pk: Mapped[int] = mapped_column(part_of("attempts.pk"), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    item_pk: Mapped[int] = mapped_column(ForeignKey("items.pk"))
    revision: Mapped[int]
    shown: Mapped[dict[str, Any]]  # such as the order of the options
    max_marks: Mapped[int]
    scored: Mapped[bool]

    answered_at: Mapped[datetime | None]  # stays empty when time runs out
    answer: Mapped[dict[str, Any] | None] = mapped_column()  # {} is "I don't know"
    skipped: Mapped[bool | None] = column_property(cast(answer, Text) == "{}", deferred=True)
    marks: Mapped[int | None]
    # The author's index of the option picked, if just one was. It saves calibration parsing JSON.
    chosen: Mapped[int | None]
    key_revision: Mapped[int | None]  # set when a corrected key marked it again
    counted: Mapped[bool] = mapped_column(default=False)  # answered; not a preview, not voided
    theta: Mapped[float | None]
    se: Mapped[float | None]


class FormerResult(Base):
    """A result as it was issued, kept when a corrected key replaces it."""

    __tablename__ = "former_results"

    pk: Mapped[Pk]
    attempt_pk: Mapped[int] = mapped_column(part_of("attempts.pk"), index=True)
    correct: Mapped[int]
    marks: Mapped[int] = mapped_column(server_default="0")
    max_marks: Mapped[int] = mapped_column(server_default="0")
    theta: Mapped[float | None]
    se: Mapped[float | None]
    reason: Mapped[Any] = mapped_column(WithMessages)
    replaced_at: Mapped[datetime]
