"""Copying a bank."""

from datetime import datetime

from sqlalchemy.orm import Session

from app.models import Bank, User
from app.services import banks
from app.services.items.reading import items_in_use
from app.services.items.saving import prepare, save_items


def copy_bank(
    session: Session, source: Bank, *, name: str | None, user: User, now: datetime
) -> Bank:
    """The items in use, with their live parameters and their priors, and none of the answers."""
    copy = banks.create_bank(session, banks.NewBank(name=name or source.name), owner=user, now=now)
    copy.copied_from_starter = source.copied_from_starter or source.starter_language is not None
    save_items(session, copy, prepare(items_in_use(session, source)), user=user, now=now)
    return copy
