"""Checking a password under rate limits, and the logins of signed-in browsers.

The checks open their own transactions: a wrong guess must be counted although it is refused, and
no lock may be held while a password is hashed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from hmac import compare_digest

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.errors import HakariError, TooManyError, UnauthorizedError, field_error
from hakari.messages import Message
from hakari.models import Login, User
from hakari.services import rate_limits
from hakari.services.accounts import invitations, passwords, users
from hakari.services.fields import fold, parse
from hakari.services.rate_limits import Limit
from hakari.services.secrets import digest, new_secret

LOGIN_LIFETIME = timedelta(hours=12)
_FROM_ONE_PLACE, _AT_ONE_NAME, _FROM_ONE_ADDRESS = 10, 30, 200
_LONGEST_TYPED = 1000  # normalising a long run of accents takes quadratic time


@contextmanager
def as_user(
    database: Database, name: str, password: str, *, address: str, device: str = "", now: datetime
) -> Iterator[tuple[Session, User]]:
    """A write transaction for whoever has this name and password.

    A browser with a device cookie from an earlier sign-in has a rate limit of its own, which
    nobody else's guesses can use up.
    """
    name = name[:_LONGEST_TYPED]
    with database.reading() as session:
        user = users.find_user(session, name)
    known = user.password_hash if user and user.disabled_at is None else None
    if known and compare_digest(
        digest(device), digest(_device_cookie(device.partition(".")[0], known))
    ):
        limits = [Limit(_FROM_ONE_PLACE, ("browser", device))]
    else:
        # With the hash in their keys, the counts begin again for a new password.
        limits = [
            Limit(_FROM_ONE_PLACE, ("name and address", fold(name), known, address)),
            Limit(_AT_ONE_NAME, ("name", fold(name), known)),
            Limit(_FROM_ONE_ADDRESS, ("address", address)),
        ]
    wrong = UnauthorizedError("The name or the password is wrong, or the account is disabled.")
    _check(database, password, known, limits, wrong, now)
    with database.writing() as session:
        yield session, _lock_unchanged(session, name, known, wrong)


@contextmanager
def as_invited(
    database: Database, secret: str, *, name: str | None, password: str, now: datetime
) -> Iterator[tuple[Session, User]]:
    """A write transaction for whoever has just set their password with a one-time link."""
    with database.reading() as session:
        user = invitations.invited(session, secret, now)
    name = user.name if user else parse(users.NewUser, {"name": name or ""}).name
    password_hash = passwords.hash_password(password, name=name)
    with database.writing() as session:
        user = invitations.accept(session, secret, name=name, password_hash=password_hash, now=now)
        yield session, user


@contextmanager
def with_new_password(
    database: Database, me: User, *, current: str, new: str, now: datetime, token: str = ""
) -> Iterator[tuple[Session, User]]:
    """A write transaction in which the password has changed, and all its logins have ended.

    So have the user's API tokens, but for the one that asks for the change.
    """
    wrong = field_error("current_password", Message("This is not your present password."))
    limits = [Limit(_FROM_ONE_PLACE, ("own password", me.id))]
    _check(database, current, me.password_hash, limits, wrong, now)
    password_hash = passwords.hash_password(new, name=me.name)
    with database.writing() as session:
        user = _lock_unchanged(session, me.name, me.password_hash, wrong)
        users.set_password(session, user, password_hash, by=user, now=now, keep_token=token)
        yield session, user


def new_device_cookie(user: User) -> str:
    """Proves that a browser has known the user's present password. It signs nobody in."""
    return _device_cookie(new_secret(), str(user.password_hash))


def _device_cookie(nonce: str, password_hash: str) -> str:
    return f"{nonce}.{digest(f'{nonce} {password_hash}')}"


def _check(
    database: Database,
    password: str,
    password_hash: str | None,
    limits: list[Limit],
    wrong: HakariError,
    now: datetime,
) -> None:
    # Counted first, or guesses sent together would all be let through. A refusal undoes the
    # counts, so that one address cannot use up what the name is allowed from others.
    with database.transaction() as connection:
        if not rate_limits.count(connection, limits, now):
            raise TooManyError(
                "There have been too many wrong passwords. Try again in {minutes} minutes.",
                minutes=rate_limits.MINUTES,
            )
    if not passwords.matches(password[:_LONGEST_TYPED], password_hash):
        raise wrong
    with database.transaction() as connection:
        rate_limits.take_back(connection, limits)


def _lock_unchanged(
    session: Session, name: str, password_hash: str | None, wrong: HakariError
) -> User:
    """The user, unless their password was replaced while it was being checked."""
    user = users.lock_user(session, users.get_user_named(session, name).id)
    if user.password_hash != password_hash:
        raise wrong
    return user


def open_login(session: Session, user: User, now: datetime) -> str:
    """Gives the secret for the browser to keep."""
    session.execute(delete(Login).where(Login.expires_at < now))
    secret = new_secret()
    session.add(Login(digest=digest(secret), user_id=user.id, expires_at=now + LOGIN_LIFETIME))
    return secret


def signed_in_user(session: Session, secret: str, now: datetime) -> User | None:
    query = select(User).filter_by(disabled_at=None).join(Login)
    return session.scalar(query.where(Login.digest == digest(secret), Login.expires_at > now))


def close_login(session: Session, secret: str) -> None:
    session.execute(delete(Login).filter_by(digest=digest(secret)))
