"""A row for each attempt: the class table, and its exports as files."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from datetime import datetime
from functools import cache, partial
from operator import attrgetter
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np
from pydantic_core import to_json
from sqlalchemy import ColumnElement, Row, Select, exists, or_, select, true
from sqlalchemy.orm import Session

from hakari.formats.questions.types import Export
from hakari.formats.tables.writing import SHEET_TYPES, write_table
from hakari.irt.adaptive.rules import passed
from hakari.messages import Message, translate
from hakari.models import Attempt, Bank, Examinee, FormerResult, ParameterSet, Test
from hakari.questions.characters import name_key
from hakari.services.paging import Page, Window
from hakari.services.permissions import whose
from hakari.services.results.counting import made_at, that_count
from hakari.services.results.scoring import under_live_set
from hakari.services.results.summary import Absentee, absentees
from hakari.services.tests.domains import by_grading, get_grading
from hakari.services.tests.levels import Grading, decimals_of, likely_range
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
    """score, from 0 to 100, is the share of the marks expected on all the questions that the test
    could ask. scaled is the result on the test's linear scale, if it has one. These, theta and se
    are the result so far, and are empty before the first answer.

    Only a finished attempt that is not voided has a level, 95% ranges and a pass or fail, and only
    such a one counts. low and high are the range of theta.
    corrected says that a corrected key has replaced the result that was first issued.
    provisional says that the difficulty of most of its questions was still a guess.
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
    score: float | None = None
    score_low: float | None = None
    score_high: float | None = None
    passed: bool | None = None
    marks: int = 0
    max_marks: int = 0
    scaled: float | None = None
    scaled_low: float | None = None
    scaled_high: float | None = None
    live_score: float | None = None
    live_scaled: float | None = None
    provisional: bool = False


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
    query = _row_query(test, now).where(Attempt.pk.in_(window.over(chosen).correlate(None)))
    found = session.connection().execute(query.order_by(*_ORDERS[order])).all()
    listed = Attempt.pk.in_([row.pk for row in found])
    return window.page(_rows(session, test, found, listed, rescore))


def results_among(
    session: Session, test: Test, among: ColumnElement[bool], now: datetime, *, rescore: bool
) -> list[ResultRow]:
    """Of the test's attempts that meet a condition, in the order of starting."""
    query = _row_query(test, now).where(made_at(test), among).order_by(Attempt.pk)
    return _rows(session, test, session.connection().execute(query).all(), among, rescore)


def result_row(session: Session, test: Test, attempt: Attempt, now: datetime) -> ResultRow:
    session.flush()
    return results_among(session, test, Attempt.pk == attempt.pk, now, rescore=True)[0]


def _live_set_number(session: Session, test: Test) -> int:
    live = select(ParameterSet.number).join(Bank, Bank.live_set_id == ParameterSet.id)
    return session.execute(live.where(Bank.id == test.bank_id)).scalar_one()


def _has_word(test: Test, word: str) -> ColumnElement[bool]:
    """A search word matches part of the name, or the whole student number."""
    numbered = select(Examinee.id).filter_by(student_number=word).correlate(None)
    return or_(
        Attempt.name_key.contains(name_key(word), autoescape=True),
        Attempt.name.icontains(word, autoescape=True),
        whose(Attempt, test.class_ids).in_(numbered),
    )


def _row_query(test: Test, now: datetime) -> Select[*tuple[Any, ...]]:
    return (
        select(
            Attempt.pk,
            Attempt.set_id,
            Attempt.domain_id,
            Attempt.marks,
            Attempt.max_marks,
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
            Attempt.provisional,
        )
        .join_from(Attempt, ParameterSet)
        .outerjoin(Examinee, Examinee.id == whose(Attempt, test.class_ids))
    )


