"""Copying a bank."""

from datetime import datetime

from app.db.database import Database
from app.models import User
from app.services import banks
from app.services.items.reading import whole_items
from app.services.items.saving import prepare, save_items


def copy_bank(db: Database, bank_id: str, *, name: str | None, user: User, now: datetime) -> str:
    """The id of a new bank with the items in use, their parameters and priors, and no answers."""
    with db.reading() as session:
        source = banks.get_bank(session, bank_id, user)
        items = whole_items(session, source, retired=False)
    upload = prepare(items)
    new = banks.NewBank(name=name or source.name)
    with db.writing() as session:
        copy = banks.create_bank(session, new, owner=user, now=now)
        copy.copied_from_starter = source.copied_from_starter or source.starter_language is not None
        save_items(session, copy, upload, user=user, now=now)
        return copy.id
