"""The finished attempts of a large key correction, which are marked again after its commit.

In one transaction they would keep examinees waiting. The item holds what is left to do, so the
worker can finish it if the request does not.
"""

import time
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.models import BankItem, Step, new_id
from hakari.services.attempts.caches import get_rendered
from hakari.services.banks import banks
from hakari.services.calibration import runs
from hakari.services.corrections.remarking import NewMarks, mark_attempts

ATTEMPTS_AT_ONCE = 400
_PAUSE_SECONDS = 0.01  # in which those who wait for SQLite's lock take it
_ABANDONED_AFTER = timedelta(seconds=30)


def defer(item: BankItem, revisions: list[int], now: datetime) -> None:
    item.remarking, item.remarking_since = {"by": item.revision, "revisions": revisions}, now


def abandoned(session: Session, now: datetime) -> list[int]:
    """The pks of the items whose correction should have been finished by now."""
    late = select(BankItem.pk).where(BankItem.remarking_since < now - _ABANDONED_AFTER)
    return list(session.scalars(late))


def finish(db: Database, item_pk: int) -> None:
    """Each attempt changes in one commit. Doing one twice changes nothing, so two may run this."""
    with db.reading() as session:
        item = session.get(BankItem, item_pk)
        if not (item and (left := item.remarking) and (now := item.remarking_since)):
            return
        key = get_rendered(session.connection(), item.bank_id, item_pk, left["by"]).content
        new = NewMarks(item_pk, item.code, key, left["by"], left["revisions"])
        waiting = select(Step.attempt_pk).where(Step.item_pk == item_pk, new.unmarked())
        bank_id, pks = item.bank_id, sorted(session.scalars(waiting), reverse=True)
    for first in range(0, len(pks) or 1, ATTEMPTS_AT_ONCE):
        time.sleep(_PAUSE_SECONDS)
        with db.writing() as session:
            bank, item = banks.lock(session, bank_id), session.get(BankItem, item_pk)
            if not item or (item.remarking, item.remarking_since) != (left, now):
                return
            mark_attempts(session, new, pks[first : first + ATTEMPTS_AT_ONCE], now)
            bank.marks_version += 1
            if first + ATTEMPTS_AT_ONCE >= len(pks):
                item.remarking, item.remarking_since, bank.stamp = None, None, new_id()
                if bank.auto_calibrate:
                    runs.request_run(session, bank, runs.Choices(), user=None, now=now)
