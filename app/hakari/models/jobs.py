"""The queue of background jobs, and the analyses of files that run on it."""

from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from hakari.messages import Message
from hakari.models.base import Base, Id, WithMessages, one_of, part_of

_UNIQUE_AND_UNFINISHED = text("is_unique AND status IN ('queued', 'running')")


class Job(Base):
    """Only what the queue needs. A kind keeps its input and result in a row with the same id."""

    __tablename__ = "jobs"
    __table_args__ = (
        one_of("status", "queued", "running", "succeeded", "failed"),
        Index(
            "ix_jobs_unfinished",
            "queue",
            "status",
            unique=True,
            sqlite_where=_UNIQUE_AND_UNFINISHED,
            postgresql_where=_UNIQUE_AND_UNFINISHED,
        ),
    )

    id: Mapped[Id]
    kind: Mapped[str]
    queue: Mapped[str]  # jobs that share it run one at a time: a bank's id, or a user's
    is_unique: Mapped[bool] = mapped_column(default=False)  # its queue has one waiting at most
    status: Mapped[str] = mapped_column(default="queued", index=True)
    cancelled: Mapped[bool] = mapped_column(default=False)  # its status is then failed
    progress: Mapped[float] = mapped_column(default=0.0)
    tries: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[datetime | None]
    created_at: Mapped[datetime]
    started_at: Mapped[datetime | None]  # also tells one lease from the next
    ended_at: Mapped[datetime | None]
    error: Mapped[Message | None] = mapped_column(WithMessages)  # why it failed


class Analysis(Base):
    """A report on a response file that belongs to no bank."""

    __tablename__ = "analyses"

    id: Mapped[str] = mapped_column(part_of("jobs.id"), primary_key=True)
    user_id: Mapped[str] = mapped_column(ForeignKey("users.id"), index=True)
    name: Mapped[str]  # the file's
    language: Mapped[str]  # the report's
    options: Mapped[dict[str, Any]]  # how to read the file
    problems: Mapped[list[Any]] = mapped_column(WithMessages, default=list)  # in the file
    # Both are compressed with zlib. The file is dropped when the job ends.
    file: Mapped[bytes | None] = mapped_column(deferred=True)
    report: Mapped[bytes | None] = mapped_column(deferred=True)
    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True, cascade="all")

    @property
    def reason(self) -> Message | None:
        return Message("The report is ready.") if self.job.status == "succeeded" else self.job.error
