"""Adding people to a class. The teacher decides whether a repeated name is the same person."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from typing import Literal

from pydantic import Field
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from hakari.errors import InvalidError, Problem
from hakari.formats.roster import Roster, check_roster_size
from hakari.messages import Message
from hakari.models import Examinee, SchoolClass, new_id
from hakari.questions.characters import name_key
from hakari.services.classes.examinees import (
    GROUP_HELP,
    Group,
    StudentNumber,
    new_code,
    number_is_taken,
)
from hakari.services.fields import NAME_LIMIT, Input, Name, parse

Repeat = Literal["same", "different"]


class NewExaminee(Input):
    name: Name
    student_number: StudentNumber = ""
    group: Group = Field(default="", description=GROUP_HELP)
    repeat: Repeat | None = Field(
        default=None,
        description="If the name is there already, and no student numbers tell the two apart: "
        "the same person, who is not added again, or a different one, whose name gets a (2).",
    )


@dataclass(frozen=True)
class RepeatedName:
    """The person at this index of the list has the name of an earlier one, or of one in class."""

    index: int
    name: str
    in_class: bool


@dataclass
class _Person:
    name: str
    number: str
    group: str
    stored: Examinee | None = None


@dataclass
class RosterPlan:
    """The class as it would be, and the repeated names that the teacher has yet to decide on."""

    people: list[_Person]
    repeats: list[RepeatedName] = field(default_factory=list)


def people_in(roster: Roster, repeat: Repeat | None = None) -> list[NewExaminee]:
    return [
        parse(
            NewExaminee,
            {
                "name": entry.name,
                "student_number": entry.student_id or "",
                "group": entry.group,
                "repeat": repeat,
            },
        )
        for entry in roster.entries
    ]


def plan_for(
    session: Session, school_class: SchoolClass, listed: Sequence[NewExaminee]
) -> RosterPlan:
    stored = session.scalars(select(Examinee).filter_by(class_id=school_class.id))
    plan = RosterPlan([_Person(one.name, one.student_number, one.group, one) for one in stored])
    by_number = {person.number: person for person in plan.people if person.number}
    # For each name, those who have it: first without a student number, then with one.
    by_name: dict[str, tuple[list[_Person], list[_Person]]] = defaultdict(lambda: ([], []))
    for person in plan.people:
        by_name[name_key(person.name)][bool(person.number)].append(person)
    copies: dict[str, count[int]] = defaultdict(lambda: count(2))

    for index, new in enumerate(listed):
        name, number, key = new.name, new.student_number, name_key(new.name)
        if holder := by_number.get(number):
            if name_key(holder.name) != key:
                why = number_is_taken(number, holder.name)
                raise InvalidError(why, problems=[Problem(name, why)])
            holder.group = new.group or holder.group
            continue
        unnumbered, numbered = by_name[key]
        alike = unnumbered if number else unnumbered or numbered
        if alike and new.repeat is None:
            plan.repeats.append(RepeatedName(index, name, in_class=alike[0].stored is not None))
            continue
        if alike and new.repeat == "same":
            if not number:
                if len(unnumbered + numbered) == 1:  # of namesakes, it could be either's
                    alike[0].group = new.group or alike[0].group
                continue
            person = unnumbered.pop()
            person.number, person.group = number, new.group or person.group
        else:
            while alike and not number and any(by_name[name_key(name)]):
                name = f"{new.name[: NAME_LIMIT - 10]} ({next(copies[key])})"
            person = _Person(name, number, new.group)
            plan.people.append(person)
        by_name[name_key(name)][bool(number)].append(person)
        if number:
            by_number[number] = person
    check_roster_size(len(plan.people))
    return plan


def add_examinees(
    session: Session, school_class: SchoolClass, listed: Sequence[NewExaminee], *, now: datetime
) -> list[Examinee]:
    """Gives those who are new, each with an access code. The caller holds the class's lock.

    Someone who is there already takes the group that they are listed with, if any.
    """
    plan = plan_for(session, school_class, listed)
    if plan.repeats:
        why = Message('Set "repeat" to "same" for one person, or to "different" for two.')
        raise InvalidError(
            "Some names come more than once. Say for each whether it is the same person.",
            problems=[Problem(one.name, why) for one in plan.repeats],
        )
    rows = []
    for person in plan.people:
        if person.stored:
            person.stored.student_number, person.stored.group = person.number, person.group
        else:
            own = {"name": person.name, "student_number": person.number, "access_code": new_code()}
            own["group"] = person.group
            rows.append({"id": new_id(), "class_id": school_class.id, "created_at": now, **own})
    if rows:
        session.connection().execute(insert(Examinee), rows)
    return [Examinee(**row) for row in rows]
