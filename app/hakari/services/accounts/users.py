"""Teachers and admins."""

from datetime import datetime
from typing import Literal

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from hakari.errors import ConflictError, ForbiddenError, NotFoundError, Problem
from hakari.messages import Message
from hakari.models import ApiToken, Invitation, Login, User
from hakari.models.base import insert_for
from hakari.models.lti import Identity
from hakari.questions.characters import sort_key
from hakari.services.audit import recording
from hakari.services.fields import Input, Name, check_name, fold
from hakari.services.paging import Page, Window
from hakari.services.permissions import follow_bank_access
from hakari.services.secrets import digest

Role = Literal["admin", "teacher"]


class NewUser(Input):
    name: Name
    role: Role = "teacher"


class UserChange(Input):
    role: Role | None = None
    disabled: bool | None = None


def require_admin(user: User) -> User:
    if not user.is_admin:
        raise ForbiddenError("Only an admin can do this.")
    return user


def add_user(session: Session, new: NewUser, *, password_hash: str | None, now: datetime) -> User:
    row = insert_for(session.connection(), User).values(
        name=new.name,
        role=new.role,
        folded_name=fold(new.name),
        password_hash=password_hash,
        created_at=now,
    )
    user: User | None = session.scalar(row.on_conflict_do_nothing().returning(User))
    if user is None:
        why = Message('There is already a user named "{name}".', name=new.name)
        raise ConflictError(why, problems=[Problem("name", why)])
    return user


def open_account(
    session: Session, new: NewUser, *, password_hash: str | None, by: User | None, now: datetime
) -> User:
    """Add a user, with an entry in the audit log."""
    user = add_user(session, new, password_hash=password_hash, now=now)
    detail = Message('The teacher "{name}" was added.', name=user.name)
    if user.is_admin:
        detail = Message('The admin "{name}" was added.', name=user.name)
    _record(session, detail, by, now)
    return user


def get_user(session: Session, user_id: str) -> User:
    if (user := session.get(User, user_id)) is None:
        raise NotFoundError("There is no such user.")
    return user


def lock_user(session: Session, user_id: str) -> User:
    user = get_user(session, user_id)
    session.refresh(user, with_for_update={"key_share": True})
    return user


def find_user(session: Session, name: str) -> User | None:
    try:
        folded = fold(check_name(name))
    except ValueError:
        return None
    return session.scalar(select(User).filter_by(folded_name=folded))


def get_user_named(session: Session, name: str) -> User:
    if (user := find_user(session, name)) is None:
        raise NotFoundError('There is no user named "{name}".', name=name)
    return user


def list_users(session: Session, window: Window) -> Page[User]:
    return window.within(sorted(session.scalars(select(User)), key=lambda one: sort_key(one.name)))


def has_admin(session: Session) -> bool:
    return session.scalar(select(User.id).filter_by(role="admin").limit(1)) is not None


def refuse_disabled(user: User) -> None:
    if user.disabled_at is not None:
        raise ConflictError(
            'The account of "{name}" is disabled. An admin can enable it again.', name=user.name
        )


def change_user(
    session: Session, user_id: str, change: UserChange, *, by: User, now: datetime
) -> User:
    enabled = select(User).filter_by(role="admin", disabled_at=None).order_by(User.id)
    admins = list(session.scalars(enabled.with_for_update(key_share=True)))
    user = lock_user(session, user_id)
    working = [admin.id for admin in admins if admin.password_hash] or [by.id]
    if working == [user.id] and (change.disabled or change.role == "teacher"):
        raise ConflictError(
            "This is the only admin who can sign in. First make someone else an admin, and wait "
            "until they have chosen a password."
        )
    if change.role is not None and change.role != user.role:
        user.role = change.role
        follow_bank_access(session, user)
        detail = Message('"{name}" is now a teacher.', name=user.name)
        if user.is_admin:
            detail = Message('"{name}" is now an admin.', name=user.name)
        _record(session, detail, by, now)
    if change.disabled and user.disabled_at is None:
        user.disabled_at = now
        _revoke(session, user, Login, Invitation, ApiToken, Identity)
        _record(session, Message('The account of "{name}" was disabled.', name=user.name), by, now)
    elif change.disabled is False and user.disabled_at is not None:
        user.disabled_at = None
        _revoke(session, user, ApiToken)  # an earlier version kept them
        _record(session, Message('The account of "{name}" was enabled.', name=user.name), by, now)
    return user


def set_password(
    session: Session,
    user: User,
    password_hash: str | None,
    *,
    by: User | None,
    now: datetime,
    keep_token: str = "",
) -> None:
    """Also revokes the logins, API tokens and LMS links that the old password may have got."""
    is_first = user.password_hash is None and password_hash is not None
    user.password_hash = password_hash
    _revoke(session, user, Login, Invitation, Identity)
    if not is_first:
        others = ApiToken.digest != digest(keep_token)
        session.execute(delete(ApiToken).filter_by(user_id=user.id).where(others))
    detail = Message('A new password was set for "{name}".', name=user.name)
    if password_hash is None:
        detail = Message('"{name}" was given a link to choose a password.', name=user.name)
    _record(session, detail, by, now)


def _revoke(
    session: Session, user: User, *tables: type[Login | Invitation | ApiToken | Identity]
) -> None:
    for table in tables:
        session.execute(delete(table).filter_by(user_id=user.id))


def _record(session: Session, detail: Message, by: User | None, now: datetime) -> None:
    recording.record(session, "account", detail, user=by, bank_id=None, now=now)
