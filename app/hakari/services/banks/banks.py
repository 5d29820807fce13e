"""Banks, and who may reach them."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from hakari.errors import ConflictError, ForbiddenError, HakariError, NotFoundError
from hakari.messages import Message
from hakari.models import Bank, BankItem, Job, Test, User
from hakari.services.audit import recording
from hakari.services.banks import media, parameter_sets
from hakari.services.fields import Input, Name
from hakari.services.paging import Page, Window
from hakari.services.permissions import visible_banks


class NewBank(Input):
    name: Name
    auto_calibrate: bool = True
    needs_approval: bool = False


class BankChange(Input):
    name: Name | None = None
    auto_calibrate: bool | None = None
    needs_approval: bool | None = None


def get_bank(session: Session, bank_id: str, user: User) -> Bank:
    """A bank that the user may read, copy and test on. Anyone else's is reported as missing."""
    bank = session.scalar(select(Bank).where(Bank.id == bank_id, visible_banks(user)))
    if bank is None:
        raise NotFoundError("There is no such bank.")
    return bank


def may_manage(bank: Bank, user: User) -> bool:
    """Whether a user who can see the bank may also change it and read its answers."""
    return user.is_admin or bank.starter_language is None


def get_managed_bank(session: Session, bank_id: str, user: User) -> Bank:
    bank = get_bank(session, bank_id, user)
    if not may_manage(bank, user):
        raise ForbiddenError("Only an admin can do this to the starter bank. Copy it first.")
    return bank


def lock_managed_bank(session: Session, bank_id: str, user: User) -> Bank:
    """The bank, for a change to it or to anything in it."""
    return lock(session, get_managed_bank(session, bank_id, user).id)


def lock(session: Session, bank_id: str) -> Bank:
    """Lock the bank's row, so that changes to it run one at a time. Attempts never wait for it."""
    session.flush()
    bank = session.get(Bank, bank_id, with_for_update={"key_share": True}, populate_existing=True)
    if bank is None:
        raise NotFoundError("There is no such bank.")
    return bank


def create_bank(session: Session, new: NewBank, *, owner: User | None, now: datetime) -> Bank:
    bank = Bank(**new.model_dump(), owner_id=owner.id if owner else None, created_at=now)
    session.add(bank)
    session.flush()
    empty = parameter_sets.add_set(
        session, bank, {}, origin="items", last_cohort=0, marks_version=0, now=now
    )
    bank.live_set_id = empty.id
    return bank


def change_bank(bank: Bank, change: BankChange) -> None:
    for field, value in change.model_dump(exclude_none=True).items():
        setattr(bank, field, value)


def refusal_to_delete(session: Session, bank: Bank, user: User) -> HakariError | None:
    if bank.starter_language is not None:
        return ConflictError("The starter bank cannot be deleted.")
    if not (user.is_admin or bank.owner_id == user.id):
        return ForbiddenError("Only the bank's owner or an admin can delete it.")
    using = select(func.count()).where(Test.bank_id == bank.id, Test.practice_topic.is_(None))
    if tests := session.scalar(using):
        return ConflictError(
            "A bank cannot be deleted while tests use it. Tests that use this one: {count}.",
            count=tests,
        )
    if session.scalar(select(Job.id).filter_by(queue=bank.id, status="running")):
        return ConflictError("The bank is being calibrated. Delete it once that has ended.")
    return None


def delete_bank(session: Session, bank_id: str, *, user: User, now: datetime) -> None:
    """With its items, parameters, imported answers and the images that no other bank shows."""
    bank = lock_managed_bank(session, bank_id, user)
    session.refresh(bank, with_for_update=True)  # a full lock, which keeps new tests out too
    if refusal := refusal_to_delete(session, bank, user):
        raise refusal
    session.execute(delete(Job).filter_by(queue=bank.id))
    session.execute(delete(Test).filter_by(bank_id=bank.id))  # those behind practice
    shown = media.shown_in(session, bank.id)
    session.execute(delete(Bank).filter_by(id=bank.id))
    media.delete_unused(session, shown)
    detail = Message('The bank "{name}" was deleted.', name=bank.name)
    recording.record(session, "parameters", detail, user=user, bank_id=None, now=now)


def count_items(session: Session, bank: Bank) -> int:
    """Retired items are not counted."""
    query = select(func.count()).select_from(BankItem).filter_by(bank_id=bank.id, retired_at=None)
    return session.execute(query).scalar_one()


def list_banks(
    session: Session, user: User, window: Window, *, starter: bool | None = None
) -> Page[tuple[Bank, int]]:
    """Each with its number of items, oldest first."""
    in_use = (BankItem.bank_id == Bank.id, BankItem.retired_at.is_(None))
    item_count = select(func.count()).where(*in_use).scalar_subquery()
    query = select(Bank, item_count).where(visible_banks(user))
    if starter is not None:
        query = query.where(Bank.starter_language.is_not(None) == starter)
    rows = session.execute(window.over(query.order_by(Bank.created_at, Bank.name, Bank.id)))
    return window.page([(bank, count) for bank, count in rows])


def owner_names(session: Session, banks: Sequence[Bank]) -> dict[str, str]:
    """By the owner's id."""
    owners = select(User.id, User.name).where(User.id.in_({bank.owner_id for bank in banks}))
    return dict(session.execute(owners).all())
