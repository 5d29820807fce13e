"""Analysing a response file in the background, apart from any bank."""

import zlib
from dataclasses import asdict
from datetime import datetime

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.errors import (
    ConflictError,
    HakariError,
    NotFoundError,
    Problem,
    TooLargeError,
    TooManyError,
)
from hakari.formats.questions.types import Export
from hakari.formats.responses.reading import ResponseOptions
from hakari.messages import Message
from hakari.models import Job, User
from hakari.services.accounts import users
from hakari.services.jobs import jobs
from hakari.services.paging import Page, Window
from hakari.services.uploads import File

MOST_MEGABYTES = 20
MOST_UNFINISHED = 3
MOST_KEPT = 20
_MOST_PROBLEMS = 100


def check_size(file: File) -> None:
    if len(file.data) > MOST_MEGABYTES * 10**6:
        why = Message(
            "The file is larger than {limit} MB. Use the hakari calibrate command for it.",
            limit=MOST_MEGABYTES,
        )
        raise TooLargeError(why, problems=[Problem("file", why)])


def request_analysis(
    db: Database, file: File, reading: ResponseOptions, *, language: str, user: User, now: datetime
) -> Job:
    """The user's oldest analyses make room for it."""
    check_size(file)
    options = {"name": file.name, "language": language, "reading": asdict(reading)}
    packed = zlib.compress(file.data, level=1)
    own = select(Job.id).filter_by(kind="analysis", user_id=user.id)
    with db.writing() as session:
        users.lock_user(session, user.id)
        unfinished = own.with_only_columns(func.count(Job.id)).filter_by(ended_at=None)
        if session.execute(unfinished).scalar_one() >= MOST_UNFINISHED:
            raise TooManyError(
                "You have {count} files waiting already. Send this one when one of them is done.",
                count=MOST_UNFINISHED,
            )
        oldest = own.order_by(Job.created_at.desc()).offset(MOST_KEPT - 1)
        session.execute(delete(Job).where(Job.id.in_(oldest)))
        job = Job(kind="analysis", user_id=user.id, options=options, file=packed, created_at=now)
        session.add(job)
        session.flush()
        session.refresh(job)
        session.expunge(job)
    return job


def get_analysis(session: Session, analysis_id: str, user: User) -> Job:
    job = session.get(Job, analysis_id)
    if job is None or job.kind != "analysis" or not (user.is_admin or job.user_id == user.id):
        raise NotFoundError("There is no such analysis.")
    return job


def list_analyses(session: Session, user: User, window: Window) -> Page[Job]:
    """The user's own, newest first."""
    own = select(Job).filter_by(kind="analysis", user_id=user.id)
    newest = own.order_by(Job.created_at.desc(), Job.id)
    return window.fetch(session, newest)


def delete_analysis(session: Session, analysis_id: str, user: User) -> None:
    """A worker that is at it finds its lease gone, and drops the result."""
    session.execute(delete(Job).filter_by(id=get_analysis(session, analysis_id, user).id))


def file_of(job: Job) -> File:
    """The uploaded file, until the job ends."""
    return File(job.options["name"], zlib.decompress(job.file or b""))


def report_of(job: Job) -> Export:
    if job.status != "succeeded":
        raise ConflictError("This analysis has no report: it is not finished, or it has failed.")
    return Export(zlib.decompress(job.file or b""), "text/html", "html")


def problems_of(job: Job) -> list[Problem]:
    return [Problem(**problem) for problem in (job.report or {}).get("problems", [])]


def store_report(db: Database, lease: jobs.Lease, html: str, *, now: datetime) -> None:
    packed = zlib.compress(html.encode(errors="replace"))
    with db.writing() as session:
        job = jobs.hold(session, lease)
        job.file = packed
        jobs.end(job, succeeded=True, reason=Message("The report is ready."), now=now)


def store_refusal(db: Database, lease: jobs.Lease, error: HakariError, *, now: datetime) -> None:
    with db.writing() as session:
        job = jobs.hold(session, lease)
        job.file = None
        # The last is the layout to edit, if the file was read that far.
        kept = error.problems[:-1][:_MOST_PROBLEMS] + error.problems[-1:]
        job.report = {"problems": [{"where": one.where, "why": one.why} for one in kept]}
        jobs.end(job, succeeded=False, reason=error.message, now=now)
