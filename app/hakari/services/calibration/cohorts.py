"""Gathering the answers that are new to calibration into cohorts."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, and_, func, or_, select, update
from sqlalchemy.orm import Session

from hakari.models import Attempt, Cohort, ResponseImport, Test
from hakari.services.tests.timing import status_column

# An attempt left open this long will hardly be finished, and its answers are as good as any.
_ABANDONED = timedelta(days=1)
# Marking more in one transaction would keep examinees waiting for SQLite's write lock.
_AT_ONCE = 200


def ripe(now: datetime) -> ColumnElement[bool]:
    """The attempts that the next calibration will take in."""
    return and_(Attempt.cohort.is_(None), _over(now))


def _over(now: datetime) -> ColumnElement[bool]:
    return or_(status_column(now) != "active", Attempt.started_at < now - _ABANDONED)


def new_sources(session: Session, bank_id: str, now: datetime) -> list[str]:
    """The ids of the tests and imports that have something new, oldest first."""
    of_tests = (
        select(func.min(Attempt.started_at), Test.id)
        .join_from(Test, Attempt)
        .where(Test.bank_id == bank_id, ripe(now))
        .group_by(Test.id)
    )
    of_files = select(ResponseImport.created_at, ResponseImport.id).filter_by(
        bank_id=bank_id, cohort=None
    )
    rows = [*session.execute(of_tests), *session.execute(of_files)]
    return [source_id for _, source_id in sorted(rows)]


def open_cohort(session: Session, bank_id: str, source_id: str, now: datetime) -> int:
    last = session.scalar(select(func.max(Cohort.number)).filter_by(bank_id=bank_id))
    number = (last or 0) + 1
    session.add(Cohort(bank_id=bank_id, number=number, source_id=source_id, created_at=now))
    session.execute(update(ResponseImport).filter_by(id=source_id).values(cohort=number))
    return number


def new_attempts(session: Session, source_id: str, now: datetime) -> list[list[int]]:
    """Their pks, in lots that are each small enough for one transaction."""
    pks = sorted(session.scalars(select(Attempt.pk).where(Attempt.test_id == source_id, ripe(now))))
    return [pks[start : start + _AT_ONCE] for start in range(0, len(pks), _AT_ONCE)]


def fill_cohort(session: Session, pks: list[int], number: int, now: datetime) -> None:
    """An attempt that is being changed, or was reopened, is left for the next run."""
    free = (
        select(Attempt.pk).where(Attempt.pk.in_(pks), _over(now)).with_for_update(skip_locked=True)
    )
    session.connection().execute(update(Attempt).where(Attempt.pk.in_(free)).values(cohort=number))
