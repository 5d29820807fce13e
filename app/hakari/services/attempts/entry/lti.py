"""The way in from an LMS: a checked launch has said which examinee this is."""

from datetime import datetime

from sqlalchemy import Connection, update

from hakari.errors import ForbiddenError
from hakari.models import Attempt
from hakari.services.attempts.caches import CachedTest
from hakari.services.attempts.entry import roster
from hakari.services.attempts.entry.admission import Admission
from hakari.services.secrets import digest


def find(connection: Connection, test_id: str, examinee_id: str) -> Admission:
    if not (found := roster.find(connection, test_id, "id", examinee_id)):
        raise ForbiddenError("This test is no longer given to your class. Please tell its teacher.")
    return found[0]


def admit(connection: Connection, test: CachedTest, examinee_id: str, now: datetime) -> Admission:
    return roster.within_limit(connection, test, find(connection, test.id, examinee_id), now)


def hand_over(connection: Connection, test_id: str, examinee_id: str, secret: str) -> None:
    """From now on, their attempts at this test open with this secret and with no earlier one."""
    theirs = update(Attempt).filter_by(examinee_id=examinee_id, test_id=test_id)
    connection.execute(theirs.values(token_digest=digest(secret)))
