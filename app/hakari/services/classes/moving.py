"""A student changes class, and keeps their results."""

from datetime import datetime

from pydantic import ConfigDict
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from hakari.errors import field_error
from hakari.formats.roster import MAX_PEOPLE
from hakari.messages import Message
from hakari.models import Attempt, Examinee, SchoolClass, Test, User
from hakari.services.audit import recording
from hakari.services.classes import classes, examinees, sharing
from hakari.services.fields import Input, Reference
from hakari.services.permissions import whose


class Move(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"class_id": "CLASS_ID"}]})

    class_id: Reference


def move(
    session: Session, class_id: str, examinee_id: str, to: Move, *, user: User, now: datetime
) -> Examinee:
    """Only the owner moves someone out, since the class's teachers then lose sight of them."""
    # In one order, so that two moves in opposite directions cannot deadlock.
    locked = {
        one: classes.lock_class(session, one, user) for one in sorted({class_id, to.class_id})
    }
    old, new = locked[class_id], locked[to.class_id]
    examinee = examinees.get_examinee(session, old.id, examinee_id)
    classes.check_owner(old, user)
    if new is old:
        return examinee
    _check_room(session, new, examinee)
    _claim_guest_attempts(session, examinee.name_key, old, new)
    if _teachers_of(session, old) - _teachers_of(session, new):  # the code would show them results
        examinees.replace_codes(session, Examinee.id == examinee.id)
    examinee.class_id, examinee.moved_at, examinee.left_at = new.id, now, None
    detail = Message('A student was moved from "{old}" to "{new}".', old=old.name, new=new.name)
    recording.record(session, "examinee", detail, user=user, bank_id=None, now=now)
    return examinee


def _teachers_of(session: Session, school_class: SchoolClass) -> set[str]:
    co_teachers = sharing.list_co_teachers(session, school_class)
    return {school_class.owner_id, *(one.id for one in co_teachers)}


def _check_room(session: Session, new: SchoolClass, examinee: Examinee) -> None:
    classes.check_active(new, "class_id")
    if classes.count_examinees(session, new) >= MAX_PEOPLE:
        raise field_error("class_id", Message("That class is full."))
    number = examinee.student_number
    alike = select(Examinee.name).filter_by(class_id=new.id, student_number=number)
    if number and (holder := session.scalar(alike)):
        raise field_error("class_id", examinees.number_is_taken(number, holder))
    if not number and session.scalar(alike.filter_by(name_key=examinee.name_key)):
        why = Message("That class has someone of this name. Give one a student number first.")
        raise field_error("class_id", why)


def _claim_guest_attempts(session: Session, key: str, old: SchoolClass, new: SchoolClass) -> None:
    """At an open test they were known by their name in their class, which the move would undo."""
    given = select(Test.id).where(Test.given_to(old.id, new.id))
    as_guest = select(Attempt.pk, whose(Attempt)).filter_by(name_key=key, examinee_id=None)
    found = session.execute(as_guest.where(Attempt.test_id.in_(given), ~Attempt.preview))
    if claimed := [{"pk": pk, "examinee_id": owner} for pk, owner in found if owner]:
        session.execute(update(Attempt), claimed)
