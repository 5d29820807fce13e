"""The flags that calibration raises on items, and which items rest from tests."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Select, delete, func, select
from sqlalchemy.orm import Session

from hakari.library.entries import Entry
from hakari.models import Bank, BankItem, Flag, new_id
from hakari.questions.content import Content, Json


class Resting(NamedTuple):
    """The pks of the items that tests leave out while enough others remain, by cause."""

    wrong_key: set[int]
    weak: set[int]

    def includes(self, item_pk: int) -> bool:
        return item_pk in self.wrong_key or item_pk in self.weak


def resting(source: Session | Connection, bank_id: str, entries: Mapping[int, Entry]) -> Resting:
    """An item rests for a probable wrong key or a low a, until its teacher finds it sound."""
    flagged = open_flags(bank_id).where(Flag.kind == "wrong_key").with_only_columns(Flag.item_pk)
    sound = select(BankItem.pk).filter_by(bank_id=bank_id, serve_anyway=True)
    weak = {pk for pk, entry in entries.items() if entry.is_weak}
    return Resting(set(source.scalars(flagged)), weak.difference(source.scalars(sound)))


def open_flags(bank_id: str) -> Select[Flag]:
    """Those on which the teacher has not yet decided."""
    undecided = select(Flag).where(Flag.dismissed_at.is_(None))
    return undecided.join(BankItem).where(BankItem.bank_id == bank_id)


def suggested_key(flag: Flag, content: Content) -> Json | None:
    """The correction that the flag proposes, as a NewKey's fields."""
    return content.key_for(flag.suggested, as_well=flag.key_is_right) if flag.suggested else None


def suggested_answer(session: Session, item: BankItem) -> Json | None:
    flag = session.get(Flag, (item.pk, "wrong_key"))
    return flag.suggested if flag and not flag.dismissed_at else None


def count_doubtful_keys(session: Session, bank_id: str) -> int:
    """Among the items in use."""
    doubtful = open_flags(bank_id).where(Flag.kind == "wrong_key", BankItem.retired_at.is_(None))
    return session.execute(select(func.count()).select_from(doubtful.subquery())).scalar_one()


def replace(session: Session, bank: Bank, raised: Sequence[Flag]) -> None:
    """Take a run's flags. A dismissal stands, and a wrong key stays until its teacher decides."""
    fresh = {(flag.item_pk, flag.kind): flag for flag in raised}
    for old in session.scalars(select(Flag).join(BankItem).where(BankItem.bank_id == bank.id)):
        if again := fresh.pop((old.item_pk, old.kind), None):
            old.detail, old.suggested = again.detail, again.suggested
            old.key_is_right, old.group = again.key_is_right, again.group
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
