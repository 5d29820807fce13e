"""Background work. The row is the job: there is no queue beside the database."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from hakari.models.base import Base, Id, WithMessages, one_of, part_of

_UNFINISHED = text("status IN ('queued', 'running')")


class Job(Base):
    __tablename__ = "jobs"
    __table_args__ = (
        one_of("kind", "calibration", "analysis"),
        one_of("status", "queued", "running", "succeeded", "failed"),
        # A bank has at most one run under way and one waiting.
        Index(
            "ix_jobs_unfinished",
            "bank_id",
            "status",
            unique=True,
            sqlite_where=_UNFINISHED,
            postgresql_where=_UNFINISHED,
        ),
    )

    id: Mapped[Id]
    kind: Mapped[str]
    bank_id: Mapped[str | None] = mapped_column(part_of("banks.id"), index=True)
    user_id: Mapped[str | None] = mapped_column(ForeignKey("users.id"))  # none: automatic
    options: Mapped[dict[str, Any]]
    status: Mapped[str] = mapped_column(default="queued", index=True)
    cancelled: Mapped[bool] = mapped_column(default=False)  # its status is then failed
    progress: Mapped[float] = mapped_column(default=0.0)
    tries: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[datetime | None]
    created_at: Mapped[datetime]
    started_at: Mapped[datetime | None]  # also tells one lease from the next
    ended_at: Mapped[datetime | None]
    reason: Mapped[Any] = mapped_column(WithMessages, nullable=True)
    report: Mapped[Any] = mapped_column(WithMessages, nullable=True)

    # A calibration starts from one set and may propose another.
    base_set_id: Mapped[str | None] = mapped_column(ForeignKey("parameter_sets.id"))
    proposed_set_id: Mapped[str | None] = mapped_column(ForeignKey("parameter_sets.id"))
    awaiting_approval: Mapped[bool] = mapped_column(default=False)
    published: Mapped[bool] = mapped_column(default=False)

    # An analysis holds its uploaded file until its report replaces it.
    file: Mapped[bytes | None] = mapped_column(deferred=True)
