"""hakari's own signing keys."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from joserfc import jwt
from joserfc.jwk import RSAKey
from sqlalchemy import delete, or_, select, update

from hakari.db.database import Database
from hakari.messages import Message
from hakari.models import User
from hakari.models.lti import SigningKey
from hakari.services.audit import recording

_BITS = 2048
# A retired key is still published, for what it has just signed.
_PUBLISHED_FOR = timedelta(hours=1)
_BACKDATED = timedelta(seconds=30)  # Moodle refuses what was issued ahead of its own clock
_LIFETIME = timedelta(minutes=5)


def sign(database: Database, claims: dict[str, Any], now: datetime) -> str:
    key = _published(database, now)[0]
    times = {"iat": int((now - _BACKDATED).timestamp()), "exp": int((now + _LIFETIME).timestamp())}
    return jwt.encode({"alg": "RS256", "kid": key.kid}, claims | times, key)


def public_keys(database: Database, now: datetime) -> dict[str, Any]:
    """As a JWK set."""
    return {"keys": [key.as_dict(private=False) for key in _published(database, now)]}


def rotate(database: Database, *, user: User, now: datetime) -> None:
    new = _new_key(now)
    with database.writing() as session:
        session.execute(delete(SigningKey).where(SigningKey.retired_at < now - _PUBLISHED_FOR))
        session.execute(update(SigningKey).filter_by(retired_at=None).values(retired_at=now))
        session.add(new)
        detail = Message("The key with which hakari signs for LMSs was replaced.")
        recording.record(session, "account", detail, user=user, bank_id=None, now=now)


def _published(database: Database, now: datetime) -> list[RSAKey]:
    """The one that signs comes first. If two processes both make a first key, both are valid."""
    is_live = SigningKey.retired_at.is_(None)
    query = (
        select(SigningKey.id, SigningKey.private_pem)
        .where(or_(is_live, SigningKey.retired_at > now - _PUBLISHED_FOR))
        .order_by(is_live.desc(), SigningKey.created_at, SigningKey.id)
    )
    with database.reading() as session:
        rows = session.execute(query).all()
    if not rows:
        new = _new_key(now)
        with database.writing() as session:
            if not session.execute(query).first():
                session.add(new)
            rows = session.execute(query).all()
    return [_parsed(*row) for row in rows]


def _new_key(now: datetime) -> SigningKey:
    pem = RSAKey.generate_key(_BITS).as_pem(private=True).decode()
    return SigningKey(private_pem=pem, created_at=now)


@lru_cache(16)
def _parsed(key_id: str, pem: str) -> RSAKey:
    return RSAKey.import_key(pem, {"kid": key_id, "alg": "RS256", "use": "sig"})
