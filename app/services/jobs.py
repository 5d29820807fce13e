"""The queue of background work. A worker holds a job by a lease that it keeps renewing."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Select, and_, exists, or_, select
from sqlalchemy.orm import Session, aliased

from app.errors import ConflictError
from app.messages import Message
from app.models import Job

LEASE = timedelta(seconds=20)
MOST_TRIES = 3


@dataclass(frozen=True)
class Lease:
    job_id: str
    kind: str
    try_number: int


class LeaseLostError(ConflictError):
    """Another worker has the job now, so this one's result must be dropped."""


def _claimable(now: datetime) -> Select[Job]:
    other = aliased(Job)
    bank_is_busy = exists().where(other.bank_id == Job.bank_id, other.status == "running")
    waiting = and_(Job.status == "queued", ~bank_is_busy)
    abandoned = and_(Job.status == "running", Job.lease_until < now)
    return select(Job).where(or_(waiting, abandoned)).order_by(Job.created_at).limit(1)


def has_work(session: Session, now: datetime) -> bool:
    """A look that takes no write lock, for an idle worker to repeat."""
    return session.scalar(_claimable(now).with_only_columns(Job.id)) is not None


def claim(session: Session, now: datetime) -> Lease | None:
    job = session.scalar(_claimable(now).with_for_update(skip_locked=True))
    if job is None:
        return None
    if job.tries >= MOST_TRIES:
        reason = Message(
            "The worker stopped in the middle of this job {tries} times, so it is not tried "
            "again. It may have run out of memory.",
            tries=job.tries,
        )
        end(job, succeeded=False, reason=reason, now=now)
        return None
    job.status, job.started_at, job.lease_until = "running", now, now + LEASE
    job.tries += 1
    return Lease(job.id, job.kind, job.tries)


def hold(session: Session, lease: Lease) -> Job:
    """The job, locked, if the lease is still its own."""
    job = session.get(Job, lease.job_id, with_for_update=True, populate_existing=True)
    if job is None or job.status != "running" or job.tries != lease.try_number:
        raise LeaseLostError("This job has passed to another worker.")
    return job


def renew(session: Session, lease: Lease, *, progress: float, now: datetime) -> None:
    job = hold(session, lease)
    job.lease_until, job.progress = now + LEASE, progress


def end(job: Job, *, succeeded: bool, reason: str, now: datetime) -> None:
    job.status = "succeeded" if succeeded else "failed"
    job.reason, job.ended_at, job.lease_until, job.progress = reason, now, None, 1.0
