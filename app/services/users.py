"""Teachers and admins."""

from datetime import datetime
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.errors import ConflictError, NotFoundError
from app.models import User
from app.services.fields import Input, Name, fold
from app.services.paging import Page, Window

Role = Literal["admin", "teacher"]


class NewUser(Input):
    name: Name
    role: Role = "teacher"


class UserChange(Input):
    role: Role | None = None
    disabled: bool | None = None


def add_user(session: Session, new: NewUser, *, password_hash: str | None, now: datetime) -> User:
    if session.scalar(select(User.id).filter_by(folded_name=fold(new.name))):
        raise ConflictError('There is already a user named "{name}".', name=new.name)
    user = User(
        name=new.name,
        folded_name=fold(new.name),
        role=new.role,
        password_hash=password_hash,
        created_at=now,
    )
    session.add(user)
    session.flush()
    return user


def get_user(session: Session, user_id: str) -> User:
    if (user := session.get(User, user_id)) is None:
        raise NotFoundError("There is no such user.")
    return user


def get_user_named(session: Session, name: str) -> User:
    if (user := session.scalar(select(User).filter_by(folded_name=fold(name)))) is None:
        raise NotFoundError('There is no user named "{name}".', name=name)
    return user


def list_users(session: Session, window: Window) -> Page[User]:
    return window.page(list(session.scalars(window.over(select(User).order_by(User.folded_name)))))


def has_admin(session: Session) -> bool:
    return session.scalar(select(User.id).filter_by(role="admin").limit(1)) is not None


def change_user(session: Session, user_id: str, change: UserChange, *, now: datetime) -> User:
    working_admins = select(User).filter_by(role="admin", disabled_at=None).order_by(User.id)
    admins = list(session.scalars(working_admins.with_for_update()))
    user = get_user(session, user_id)
    if admins == [user] and (change.disabled or change.role == "teacher"):
        raise ConflictError("This is the only admin. Make someone else an admin first.")
    if change.role is not None:
        user.role = change.role
    if change.disabled is not None:
        user.disabled_at = (user.disabled_at or now) if change.disabled else None
    return user
