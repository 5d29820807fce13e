"""The queue of background work. A worker holds a job by a lease that it keeps renewing.

Taking a job and failing it read none of its contents, so a damaged row cannot block the queue.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, and_, bindparam, exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from hakari.errors import ConflictError
from hakari.messages import Message
from hakari.models import Job
from hakari.services.audit import recording

LEASE = timedelta(seconds=10)
MOST_TRIES = 3
_BEFORE_ANOTHER_TRY = timedelta(seconds=1)

_other = aliased(Job)
# A bank's jobs take turns, and so do one person's analyses, so that neither fills a worker.
_owner, _others_owner = (func.coalesce(job.bank_id, job.user_id) for job in (Job, _other))
_owner_is_busy = exists().where(_others_owner == _owner, _other.status == "running")
_waiting = and_(Job.status == "queued", ~_owner_is_busy)
_abandoned = and_(Job.status == "running", Job.lease_until < bindparam("now"))
_NEXT = (
    select(Job.id, Job.kind, Job.tries)
    .where(or_(_waiting, _abandoned))
    .order_by(Job.created_at)
    .limit(1)
)


@dataclass(frozen=True)
class Lease:
    job_id: str
    kind: str
    try_number: int
    taken_at: datetime


@dataclass(frozen=True)
class Backlog:
    counts: dict[str, int]  # by status
    waiting_since: datetime | None


class LeaseLostError(ConflictError):
    """The job was cancelled, or another worker has it now, so this result must be dropped."""

    def __init__(self) -> None:
        super().__init__(Message("This job has passed to another worker."))


def has_work(session: Session, now: datetime) -> bool:
    """A look that takes no write lock, for an idle worker to repeat."""
    return session.connection().execute(_NEXT, {"now": now}).first() is not None


def claim(session: Session, now: datetime, besides: Sequence[str] = ()) -> Lease | None:
    """besides names the worker's own jobs, whose leases may have run out during an outage."""
    query = _NEXT.where(Job.id.not_in(besides)).with_for_update(skip_locked=True)
    job = session.execute(query, {"now": now}).first()
    if job is None:
        return None
    lease = Lease(job.id, job.kind, job.tries + 1, now)
    taken = update(Job).filter_by(id=job.id).values(status="running", started_at=now)
    session.execute(taken.values(tries=min(lease.try_number, MOST_TRIES), lease_until=now + LEASE))
    if lease.try_number <= MOST_TRIES:
        return lease
    interrupt(session, lease, Message("its worker stopped answering"), now)
    return None


def hold(session: Session, lease: Lease) -> Job:
    """The job, locked, if the lease is still its own."""
    held = select(Job).where(_is_held(lease)).with_for_update()
    job = session.scalar(held.execution_options(populate_existing=True))
    if job is None:
        raise LeaseLostError
    return job


def renew(session: Session, lease: Lease, *, progress: float, now: datetime) -> None:
    _change(session, lease, lease_until=now + LEASE, progress=progress)


def hand_back(session: Session, lease: Lease, now: datetime) -> None:
    """For a worker that is told to stop. Another may take the job at once, and no try is spent."""
    _change(session, lease, lease_until=now, tries=lease.try_number - 1)


def interrupt(session: Session, lease: Lease, cause: Message, now: datetime) -> None:
    """This try was cut short by something that may not happen again."""
    if lease.try_number < MOST_TRIES:
        _change(session, lease, lease_until=now + _BEFORE_ANOTHER_TRY)
        return
    reason = Message(
        "The job was cut short {tries} times, and is not tried again. The last time, {cause}.",
        tries=MOST_TRIES,
        cause=cause,
    )
    fail(session, lease, reason, now)


def fail(session: Session, lease: Lease, reason: Message, now: datetime) -> None:
    _change(session, lease, status="failed", reason=reason, ended_at=now, file=None)
    if lease.kind == "calibration":
        bank_id = session.scalar(select(Job.bank_id).filter_by(id=lease.job_id))
        detail = Message("A calibration was not put in use. {reason}", reason=reason)
        recording.record(session, "parameters", detail, user=None, bank_id=bank_id, now=now)


def end(job: Job, *, succeeded: bool, reason: str, now: datetime) -> None:
    job.status = "succeeded" if succeeded else "failed"
    job.reason, job.ended_at, job.lease_until, job.progress = reason, now, None, 1.0


def cancel(session: Session, job: Job, now: datetime) -> None:
    """Its worker loses the lease, so it stores nothing, and ends the process at its next beat."""
    session.refresh(job, with_for_update=True)
    if job.cancelled:
        return
    if job.ended_at:
        raise ConflictError("This job has already ended, so it cannot be cancelled.")
    end(job, succeeded=False, reason=Message("It was cancelled, and changed nothing."), now=now)
    job.cancelled = True


def backlog(session: Session) -> Backlog:
    counts = dict.fromkeys(("queued", "running", "succeeded", "failed"), 0)
    counts.update(session.execute(select(Job.status, func.count()).group_by(Job.status)).all())
    oldest = session.scalar(select(func.min(Job.created_at)).filter_by(status="queued"))
    return Backlog(counts, oldest)


def _is_held(lease: Lease) -> ColumnElement[bool]:
    return and_(Job.id == lease.job_id, Job.status == "running", Job.started_at == lease.taken_at)


def _change(session: Session, lease: Lease, **values: Any) -> None:
    if not session.connection().execute(update(Job).where(_is_held(lease)).values(values)).rowcount:
        raise LeaseLostError
