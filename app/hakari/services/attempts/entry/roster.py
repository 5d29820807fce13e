"""The way into a class's test: an examinee on its roster gives their access code."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, and_, bindparam, select

from hakari.db.prepared import Lookup
from hakari.errors import ConflictError, HakariError, TooManyError, UnauthorizedError
from hakari.messages import Message
from hakari.models import Allowance, Assignment, Attempt, Examinee, SchoolClass
from hakari.models.tests import LTI
from hakari.services import rate_limits
from hakari.services.attempts.caches import CachedTest
from hakari.services.attempts.entry.admission import Admission, current_test
from hakari.services.fields import fold
from hakari.services.rate_limits import Limit
from hakari.services.tests.timing import Status, status_at

_PREFIX_LENGTH = 4
_WRONG_PER_PREFIX, _WRONG_PER_ADDRESS = 10, 20
_WRONG_CODE = Message("That access code does not fit this test. Check it and try again.")

_ITS_ALLOWANCE = and_(Allowance.test_id == Assignment.test_id, Allowance.examinee_id == Examinee.id)
_FIND_BY = {
    column.key: Lookup(
        select(Examinee.name, Examinee.id)
        .add_columns(Allowance.extra_seconds, Allowance.extra_attempts, Allowance.retake_until)
        .join_from(Assignment, SchoolClass)
        .join(Examinee, Examinee.class_id == Assignment.class_id)
        .outerjoin(Allowance, _ITS_ALLOWANCE)
        .where(Assignment.test_id == bindparam("test_id"), column == bindparam(column.key))
        .where(SchoolClass.archived_at.is_(None), Examinee.left_at.is_(None)),
        column.key,
        cached=True,
    )
    for column in (Examinee.access_code, Examinee.id, Examinee.name_key)
}
_LOCK_EXAMINEE = Lookup(
    select(Examinee.id).filter_by(id=bindparam("examinee_id")).with_for_update(), "examinee_id"
)
# The test is filtered in Python: given its id, SQLite would scan all of the test's attempts.
_ATTEMPTS = Lookup(
    select(Attempt.test_id, Attempt.id, Attempt.started_at, Attempt.ended_at, Attempt.deadline)
    .filter_by(examinee_id=bindparam("examinee_id"), voided_at=None)
    .order_by(Attempt.pk),
    "examinee_id",
)


@dataclass(frozen=True)
class EarlierAttempt:
    id: str
    started_at: datetime
    status: Status


@dataclass(frozen=True)
class CodeCheck:
    """An error is returned, since raising it would roll back its count. None: an open test."""

    outcome: Admission | HakariError | None
    slowed: bool = False


def admit(
    connection: Connection, test: CachedTest, code: str, expected_id: str | None, now: datetime
) -> Admission:
    """expected_id is whom the page greeted, in case another has signed in on this device since."""
    if (examinee := by_code(connection, test.id, code)) is None:
        raise UnauthorizedError(_WRONG_CODE)
    if expected_id not in (None, examinee.examinee_id):
        raise ConflictError("Someone else has signed in here. Check the name before you start.")
    if test.access == LTI:
        raise ConflictError("Open this test from your course, in your school's LMS.")
    return within_limit(connection, test, examinee, now)


def within_limit(
    connection: Connection, test: CachedTest, examinee: Admission, now: datetime
) -> Admission:
    """For someone who has been identified: a new attempt, or the one that is under way."""
    # Two clicks on Start must not both find an attempt left.
    _LOCK_EXAMINEE.run(connection, examinee_id=examinee.examinee_id)
    taken = attempts_taken(connection, test, examinee, now)
    if under_way := next((one for one in taken if one.status == "active"), None):
        return replace(examinee, resumes=under_way.id)
    if not attempts_left(test, examinee, taken):
        raise ConflictError("You have no attempts left at this test.")
    return examinee


def find(connection: Connection, test_id: str, column: str, wanted: str) -> list[Admission]:
    """Those on the roster with this access_code, id or name_key, each with their allowance."""
    rows = _FIND_BY[column].run(connection, test_id=test_id, **{column: wanted})
    return [
        Admission(name, examinee_id, seconds or 0, attempts or 0, retake_until)
        for name, examinee_id, seconds, attempts, retake_until in rows
    ]


def by_code(connection: Connection, test_id: str, code: str) -> Admission | None:
    return next(iter(find(connection, test_id, "access_code", tidy_code(code))), None)


def tidy_code(typed: str) -> str:
    """An access code as it is stored: ASCII capitals and digits alone.

    Unicode counts some of what is typed for a hyphen, such as the Japanese ー, as letters.
    """
    return re.sub("[^a-z0-9]", "", fold(typed)).upper()


def code_limits(roster: str, typed: str, address: str) -> tuple[Limit, Limit]:
    """On wrong codes for one roster: those that begin like this one, and those from here."""
    with_prefix = ("codes that begin", roster, tidy_code(typed)[:_PREFIX_LENGTH])
    from_here = ("codes from", roster, address)
    return Limit(_WRONG_PER_PREFIX, with_prefix), Limit(_WRONG_PER_ADDRESS, from_here)


def check_code(
    connection: Connection, test_id: str, typed: str, *, address: str, now: datetime
) -> CodeCheck:
    """Look up a typed code, under rate limits that hinder guessing and never lock out a class.

    A class and a guesser often share an address, so an address is only slowed. What gets locked
    is the few codes with one prefix, and to aim that at a classmate one must know half their code.
    """
    test = current_test(connection, test_id).test
    if test.takes_guests:
        return CodeCheck(None)
    with_prefix, from_here = code_limits(" ".join(sorted(test.class_ids)), typed, address)
    slowed, is_locked = rate_limits.are_reached(connection, from_here, with_prefix, now)
    if is_locked:
        locked = TooManyError(
            "Codes like this one were typed wrongly too often. Try again in {minutes} minutes.",
            minutes=rate_limits.MINUTES,
        )
        return CodeCheck(locked, slowed)
    if examinee := by_code(connection, test.id, typed):
        return CodeCheck(examinee, slowed)
    rate_limits.count(connection, [from_here, with_prefix], now)
    too_many = TooManyError(
        "That access code does not fit this test, and many wrong ones have come from here. "
        "Check it carefully: the right one still works."
    )
    return CodeCheck(too_many if slowed else UnauthorizedError(_WRONG_CODE), slowed)


def attempts_taken(
    connection: Connection, test: CachedTest, examinee: Admission, now: datetime
) -> list[EarlierAttempt]:
    """Their attempts at this test, oldest first. A voided one does not count."""
    rows = _ATTEMPTS.run(connection, examinee_id=examinee.examinee_id)
    return [
        EarlierAttempt(attempt_id, started_at, status_at(now, ended_at=ended_at, deadline=deadline))
        for test_id, attempt_id, started_at, ended_at, deadline in rows
        if test_id == test.id
    ]


def attempts_left(test: CachedTest, examinee: Admission, taken: list[EarlierAttempt]) -> int:
    if test.takes_guests:
        return 1
    return max(test.max_attempts + examinee.extra_attempts - len(taken), 0)
