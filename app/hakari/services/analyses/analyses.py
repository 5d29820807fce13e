"""Analysing a response file that belongs to no bank: asking, running and reading the report."""

import zlib
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from sqlalchemy import delete, func, select, update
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
from hakari.formats.responses.reading import ResponseFile, ResponseOptions, read_responses
from hakari.irt.estimation.fit import Progress
from hakari.library.calibration import calibrate
from hakari.messages import Message
from hakari.models import Analysis, Job, User
from hakari.reports.groups import choose_reference
from hakari.services.accounts import users
from hakari.services.jobs import jobs
from hakari.services.languages import catalogue
from hakari.services.paging import Page, Window
from hakari.services.uploads import File

MOST_MEGABYTES = 20
MOST_UNFINISHED = 3
MOST_KEPT = 20
_MOST_PROBLEMS = 100


@dataclass(frozen=True)
class AnalysisOptions(ResponseOptions):
    # Marks above 1 need gpcm, for partial credit, or graded, for ratings.
    model: Literal["2pl", "gpcm", "graded"] = "2pl"

    def read(self, data: bytes, name: str) -> ResponseFile:
        file = read_responses(data, name, options=self, several_marks=self.model != "2pl")
        choose_reference(file.groups, None, self.group or "")  # so that a preview can refuse
        return file


def check_size(file: File) -> None:
    if len(file.data) > MOST_MEGABYTES * 10**6:
        why = Message(
            "The file is larger than {limit} MB. Use the hakari calibrate command for it.",
            limit=MOST_MEGABYTES,
        )
        raise TooLargeError(why, problems=[Problem("file", why)])


def request_analysis(
    db: Database, file: File, reading: AnalysisOptions, *, language: str, user: User, now: datetime
) -> Analysis:
    """The user's oldest analyses are deleted to make room. A user's analyses run one at a time."""
    check_size(file)
    analysis = Analysis(
        job=Job(kind="analysis", queue=user.id, created_at=now),
        user_id=user.id,
        name=file.name,
        language=language,
        options=asdict(reading),
        file=zlib.compress(file.data, level=1),
    )
    own = select(Job.id).join(Analysis).where(Analysis.user_id == user.id)
    with db.writing() as session:
        users.lock_user(session, user.id)
        unfinished = own.with_only_columns(func.count(Job.id)).where(Job.ended_at.is_(None))
        if session.execute(unfinished).scalar_one() >= MOST_UNFINISHED:
            raise TooManyError(
                "You have {count} files waiting already. Send this one when one of them is done.",
                count=MOST_UNFINISHED,
            )
        oldest = own.order_by(Job.created_at.desc()).offset(MOST_KEPT - 1)
        session.execute(delete(Job).where(Job.id.in_(oldest)))
        session.add(analysis)
        session.flush()
        session.refresh(analysis)
        session.expunge(analysis)
    return analysis


def analyse_file(database: Database, lease: jobs.Lease, progress: Progress) -> None:
    """The job: replace the uploaded file by its report, or by the problems found in it."""
    with database.reading() as session:
        if (analysis := session.get(Analysis, lease.job_id)) is None:
            raise jobs.LeaseLostError
        data, name, language = analysis.file or b"", analysis.name, analysis.language
        options = AnalysisOptions(**analysis.options)
    store = update(Analysis).filter_by(id=lease.job_id)
    try:
        answers = options.read(zlib.decompress(data), name)
        found = replace(calibrate(answers, options.model, trace=True, progress=progress), name=name)
        html = found.report(gettext=catalogue(language).gettext, language=language)
    except HakariError as error:
        # The last problem is always kept: it shows the layout, if the file was read that far.
        kept = error.problems[:-1][:_MOST_PROBLEMS] + error.problems[-1:]
        problems = [{"where": one.where, "why": one.why} for one in kept]
        with database.writing() as session:
            jobs.fail(session, lease, error.message, datetime.now(UTC))
            session.execute(store.values(problems=problems))
        return
    report = zlib.compress(html.encode(errors="replace"))
    with database.writing() as session:
        jobs.finish(session, lease, datetime.now(UTC))
        session.execute(store.values(file=None, report=report))


def drop_file(session: Session, analysis_id: str, _error: Message, _now: datetime) -> None:
    session.execute(update(Analysis).filter_by(id=analysis_id).values(file=None))


def get_analysis(session: Session, analysis_id: str, user: User) -> Analysis:
    analysis = session.get(Analysis, analysis_id)
    if analysis is None or not (user.is_admin or analysis.user_id == user.id):
        raise NotFoundError("There is no such analysis.")
    return analysis


def list_analyses(session: Session, user: User, window: Window) -> Page[Analysis]:
    """The user's own, newest first."""
    own = select(Analysis).filter_by(user_id=user.id).join(Job)
    return window.fetch(session, own.order_by(Job.created_at.desc(), Job.id))


def delete_analysis(session: Session, analysis_id: str, user: User) -> None:
    """A worker that is running it loses its lease, and drops the result."""
    session.execute(delete(Job).filter_by(id=get_analysis(session, analysis_id, user).id))


def report_of(analysis: Analysis) -> Export:
    if analysis.report is None:
        raise ConflictError("This analysis has no report: it is not finished, or it has failed.")
    return Export(zlib.decompress(analysis.report), "text/html", "html")
