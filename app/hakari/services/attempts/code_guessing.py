"""Checking a typed access code, in a way that hinders guessing and never shuts out a class.

A class and a guesser often share an address, so an address is only ever slowed. What can be shut
is the few codes that begin alike, and to aim that at a classmate one must know half their code.
"""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from hakari.errors import HakariError, TooManyError, UnauthorizedError
from hakari.services import rate_limits
from hakari.services.attempts import admission
from hakari.services.attempts.admission import Candidate
from hakari.services.rate_limits import Limit

_BEGINNING = 4
_BEGINNING_ALIKE, _FROM_ONE_ADDRESS = 10, 20


@dataclass(frozen=True)
class Tried:
    """A refusal is given and not raised, which would undo its count. None: the test is open."""

    outcome: Candidate | HakariError | None
    slowed: bool = False


def try_code(
    connection: Connection, test_id: str, typed: str, *, address: str, now: datetime
) -> Tried:
    test = admission.get_offer(connection, test_id).test
    if test.access != "roster":
        return Tried(None)
    beginning = admission.tidy_code(typed)[:_BEGINNING]
    alike = Limit(_BEGINNING_ALIKE, ("codes that begin", test.class_id, beginning))
    from_here = Limit(_FROM_ONE_ADDRESS, ("codes from", test.class_id, address))
    slowed = rate_limits.is_reached(connection, from_here, now)
    if rate_limits.is_reached(connection, alike, now):
        shut = TooManyError(
            "Codes like this one were typed wrongly too often. Try again in {minutes} minutes.",
            minutes=rate_limits.MINUTES,
        )
        return Tried(shut, slowed)
    try:
        return Tried(admission.identify(connection, test, typed), slowed)
    except UnauthorizedError as wrong:
        rate_limits.count(connection, [from_here, alike], now)
        many = TooManyError(
            "That access code does not fit this test, and many wrong ones have come from here. "
            "Check it carefully: the right one still works."
        )
        return Tried(many if slowed else wrong, slowed)
