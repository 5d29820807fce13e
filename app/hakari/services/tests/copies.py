"""Copying a test, once or for each of the coming weeks."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import count, islice
from zoneinfo import ZoneInfo

from pydantic import ConfigDict, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.models import Allowance, Examinee, SchoolClass, Test, User
from hakari.services.banks import banks
from hakari.services.fields import Input, parse
from hakari.services.tests import tests
from hakari.services.tests.settings import TestSettings, with_change

MOST_WEEKS = 52

_WEEK = timedelta(weeks=1)
_A_MOMENT = timedelta(minutes=10)
_WEEK_NUMBER = re.compile(r"(?i)(?<=\bweek )\d{1,2}\b|(?<=第)\d{1,2}(?=[週回])")
_DATE = re.compile(r" \(\d{4}-\d\d-\d\d\)$")
_LONGEST_STEM = 185  # of a title, leaving room for a date


class Repeats(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"weeks": 7}]})

    weeks: int = Field(ge=1, le=MOST_WEEKS, description="How many more.")


def dated(title: str, day: str) -> str:
    return f"{title[:_LONGEST_STEM]} ({day})"


def settings_to_copy(session: Session, test: Test) -> TestSettings:
    """Without its times, and without archived classes."""
    ids = [one for one in test.seen_class_ids if not session.get_one(SchoolClass, one).archived_at]
    cleared = {"opens_at": None, "closes_at": None, "class_id": None, "class_ids": ids}
    return TestSettings.model_validate(dict(tests.settings_of(test)) | cleared)


def copy(session: Session, test: Test, change: TestSettings, *, user: User, now: datetime) -> Test:
    """The user's own test with the same settings, but for those that the change names."""
    bank = banks.get_bank(session, test.bank_id, user)
    settings = with_change(settings_to_copy(session, test), change)
    return tests.add_test(session, bank, settings, owner=user, now=now)


def just_made(session: Session, test: Test, now: datetime) -> Test | None:
    """The same test, if its owner made it a moment ago and nobody has begun it."""
    alike = select(Test).filter_by(owner_id=test.owner_id, bank_id=test.bank_id, title=test.title)
    alike = alike.where(Test.id != test.id, Test.created_at > now - _A_MOMENT)
    for one in session.scalars(alike.filter_by(archived_at=None)):
        if tests.settings_of(one) == tests.settings_of(test):
            return None if tests.has_attempts(session, one) else one
    return None


def repeat(session: Session, test: Test, more: Repeats, *, user: User, now: datetime) -> list[Test]:
    """A copy for each of the next weeks that are not over. One that is there already is kept.

    Reserved questions and extra time carry over. The caller holds the test's lock.
    """
    tests.check_active(test)
    weeks = (week for week in _later_weeks(test) if week[2] > now)
    made, class_ids = [], settings_to_copy(session, test).class_ids
    given = select(Allowance.examinee_id, Allowance.extra_seconds).join(Examinee)
    given = given.where(Allowance.test_id == test.id, Examinee.class_id.in_(class_ids))
    extra_time = session.execute(given.where(Allowance.extra_seconds > 0)).all()
    for place, (later, opens_at, closes_at) in enumerate(islice(weeks, more.weeks)):
        title = _title(test, later, opens_at)
        own = {"title": title, "opens_at": opens_at}
        alike = select(Test).filter_by(bank_id=test.bank_id, archived_at=None, **own)
        week = next((one for one in session.scalars(alike) if _same(one, test, class_ids)), None)
        if week is None:
            change = parse(TestSettings, own | {"closes_at": closes_at})
            # Lists go by the time of making.
            week = copy(session, test, change, user=user, now=now + timedelta(microseconds=place))
            week.reserved = test.reserved
            session.add_all(
                Allowance(test_id=week.id, examinee_id=examinee_id, extra_seconds=seconds)
                for examinee_id, seconds in extra_time
            )
        week.viewer = test.viewer
        made.append(week)
        if later == 1 and opens_at > now and test.closes_at is None:
            # Or the first week would stay open all term, yet count as missed at once.
            closing = parse(TestSettings, {"closes_at": opens_at})
            tests.change_test(session, test, closing, user=user, now=now)
    return made


def _same(one: Test, test: Test, class_ids: list[str]) -> bool:
    return one.class_ids == class_ids and (bool(class_ids) or one.owner_id == test.owner_id)


def _later_weeks(test: Test) -> Iterator[tuple[int, datetime, datetime]]:
    """How many weeks on, with the opening and closing, which keep their times on the local clock.

    A test with no times counts as open for a week from when it was made.
    """
    zone = ZoneInfo(test.time_zone)
    opens = (test.opens_at or test.created_at.replace(second=0, microsecond=0)).astimezone(zone)
    closes = test.closes_at.astimezone(zone) if test.closes_at else opens + _WEEK
    if closes.timestamp() <= opens.timestamp():  # it was closed before it opened
        closes = opens + _WEEK
    length = closes.astimezone(UTC) - opens.astimezone(UTC)
    for later in count(1):
        # Adding to a time in a zone goes by its clock. An hour that is skipped becomes the next.
        start = (opens + later * _WEEK).astimezone(UTC)
        end = max((closes + later * _WEEK).replace(fold=fold).astimezone(UTC) for fold in (0, 1))
        yield later, start, end if end > start else start + length


def _title(test: Test, later: int, opens_at: datetime) -> str:
    """A title such as "Week 1" counts on. Any other gains its date."""
    stem = _DATE.sub("", test.title)[:_LONGEST_STEM]
    counted, found = _WEEK_NUMBER.subn(lambda number: str(int(number[0]) + later), stem, count=1)
    day = opens_at.astimezone(ZoneInfo(test.time_zone)).date().isoformat()
    return counted if found else dated(stem, day)
