"""Who may start an attempt at a test, and when."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, and_, bindparam, select

from app.errors import NotFoundError, UnauthorizedError
from app.messages import Message
from app.models import Allowance, Attempt, Bank, Examinee, Test
from app.services.attempts.delivery import Terms, get_terms
from app.services.attempts.timing import Status, status_column
from app.services.fields import fold


@dataclass(frozen=True)
class Offer:
    """A test as it stands now. set_id is what a new attempt would be scored on."""

    terms: Terms
    bank_stamp: str
    set_id: str
    pinned: bool


@dataclass(frozen=True)
class Candidate:
    """Whoever is about to take a test. Only someone on its roster has an examinee_id."""

    name: str
    examinee_id: str | None = None
    extra_seconds: int = 0
    extra_attempts: int = 0


@dataclass(frozen=True)
class Taken:
    id: str
    started_at: datetime
    status: Status


_OFFER = (
    select(Test.stamp, Bank.stamp, Test.pinned_set_id, Bank.live_set_id)
    .join_from(Test, Bank)
    .where(Test.id == bindparam("id"))
)


def get_offer(connection: Connection, test_id: str) -> Offer:
    """Anyone who has a test's link may learn this much."""
    row = connection.execute(_OFFER, {"id": test_id}).first()
    if row is None:
        raise NotFoundError("There is no such test.")
    test_stamp, bank_stamp, pinned, live = row
    return Offer(
        get_terms(connection, test_id, test_stamp), bank_stamp, pinned or live, bool(pinned)
    )


def why_shut(terms: Terms, now: datetime) -> Message | None:
    if terms.opens_at and now < terms.opens_at:
        return Message("This test has not opened yet.")
    if terms.closes_at and now >= terms.closes_at:
        return Message("This test has closed.")
    return None


def tidy_code(typed: str) -> str:
    """An access code as it is stored: capitals and digits alone."""
    return "".join(filter(str.isalnum, fold(typed))).upper()


def find(connection: Connection, terms: Terms, access_code: str) -> Candidate | None:
    found = _on_roster(connection, terms, access_code=tidy_code(access_code))
    return found[0] if found else None


def identify(connection: Connection, terms: Terms, access_code: str) -> Candidate:
    if (candidate := find(connection, terms, access_code)) is None:
        raise UnauthorizedError("That access code does not fit this test. Check it and try again.")
    return candidate


def listed(connection: Connection, terms: Terms, examinee_id: str) -> Candidate:
    if not (found := _on_roster(connection, terms, id=examinee_id)):
        raise NotFoundError("There is no such examinee on this test's roster.")
    return found[0]


def named(connection: Connection, terms: Terms, name: str) -> Candidate:
    """The one person of that name on the test's roster, or else a guest."""
    found = _on_roster(connection, terms, name=name) if terms.class_id else []
    return found[0] if len(found) == 1 else Candidate(name)


def _on_roster(connection: Connection, terms: Terms, **match: str) -> list[Candidate]:
    its_allowance = and_(Allowance.test_id == terms.id, Allowance.examinee_id == Examinee.id)
    query = (
        select(Examinee.name, Examinee.id, Allowance.extra_seconds, Allowance.extra_attempts)
        .filter_by(class_id=terms.class_id, **match)
        .outerjoin(Allowance, its_allowance)
    )
    return [
        Candidate(name, examinee_id, seconds or 0, attempts or 0)
        for name, examinee_id, seconds, attempts in connection.execute(query)
    ]


def attempts_taken(
    connection: Connection, terms: Terms, candidate: Candidate, now: datetime
) -> list[Taken]:
    """A roster examinee's attempts at this test, oldest first. A voided one is given back."""
    query = (
        select(Attempt.id, Attempt.started_at, status_column(now))
        .filter_by(examinee_id=candidate.examinee_id, test_id=terms.id, voided_at=None)
        .order_by(Attempt.pk)
    )
    return [Taken(*row) for row in connection.execute(query)]


def attempts_left(terms: Terms, candidate: Candidate, taken: list[Taken]) -> int:
    return max(terms.max_attempts + candidate.extra_attempts - len(taken), 0)
