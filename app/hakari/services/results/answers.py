"""A test's answers with the time that each took: as a file, and the attempts worth a look."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Text, and_, cast, select
from sqlalchemy.orm import Session

from hakari.formats.questions.types import Export
from hakari.formats.responses.people import made_distinct
from hakari.formats.tables.cells import column_letter
from hakari.formats.tables.writing import SHEET_TYPES, SheetFormat, write_table
from hakari.irt.data import Responses
from hakari.irt.diagnostics.persons import PersonFit
from hakari.irt.diagnostics.unusual import speeds, unusual
from hakari.library.entries import parameters_of
from hakari.models import Attempt, Bank, BankItem, Examinee, Revision, Step, Test
from hakari.questions.item import Content
from hakari.reports.concerns import what_was_seen
from hakari.services.banks.parameter_sets import read_entries
from hakari.services.cache import Cache
from hakari.services.fields import person_label
from hakari.services.permissions import whose
from hakari.services.results.counting import made_at

# A large test is checked on its latest attempts, which have about this many answers.
_MOST_ANSWERS = 10_000
_HEADER = ["person", "group", "attempt", "item", "correct", "out_of", "option", "seconds"]


@dataclass(frozen=True)
class UnusualAttempt:
    """seen says what stood out, which can have many causes.

    speed is how many times as fast as the others it was, if that stood out.
    """

    attempt_id: str
    name: str
    speed: float | None
    unlikely_pattern: bool
    seen: list[str]


@dataclass(frozen=True)
class _Finding:
    attempt_pk: int
    speed: float | None
    is_unlikely: bool


_findings: Cache[list[_Finding]] = Cache(64)


def _timed(
    session: Session, among: ColumnElement[bool], *columns: Any
) -> Iterator[tuple[list[Any], float | None]]:
    """Each answer's attempt pk and columns, and the seconds since the one before or the start."""
    connection = session.connection()
    starts = dict(connection.execute(select(Attempt.pk, Attempt.started_at).where(among)).all())
    query = select(Step.answered_at, Step.attempt_pk, *columns).join(Attempt)
    query = query.where(among, Step.marks.is_not(None)).order_by(Step.attempt_pk, Step.position)
    before = None
    for rows in connection.execute(query.execution_options(yield_per=5000)).partitions():
        for at, *step in rows:
            since, before = starts.pop(step[0], before), at
            yield step, (at - since).total_seconds() if at and since else None


def export_answers(session: Session, test: Test, file_format: SheetFormat) -> Export:
    """A row for each answer, in the order given. Voided attempts are left out."""
    among = and_(made_at(test), Attempt.voided_at.is_(None))
    people = _people(session, test, among)
    of_bank = select(BankItem.pk, BankItem.code).filter_by(bank_id=test.bank_id)
    codes = dict(session.execute(of_bank).all())

    @cache
    def content(item_pk: int, revision: int) -> Content:
        stored = select(Revision.content).filter_by(item_pk=item_pk, number=revision)
        return Content.model_validate(session.scalar(stored))

    @lru_cache(4096)
    def option(item_pk: int, revision: int, shown: str, given: str | None) -> str | None:
        """Letters in the author's order, or else what was typed."""
        asked, answer = content(item_pk, revision), json.loads(given or "{}")
        asked = asked.variant(json.loads(shown)) if asked.variables else asked
        return ";".join(map(column_letter, sorted(asked.chosen(answer)))) or asked.typed(answer)

    # As text, since a single choice needs neither parsed.
    stored = Step.revision, cast(Step.shown, Text), cast(Step.answer, Text)
    steps = _timed(session, among, Step.item_pk, Step.marks, Step.max_marks, Step.chosen, *stored)
    rows = (
        (
            *people[pk],
            codes[item_pk],
            marks,
            most,
            option(item_pk, *rest) if chosen is None else column_letter(chosen),
            seconds and round(seconds, 1),
        )
        for (pk, item_pk, marks, most, chosen, *rest), seconds in steps
    )
    data = write_table(file_format, "answers", _HEADER, rows)
    return Export(data, SHEET_TYPES[file_format], file_format)


