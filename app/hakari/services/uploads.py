"""Files that wait between their preview and their confirmation."""

import zlib
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.errors import NotFoundError
from hakari.models import Bank, ClassShare, SchoolClass, User, WaitingFile, new_id
from hakari.services.banks import banks

_KEPT = timedelta(days=1)


@dataclass(frozen=True)
class File:
    name: str
    data: bytes = field(repr=False)


def keep(db: Database, bank_id: str | None, file: File, *, user: User, now: datetime) -> str:
    """Gives the id to fetch it by. Files that nobody confirmed are cleared away."""
    waiting = WaitingFile(
        id=(file_id := new_id()),
        bank_id=bank_id,
        user_id=user.id,
        name=file.name,
        created_at=now,
        packed=zlib.compress(file.data, level=1),
    )
    with db.writing() as session:
        if bank_id:
            banks.lock_managed_bank(session, bank_id, user)
        session.execute(delete(WaitingFile).where(WaitingFile.created_at < now - _KEPT))
        session.add(waiting)
    return file_id


def fetch(session: Session, bank: Bank | None, file_id: str, *, user: User, now: datetime) -> File:
    query = select(WaitingFile).filter_by(id=file_id, bank_id=bank and bank.id, user_id=user.id)
    waiting = session.scalar(query.where(WaitingFile.created_at >= now - _KEPT))
    if waiting is None:
        raise NotFoundError(
            "This upload has been imported or cancelled already, or is more than a day old."
        )
    return File(waiting.name, zlib.decompress(waiting.packed))


def discard(session: Session, file_id: str, *, user: User) -> None:
    session.execute(delete(WaitingFile).filter_by(id=file_id, user_id=user.id))


def discard_rosters(session: Session, class_id: str) -> None:
    """On an erasure, since an abandoned preview may hold the name.

    A roster waits without its class, so this takes all that its teachers or an admin have sent.
    """
    owner = select(SchoolClass.owner_id).filter_by(id=class_id).scalar_subquery()
    shared = select(ClassShare.user_id).filter_by(class_id=class_id)
    senders = select(User.id).where(
        (User.id == owner) | User.id.in_(shared) | (User.role == "admin")
    )
    theirs = delete(WaitingFile).where(WaitingFile.user_id.in_(senders))
    session.execute(theirs.filter_by(bank_id=None))
