"""Co-teachers. They may do all that a class's owner may, but share, archive or delete it, or move
a student out of it."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.errors import NotFoundError, field_error
from hakari.messages import Message
from hakari.models import ClassShare, SchoolClass, User
from hakari.questions.characters import sort_key
from hakari.services.audit import recording
from hakari.services.banks.sharing import NewShare, colleague_named
from hakari.services.classes import classes


def list_co_teachers(session: Session, school_class: SchoolClass) -> list[User]:
    query = select(User).join(ClassShare).where(ClassShare.class_id == school_class.id)
    return sorted(session.scalars(query), key=lambda one: sort_key(one.name))


def share(session: Session, class_id: str, new: NewShare, *, user: User, now: datetime) -> User:
    """Sharing with the same colleague again changes nothing."""
    school_class = classes.lock_own_class(session, class_id, user)
    colleague = colleague_named(session, new.name)
    if colleague.id == school_class.owner_id:
        raise field_error("name", Message("This is the class's owner."))
    if session.get(ClassShare, (class_id, colleague.id)) is None:
        session.add(ClassShare(class_id=class_id, user_id=colleague.id))
        detail = Message(
            '"{name}" became a co-teacher of "{title}".',
            name=colleague.name,
            title=school_class.name,
        )
        recording.record(session, "account", detail, user=user, bank_id=None, now=now)
    return colleague


def get_co_teacher(session: Session, school_class: SchoolClass, user_id: str) -> User:
    if session.get(ClassShare, (school_class.id, user_id)) is None:
        raise NotFoundError("The class is not shared with this user.")
    return session.get_one(User, user_id)


def stop(session: Session, class_id: str, user_id: str, *, user: User, now: datetime) -> None:
    """A co-teacher may also leave. The tests that they made for the class stay with the class."""
    lock = classes.lock_class if user_id == user.id else classes.lock_own_class
    school_class = lock(session, class_id, user)
    colleague = get_co_teacher(session, school_class, user_id)
    session.delete(session.get_one(ClassShare, (class_id, user_id)))
    detail = Message(
        '"{name}" is no longer a co-teacher of "{title}".',
        name=colleague.name,
        title=school_class.name,
    )
    recording.record(session, "account", detail, user=user, bank_id=None, now=now)
