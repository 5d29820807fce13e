"""What every way in works with: the test as it is now, and the permission to start it."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from hakari.db.prepared import Prepared
from hakari.errors import NotFoundError
from hakari.messages import Message
from hakari.models import Bank, Test
from hakari.services.attempts.caches import CachedTest, get_cached_test


@dataclass(frozen=True)
class CurrentTest:
    """set_id is the parameter set that a new attempt would be scored on."""

    test: CachedTest
    bank_stamp: str
    set_id: str
    pinned: bool


@dataclass(frozen=True)
class Admission:
    """This examinee may start. Only someone on the roster has an id and an allowance."""

    name: str
    examinee_id: str | None = None
    extra_seconds: int = 0
    extra_attempts: int = 0
    retake_until: datetime | None = None  # they may start until then, though the test has closed
    resumes: str | None = None  # the id of their attempt under way
    preview: bool = False
    same_browser: bool = False


_FIND = (
    select(Test.stamp, Bank.stamp, Test.pinned_set_id, Bank.live_set_id)
    .join_from(Test, Bank)
    .where(Test.id == bindparam("id"))
)
_TEST = Prepared(_FIND, cached=True)
_LOCKED_TEST = Prepared(_FIND.with_for_update(of=Test, read=True, key_share=True), cached=True)


def current_test(connection: Connection, test_id: str, *, lock: bool = False) -> CurrentTest:
    """Anyone with the test's link may know this much. The lock blocks edits, not other starts."""
    found = (_LOCKED_TEST if lock else _TEST).run(connection, id=test_id)
    if not found:
        raise NotFoundError("There is no such test.")
    test_stamp, bank_stamp, pinned, live = found[0]
    test = get_cached_test(connection, test_id, test_stamp)
    return CurrentTest(test, bank_stamp, pinned or live, bool(pinned))


def why_closed(test: CachedTest, now: datetime, retake_until: datetime | None) -> Message | None:
    if test.archived_at:
        return Message("This test has closed.")
    if test.opens_at and now < test.opens_at:
        return Message("This test has not opened yet.")
    if test.closes_at and now >= max(test.closes_at, retake_until or test.closes_at):
        return Message("This test has closed.")
    return None
