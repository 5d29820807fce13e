"""A student's stronger and weaker topics, allowing for how hard their questions were."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.irt.data import RANGE_Z, D, Floats, Ints
from hakari.irt.models.parameters import Parameters
from hakari.library.entries import parameters_of
from hakari.models import Bank, BankItem
from hakari.services.results.scoring import entries_in, load_scored

_FEWEST_ANSWERS = 4


@dataclass(frozen=True)
class Topic:
    """verdict compares it with the student's other topics, and is None if the answers cannot."""

    name: str
    answers: int
    marks: int
    max_marks: int
    verdict: Literal["weaker", "stronger"] | None


class Cells(NamedTuple):
    """A cell is one person's answers in one topic. of_answer is (n_answers,), the rest (n_cells,).

    A person's residual (marks less expected marks) is shared among their cells in proportion to
    each cell's variance. variance is that of a cell's own residual less its share.
    """

    of_answer: Ints
    person: Ints
    topic: Ints
    residual_share: Floats
    variance: Floats


def topic_cells(person: Ints, topic: Ints, residual: Floats, variance: Floats) -> Cells:
    """The arguments are (n_answers,)."""
    n_topics = int(topic.max(initial=0)) + 1
    met, cell = np.unique(person * n_topics + topic, return_inverse=True)
    whose, topic_of_cell = np.divmod(met, n_topics)
    spread = np.bincount(cell, variance).clip(1e-12)
    share = spread / np.bincount(whose, spread)[whose]
    total = np.bincount(person, residual)[whose]
    return Cells(cell, whose, topic_of_cell, share * total, spread * (1 - share))


def predicted_marks(items: Parameters, theta: Floats, max_marks: Ints) -> tuple[Floats, Floats]:
    """The mean and variance of each answer's marks, out of the maximum that it had."""
    share = items.probability(theta)
    of_steps = items.information(theta) / (D * items.a * items.max_marks) ** 2
    variance = np.where(items.max_marks > 1, of_steps, share * (1 - share))
    return share * max_marks, variance * max_marks**2


def topics_by_student(
    session: Session, bank_id: str, attempts: Mapping[int, tuple[int, float]]
) -> defaultdict[int, list[Topic]]:
    """Weakest first. attempts gives, by pk, the student's number and their θ at the time."""
    steps, found = load_scored(session, list(attempts)), defaultdict[int, list[Topic]](list)
    if not len(steps.person):
        return found
    entries = entries_in(session, session.get_one(Bank, bank_id).live_set_id)
    named = select(BankItem.pk, BankItem.topic).filter_by(bank_id=bank_id)
    topic_of = dict(session.execute(named).all())
    pks, item = np.unique(steps.item_pk, return_inverse=True)
    names, topic = np.unique([topic_of[pk] for pk in pks.tolist()], return_inverse=True)
    student, theta = np.array([attempts[pk] for pk in steps.attempt_pks])[steps.person].T
    asked = parameters_of([entries[pk] for pk in pks.tolist()])[item]
    mean, variance = predicted_marks(asked, theta, steps.max_marks)
    cells = topic_cells(student.astype(int), topic[item], steps.marks - mean, variance)
    answers, marks, most, expected = (
        np.bincount(cells.of_answer, weights)
        for weights in (None, steps.marks, steps.max_marks, mean)
    )
    gap = (marks - expected - cells.residual_share) / np.sqrt(cells.variance + 1e-6)
    clear = (np.abs(gap) > RANGE_Z) & (answers >= _FEWEST_ANSWERS)
    for cell in np.argsort(gap, kind="stable").tolist():
        if name := str(names[cells.topic[cell]]):
            counts = int(answers[cell]), int(marks[cell]), int(most[cell])
            found[int(cells.person[cell])].append(
                Topic(
                    name,
                    *counts,
                    ("weaker" if gap[cell] < 0 else "stronger") if clear[cell] else None,
                )
            )
    return found
