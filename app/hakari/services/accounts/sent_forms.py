"""Forms that have been acted on, with their replies, so that a repeat is not acted on again.

A reply may hold a token, a link, a login or a name. It is encrypted with a key that is derived
from the request and stored nowhere, so only someone who repeats the request can read it.
"""

from base64 import urlsafe_b64encode
from dataclasses import dataclass
from datetime import datetime, timedelta
from hashlib import sha512
from typing import Self

from cryptography.fernet import Fernet
from sqlalchemy import Connection, delete, select, update

from hakari.models import SentForm
from hakari.models.base import insert_for

LIFETIME = timedelta(hours=1)
_SWEPT_AT_ONCE = 100


@dataclass(frozen=True)
class Fingerprint:
    digest: str
    cipher: Fernet

    @classmethod
    def of(cls, request: bytes) -> Self:
        """The request must hold a random secret, or its other fields could be guessed from this."""
        both = sha512(request).digest()
        return cls(both[:32].hex(), Fernet(urlsafe_b64encode(both[32:])))


@dataclass(frozen=True)
class Earlier:
    sent_at: datetime
    reply: bytes | None  # none while it is being handled, or if its process died


def find(connection: Connection, form: Fingerprint) -> Earlier | None:
    query = select(SentForm.sent_at, SentForm.reply).filter_by(digest=form.digest)
    for sent_at, reply in connection.execute(query):
        return Earlier(sent_at, reply and form.cipher.decrypt(reply))
    return None


def claim(connection: Connection, form: Fingerprint, now: datetime) -> bool:
    """Whether this is the one request that may act on the form."""
    old = select(SentForm.digest).where(SentForm.expires_at <= now).limit(_SWEPT_AT_ONCE)
    old = old.with_for_update(skip_locked=True)
    connection.execute(delete(SentForm).where(SentForm.digest.in_(old)))
    row = insert_for(connection, SentForm).values(
        digest=form.digest, sent_at=now, expires_at=now + LIFETIME
    )
    return bool(connection.scalar(row.on_conflict_do_nothing().returning(SentForm.digest)))


def keep(connection: Connection, form: Fingerprint, reply: bytes, until: datetime) -> None:
    row = update(SentForm).filter_by(digest=form.digest)
    connection.execute(row.values(reply=form.cipher.encrypt(reply), expires_at=until))


def release(connection: Connection, form: Fingerprint) -> None:
    """Nothing was changed, so the same form may be tried again."""
    connection.execute(delete(SentForm).filter_by(digest=form.digest))
