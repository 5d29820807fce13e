"""Creating, finding and deleting classes."""

from datetime import datetime

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from hakari.db.files import note_erasure
from hakari.errors import ConflictError, ForbiddenError, NotFoundError, field_error
from hakari.messages import Message
from hakari.models import Attempt, Examinee, SchoolClass, Test, User
from hakari.questions.characters import sort_key
from hakari.services import uploads
from hakari.services.audit import recording
from hakari.services.classes.examinees import STAYING
from hakari.services.fields import Input, Name
from hakari.services.paging import Page, Window
from hakari.services.permissions import visible_classes


class ClassName(Input):
    name: Name


def get_class(session: Session, class_id: str, user: User) -> SchoolClass:
    """A class that the user teaches. Any other is reported as missing."""
    found = session.scalar(
        select(SchoolClass).where(SchoolClass.id == class_id, visible_classes(user))
    )
    if found is None:
        raise NotFoundError("There is no such class.")
    return found


def lock_class(session: Session, class_id: str, user: User) -> SchoolClass:
    """The class, for a change to it or to its roster."""
    found = get_class(session, class_id, user)
    session.refresh(found, with_for_update=True)
    return found


def check_owner(school_class: SchoolClass, user: User) -> None:
    if not (user.is_admin or school_class.owner_id == user.id):
        raise ForbiddenError("Only the class's owner or an admin can do this.")


def lock_own_class(session: Session, class_id: str, user: User) -> SchoolClass:
    """For what a co-teacher may not do."""
    found = lock_class(session, class_id, user)
    check_owner(found, user)
    return found


def check_active(school_class: SchoolClass, field: str) -> None:
    if school_class.archived_at:
        why = Message('"{name}" is archived. Bring it back first.', name=school_class.name)
        raise field_error(field, why)


def create_class(session: Session, new: ClassName, *, owner: User, now: datetime) -> SchoolClass:
    created = SchoolClass(name=new.name, owner_id=owner.id, created_at=now)
    session.add(created)
    session.flush()
    return created


def list_classes(
    session: Session, user: User, window: Window, *, archived: bool = False
) -> Page[tuple[SchoolClass, int]]:
    """Each with its number of examinees, by name."""
    size = select(func.count()).where(Examinee.class_id == SchoolClass.id, STAYING)
    query = select(SchoolClass, size.scalar_subquery()).where(visible_classes(user))
    query = query.where(SchoolClass.archived_at.is_not(None) == archived)
    rows = [(one, count) for one, count in session.execute(query.order_by(SchoolClass.id))]
    return window.within(sorted(rows, key=lambda row: sort_key(row[0].name)))


def count_examinees(session: Session, school_class: SchoolClass) -> int:
    """Without those who have left."""
    query = select(func.count()).where(Examinee.class_id == school_class.id, STAYING)
    return session.execute(query).scalar_one()


def check_unused(session: Session, school_class: SchoolClass) -> None:
    if tests := session.scalar(select(func.count()).where(Test.given_to(school_class.id))):
        raise ConflictError(
            "A class cannot be deleted while it has tests. Tests given to this one: {count}.",
            count=tests,
        )
    taken = select(Attempt.pk).join(Examinee).where(Examinee.class_id == school_class.id)
    if session.scalar(taken.where(~Attempt.preview).limit(1)):
        raise ConflictError("Its students have results from other classes. Archive it instead.")


def delete_class(session: Session, school_class: SchoolClass, *, user: User, now: datetime) -> None:
    """With its roster. The caller holds the class's lock."""
    check_owner(school_class, user)
    check_unused(session, school_class)
    uploads.discard_rosters(session, school_class.id)
    session.execute(delete(SchoolClass).filter_by(id=school_class.id))
    note_erasure(session.connection())
    detail = Message('The class "{name}" was deleted, with its roster.', name=school_class.name)
    recording.record(session, "examinee", detail, user=user, bank_id=None, now=now)
