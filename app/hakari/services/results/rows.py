"""A row an attempt, for the class table and for its exports."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Row, Select, exists, or_, select
from sqlalchemy.orm import Session

from hakari.models import Attempt, Bank, Examinee, FormerResult, ParameterSet, Test
from hakari.questions.characters import name_key
from hakari.services.classes.examinees import whose
from hakari.services.paging import Page, Window
from hakari.services.results.counting import made_at, that_count
from hakari.services.results.scoring import under_live_set
from hakari.services.tests.levels import levels_of, likely_range
from hakari.services.tests.timing import EndReason, Status, end_reason, status_column

Order = Literal["started", "newest", "name", "theta"]

_ORDERS: dict[Order, tuple[Any, ...]] = {
    "started": (Attempt.pk,),
    "newest": (Attempt.pk.desc(),),
    "name": (Attempt.name_key, Attempt.examinee_id.nulls_first(), Attempt.pk),
    "theta": (Attempt.ended_at.is_(None), Attempt.theta.desc().nulls_last(), Attempt.pk),
}


@dataclass(slots=True)
class ResultRow:
    """theta and se are the score so far, and are empty before the first answer.

    Only a finished attempt that is not voided has a level and a range, and only such a one
    counts. corrected says that a corrected key has replaced the result that was first issued.
    The live_ fields are filled on request: the same answers, scored on the live parameter set.
    """

    attempt_id: str
    examinee: str
    examinee_id: str | None
    student_number: str | None
    status: Status
    voided: bool
    counts: bool
    theta: float | None
    se: float | None
    low: float | None
    high: float | None
    level: str | None
    correct: int
    answered: int
    started_at: datetime
    ended_at: datetime | None
    parameter_set: int
    corrected: bool
    live_theta: float | None = None
    live_se: float | None = None
    live_level: str | None = None
    live_parameter_set: int | None = None
    end_reason: EndReason | None = None


def list_results(
    session: Session,
    test: Test,
    window: Window,
    now: datetime,
    *,
    order: Order = "started",
    search: str = "",
    rescore: bool = False,
) -> Page[ResultRow]:
    chosen = select(Attempt.pk).where(made_at(test)).order_by(*_ORDERS[order])
    for word in search.split():
        chosen = chosen.where(_has_word(test, word))
    query = _stored(test, now).where(Attempt.pk.in_(window.over(chosen).correlate(None)))
    found = session.connection().execute(query.order_by(*_ORDERS[order])).all()
    listed = Attempt.pk.in_([row.pk for row in found])
    return window.page(_rows(session, test, found, listed, rescore))


def results_among(
    session: Session, test: Test, among: ColumnElement[bool], now: datetime, *, rescore: bool
) -> list[ResultRow]:
    """Of the test's attempts that meet a condition, in the order of starting."""
    query = _stored(test, now).where(made_at(test), among).order_by(Attempt.pk)
    return _rows(session, test, session.connection().execute(query).all(), among, rescore)


def result_row(session: Session, test: Test, attempt: Attempt, now: datetime) -> ResultRow:
    session.flush()
    return results_among(session, test, Attempt.pk == attempt.pk, now, rescore=True)[0]


def live_set_number(session: Session, test: Test) -> int:
    live = select(ParameterSet.number).join(Bank, Bank.live_set_id == ParameterSet.id)
    return session.execute(live.where(Bank.id == test.bank_id)).scalar_one()


def _has_word(test: Test, word: str) -> ColumnElement[bool]:
    """In the name, or as the student number. Only the name as typed finds part of a number."""
    numbered = select(Examinee.id).filter_by(class_id=test.class_id, student_number=word)
    return or_(
        Attempt.name_key.contains(name_key(word), autoescape=True),
        Attempt.name.icontains(word, autoescape=True),
        whose(Attempt, test.class_id).in_(numbered),
    )


def _stored(test: Test, now: datetime) -> Select[*tuple[Any, ...]]:
    return (
        select(
            Attempt.pk,
            Attempt.set_id,
            Attempt.deadline_cause,
            Attempt.id,
            Attempt.name,
            Attempt.examinee_id,
            Examinee.student_number,
            status_column(now),
            Attempt.voided_at.is_not(None),
            Attempt.theta,
            Attempt.se,
            Attempt.correct,
            Attempt.answered,
            Attempt.started_at,
            Attempt.ended_at,
            ParameterSet.number,
            exists().where(FormerResult.attempt_pk == Attempt.pk),
        )
        .join_from(Attempt, ParameterSet)
        .outerjoin(Examinee, Examinee.id == whose(Attempt, test.class_id))
    )


def _rows(
    session: Session,
    test: Test,
    found: Sequence[Row[*tuple[Any, ...]]],
    among: ColumnElement[bool],
    rescore: bool,
) -> list[ResultRow]:
    levels = levels_of(test.levels)
    counting = set(session.connection().scalars(that_count(test, among)).all())
    rows, own_sets = {}, {}
    for pk, set_id, cause, id_, name, examinee_id, number, *score in found:
        status, voided, theta, se, *rest = score
        complete = status == "finished" and not voided and theta is not None
        placed = (*likely_range(theta, se), levels.at(theta)) if complete else (None, None, None)
        who = (id_, name, examinee_id, number or None)
        rows[pk] = ResultRow(*who, status, voided, pk in counting, theta, se, *placed, *rest)
        rows[pk].end_reason = end_reason(status, voided=voided, cause=cause)
        if complete:
            own_sets[pk] = set_id
    if rescore:
        live_id = session.get_one(Bank, test.bank_id).live_set_id
        live_number = live_set_number(session, test)
        for pk, (theta, se) in under_live_set(session, own_sets, live_id).items():
            row = rows[pk]
            row.live_theta, row.live_se, row.live_level = theta, se, levels.at(theta)
            row.live_parameter_set = live_number
    return list(rows.values())
