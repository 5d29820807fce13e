"""Marking an item's stored raw answers by another key, and the scores that follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, insert, literal, select
from sqlalchemy.orm import Session

from app.messages import Message
from app.models import Attempt, FormerResult, ImportedAnswers, Step
from app.questions.item import Content
from app.questions.marking import Answer, mark
from app.services.attempts.answering import STORE_SCORE, STORE_STEP
from app.services.attempts.state import unpack_answer
from app.services.attempts.timing import status_column
from app.services.results.scoring import in_batches, load_marks, score_marks


class Given(NamedTuple):
    """One attempt's answer to the item."""

    attempt_pk: int
    set_id: str
    test_id: str
    preview: bool
    revision: int
    counted: bool
    was_right: bool
    is_right: bool


@dataclass(frozen=True)
class Rescored:
    """The new values of the steps and attempts that change, as rows for their statements."""

    steps: list[dict[str, Any]]
    attempts: list[dict[str, Any]]


def mark_again(
    session: Session,
    item_pk: int,
    revisions: Sequence[int],
    key: Content,
    *where: ColumnElement[bool],
) -> list[Given]:
    """The answers to these revisions, newest first. Nothing is stored."""

    @cache
    def is_right(choice: int | None, text: str | None) -> bool:
        return mark(key, unpack_answer(choice, text))

    query = (
        select(
            Attempt.pk,
            Attempt.set_id,
            Attempt.test_id,
            Attempt.preview,
            Step.revision,
            Step.counted,
            Step.correct,
            Step.choice,
            Step.text,
        )
        .join_from(Step, Attempt)
        .where(Step.item_pk == item_pk, Step.revision.in_(revisions), Step.correct.is_not(None))
    )
    rows = session.connection().execute(query.where(*where)).all()
    return sorted((Given._make((*row[:7], is_right(*row[7:]))) for row in rows), reverse=True)


def changing(answers: Sequence[Given]) -> list[Given]:
    return [given for given in answers if given.is_right != given.was_right]


def rescore(session: Session, item_pk: int, changed: Sequence[Given]) -> Rescored:
    """Each attempt stays on its own parameter set, and keeps the questions that it was asked."""
    own_sets = {given.attempt_pk: given.set_id for given in changed}
    marks = load_marks(session, list(own_sets))
    flipped = marks.item_pk == item_pk
    marks = replace(marks, correct=marks.correct ^ flipped)
    path = score_marks(session, marks, own_sets)

    place = np.zeros(len(own_sets), int)
    place[marks.person[flipped]] = marks.position[flipped]
    moved = marks.count(flipped) > 0  # not by an unscored question
    stale = flipped | (moved[marks.person] & (marks.position > place[marks.person]))
    pks = np.array(marks.attempt_pks, int)
    columns = (pks[marks.person], marks.position, marks.correct, path.theta, path.se)
    steps = [
        {"of_attempt": pk, "at_position": position, "correct": right, "theta": theta, "se": se}
        for pk, position, right, theta, se in zip(
            *(c[stale].tolist() for c in columns), strict=True
        )
    ]
    final, correct = marks.final(path), marks.count(marks.correct)
    attempts = [
        {"of_attempt": pk, "correct": right, "theta": final[pk][0], "se": final[pk][1]}
        for pk, right in zip(pks[moved].tolist(), correct[moved].tolist(), strict=True)
    ]
    return Rescored(steps, attempts)


def store(session: Session, rescored: Rescored, *, reason: Message, now: datetime) -> None:
    """The old result stays on record. An attempt under way has not been issued one."""
    connection, former = session.connection(), FormerResult.__table__.c
    issued = select(
        Attempt.pk,
        Attempt.correct,
        Attempt.theta,
        Attempt.se,
        literal(reason, former.reason.type),
        literal(now, former.replaced_at.type),
    ).where(status_column(now) != "active")
    names = ["attempt_pk", "correct", "theta", "se", "reason", "replaced_at"]
    for batch in in_batches([row["of_attempt"] for row in rescored.attempts]):
        connection.execute(
            insert(FormerResult).from_select(names, issued.where(Attempt.pk.in_(batch)))
        )
    for statement, rows in ((STORE_STEP, rescored.steps), (STORE_SCORE, rescored.attempts)):
        if rows:
            connection.execute(statement, rows)


def mark_imported(column: ImportedAnswers, key: Content) -> bytes | None:
    """The column's new marks, or None if its file does not say what was chosen."""
    chosen, marks = np.frombuffer(column.chosen, "i1"), np.frombuffer(column.marks, "i1")
    known = chosen >= 0
    # Among single choices, a wrong answer with no option was a blank: wrong by any key.
    only_blanks = key.kind == "choice" and known.any() and not marks[~known].any()
    if not (known.all() or only_blanks):
        return None
    right = [mark(key, Answer(choice=(index,))) for index in range(len(key.options))]
    return np.isin(chosen, np.flatnonzero(right)).astype("i1").tobytes()
