"""Flags for items that are unfair to a group on the rosters.

A bank's owner may not teach its examinees, so a flag's words name no group and no class.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.formats.tables.cells import plain
from hakari.irt.models.parameters import Parameters
from hakari.irt.recalibration.fairness import FEWEST_ANSWERS, unfair_items
from hakari.irt.recalibration.flags import Flag as Finding
from hakari.messages import Message
from hakari.models import Attempt, Examinee, Flag, Test, User
from hakari.services.calibration.snapshot import Snapshot
from hakari.services.permissions import taught_by, whose


def _of_students(query: Select[*tuple[Any, ...]], bank_id: str) -> Select[*tuple[Any, ...]]:
    """Over the bank's attempts by students whose class has groups."""
    grouped = select(Examinee.class_id).where(Examinee.group != "").correlate(None)
    tests = select(Test.id).where(Test.bank_id == bank_id, Test.assignments.any())
    return query.join_from(Attempt, Examinee, Examinee.id == whose(Attempt)).where(
        Attempt.test_id.in_(tests), ~Attempt.preview, Examinee.class_id.in_(grouped)
    )


def find_unfair(
    database: Database, bank_id: str, snapshot: Snapshot, parameters: Parameters
) -> list[Finding]:
    """In a class with groups, those who have none are a group too."""
    query = _of_students(select(Attempt.pk, Examinee.class_id, Examinee.group), bank_id)
    with database.reading() as session:
        rows = session.execute(query).all()
    if not rows:
        return []
    pks, class_ids, typed = zip(*rows, strict=True)
    names, group = np.unique([plain(one) for one in typed], return_inverse=True)
    school_class = np.unique(class_ids, return_inverse=True)[1]
    places = {pk: place for place, pk in enumerate(pks)}
    row = np.array([places.get(pk, -1) for pk in snapshot.person_pks], int)
    evidence, test = snapshot.evidence, snapshot.evidence.group[snapshot.evidence.cohort]
    group = np.where(row < 0, -1, group[row])
    found = unfair_items(evidence.responses, parameters, group, school_class[row], test)
    detail = Message(
        "One group of examinees does worse on this question than classmates of the same ability. "
        "Look for wording, a picture or a setting that is more familiar to some than to others."
    )
    return [Finding(item, "unfair", detail, group=str(names[one])) for item, one in found.items()]


def wronged_group(session: Session, bank_id: str, flags: Sequence[Flag], user: User) -> str | None:
    """Its name, or "" for those with no group.

    None unless the user's own students are enough to have shown it. A teacher of a few would
    otherwise learn what groups the other classes have.
    """
    key = next((flag.group for flag in flags if flag.kind == "unfair"), None)
    if key is None:
        return None
    query = _of_students(select(Examinee.group, func.count(Examinee.id.distinct())), bank_id)
    own = query.where(Examinee.class_id.in_(taught_by(user))).group_by(Examinee.group)
    spellings = {name: count for name, count in session.execute(own) if plain(name) == key}
    enough = sum(spellings.values()) >= FEWEST_ANSWERS
    return max(spellings, key=spellings.__getitem__) if enough else None
