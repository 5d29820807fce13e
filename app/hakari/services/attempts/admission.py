"""Who may start an attempt at a test, and when."""

import re
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, and_, bindparam, select

from hakari.db.prepared import Prepared
from hakari.errors import NotFoundError, UnauthorizedError
from hakari.messages import Message
from hakari.models import Allowance, Attempt, Bank, Examinee, Test
from hakari.questions.characters import name_key
from hakari.services.attempts.caches import CachedTest, get_cached_test
from hakari.services.fields import fold
from hakari.services.tests.timing import Status, status_at


@dataclass(frozen=True)
class Offer:
    """A test as it stands now. set_id is what a new attempt would be scored on."""

    test: CachedTest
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
    retake_until: datetime | None = None


@dataclass(frozen=True)
class Taken:
    id: str
    started_at: datetime
    status: Status


_FIND_OFFER = (
    select(Test.stamp, Bank.stamp, Test.pinned_set_id, Bank.live_set_id)
    .join_from(Test, Bank)
    .where(Test.id == bindparam("id"))
)
_OFFER = Prepared(_FIND_OFFER, cached=True)
_HELD_OFFER = Prepared(_FIND_OFFER.with_for_update(of=Test, read=True, key_share=True), cached=True)


def get_offer(connection: Connection, test_id: str, *, hold: bool = False) -> Offer:
    """Anyone who has a test's link may learn this much. While it is held, it cannot be edited."""
    found = (_HELD_OFFER if hold else _OFFER).run(connection, id=test_id)
    if not found:
        raise NotFoundError("There is no such test.")
    test_stamp, bank_stamp, pinned, live = found[0]
    return Offer(
        get_cached_test(connection, test_id, test_stamp), bank_stamp, pinned or live, bool(pinned)
    )


def why_shut(test: CachedTest, now: datetime, retake_until: datetime | None) -> Message | None:
    """retake_until is that of whoever asks, if their teacher has let them in after the closing."""
    if test.opens_at and now < test.opens_at:
        return Message("This test has not opened yet.")
    if test.closes_at and now >= max(test.closes_at, retake_until or test.closes_at):
        return Message("This test has closed.")
    return None


def tidy_code(typed: str) -> str:
    """An access code as it is stored: ASCII capitals and digits alone.

    Unicode counts some of what is typed for a hyphen, such as the Japanese ー, as letters.
    """
    return re.sub("[^a-z0-9]", "", fold(typed)).upper()


def find(connection: Connection, test: CachedTest, access_code: str) -> Candidate | None:
    found = _on_roster(connection, test, _BY_CODE, tidy_code(access_code))
    return found[0] if found else None


def identify(connection: Connection, test: CachedTest, access_code: str) -> Candidate:
    if (candidate := find(connection, test, access_code)) is None:
        raise UnauthorizedError("That access code does not fit this test. Check it and try again.")
    return candidate


def listed(connection: Connection, test: CachedTest, examinee_id: str) -> Candidate:
    if not (found := _on_roster(connection, test, _BY_ID, examinee_id)):
        raise NotFoundError("There is no such examinee on this test's roster.")
    return found[0]


def named(connection: Connection, test: CachedTest, name: str) -> Candidate:
    """The one person of that name on the test's roster, or else a guest."""
    found = _on_roster(connection, test, _BY_NAME, name_key(name)) if test.class_id else []
    found = [one for one in found if one.name == name] or found
    return found[0] if len(found) == 1 else Candidate(name)


_ITS_ALLOWANCE = and_(Allowance.test_id == Test.id, Allowance.examinee_id == Examinee.id)
_BY_CODE, _BY_ID, _BY_NAME = (
    Prepared(
        select(Examinee.name, Examinee.id)
        .add_columns(Allowance.extra_seconds, Allowance.extra_attempts, Allowance.retake_until)
        .join_from(Test, Examinee, Examinee.class_id == Test.class_id)
        .outerjoin(Allowance, _ITS_ALLOWANCE)
        .where(Test.id == bindparam("test_id"), column == bindparam("wanted")),
        cached=True,
    )
    for column in (Examinee.access_code, Examinee.id, Examinee.name_key)
)


def _on_roster(
    connection: Connection, test: CachedTest, by: Prepared, wanted: str
) -> list[Candidate]:
    found = by.run(connection, test_id=test.id, wanted=wanted)
    return [
        Candidate(name, examinee_id, seconds or 0, attempts or 0, retake_until)
        for name, examinee_id, seconds, attempts, retake_until in found
    ]


# The test is picked out afterwards: given it, SQLite would go through all of the test's attempts.
_TAKEN = Prepared(
    select(Attempt.test_id, Attempt.id, Attempt.started_at, Attempt.ended_at, Attempt.deadline)
    .filter_by(examinee_id=bindparam("examinee_id"), voided_at=None)
    .order_by(Attempt.pk)
)


def attempts_taken(
    connection: Connection, test: CachedTest, candidate: Candidate, now: datetime
) -> list[Taken]:
    """A roster examinee's attempts at this test, oldest first. A voided one is given back."""
    found = _TAKEN.run(connection, examinee_id=candidate.examinee_id)
    return [
        Taken(attempt_id, started_at, status_at(now, ended_at=ended_at, deadline=deadline))
        for test_id, attempt_id, started_at, ended_at, deadline in found
        if test_id == test.id
    ]


def attempts_left(test: CachedTest, candidate: Candidate, taken: list[Taken]) -> int:
    return max(test.max_attempts + candidate.extra_attempts - len(taken), 0)
