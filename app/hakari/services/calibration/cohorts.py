"""Gathering the answers that are new to calibration into cohorts."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, and_, func, or_, select, update
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.models import Attempt, Cohort, ResponseImport, Test
from hakari.services.jobs import jobs
from hakari.services.tests.timing import status_column

# An attempt left open this long is unlikely to be finished, so its answers are used as they are.
_ABANDONED = timedelta(days=1)
# Attempts updated in one transaction. More would keep examinees waiting for SQLite's write lock.
_BATCH = 200


def is_new(now: datetime) -> ColumnElement[bool]:
    """The attempts that the next calibration will put into a cohort."""
    return and_(Attempt.cohort.is_(None), _has_ended(now))


def _has_ended(now: datetime) -> ColumnElement[bool]:
    return or_(status_column(now) != "active", Attempt.started_at < now - _ABANDONED)


def form_cohorts(database: Database, lease: jobs.Lease, bank_id: str, now: datetime) -> None:
    """Put the new answers of each test and each import into a cohort of their own."""
    with database.reading() as session:
        sources = _new_sources(session, bank_id, now)
    for source_id in sources:
        with database.writing() as session:
            jobs.hold(session, lease)
            number = _add_cohort(session, bank_id, source_id, now)
        with database.reading() as session:
            new = select(Attempt.pk).where(Attempt.test_id == source_id, is_new(now))
            pks = sorted(session.scalars(new))
        for start in range(0, len(pks), _BATCH):
            with database.writing() as session:
                jobs.hold(session, lease)
                _fill_cohort(session, pks[start : start + _BATCH], number, now)


def _new_sources(session: Session, bank_id: str, now: datetime) -> list[str]:
    """The ids of the tests and imports that have something new, oldest first."""
    of_tests = (
        select(func.min(Attempt.started_at), Test.id)
        .join_from(Test, Attempt)
        .where(Test.bank_id == bank_id, is_new(now))
        .group_by(Test.id)
    )
    of_files = select(ResponseImport.created_at, ResponseImport.id).filter_by(
        bank_id=bank_id, cohort=None
    )
    rows = [*session.execute(of_tests), *session.execute(of_files)]
    return [source_id for _, source_id in sorted(rows)]


def _add_cohort(session: Session, bank_id: str, source_id: str, now: datetime) -> int:
    last = session.scalar(select(func.max(Cohort.number)).filter_by(bank_id=bank_id))
    number = (last or 0) + 1
    session.add(Cohort(bank_id=bank_id, number=number, source_id=source_id, created_at=now))
    session.execute(update(ResponseImport).filter_by(id=source_id).values(cohort=number))
    return number


def _fill_cohort(session: Session, pks: list[int], number: int, now: datetime) -> None:
    """An attempt that is being changed, or was reopened, is left for the next run."""
    free = (
        select(Attempt.pk)
        .where(Attempt.pk.in_(pks), _has_ended(now))
        .with_for_update(skip_locked=True)
    )
    session.connection().execute(update(Attempt).where(Attempt.pk.in_(free)).values(cohort=number))
