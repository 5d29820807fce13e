"""Which of an examinee's attempts counts. A guest is known only by their name."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, ScalarSelect, Select, and_, case, select, true
from sqlalchemy.orm import Session, aliased

from app.models import Attempt, Test

# Anyone may take an open test, without end, so its summaries look at this many attempts.
LATEST_ATTEMPTS = 5000


@dataclass(frozen=True, eq=False)
class Summarised:
    """The attempts that count, for a summary. If sampled, only those of the latest examinees."""

    attempts: ColumnElement[bool]
    sampled: bool


def made_at(test: Test) -> ColumnElement[bool]:
    return and_(Attempt.test_id == test.id, ~Attempt.preview)


def that_count(test: Test, among: ColumnElement[bool]) -> Select[int | None]:
    """For everyone who made one of these attempts, the pk of their one that counts, if any."""
    made = select(Attempt.examinee_id, Attempt.name).where(made_at(test), among)
    examinee_id, name = made.distinct().correlate(None).subquery().c
    own = aliased(Attempt)
    order = {
        "first": (own.started_at, own.pk),
        "last": (own.started_at.desc(), own.pk.desc()),
        "best": (own.theta.desc(), own.pk),
    }[test.counting]

    def of(*person: ColumnElement[bool]) -> ScalarSelect[int]:
        complete = select(own.pk).filter_by(preview=False, voided_at=None)
        complete = complete.where(own.ended_at.is_not(None), own.theta.is_not(None), *person)
        return complete.order_by(*order).limit(1).correlate_except(own).scalar_subquery()

    guest = of(own.test_id == test.id, own.name == name, own.examinee_id.is_(None))
    # The || keeps SQLite off the test's index, by which it would read the class for each person.
    listed = of(own.test_id + "" == test.id, own.examinee_id == examinee_id)
    return select(case((examinee_id.is_(None), guest), else_=listed))


def summarised(session: Session, test: Test) -> Summarised:
    newest = select(Attempt.pk).where(made_at(test)).order_by(Attempt.pk.desc())
    too_old = None if test.class_id else session.scalar(newest.offset(LATEST_ATTEMPTS).limit(1))
    among = true() if too_old is None else Attempt.pk > too_old
    return Summarised(Attempt.pk.in_(that_count(test, among)), sampled=too_old is not None)
