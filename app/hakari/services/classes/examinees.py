"""The people on a class's roster, and their access codes."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field
from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from hakari.errors import NotFoundError, field_error
from hakari.messages import Message
from hakari.models import Attempt, Examinee, SchoolClass, User
from hakari.models.lti import Visit
from hakari.questions.characters import name_key
from hakari.services.audit import recording
from hakari.services.fields import Input, Name, check_name, person_label
from hakari.services.paging import Page, Window
from hakari.services.secrets import digest, new_secret

# Nothing that looks like something else in print, and no vowels to spell words with. 44 bits.
_CODE_CHARACTERS = "34679CDFGHJKMNPRTVWXY"
_CODE_LENGTH = 10

BY_NAME = (Examinee.name_key, Examinee.student_number, Examinee.id)
STAYING = Examinee.left_at.is_(None)

StudentNumber = Annotated[str, AfterValidator(lambda text: text.strip() and check_name(text))]
Group = StudentNumber
GROUP_HELP = "Banks check their questions for fairness to it. Only the class's teachers see it."


class ExamineeChange(Input):
    """Whatever is left out stays as it is."""

    name: Name | None = None
    student_number: StudentNumber | None = Field(default=None, description="Empty for none.")
    group: Group | None = Field(default=None, description=f"{GROUP_HELP} Empty for none.")


def new_code() -> str:
    number = secrets.randbelow(len(_CODE_CHARACTERS) ** _CODE_LENGTH)
    code = ""
    while len(code) < _CODE_LENGTH:
        number, digit = divmod(number, len(_CODE_CHARACTERS))
        code += _CODE_CHARACTERS[digit]
    return code


def in_groups(code: str) -> str:
    """As it is shown. It may be typed with or without the hyphens."""
    return f"{code[:3]}-{code[3:6]}-{code[6:]}"


def list_examinees(
    session: Session, class_id: str, window: Window, *, leavers: bool = True
) -> Page[Examinee]:
    """By name, with those who have left at the end."""
    query = select(Examinee).filter_by(class_id=class_id).order_by(~STAYING, *BY_NAME)
    return window.fetch(session, query if leavers else query.where(STAYING))


def names_in(session: Session, class_ids: Sequence[str]) -> list[tuple[str, str]]:
    """Everyone's id and name to choose from, with any student number to tell namesakes apart."""
    query = select(Examinee.id, Examinee.name, Examinee.student_number)
    rows = session.execute(query.where(Examinee.class_id.in_(class_ids)).order_by(*BY_NAME))
    return [(id_, person_label(name, number)) for id_, name, number in rows]


def label_of(session: Session, attempt: Attempt) -> str:
    number = select(Examinee.student_number).filter_by(id=attempt.examinee_id)
    return person_label(attempt.name, session.scalar(number))


def get_examinee(session: Session, class_id: str, examinee_id: str) -> Examinee:
    found = session.scalar(select(Examinee).filter_by(id=examinee_id, class_id=class_id))
    if found is None:
        raise NotFoundError("There is no such examinee in this class.")
    return found


def number_is_taken(number: str, holder: str) -> Message:
    return Message(
        'The student number "{number}" belongs to {name}. Give each person their own.',
        number=number,
        name=holder,
    )


def change_examinee(session: Session, examinee: Examinee, change: ExamineeChange) -> None:
    """Their results take the new name too. The caller holds the class's lock."""
    if number := change.student_number:
        holders = select(Examinee.name).filter_by(class_id=examinee.class_id, student_number=number)
        if holder := session.scalar(holders.where(Examinee.id != examinee.id)):
            raise field_error("student_number", number_is_taken(number, holder))
    for field, value in change.model_dump(exclude_none=True).items():
        setattr(examinee, field, value)
    examinee.name_key = name_key(examinee.name)
    theirs = update(Attempt).filter_by(examinee_id=examinee.id)
    session.execute(theirs.values(name=examinee.name, name_key=examinee.name_key))


def set_left(
    session: Session,
    school_class: SchoolClass,
    examinee: Examinee,
    left: bool,
    *,
    user: User,
    now: datetime,
) -> None:
    if left == bool(examinee.left_at):
        return
    examinee.left_at = now if left else None
    detail = (
        Message('A student has left "{name}".', name=school_class.name)
        if left
        else Message('A student is back in "{name}".', name=school_class.name)
    )
    recording.record(session, "examinee", detail, user=user, bank_id=None, now=now)


def replace_codes(session: Session, among: ColumnElement[bool]) -> None:
    """The old codes stop working at once, and so does any token that was got with one.

    An attempt that was opened from an LMS goes on, as its secret never came from a code.
    """
    theirs = select(Examinee.id).where(among)
    launched = select(Visit.secret_digest).where(Visit.examinee_id.in_(theirs))
    ended = Attempt.examinee_id.in_(theirs), Attempt.token_digest.not_in(launched)
    session.execute(update(Attempt).where(*ended).values(token_digest=digest(new_secret())))
    for examinee in session.scalars(select(Examinee).where(among)):
        examinee.access_code = new_code()


def renew_code(
    session: Session, school_class: SchoolClass, examinee: Examinee, *, user: User, now: datetime
) -> None:
    replace_codes(session, Examinee.id == examinee.id)
    detail = Message('An access code in "{name}" was renewed.', name=school_class.name)
    recording.record(session, "examinee", detail, user=user, bank_id=None, now=now)
