"""How far a test has got: its attempts by state, its results by level, and who is missing."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from app.models import Attempt, Examinee, Test
from app.services.attempts.timing import status_column
from app.services.levels import levels_of
from app.services.results.counting import counts, made_at


@dataclass(frozen=True)
class LevelCount:
    level: str
    examinees: int


@dataclass(frozen=True)
class Absentee:
    examinee_id: str
    examinee: str
    student_number: str


@dataclass(frozen=True)
class Progress:
    """The first four count attempts. levels, lowest first, has each examinee's one that counts.

    not_taken is those of the test's class who have no attempt, or only voided ones.
    """

    active: int
    finished: int
    expired: int
    voided: int
    counting: str
    levels: list[LevelCount]
    not_taken: list[Absentee]


def get_progress(session: Session, test: Test, now: datetime) -> Progress:
    levels = levels_of(test.levels)
    below = [(Attempt.theta < cut, index) for index, cut in enumerate(levels.cuts)]
    # One number an attempt: its level if it counts, and otherwise its state, below 0.
    states = {"voided": -1, "active": -2, "expired": -3, "finished": -4}
    kind = case(
        (counts(test), case(*below, else_=len(below))),
        (Attempt.voided_at.is_not(None), states["voided"]),
        else_=case(states, value=status_column(now)),
    ).label("kind")
    tally = dict(
        session.execute(select(kind, func.count()).where(made_at(test)).group_by("kind")).all()
    )
    by_level = [LevelCount(name, tally.get(index, 0)) for index, name in enumerate(levels.names)]
    by_state = {state: tally.get(number, 0) for state, number in states.items()}
    by_state["finished"] += sum(level.examinees for level in by_level)
    return Progress(
        **by_state, counting=test.counting, levels=by_level, not_taken=_absentees(session, test)
    )


def _absentees(session: Session, test: Test) -> list[Absentee]:
    if test.class_id is None:
        return []
    came = select(Attempt.examinee_id).where(
        made_at(test), Attempt.voided_at.is_(None), Attempt.examinee_id.is_not(None)
    )
    query = (
        select(Examinee.id, Examinee.name, Examinee.student_number)
        .where(Examinee.class_id == test.class_id, Examinee.id.not_in(came))
        .order_by(Examinee.name, Examinee.id)
    )
    return [Absentee(*row) for row in session.execute(query)]
