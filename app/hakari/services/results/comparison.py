"""Change between two tests, for the examinees with an attempt that counts at both."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, NamedTuple

from sqlalchemy import ColumnElement, func, or_, select
from sqlalchemy.orm import Session

from hakari.errors import field_error
from hakari.irt.data import RANGE_Z
from hakari.messages import Message
from hakari.models import Assignment, Attempt, Bank, Examinee, SchoolClass, Test, User
from hakari.services.permissions import visible_classes, visible_tests, whose
from hakari.services.results.class_change import class_change
from hakari.services.results.counting import counted_attempts, made_at, that_count
from hakari.services.results.scoring import under_live_set
from hakari.services.tests.domains import get_grading
from hakari.services.tests.levels import ForPages, Scale

_MOST_CHOICES = 200

Comparability = Literal["same", "different_sets", "different_banks", "unlinked"]
Verdict = Literal["up", "down", "within_noise"]


@dataclass(frozen=True)
class Shift:
    """A change in θ. One no larger than noise comes about by chance 95 times in 100."""

    change: float
    noise: float
    verdict: Verdict
    # The same two, on the scale that the later test shows.
    points: ForPages[float]
    noise_points: ForPages[float]


@dataclass(frozen=True)
class Pair:
    """Each score is out of its own test's questions, so only shift measures change."""

    examinee: str
    student_number: str | None
    earlier_attempt_id: str
    earlier_theta: float
    attempt_id: str
    theta: float
    shift: Shift | None
    earlier_score: float
    score: float
    earlier_shown: ForPages[str]  # with a shift, on the later test's scale
    shown: ForPages[str]


@dataclass(frozen=True)
class Unpaired:
    """Someone with a result that counts at this one of the two tests, and no match at the other."""

    examinee: str
    student_number: str | None
    test_id: str
    attempt_id: str


@dataclass(frozen=True)
class Comparison:
    """Two banks are two scales, and between them no shift is given. Nor is one between unlinked
    tests: those whose questions no answers or measurements put on one scale.

    With different_sets, part of a shift may come from a calibration; rescoring removes that part.
    If sampled, only the people behind an open test's latest 5,000 attempts were looked for.
    """

    scale: Comparability
    mean: Shift | None
    pairs: list[Pair]
    unpaired: list[Unpaired]
    same_class: bool
    sampled: bool


class _Score(NamedTuple):
    key: str
    examinee_id: str | None
    pk: int
    id: str
    name: str
    student_number: str | None
    set_id: str
    domain_id: str
    theta: float
    se: float


@dataclass(frozen=True)
class Earlier:
    """A test to compare with. same_class also holds where neither test has a class."""

    id: str
    title: str
    class_name: str | None
    same_class: bool


def earlier_tests(session: Session, test: Test, user: User) -> list[Earlier]:
    """The user's tests on this bank or for this class that were first taken before this one.

    Those of the same class come first, and the latest first among them.
    """
    same_class = Test.given_to(*test.seen_class_ids) if test.class_ids else ~Test.assignments.any()
    related = or_(Test.bank_id == test.bank_id, Test.given_to(*test.seen_class_ids))
    class_name = (
        select(func.min(SchoolClass.name))
        .join(Assignment)
        .where(Assignment.test_id == Test.id, visible_classes(user))
    )
    first = select(Attempt.pk).order_by(Attempt.pk).limit(1).correlate_except(Attempt)
    began = first.where(Attempt.test_id == Test.id, ~Attempt.preview).scalar_subquery()
    query = (
        select(Test.id, Test.title, class_name.scalar_subquery(), same_class)
        .where(visible_tests(user), related)
        .where(began < first.where(made_at(test)).scalar_subquery())
        .order_by(same_class.desc(), began.desc())
    )
    return [Earlier(*row) for row in session.execute(query.limit(_MOST_CHOICES))]


