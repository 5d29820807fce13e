"""The way into a student's home: their access code, with no test to say which class it is of."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from hakari.errors import HakariError, TooManyError, UnauthorizedError
from hakari.models import Examinee, SchoolClass
from hakari.services import rate_limits
from hakari.services.attempts.entry import roster
from hakari.services.rate_limits import Limit

_MOST_WRONG_PER_ADDRESS = 200


@dataclass(frozen=True)
class Student:
    id: str
    name: str
    class_id: str
    class_name: str


def by_code(connection: Connection, code: str) -> Student | None:
    query = select(Examinee.id, Examinee.name, SchoolClass.id, SchoolClass.name).join(SchoolClass)
    theirs = Examinee.access_code == roster.tidy_code(code), SchoolClass.archived_at.is_(None)
    found = connection.execute(query.where(*theirs, Examinee.left_at.is_(None))).first()
    return Student(*found) if found else None


def check_code(
    connection: Connection, typed: str, *, address: str, now: datetime
) -> tuple[Student | HakariError, bool]:
    """The student or the refusal, and whether to slow the reply. Raising would undo the counts.

    A guess here is tried against a whole school's codes, so an address is stopped in the end. That
    locks nobody out of a test, whose own page keeps its own counts.
    """
    with_prefix, from_here = roster.code_limits("home", typed, address)
    slowed, is_locked = rate_limits.are_reached(connection, from_here, with_prefix, now)
    at_most = Limit(_MOST_WRONG_PER_ADDRESS, ("all codes from", address))
    if is_locked or rate_limits.are_reached(connection, at_most, at_most, now)[0]:
        locked = TooManyError(
            "Too many wrong codes were typed. Try again in {minutes} minutes, or open your test "
            "by its own link.",
            minutes=rate_limits.MINUTES,
        )
        return locked, slowed
    if student := by_code(connection, typed):
        return student, slowed
    rate_limits.count(connection, [from_here, with_prefix, at_most], now)
    return UnauthorizedError(
        "That access code is not in use. Check it, or ask your teacher."
    ), slowed
