"""Change between two tests, for the examinees with an attempt that counts at both."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.errors import field_error
from app.irt.data import RANGE_Z
from app.messages import Message
from app.models import Attempt, Bank, Test, User
from app.services import tests
from app.services.results.counting import summarised, that_count
from app.services.results.scoring import under_live_set

_MOST_CHOICES = 200

Verdict = Literal["up", "down", "within_noise"]


@dataclass(frozen=True)
class Shift:
    """A change in θ. One no larger than noise comes about by chance 95 times in 100."""

    change: float
    noise: float
    verdict: Verdict


@dataclass(frozen=True)
class Pair:
    examinee: str
    earlier_attempt_id: str
    earlier_theta: float
    attempt_id: str
    theta: float
    shift: Shift | None


@dataclass(frozen=True)
class Comparison:
    """Two banks are two scales, and between them no shift is given.

    With different_sets, part of a shift may come from a calibration; rescoring removes that part.
    If sampled, only the people behind an open test's latest 5,000 attempts were looked for.
    """

    scale: Literal["same", "different_sets", "different_banks"]
    mean: Shift | None
    pairs: list[Pair]
    sampled: bool


class _Score(NamedTuple):
    person: str
    pk: int
    id: str
    name: str
    set_id: str
    theta: float
    se: float


def comparable_tests(session: Session, test: Test, user: User) -> list[tuple[str, str]]:
    """The id and title of the user's other tests on this bank or for this class, newest first."""
    related = Test.bank_id == test.bank_id
    if test.class_id is not None:
        related |= Test.class_id == test.class_id
    query = select(Test.id, Test.title).where(tests.visible_to(user), related, Test.id != test.id)
    rows = session.execute(query.order_by(Test.created_at.desc(), Test.id).limit(_MOST_CHOICES))
    return [(test_id, title) for test_id, title in rows]


def compare(session: Session, earlier: Test, test: Test, *, rescore: bool) -> Comparison:
    """People are matched by name, unless both tests know them from one roster."""
    if earlier.id == test.id:
        raise field_error("earlier", Message("Choose another test to compare this one with."))
    same_class = test.class_id is not None and test.class_id == earlier.class_id
    one_roster = same_class and test.access == earlier.access == "roster"
    person = func.coalesce(Attempt.examinee_id, Attempt.name) if one_roster else Attempt.name
    scores = select(
        person, Attempt.pk, Attempt.id, Attempt.name, Attempt.set_id, Attempt.theta, Attempt.se
    )
    summary = summarised(session, test)
    after = _by_person(session.execute(scores.where(summary.attempts)))
    theirs = scores.where(Attempt.pk.in_(that_count(earlier, person.in_(list(after)))))
    before = _by_person(session.execute(theirs))
    matched = sorted(
        ((before[who], after[who]) for who in before if who in after), key=lambda two: two[1].name
    )

    same_bank = earlier.bank_id == test.bank_id
    if same_bank and rescore:
        own_sets = {score.pk: score.set_id for two in matched for score in two}
        live_id = session.get_one(Bank, test.bank_id).live_set_id
        live = under_live_set(session, own_sets, live_id)

        def again(score: _Score) -> _Score:
            return score._replace(set_id=live_id, theta=live[score.pk][0], se=live[score.pk][1])

        matched = [(again(old), again(new)) for old, new in matched]

    pairs = [
        Pair(new.name, old.id, old.theta, new.id, new.theta, _one(old, new) if same_bank else None)
        for old, new in matched
    ]
    same_sets = all(old.set_id == new.set_id for old, new in matched)
    return Comparison(
        scale=("same" if same_sets else "different_sets") if same_bank else "different_banks",
        mean=_mean([pair.shift for pair in pairs if pair.shift]),
        pairs=pairs,
        sampled=summary.sampled,
    )


def _by_person(rows: Iterable[Sequence[Any]]) -> dict[str, _Score]:
    """Two people of one name cannot be told apart, so neither is matched."""
    scores = list(map(_Score._make, rows))
    times = Counter(score.person for score in scores)
    return {score.person: score for score in scores if times[score.person] == 1}


def _one(old: _Score, new: _Score) -> Shift:
    return _shift(new.theta - old.theta, RANGE_Z * math.hypot(old.se, new.se))


def _mean(shifts: list[Shift]) -> Shift | None:
    """A paired t interval, but never narrower than the scores' own errors allow."""
    if not (count := len(shifts)):
        return None
    changes = np.array([shift.change for shift in shifts])
    noise = math.hypot(*(shift.noise for shift in shifts)) / count
    if count > 1:
        t = stdtrit(count - 1, ndtr(RANGE_Z))
        noise = max(noise, float(t * changes.std(ddof=1) / math.sqrt(count)))
    return _shift(float(changes.mean()), noise)


def _shift(change: float, noise: float) -> Shift:
    return Shift(
        change, noise, "up" if change > noise else "down" if change < -noise else "within_noise"
    )
