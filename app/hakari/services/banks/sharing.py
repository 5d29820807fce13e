"""Sharing a bank. A colleague may then do all that its owner may, except share or delete it."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.errors import ConflictError, ForbiddenError, NotFoundError, field_error
from hakari.messages import Message
from hakari.models import Bank, BankShare, User
from hakari.questions.characters import sort_key
from hakari.services.accounts import users
from hakari.services.audit import recording
from hakari.services.banks import banks
from hakari.services.fields import Input, Name
from hakari.services.paging import Page, Window
from hakari.services.permissions import follow_bank_access


class NewShare(Input):
    """name is what the colleague signs in with."""

    name: Name


def may_share(bank: Bank, user: User) -> bool:
    return bank.starter_language is None and (user.is_admin or bank.owner_id == user.id)


def list_colleagues(session: Session, bank: Bank, window: Window) -> Page[User]:
    query = select(User).join(BankShare).where(BankShare.bank_id == bank.id)
    return window.within(sorted(session.scalars(query), key=lambda one: sort_key(one.name)))


def colleague_named(session: Session, name: str) -> User:
    colleague = users.find_user(session, name)
    if colleague is None or colleague.disabled_at is not None:
        why = Message('Nobody signs in as "{name}". Ask them for their exact name.', name=name)
        raise field_error("name", why)
    return colleague


def share(session: Session, bank_id: str, new: NewShare, *, user: User, now: datetime) -> User:
    """Sharing with the same colleague again changes nothing."""
    bank = _lock_for_sharing(session, bank_id, user)
    colleague = colleague_named(session, new.name)
    if colleague.id == bank.owner_id:
        raise field_error("name", Message("This is the bank's owner."))
    if session.get(BankShare, (bank.id, colleague.id)) is None:
        session.add(BankShare(bank_id=bank.id, user_id=colleague.id))
        follow_bank_access(session, colleague)
        detail = Message('The bank was shared with "{name}".', name=colleague.name)
        recording.record(session, "account", detail, user=user, bank_id=bank.id, now=now)
    return colleague


def get_colleague(session: Session, bank: Bank, colleague_id: str) -> User:
    if session.get(BankShare, (bank.id, colleague_id)) is None:
        raise NotFoundError("The bank is not shared with this user.")
    return session.get_one(User, colleague_id)


def stop(session: Session, bank_id: str, colleague_id: str, *, user: User, now: datetime) -> None:
    """The colleague keeps the tests that they have made and their results, but sees nothing new."""
    bank = _lock_for_sharing(session, bank_id, user)
    colleague = get_colleague(session, bank, colleague_id)
    session.delete(session.get_one(BankShare, (bank.id, colleague.id)))
    follow_bank_access(session, colleague)
    detail = Message('The bank is no longer shared with "{name}".', name=colleague.name)
    recording.record(session, "account", detail, user=user, bank_id=bank.id, now=now)


def get_bank_to_share(session: Session, bank_id: str, user: User) -> Bank:
    bank = banks.get_managed_bank(session, bank_id, user)
    if bank.starter_language is not None:
        raise ConflictError("Every teacher can already use the starter bank.")
    if not may_share(bank, user):
        raise ForbiddenError("Only the bank's owner or an admin can change who shares it.")
    return bank


def _lock_for_sharing(session: Session, bank_id: str, user: User) -> Bank:
    return banks.lock(session, get_bank_to_share(session, bank_id, user).id)
