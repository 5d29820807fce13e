"""Which of an examinee's attempts counts. A guest is known only by their name."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ColumnElement,
    Select,
    SQLColumnExpression,
    and_,
    case,
    exists,
    func,
    select,
    true,
)
from sqlalchemy.orm import Session, aliased

from hakari.irt.data import Floats, Ints
from hakari.models import Attempt, Examinee, Test
from hakari.services.permissions import visible_attempts, whose

# An open test can have any number of attempts, so its summaries use only the latest.
LATEST_ATTEMPTS = 5000
STATES = ("finished", "active", "expired", "voided")


@dataclass(frozen=True, eq=False)
class CountedAttempts:
    """The attempts that count, for a summary. If sampled, only those of the latest examinees."""

    attempts: ColumnElement[bool]
    sampled: bool


def made_at(test: Test) -> ColumnElement[bool]:
    """The test's attempts that its viewer may see."""
    made, user = and_(Attempt.test_id == test.id, ~Attempt.preview), test.viewer.user
    if class_id := test.viewer.only_class_id:
        students = select(Examinee.id).filter_by(class_id=class_id).correlate(None)
        made = and_(made, whose(Attempt, test.class_ids).in_(students))
    return made if user is None else and_(made, visible_attempts(user))


def made_by(
    test: Test,
    key: SQLColumnExpression[str] | str,
    examinee_id: SQLColumnExpression[str | None] | str | None,
    attempt: type[Attempt] = Attempt,
) -> ColumnElement[bool]:
    """One person's attempts at a test. examinee_id is what `whose` gives for them."""
    same = whose(attempt, test.class_ids).is_not_distinct_from(examinee_id)
    return and_(attempt.test_id == test.id, attempt.name_key == key, ~attempt.preview, same)


def that_count(test: Test, among: ColumnElement[bool]) -> Select[int | None]:
    """For each person behind these attempts, the pk of their attempt that counts, or NULL."""
    person, own = whose(Attempt, test.class_ids), aliased(Attempt)
    # Guests who typed the name of several in the class cannot be told apart, so each counts.
    in_class = exists().where(
        Examinee.class_id.in_(test.class_ids), Examinee.name_key == Attempt.name_key
    )
    alone = case((and_(person.is_(None), in_class), Attempt.pk))
    made = select(Attempt.name_key, person, alone).where(made_at(test), among)
    people = made.distinct().correlate(None).subquery()
    key, examinee_id, only = people.c
    complete = and_(own.ended_at.is_not(None), own.theta.is_not(None))
    eligible, order = {
        # An abandoned first attempt is still the first, or giving up would earn a second try.
        "first": (own.answered > 0, (own.started_at, own.pk)),
        "last": (complete, (own.started_at.desc(), own.pk.desc())),
        "best": (complete, (own.theta.desc(), own.pk)),
    }[test.counting]
    theirs = select(case((complete, own.pk))).where(
        made_by(test, key, examinee_id, own),
        own.voided_at.is_(None),
        eligible,
        own.pk == func.coalesce(only, own.pk),
    )
    picked = theirs.order_by(*order).limit(1).correlate_except(own).scalar_subquery()
    return select(picked).select_from(people)


def counted_attempts(session: Session, test: Test) -> CountedAttempts:
    newest = select(Attempt.pk).where(made_at(test)).order_by(Attempt.pk.desc())
    too_old = None if test.class_ids else session.scalar(newest.offset(LATEST_ATTEMPTS).limit(1))
    among = true() if too_old is None else Attempt.pk > too_old
    return CountedAttempts(Attempt.pk.in_(that_count(test, among)), sampled=too_old is not None)


def pick_counting(
    group: Ints, rule: NDArray[np.str_], state: Ints, answered: Ints, theta: Floats
) -> Ints:
    """As that_count, for many tests at once. All are (n_attempts,), in the order of starting.

    group is a number for each person at each test, and state indexes STATES. Gives the place of one
    attempt in each group, which counts if it is finished, and otherwise says why none does.
    """
    begun = (answered > 0) & (state != STATES.index("voided"))
    eligible = np.where(rule == "first", begun, state == STATES.index("finished"))
    place = np.arange(len(group))
    merit = np.select([rule == "last", rule == "best"], [-place, -theta], place)
    order = np.lexsort((np.where(eligible, merit, state), ~eligible, group))
    return order[np.unique(group[order], return_index=True)[1]]