def _rows(
    session: Session,
    test: Test,
    found: Sequence[Row[*tuple[Any, ...]]],
    among: ColumnElement[bool],
    rescore: bool,
) -> list[ResultRow]:
    connection = session.connection()
    counting = set(connection.scalars(that_count(test, among)).all())
    rows, scored, curve_ids = {}, [], {}
    for pk, set_id, domain_id, marks, most, cause, id_, name, examinee_id, number, *result in found:
        status, voided, theta, se, *rest, provisional = result
        who, unplaced = (id_, name, examinee_id, number or None), (None, None, None)
        rows[pk] = row = ResultRow(
            *who, status, voided, pk in counting, theta, se, *unplaced, *rest
        )
        row.marks, row.max_marks, row.provisional = marks, most, provisional
        row.end_reason = end_reason(status, voided=voided, cause=cause)
        if theta is not None:
            scored.append(row)
            curve_ids[pk] = set_id, domain_id
    for grading, places in by_grading(connection, test, curve_ids.values()):
        _grade(grading, [scored[place] for place in places])
    if rescore:
        live_id = session.get_one(Bank, test.bank_id).live_set_id
        live_number = _live_set_number(session, test)
        own_sets = {pk: set_id for pk, (set_id, _) in curve_ids.items() if rows[pk].level}
        for pk, (theta, se) in under_live_set(session, own_sets, live_id).items():
            row, live = rows[pk], get_grading(connection, test, live_id, curve_ids[pk][1])
            row.live_theta, row.live_se, row.live_level = theta, se, live.levels.at(theta)
            row.live_score, row.live_parameter_set = float(live.scale.curve.at(theta)), live_number
            row.live_scaled = live.scale.at(theta) if test.scale else None
    return list(rows.values())


def _grade(grading: Grading, rows: list[ResultRow]) -> None:
    """Fill in what follows from theta and se. The look-ups are done for all the rows at once."""
    thetas, ses = np.array([row.theta for row in rows]), np.array([row.se for row in rows])
    arrays = (thetas, *likely_range(thetas, ses), *grading.scores(thetas, ses))
    columns = ([None] * len(rows) if one is None else one.tolist() for one in arrays)
    for row, theta, low, high, *scores in zip(rows, *columns, strict=True):
        row.score, score_low, score_high, row.scaled, scaled_low, scaled_high = scores
        if row.status == "finished" and not row.voided:
            row.low, row.high, row.score_low, row.score_high = low, high, score_low, score_high
            row.scaled_low, row.scaled_high = scaled_low, scaled_high
            row.level, row.passed = grading.levels.at(theta), passed(theta, grading.pass_theta)


Format = Literal["json", "csv", "xlsx"]
Columns = dict[str, list[Any]]

_FIELDS = [field.name for field in fields(ResultRow)]
_TIMES = ("started_at", "ended_at")
_TRANSLATED = ("status", "counts", "corrected", "provisional", "level", "live_level", "passed")
_SO_FAR = ("theta", "se", "score", "scaled")
# Each column of scores, and the one that takes its place on a linear scale.
_SCALED = {
    "score": "scaled",
    "score_low": "scaled_low",
    "score_high": "scaled_high",
    "live_score": "live_scaled",
}
_DECISIONS = {True: Message("Passed"), False: Message("Not passed"), None: None}
_YES, _NOT_TAKEN, _DOES_NOT_COUNT = Message("Yes"), Message("Not taken"), Message("Does not count")
_STATES = {
    None: Message("Under way"),
    "completed": Message("Finished"),
    "time": Message("Incomplete: time ran out"),
    "closing": Message("Incomplete: the test closed"),
    "voiding": Message("Voided"),
}


