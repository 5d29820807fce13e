"""Marking an item's stored answers by another key, and the scores that follow."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Text, and_, cast, insert, literal, select, update
from sqlalchemy.orm import Session

from hakari.db.prepared import Prepared
from hakari.messages import Message
from hakari.models import Attempt, FormerResult, ImportedAnswers, Step
from hakari.questions.item import Content
from hakari.services.attempts.answering import STORE_SCORE, STORE_STEP
from hakari.services.attempts.watching import watch
from hakari.services.results.scoring import in_batches, load_steps, score_steps
from hakari.services.tests.timing import status_column

_STORE_STEP, _STORE_SCORE = Prepared(STORE_STEP), Prepared(STORE_SCORE)


class Mark(NamedTuple):
    marks: int
    max_marks: int

    @property
    def is_full(self) -> bool:
        return self.marks == self.max_marks

    @property
    def share(self) -> float:
        return self.marks / self.max_marks


class Remarked(NamedTuple):
    """One attempt's answer to the item. correct and theta are the attempt's, by the old key."""

    attempt_pk: int
    set_id: str
    preview: bool
    correct: int
    theta: float | None
    revision: int
    counted: bool
    old: Mark
    new: Mark


@dataclass(frozen=True)
class Rescored:
    """The new values of the steps and attempts that change, as columns for their statements."""

    steps: dict[str, list[Any]]
    attempts: dict[str, list[Any]]

    def scores(self) -> dict[int, tuple[int, float]]:
        """The number right and θ, by attempt pk."""
        pks, correct, theta = (self.attempts[name] for name in ("of_attempt", "correct", "theta"))
        return dict(zip(pks, zip(correct, theta, strict=True), strict=True))


class NewMarks(NamedTuple):
    """The answers to an item's revisions are to be marked by key, which is in revision `by`."""

    item_pk: int
    code: str
    key: Content
    by: int
    revisions: list[int]

    def unmarked(self) -> ColumnElement[bool]:
        """Those of the item's steps that still go by an earlier key."""
        earlier = [number for number in self.revisions if number != self.by]
        return and_(Step.revision.in_(earlier), Step.key_revision.is_distinct_from(self.by))


def mark_attempts(
    session: Session, new: NewMarks, pks: Sequence[int], now: datetime
) -> list[Remarked]:
    """Reviews then show the new key, and a question that is on a screen will be marked by it."""
    # With + 0 SQLite finds the steps by their attempts, and does not go through all the item's.
    among = and_(Step.attempt_pk.in_(pks), Step.item_pk + 0 == new.item_pk)
    answers = mark_again(session, new.revisions, new.key, among)
    reason = Message('The key of "{code}" was corrected.', code=new.code)
    store(session, rescore(session, new.item_pk, answers), reason=reason, now=now)
    pointing = update(Step).where(new.unmarked(), among).values(key_revision=new.by)
    session.connection().execute(pointing)
    return answers


def mark_again(
    session: Session, revisions: Sequence[int], key: Content, *where: ColumnElement[bool]
) -> list[Remarked]:
    """The answers to these revisions, in some steps of one item. Nothing is stored."""

    @cache  # by the JSON's text, as many give the same answer
    def mark(shown: str, answer: str) -> Mark:
        return Mark(key.mark(json.loads(shown), json.loads(answer)), key.max_marks)

    query = (
        select(
            Attempt.pk,
            Attempt.set_id,
            Attempt.preview,
            Attempt.correct,
            Attempt.theta,
            Step.revision,
            Step.counted,
            Step.marks,
            Step.max_marks,
            cast(Step.shown, Text),
            cast(Step.answer, Text),
        )
        .join_from(Step, Attempt)
        .where(Step.revision.in_(revisions), Step.marks.is_not(None))
    )
    rows = session.connection().execute(query.where(*where)).all()
    return [Remarked._make((*row[:-4], Mark._make(row[-4:-2]), mark(*row[-2:]))) for row in rows]


def changing(answers: Sequence[Remarked]) -> list[Remarked]:
    return [answer for answer in answers if answer.new != answer.old]


def rescore(session: Session, item_pk: int, answers: Sequence[Remarked]) -> Rescored:
    """Each attempt stays on its own parameter set, and keeps the questions that it was asked."""
    changed = sorted(changing(answers))
    own_sets = {answer.attempt_pk: answer.set_id for answer in changed}
    steps = load_steps(session, list(own_sets))
    remarked = steps.item_pk == item_pk
    steps.marks[remarked] = [answer.new.marks for answer in changed]
    steps.max_marks[remarked] = [answer.new.max_marks for answer in changed]
    path = score_steps(session, steps, own_sets)

    moved = steps.scored[remarked]  # an unscored question moves no score
    later = steps.position > steps.position[remarked][steps.person]
    stale = remarked | (moved[steps.person] & later)
    pks, final = np.array(steps.attempt_pks, int), steps.final(path)
    rescored = pks[moved].tolist()
    return Rescored(
        steps={
            "of_attempt": pks[steps.person[stale]].tolist(),
            "at_position": steps.position[stale].tolist(),
            "marks": steps.marks[stale].tolist(),
            "max_marks": steps.max_marks[stale].tolist(),
            "theta": path.theta[stale].tolist(),
            "se": path.se[stale].tolist(),
        },
        attempts={
            "of_attempt": rescored,
            "correct": steps.total(steps.marks == steps.max_marks)[moved].tolist(),
            "marks": steps.total(steps.marks)[moved].tolist(),
            "max_marks": steps.total(steps.max_marks)[moved].tolist(),
            "theta": [final[pk][0] for pk in rescored],
            "se": [final[pk][1] for pk in rescored],
        },
    )


def store(session: Session, rescored: Rescored, *, reason: Message, now: datetime) -> None:
    """The old result stays on record. An attempt under way has not been issued one."""
    connection, former = session.connection(), FormerResult.__table__.c
    score = ("correct", "marks", "max_marks", "theta", "se")
    issued = select(
        Attempt.pk,
        *(Attempt.__table__.c[name] for name in score),
        literal(reason, former.reason.type),
        literal(now, former.replaced_at.type),
    ).where(status_column(now) != "active")
    names = ["attempt_pk", *score, "reason", "replaced_at"]
    for batch in in_batches(rescored.attempts["of_attempt"]):
        connection.execute(
            insert(FormerResult).from_select(names, issued.where(Attempt.pk.in_(batch)))
        )
        watch(connection, Attempt.pk.in_(batch))
    _STORE_STEP.run_many(connection, **rescored.steps)
    _STORE_SCORE.run_many(connection, **rescored.attempts)


def mark_imported(column: ImportedAnswers, key: Content) -> bytes | None:
    """The column's new marks, or None if its file does not say what was chosen."""
    chosen, marks = np.frombuffer(column.chosen, "i1"), np.frombuffer(column.marks, "i1")
    known = chosen >= 0
    # Among single choices, a wrong answer with no option was a blank: wrong by any key.
    only_blanks = key.single_choice and known.any() and not marks[~known].any()
    if not (known.all() or only_blanks):
        return None
    # The last entry is for −1, no option.
    by_option = [*map(key.mark_option, range(len(key.option_texts))), 0]
    return bytes(np.array(by_option, "i1")[chosen])
