"""Co-teachers. They may do all that a class's owner may, but share, archive or delete it, or move
a student out of it."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.errors import NotFoundError, field_error
from hakari.messages import Message
from hakari.models import ClassShare, Examinee, SchoolClass, Test, User, new_id
from hakari.questions.characters import sort_key
from hakari.services.audit import recording
from hakari.services.banks.sharing import NewShare, colleague_named
from hakari.services.classes import classes, examinees
from hakari.services.secrets import new_secret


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


def stop(
    session: Session, class_id: str, user_id: str, *, keep_secrets: bool, user: User, now: datetime
) -> None:
    """A co-teacher may also leave. The tests that they made for the class stay with the class.

    They may have copied its access codes and LMS keys, so only its owner can choose to keep those.
    """
    school_class = classes.lock_class(session, class_id, user)
    if keep_secrets or user_id != user.id:
        classes.check_owner(school_class, user)
    colleague = get_co_teacher(session, school_class, user_id)
    session.delete(session.get_one(ClassShare, (class_id, user_id)))
    detail = Message(
        '"{name}" is no longer a co-teacher of "{title}".',
        name=colleague.name,
        title=school_class.name,
    )
    if not keep_secrets:
        _replace_secrets(session, class_id)
        detail = Message("{detail} Its access codes and LMS keys were replaced.", detail=detail)
    recording.record(session, "account", detail, user=user, bank_id=None, now=now)


def _replace_secrets(session: Session, class_id: str) -> None:
    keyed = select(Test).where(Test.given_to(class_id), Test.lti_key.is_not(None))
    for test in session.scalars(keyed.order_by(Test.id).with_for_update()).all():
        test.lti_key, test.stamp = new_secret(), new_id()
    examinees.replace_codes(session, Examinee.class_id == class_id)
