"""Writing new items' rows. Very many are written in short turns, out of sight."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, func, insert, select, update
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.models import Bank, BankItem, Revision, User, new_id
from hakari.services.items.planning import Change
from hakari.services.permissions import HIDDEN

Placed = list[tuple[int, Change]]  # each with its item's pk

ITEMS_A_TURN = 1000
_PAUSE_SECONDS = 0.02  # the write lock keeps no queue, so others must be given time to take it
_ABANDONED = timedelta(days=1)


@dataclass(frozen=True)
class Staged:
    """New items in a hidden bank of their own."""

    bank_id: str
    placed: Placed

    def move_into(self, session: Session, bank: Bank) -> Placed:
        held = update(BankItem).filter_by(bank_id=self.bank_id)
        session.connection().execute(held.values(bank_id=bank.id))
        return self.placed


@contextmanager
def staging(
    db: Database, new: Sequence[Change], user: User, now: datetime
) -> Iterator[Staged | None]:
    """None for few items. What is not moved by the end is deleted, as is what a crash left."""
    if len(new) <= ITEMS_A_TURN:
        yield None
        return
    staged = Staged(new_id(), [])
    with db.writing() as session:
        session.execute(delete(Bank).where(HIDDEN, Bank.created_at < now - _ABANDONED))
        session.add(Bank(id=staged.bank_id, name="", auto_calibrate=False, created_at=now))
    try:
        for start in range(0, len(new), ITEMS_A_TURN):
            with db.writing() as session:
                turn = new[start : start + ITEMS_A_TURN]
                staged.placed.extend(add_items(session, staged.bank_id, turn, user, now))
            time.sleep(_PAUSE_SECONDS)
        yield staged
    finally:
        with db.writing() as session:
            session.execute(delete(Bank).filter_by(id=staged.bank_id))


def add_items(
    session: Session, bank_id: str, new: Sequence[Change], user: User | None, now: datetime
) -> Placed:
    if not new:
        return []
    connection, in_bank = session.connection(), BankItem.bank_id == bank_id
    last = connection.scalar(select(func.max(BankItem.pk)).where(in_bank)) or 0
    rows = [{**one.columns, "retired_at": now if one.retired else None} for one in new]
    connection.execute(insert(BankItem).values(bank_id=bank_id), rows)
    added = select(BankItem.code, BankItem.pk).where(in_bank, BankItem.pk > last)
    pks = dict(connection.execute(added).all())
    placed = [(pks[change.draft.item.code], change) for change in new]
    add_revisions(session, placed, user, now)
    return placed


def add_revisions(session: Session, placed: Placed, user: User | None, now: datetime) -> None:
    rows = [
        {"item_pk": pk, "number": change.columns["revision"], "content": change.draft.content}
        for pk, change in placed
        if "revision" in change.columns
    ]
    if rows:
        by_whom = insert(Revision).values(author_id=user.id if user else None, created_at=now)
        session.connection().execute(by_whom, rows)