def compare(session: Session, earlier: Test, test: Test, *, rescore: bool) -> Comparison:
    """People are matched by name, unless both tests know them from one roster."""
    if earlier.id == test.id:
        raise field_error("earlier", Message("Choose another test to compare this one with."))
    ours, theirs = set(test.class_ids), set(earlier.class_ids)
    same_class = ours == theirs or bool(ours & theirs)
    counted, earlier_counted = counted_attempts(session, test), counted_attempts(session, earlier)
    after = _scores(session, test, counted.attempts)
    named = that_count(earlier, Attempt.name_key.in_({score.key for score in after}))
    before = _scores(session, earlier, or_(earlier_counted.attempts, Attempt.pk.in_(named)))
    matched = _match(before, after, same_class=same_class)
    paired = {score.pk for two in matched for score in two}
    unpaired = [
        Unpaired(score.name, score.student_number, one.id, score.id)
        for one, scores in ((earlier, before), (test, after))
        for score in scores
        if score.pk not in paired
    ]

    same_bank = earlier.bank_id == test.bank_id
    if same_bank and rescore:
        own_sets = {score.pk: score.set_id for two in matched for score in two}
        live_id = session.get_one(Bank, test.bank_id).live_set_id
        live = under_live_set(session, own_sets, live_id)

        def rescored(score: _Score) -> _Score:
            return score._replace(set_id=live_id, theta=live[score.pk][0], se=live[score.pk][1])

        matched = [(rescored(old), rescored(new)) for old, new in matched]

    def scale_of(own: Test, score: _Score) -> Scale:
        return get_grading(session.connection(), own, score.set_id, score.domain_id).scale

    def slope(old: _Score, new: _Score, change: float) -> float:
        """Points for a unit of θ, over a change of this size about the middle of the two."""
        scale, middle = scale_of(test, new), (old.theta + new.theta) / 2
        half = max(abs(change) / 2, 1e-6)  # equal scores can differ by a rounding error
        return float(scale.at(middle + half) - scale.at(middle - half)) / (2 * half)

    same_sets = all(old.set_id == new.set_id for old, new in matched)
    scale: Comparability = (
        ("same" if same_sets else "different_sets") if same_bank else "different_banks"
    )
    mean, item_error = None, 0.0
    if same_bank and matched:
        found = class_change(session, test.bank_id, [(old.pk, new.pk) for old, new in matched])
        if found is None:
            scale = "unlinked"
        else:
            mean = _shift(
                found.mean, found.noise, fmean(slope(*two, found.mean) for two in matched)
            )
            # Scores that were given on guessed values may all be off by the same amount.
            bias = fmean(new.theta - old.theta for old, new in matched) - found.of_scores
            item_error = 0.0 if found.measured else math.hypot(found.link_sd, bias)

    pairs = [
        Pair(
            new.name,
            new.student_number or old.student_number,
            old.id,
            old.theta,
            new.id,
            new.theta,
            _own_shift(old, new, item_error, slope(old, new, new.theta - old.theta))
            if mean
            else None,
            scale_of(earlier, old).curve.at(old.theta),
            scale_of(test, new).curve.at(new.theta),
            (scale_of(test, new) if mean else scale_of(earlier, old)).shown(old.theta),
            scale_of(test, new).shown(new.theta),
        )
        for old, new in matched
    ]
    return Comparison(
        scale=scale,
        mean=mean,
        pairs=pairs,
        unpaired=unpaired,
        same_class=same_class,
        sampled=counted.sampled or earlier_counted.sampled,
    )


def _scores(session: Session, test: Test, among: ColumnElement[bool]) -> list[_Score]:
    """By name."""
    query = (
        select(
            Attempt.name_key,
            Examinee.id,
            Attempt.pk,
            Attempt.id,
            Attempt.name,
            func.nullif(Examinee.student_number, ""),
            Attempt.set_id,
            Attempt.domain_id,
            Attempt.theta,
            Attempt.se,
        )
        .outerjoin_from(Attempt, Examinee, Examinee.id == whose(Attempt, test.class_ids))
        .where(among)
        .order_by(Attempt.name_key, Attempt.pk)
    )
    return list(map(_Score._make, session.execute(query)))


def _match(
    before: list[_Score], after: list[_Score], *, same_class: bool
) -> list[tuple[_Score, _Score]]:
    """Two results pair up if nothing tells their people apart, and neither has another match."""

    def may_be_same_person(old: _Score, new: _Score) -> bool:
        if same_class or (old.examinee_id and old.examinee_id == new.examinee_id):
            return old.examinee_id == new.examinee_id
        return len({old.student_number, new.student_number} - {None}) < 2

    by_name = defaultdict(list)
    for old in before:
        by_name[old.key].append(old)
    possible = [
        (old, new) for new in after for old in by_name[new.key] if may_be_same_person(old, new)
    ]
    times = Counter(score.pk for two in possible for score in two)
    return [(old, new) for old, new in possible if times[old.pk] == times[new.pk] == 1]


def _own_shift(old: _Score, new: _Score, item_error: float, slope: float) -> Shift:
    return _shift(new.theta - old.theta, RANGE_Z * math.hypot(old.se, new.se, item_error), slope)


def _shift(change: float, noise: float, slope: float) -> Shift:
    verdict: Verdict = "up" if change > noise else "down" if change < -noise else "within_noise"
    return Shift(change, noise, verdict, change * slope, noise * slope)
