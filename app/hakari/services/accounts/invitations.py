"""One-time links: to create the first admin, to join, and to choose a new password."""

from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hakari.db.migrate import lock_out_other_starts
from hakari.errors import ConflictError, NotFoundError
from hakari.models import Invitation, User
from hakari.services.accounts import users
from hakari.services.secrets import digest, new_secret

DAYS = 7
_FIRST_ADMIN_LIFETIME = timedelta(days=1)


def path_of(secret: str) -> str:
    return f"/welcome/{secret}"


def invite_first_admin(session: Session, now: datetime) -> str | None:
    """A new link's secret, unless there is an admin. Those of earlier starts stay valid."""
    if users.has_admin(session):
        return None
    return _add(session, None, now + _FIRST_ADMIN_LIFETIME, now)


def invite(session: Session, user: User, *, by: User, now: datetime) -> str:
    """A new link's secret. The user's password and any earlier link stop working."""
    if user.id == by.id:
        raise ConflictError("Change your own password on your account's page.")
    users.refuse_disabled(user)
    users.set_password(session, user, None, by=by, now=now)
    return _add(session, user.id, now + timedelta(days=DAYS), now)


def invited(session: Session, secret: str, now: datetime) -> User | None:
    """Whose link this is. None: the first admin's, who has no account yet."""
    query = select(Invitation).filter_by(digest=digest(secret)).where(Invitation.expires_at > now)
    found = session.scalar(query)
    if found is None or (found.user_id is None and users.has_admin(session)):
        raise NotFoundError(
            "This link has been used, or is out of date. Sign in, or ask an admin for a new link."
        )
    return session.get(User, found.user_id) if found.user_id else None


def accept(session: Session, secret: str, *, name: str, password_hash: str, now: datetime) -> User:
    """Use the link up. Only the first admin's name is chosen here."""
    lock_out_other_starts(session.connection())  # two links must not both make a first admin
    if user := invited(session, secret, now):
        users.set_password(session, user, password_hash, by=user, now=now)
        return user
    session.execute(delete(Invitation).filter_by(user_id=None))
    admin = users.NewUser(name=name, role="admin")
    return users.open_account(session, admin, password_hash=password_hash, by=None, now=now)


def _add(session: Session, user_id: str | None, expires_at: datetime, now: datetime) -> str:
    session.execute(delete(Invitation).where(Invitation.expires_at < now))
    secret = new_secret()
    session.add(Invitation(digest=digest(secret), user_id=user_id, expires_at=expires_at))
    return secret
