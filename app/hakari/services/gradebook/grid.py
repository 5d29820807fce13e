"""A class's students by its tests, with each student's result that counts at each."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, get_args

import numpy as np
from sqlalchemy import and_, case, func, or_, select
from sqlalchemy.orm import Session

from hakari.irt.data import Bools, Floats, Ints
from hakari.models import Attempt, Examinee, Test
from hakari.services.classes.examinees import BY_NAME
from hakari.services.permissions import whose
from hakari.services.results.counting import STATES, pick_counting
from hakari.services.tests.domains import get_curves, get_grading
from hakari.services.tests.timing import status_column

# After the STATES of an attempt, in their order, come those of a student without one.
State = Literal[
    "finished", "active", "expired", "voided", "missed", "open", "before_joining", "left"
]
CELL_STATES: tuple[State, ...] = get_args(State)
FINISHED, VOIDED, MISSED, OPEN, BEFORE_JOINING, LEFT = 0, 3, 4, 5, 6, 7


class Student(NamedTuple):
    id: str
    name: str
    name_key: str
    student_number: str
    joined_at: datetime
    left_at: datetime | None


@dataclass(frozen=True, eq=False)
class Attempts:
    """One for each student at each test that they began, as (n,), in the order of starting.

    test indexes tests, which also holds those that a student took in an earlier class.
    ids indexes set_and_domain.
    """

    tests: list[Test]
    set_and_domain: list[tuple[str, str]]
    pk: Ints
    student: Ints
    test: Ints
    ids: Ints
    state: Ints
    theta: Floats


@dataclass(frozen=True, eq=False)
class Grid:
    """The tests are in the order that the class took them, and leave out those yet to open.

    The arrays are (n_students, n_tests). state indexes CELL_STATES, and pk is 0 with no attempt.
    The rest are NaN or false unless the state is finished. shown is score, or the linear scale's.
    middle_pk, (n_tests,), is the attempt that was started when half the class had come, or 0.
    """

    students: list[Student]
    tests: list[Test]
    attempts: Attempts
    middle_pk: Ints
    state: Ints
    pk: Ints
    theta: Floats
    score: Floats
    shown: Floats
    failed: Bools


def get_grid(session: Session, class_id: str, now: datetime) -> Grid:
    """The number of queries depends on neither the students nor the tests."""
    columns = (getattr(Examinee, name) for name in Student._fields)
    roster = select(*columns).where(Examinee.class_id == class_id).order_by(*BY_NAME)
    students = list(map(Student._make, session.execute(roster)))
    attempts = _attempts(session, class_id, students, now)
    places, middle_pk, held_at = _in_order(session, attempts, class_id, now)
    tests = [attempts.tests[place] for place in places]

    # Without a closing time, a test is missed as soon as others have taken it.
    over = [
        one.closes_at <= now if one.closes_at else pk > 0
        for one, pk in zip(tests, middle_pk.tolist(), strict=True)
    ]
    last_chance = [
        (one.closes_at or at).timestamp() for one, at in zip(tests, held_at, strict=True)
    ]
    joined = np.array([one.joined_at.timestamp() for one in students])[:, None]
    state = np.where(over, np.where(joined > last_chance, BEFORE_JOINING, MISSED), OPEN)
    left = np.array([one.left_at.timestamp() if one.left_at else np.inf for one in students])
    state[(left[:, None] <= last_chance) | (np.isfinite(left)[:, None] & (state == OPEN))] = LEFT

    column_of = np.full(len(attempts.tests), -1)
    column_of[places] = np.arange(len(places))
    column = column_of[attempts.test]
    own = column >= 0
    pk, cells = np.zeros(state.shape, int), (attempts.student[own], column[own])
    state[cells], pk[cells] = attempts.state[own], attempts.pk[own]

    theta, score, shown = np.full((3, *state.shape), np.nan)
    failed, finished = np.zeros(state.shape, bool), own & (attempts.state == FINISHED)
    connection, n_ids = session.connection(), len(attempts.set_and_domain)
    get_curves(connection, attempts.set_and_domain)
    group = np.where(finished, column * n_ids + attempts.ids, -1)
    for one in np.unique(group[finished]).tolist():
        (test, ids), alike = divmod(one, n_ids), group == one
        grading = get_grading(connection, tests[test], *attempts.set_and_domain[ids])
        at, thetas = (attempts.student[alike], test), attempts.theta[alike]
        theta[at], score[at] = thetas, grading.scale.curve.at(thetas)
        shown[at] = grading.scale.at(thetas)
        failed[at] = grading.pass_theta is not None and thetas < grading.pass_theta
    return Grid(students, tests, attempts, middle_pk, state, pk, theta, score, shown, failed)


def _attempts(session: Session, class_id: str, students: list[Student], now: datetime) -> Attempts:
    members = select(Examinee.id).filter_by(class_id=class_id).correlate(None)
    given = select(Test.id).where(Test.given_to(class_id)).correlate(None)
    as_guest = and_(Attempt.examinee_id.is_(None), Attempt.test_id.in_(given))
    status = case(
        (Attempt.voided_at.is_not(None), VOIDED),
        (and_(Attempt.ended_at.is_not(None), Attempt.theta.is_not(None)), FINISHED),
        (status_column(now) == "active", STATES.index("active")),
        else_=STATES.index("expired"),
    )
    query = select(
        whose(Attempt),
        Attempt.test_id,
        Attempt.set_id + " " + Attempt.domain_id,
        Attempt.pk,
        status,
        Attempt.answered,
        func.coalesce(Attempt.theta, 0.0),
    ).where(or_(Attempt.examinee_id.in_(members), as_guest), ~Attempt.preview)
    rows = session.connection().execute(query).all()
    people, test_ids, both_ids, *numbers = list(zip(*rows, strict=True)) or [()] * 7

    theirs = select(Test).where(or_(Test.given_to(class_id), Test.id.in_(set(test_ids))))
    tests = list(session.scalars(theirs.where(Test.purpose.is_distinct_from("practice"))))
    distinct = list(set(both_ids))
    student, test, ids = (
        np.fromiter(map(_places(known).__getitem__, values), int, len(values))
        for known, values in (
            ([one.id for one in students], people),
            ([one.id for one in tests], test_ids),
            (distinct, both_ids),
        )
    )
    (pk, state, answered), theta = np.array(numbers[:3], int), np.array(numbers[3], float)
    kept = np.flatnonzero((student >= 0) & (test >= 0))
    kept = kept[np.argsort(pk[kept])]
    group, rule = student * len(tests) + test, np.array([one.counting for one in tests], str)
    kept = kept[
        np.sort(
            pick_counting(group[kept], rule[test[kept]], state[kept], answered[kept], theta[kept])
        )
    ]
    set_and_domain = [one.partition(" ")[::2] for one in distinct]
    arrays = (one[kept] for one in (pk, student, test, ids, state))
    return Attempts(tests, set_and_domain, *arrays, theta=theta[kept])  # type: ignore[misc]


def _places(keys: list[str]) -> defaultdict[str, int]:
    return defaultdict(lambda: -1, {key: place for place, key in enumerate(keys)})


def _in_order(
    session: Session, attempts: Attempts, class_id: str, now: datetime
) -> tuple[list[int], Ints, list[datetime]]:
    """The places of the class's tests among attempts.tests, their middle attempts, and their times.

    The middle attempt dates a test, as neither an eager student nor a late one moves it.
    """
    middle = {}
    for place, test in enumerate(attempts.tests):
        pks = attempts.pk[attempts.test == place]
        if class_id in test.class_ids and (len(pks) or (test.opens_at or now) <= now):
            middle[place] = int(pks[len(pks) // 2]) if len(pks) else 0
    times = select(Attempt.pk, Attempt.started_at).where(Attempt.pk.in_(middle.values()))
    started = dict(session.execute(times).all())

    def held(place: int) -> tuple[datetime, bool, int, datetime, str]:
        test, pk = attempts.tests[place], middle[place]
        at = started.get(pk) or min(test.closes_at or now, now)
        return at, not pk, pk, test.created_at, test.title

    places = sorted(middle, key=held)
    return places, np.array([middle[one] for one in places], int), [held(one)[0] for one in places]
