"""The event "a result changed", for whatever keeps a copy of results.

Answering, voiding, restoring, reopening and a new mark each raise Attempt.version, in the UPDATE
that makes the change. Expiry writes nothing: the version just starts to show when time runs out.

A reader keeps the versions that it has seen, and not a time or a place in a log. So it cannot miss
a change that commits late, and of two results of one attempt the higher version is the newer.
"""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from hakari.models import Attempt
from hakari.services.tests.timing import status_column


def changed_since(
    session: Session, among: ColumnElement[bool], seen: Mapping[str, int | None], now: datetime
) -> dict[str, int | None]:
    """The new version of each result that is not as it was seen, by attempt id.

    None says that there is no result any more: the attempt was reopened or erased.
    """
    over = select(Attempt.id, Attempt.version).where(status_column(now) != "active")
    versions = dict(session.execute(over.where(among, ~Attempt.preview)).all())
    ids = versions.keys() | seen.keys()
    return {one: versions.get(one) for one in ids if versions.get(one) != seen.get(one)}
