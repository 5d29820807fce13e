"""Signed-in browsers. A login is a row, so that it holds across processes and can be ended."""

from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hakari.models import Login, User
from hakari.services.secrets import digest, new_secret

LIFETIME = timedelta(hours=12)


def open_login(session: Session, user: User, now: datetime) -> str:
    """Gives the secret for the browser to keep."""
    session.execute(delete(Login).where(Login.expires_at < now))
    secret = new_secret()
    session.add(Login(digest=digest(secret), user_id=user.id, expires_at=now + LIFETIME))
    return secret


def signed_in_user(session: Session, secret: str, now: datetime) -> User | None:
    query = select(User).filter_by(disabled_at=None).join(Login)
    return session.scalar(query.where(Login.digest == digest(secret), Login.expires_at > now))


def close_login(session: Session, secret: str) -> None:
    session.execute(delete(Login).filter_by(digest=digest(secret)))