def export_results(
    session: Session,
    test: Test,
    file_format: Format,
    now: datetime,
    *,
    rescore: bool,
    readable: bool = False,
    gettext: Callable[[str], str] = str,
) -> Export:
    """readable gives a class list for people, not a table for programs. Times are local."""
    rows = results_among(session, test, true(), now, rescore=rescore)
    if file_format == "json":
        return Export(to_json({"data": rows, "next": None}), "application/json", "json")
    zone, say = ZoneInfo(test.time_zone), cache(partial(translate, gettext=gettext))
    columns: Columns = {name: list(map(attrgetter(name), rows)) for name in _FIELDS}
    for name in _TIMES:
        local = (time and time.astimezone(zone).replace(microsecond=0) for time in columns[name])
        # Spreadsheets read a time with an offset as text.
        columns[name] = (
            [time and time.replace(tzinfo=None) for time in local] if readable else list(local)
        )
    for index, row in enumerate(rows):
        if row.voided:
            columns["status"][index] = "voided"
        # Or a column's average would take in voided scores and, in a readable file, partial ones.
        if row.voided or (readable and row.level is None):
            for name in _SO_FAR:
                columns[name][index] = None
    headings = {name: name for name in _FIELDS if test.scale or name not in _SCALED.values()}
    if readable:
        columns = _class_list(columns | _as_shown(test, columns), absentees(session, test))
        headings = _headings(test, any(row.max_marks > row.answered for row in rows))
    names = [name for name in headings if rescore or not name.startswith("live_")]
    cells = (map(say, columns[name]) if name in _TRANSLATED else columns[name] for name in names)
    header = [say(headings[name]) for name in names]
    data = write_table(file_format, "Results", header, zip(*cells, strict=True))
    return Export(data, SHEET_TYPES[file_format], file_format)


def _as_shown(test: Test, columns: Columns) -> Columns:
    """The scores as pages show them, since a pass mark applies to the rounded number."""
    decimals = decimals_of(test.scale) or None
    return {
        name: [
            None if score is None else round(score, decimals)
            for score in columns[scaled if test.scale else name]
        ]
        for name, scaled in _SCALED.items()
    }


def _class_list(columns: Columns, absent: list[Absentee]) -> Columns:
    """Everyone by name, in the words of the results page."""
    states = zip(columns["status"], columns["end_reason"], columns["counts"], strict=True)
    worded = columns | {"status": [_state(*one) for one in states]}
    worded["passed"] = [_DECISIONS[value] for value in columns["passed"]]
    for name in ("counts", "corrected", "provisional"):
        worded[name] = [_YES if value else None for value in columns[name]]
    missing = [asdict(one) | {"status": _NOT_TAKEN} for one in absent]
    whole = {name: cells + [one.get(name) for one in missing] for name, cells in worded.items()}
    people = zip(whole["examinee"], whole["student_number"], strict=True)
    keys = [(name_key(str(name)), number or "") for name, number in people]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return {name: [cells[index] for index in order] for name, cells in whole.items()}


def _state(status: str, reason: str | None, counts: bool) -> Message:
    return _DOES_NOT_COUNT if status == "finished" and not counts else _STATES[reason]


def _headings(test: Test, several_marks: bool) -> dict[str, str]:
    zone, has_pass_mark = test.time_zone, test.rules.get("pass_theta") is not None
    return {
        "examinee": Message("Examinee"),
        "student_number": Message("Student number"),
        "status": Message("Status"),
        "counts": Message("Counts"),
        "score": Message("Score"),
        "score_low": Message("Likely from"),
        "score_high": Message("Likely up to"),
        **({"passed": Message("Pass or fail")} if has_pass_mark else {}),
        "level": Message("Level"),
        "live_score": Message("Score now"),
        "live_level": Message("Level now"),
        **({"marks": Message("Marks"), "max_marks": Message("Out of")} if several_marks else {}),
        "correct": Message("Right answers"),
        "answered": Message("Questions answered"),
        "started_at": Message("Started ({zone})", zone=zone),
        "ended_at": Message("Ended ({zone})", zone=zone),
        "corrected": Message("Corrected"),
        "provisional": Message("Provisional"),
        "theta": Message("Ability θ"),
        "se": Message("Standard error"),
        "live_theta": Message("θ now"),
        "live_se": Message("Standard error now"),
        "parameter_set": Message("Set"),
    }