def _people(
    session: Session, test: Test, among: ColumnElement[bool]
) -> dict[int, tuple[str, str | None, int]]:
    """By attempt pk: a label that only its examinee has, their group, and which attempt it was."""
    query = select(Attempt.pk, Attempt.name, Attempt.name_key, Examinee)
    query = query.outerjoin(Examinee, Examinee.id == whose(Attempt, test.class_ids))
    labels: dict[str, str] = {}
    made: Counter[str] = Counter()
    found = {}
    for pk, name, key, student in session.execute(query.where(among).order_by(Attempt.pk)):
        person = student.id if student else f"guest {key}"
        labels.setdefault(person, person_label(name, student.student_number if student else None))
        made[person] += 1
        found[pk] = person, (student and student.group) or None, made[person]
    distinct = dict(zip(labels, made_distinct(list(labels.values())), strict=True))
    return {pk: (distinct[person], group, nth) for pk, (person, group, nth) in found.items()}


def unusual_attempts(session: Session, test: Test) -> list[UnusualAttempt]:
    """Among the finished attempts that the viewer may see, the most unusual first."""
    finished = made_at(test), Attempt.ended_at.is_not(None), Attempt.voided_at.is_(None)
    latest = select(Attempt.pk, Attempt.version).where(*finished).order_by(Attempt.pk.desc())
    versions = dict(session.execute(latest.limit(_MOST_ANSWERS // test.rules["length"])).all())
    set_id = session.execute(select(Bank.live_set_id).filter_by(id=test.bank_id)).scalar_one()
    key = test.id, set_id, hash(tuple(versions.items()))
    found = _findings.get(key, lambda: _find(session, list(versions), set_id)) if versions else []
    named = select(Attempt.pk, Attempt.id, Attempt.name, Examinee.student_number)
    named = named.outerjoin(Examinee).where(Attempt.pk.in_([one.attempt_pk for one in found]))
    people = {pk: (id_, person_label(*name)) for pk, id_, *name in session.execute(named)}
    return [
        UnusualAttempt(
            *people[one.attempt_pk],
            one.speed,
            one.is_unlikely,
            list(what_was_seen(one.speed, one.is_unlikely)),
        )
        for one in found
    ]


def _find(session: Session, attempt_pks: list[int], set_id: str) -> list[_Finding]:
    columns = Step.item_pk, Step.marks, Step.max_marks, Step.revision, Step.skipped
    steps = list(_timed(session, Attempt.pk.in_(attempt_pks), *columns))
    if not steps:
        return []
    seconds = np.array([seconds for _, seconds in steps], float)
    attempt_pk, item_pk, marks, max_marks, revision, skipped = np.array(
        [step for step, _ in steps], int
    ).T
    pks, person = np.unique(attempt_pk, return_inverse=True)
    item_pks, item = np.unique(item_pk, return_inverse=True)
    speed = speeds(Responses(person, item, marks, len(pks), len(item_pks)), seconds)

    # A pattern can be unlikely only on items whose difficulty is known, as they are now worded.
    live = read_entries(session, set_id)
    entries = [live[pk] for pk in item_pks.tolist()]
    is_guess, counts_from, most = np.array(
        [(one.provisional, one.counts_from, one.max_marks) for one in entries], int
    )[item].T
    known = (is_guess + skipped == 0) & (revision >= counts_from) & (max_marks == most)
    answers = Responses(person[known], item[known], marks[known], len(pks), len(item_pks))
    found = unusual(PersonFit(answers, parameters_of(entries)).pattern_z, speed)
    return [
        _Finding(
            int(pks[one]),
            float(speed.ratio[one]) if found.is_fast[one] else None,
            bool(found.is_unlikely[one]),
        )
        for one in found.ranked
    ]
