"""API tokens. Each is shown once, when it is made."""

from datetime import datetime

from sqlalchemy import Connection, bindparam, select
from sqlalchemy.orm import Session

from hakari.db.prepared import Prepared
from hakari.errors import NotFoundError, UnauthorizedError
from hakari.messages import Message
from hakari.models import ApiToken, User
from hakari.services.accounts import users
from hakari.services.audit import recording
from hakari.services.fields import Input, Name
from hakari.services.paging import Page, Window
from hakari.services.secrets import digest, new_secret


class NewToken(Input):
    label: Name = "API"


def create_token(
    session: Session, user: User, *, label: str, now: datetime
) -> tuple[ApiToken, str]:
    secret = f"hk_{new_secret()}"
    token = ApiToken(user_id=user.id, digest=digest(secret), label=label, created_at=now)
    session.add(token)
    session.flush()
    return token, secret


def list_tokens(session: Session, user: User, window: Window) -> Page[ApiToken]:
    query = select(ApiToken).filter_by(user_id=user.id).order_by(ApiToken.created_at, ApiToken.id)
    return window.fetch(session, query)


def issue_token(
    session: Session, holder: User, *, label: str, by: User | None, now: datetime
) -> tuple[ApiToken, str]:
    """Create a token, with an entry in the audit log."""
    # Under the lock, so that none outlives a reset that comes at the same moment.
    users.refuse_disabled(users.lock_user(session, holder.id))
    detail = Message('The token "{label}" was made for "{name}".', label=label, name=holder.name)
    recording.record(session, "account", detail, user=by, bank_id=None, now=now)
    return create_token(session, holder, label=label, now=now)


def get_token(session: Session, token_id: str, user: User) -> ApiToken:
    token = session.get(ApiToken, token_id)
    if token is None or not (user.is_admin or token.user_id == user.id):
        raise NotFoundError("There is no such token.")
    return token


def revoke_token(session: Session, token_id: str, *, user: User, now: datetime) -> User:
    """Returns the token's user."""
    token = get_token(session, token_id, user)
    holder = session.get_one(User, token.user_id)
    detail = Message(
        'The token "{label}" of "{name}" was revoked.', label=token.label, name=holder.name
    )
    recording.record(session, "account", detail, user=user, bank_id=None, now=now)
    session.delete(token)
    return holder


_HOLDER = Prepared(
    select(User.id, User.name, User.role)
    .join(ApiToken)
    .where(ApiToken.digest == bindparam("digest"), User.disabled_at.is_(None))
)


def holder_of(connection: Connection, secret: str) -> User:
    """A detached User with only its id, name and role loaded."""
    for user_id, name, role in _HOLDER.run(connection, digest=digest(secret)):
        return User(id=user_id, name=name, role=role)
    raise UnauthorizedError("This token is not valid.")


def authenticate(session: Session, secret: str) -> User:
    return session.get_one(User, holder_of(session.connection(), secret).id)
