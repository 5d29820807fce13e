"""What calibration has noticed about items, and the rest that a probable wrong key brings."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session

from hakari.models import Bank, BankItem, Flag, new_id


def open_flags(bank_id: str) -> Select[Flag]:
    """Those on which the teacher has not yet decided."""
    undecided = select(Flag).where(Flag.dismissed_at.is_(None))
    return undecided.join(BankItem).where(BankItem.bank_id == bank_id)


def count_doubtful_keys(session: Session, bank_id: str) -> int:
    """Among the items in use."""
    doubtful = open_flags(bank_id).where(Flag.kind == "wrong_key", BankItem.retired_at.is_(None))
    return session.execute(select(func.count()).select_from(doubtful.subquery())).scalar_one()


def replace(session: Session, bank: Bank, raised: Sequence[Flag]) -> None:
    """Take a run's flags. A dismissal stands, and a wrong key stays until its teacher decides."""
    fresh = {(flag.item_pk, flag.kind): flag for flag in raised}
    for old in session.scalars(select(Flag).join(BankItem).where(BankItem.bank_id == bank.id)):
        if again := fresh.pop((old.item_pk, old.kind), None):
            old.detail, old.suggested_option = again.detail, again.suggested_option
        elif old.kind != "wrong_key" and old.dismissed_at is None:
            session.delete(old)
    session.add_all(fresh.values())
    bank.stamp = new_id()


def clear(session: Session, item: BankItem) -> None:
    session.execute(delete(Flag).filter_by(item_pk=item.pk))


def serve_again(session: Session, bank: Bank, item: BankItem, *, now: datetime) -> None:
    """The teacher has looked and finds the item sound: dismiss its flags and end any rest."""
    for flag in session.scalars(select(Flag).filter_by(item_pk=item.pk, dismissed_at=None)):
        flag.dismissed_at = now
    item.serve_anyway, bank.stamp = True, new_id()
