"""Copying a bank."""

from datetime import datetime

from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.models import Bank, User
from hakari.services.banks import banks
from hakari.services.items.reading import whole_items
from hakari.services.items.saving import fill_new_bank, prepare


def copy_bank(db: Database, bank_id: str, *, name: str | None, user: User, now: datetime) -> str:
    """The id of a new bank with the items in use, their parameters and priors, and no answers."""
    with db.reading() as session:
        source = banks.get_bank(session, bank_id, user)
        items = whole_items(session, source, retired=False)
    new = banks.NewBank(name=name or source.name)

    def create(session: Session) -> Bank:
        copy = banks.create_bank(session, new, owner=user, now=now)
        copy.copied_from_starter = source.copied_from_starter or source.starter_language is not None
        return copy

    return fill_new_bank(db, prepare(items), create, user=user, now=now)
