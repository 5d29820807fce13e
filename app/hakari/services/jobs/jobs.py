"""The queue of background work. A worker holds a job by a lease that it keeps renewing.

The queue knows nothing of what a job does: each kind has a Handler and a table of its own.
Taking a job and failing it parse none of its data, so a damaged row cannot block the queue.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, and_, bindparam, exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from hakari.db.database import Database
from hakari.errors import ConflictError
from hakari.messages import Message
from hakari.models import Job

LEASE = timedelta(seconds=10)
MOST_TRIES = 3
_RETRY_DELAY = timedelta(seconds=1)

_other = aliased(Job)
_queue_is_busy = exists().where(_other.queue == Job.queue, _other.status == "running")
_waiting = and_(Job.status == "queued", ~_queue_is_busy)
_abandoned = and_(Job.status == "running", Job.lease_until < bindparam("now"))
_NEXT = (
    select(Job.id, Job.kind, Job.tries)
    .where(or_(_waiting, _abandoned))
    .order_by(Job.created_at)
    .limit(1)
)


@dataclass(frozen=True)
class Handler:
    """What one kind of job does.

    run reports its progress from 0 to 1, and calls finish in the transaction that stores its
    result. on_failure gets the job's id and error, in the transaction that marks it as failed.
    """

    run: Callable[[Database, "Lease", Callable[[float], None]], None]
    on_failure: Callable[[Session, str, Message, datetime], None]


@dataclass(frozen=True)
class Lease:
    job_id: str
    kind: str
    handler: Handler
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
    """Takes no write lock, so an idle worker can poll with it."""
    return session.connection().execute(_NEXT, {"now": now}).first() is not None


def claim(
    session: Session, handlers: Mapping[str, Handler], now: datetime, besides: Sequence[str] = ()
) -> Lease | None:
    """besides names the worker's own jobs, whose leases may have run out during an outage."""
    query = _NEXT.where(Job.id.not_in(besides)).with_for_update(skip_locked=True)
    job = session.execute(query, {"now": now}).first()
    if job is None:
        return None
    lease = Lease(job.id, job.kind, handlers[job.kind], job.tries + 1, now)
    taken = update(Job).filter_by(id=job.id).values(status="running", started_at=now)
    session.execute(taken.values(tries=min(lease.try_number, MOST_TRIES), lease_until=now + LEASE))
    if lease.try_number <= MOST_TRIES:
        return lease
    interrupt(session, lease, Message("its worker stopped answering"), now)
    return None


def hold(session: Session, lease: Lease) -> None:
    """Lock the job for this transaction, or raise if the lease is lost."""
    if session.scalar(select(Job.id).where(_is_held(lease)).with_for_update()) is None:
        raise LeaseLostError


def renew(session: Session, lease: Lease, *, progress: float, now: datetime) -> None:
    _change(session, lease, lease_until=now + LEASE, progress=progress)


def hand_back(session: Session, lease: Lease, now: datetime) -> None:
    """For a worker that is told to stop. Another may take the job at once, and no try is spent."""
    _change(session, lease, lease_until=now, tries=lease.try_number - 1)


def interrupt(session: Session, lease: Lease, cause: Message, now: datetime) -> None:
    """End this try after a transient fault. The job is retried, up to MOST_TRIES in all."""
    if lease.try_number < MOST_TRIES:
        _change(session, lease, lease_until=now + _RETRY_DELAY)
        return
    reason = Message(
        "The job was cut short {tries} times, and is not tried again. The last time, {cause}.",
        tries=MOST_TRIES,
        cause=cause,
    )
    fail(session, lease, reason, now)


def finish(session: Session, lease: Lease, now: datetime) -> None:
    _change(session, lease, status="succeeded", ended_at=now, lease_until=None, progress=1.0)


def fail(session: Session, lease: Lease, error: Message, now: datetime) -> None:
    _change(session, lease, status="failed", error=error, ended_at=now, lease_until=None)
    lease.handler.on_failure(session, lease.job_id, error, now)


def cancel(session: Session, job: Job, now: datetime) -> None:
    """Its worker loses the lease, stores nothing, and ends the process at the next heartbeat."""
    session.refresh(job, with_for_update=True)
    if job.cancelled:
        return
    if job.ended_at:
        raise ConflictError("This job has already ended, so it cannot be cancelled.")
    job.status, job.error = "failed", Message("It was cancelled, and changed nothing.")
    job.cancelled, job.ended_at, job.lease_until, job.progress = True, now, None, 1.0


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
