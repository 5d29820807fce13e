"""A test's scored answers as arrays, for its figures and its results by topic."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.irt.data import RANGE_Z, Floats, Ints, Responses
from hakari.library.entries import parameters_of
from hakari.models import Attempt, Bank, BankItem, Test
from hakari.questions.characters import sort_key
from hakari.services.banks.parameter_sets import read_entries
from hakari.services.results.counting import counted_attempts
from hakari.services.results.scoring import load_steps
from hakari.services.results.topics import predicted_marks, topic_cells
from hakari.services.tests.domains import by_grading

# More would show nothing new in a figure, and would slow the page.
MOST_ANSWERS = 15_000


@dataclass(frozen=True)
class TopicResult:
    """expected is the marks that these examinees' abilities and these questions predict.

    Abilities are pulled toward 0, so a weak class falls short of that in every topic. The verdict
    rests on expected_from_total, which shares out each examinee's own marks. right counts the
    answers with full marks.
    """

    topic: str
    examinees: int
    answers: int
    right: int
    marks: int
    max_marks: int
    expected: float
    expected_from_total: float
    verdict: Literal["weaker", "as_expected", "stronger"]


@dataclass(frozen=True, eq=False)
class Patterns:
    """The scored answers of the attempts that count: all of them, or the latest if sampled.

    theta is (n_attempts,), b is (n_items,), and paths is (n_attempts, longest), padded with NaN.
    scores is theta as pages show it, and max_marks is (n_answers,).
    """

    attempt_pks: list[int]
    responses: Responses
    max_marks: Ints
    theta: Floats
    b: Floats
    paths: Floats
    scores: Floats
    topics: list[TopicResult]
    sampled: bool


def get_patterns(session: Session, test: Test) -> Patterns:
    most = MOST_ANSWERS // test.rules["length"]
    counted = counted_attempts(session, test)
    query = select(Attempt.pk, Attempt.set_id, Attempt.domain_id).where(counted.attempts)
    latest = session.execute(query.order_by(Attempt.pk.desc()).limit(most + 1)).all()
    drawn = sorted(latest[:most])
    pks = [row.pk for row in drawn]
    steps = load_steps(session, pks)
    _, first, person, lengths = np.unique(
        steps.person[steps.scored], return_index=True, return_inverse=True, return_counts=True
    )
    item_pks, item = np.unique(steps.item_pk[steps.scored], return_inverse=True)
    marks = steps.marks[steps.scored].astype(np.int8)
    responses = Responses(person, item, marks, len(first), len(item_pks))

    running = steps.theta[steps.scored]
    theta = running[first + lengths - 1]
    paths = np.full((len(first), lengths.max(initial=0)), np.nan)
    paths[person, np.arange(len(person)) - first[person]] = running
    scores = np.empty_like(theta)
    for grading, places in by_grading(session.connection(), test, (row[1:] for row in drawn)):
        scores[places] = grading.scale.at(theta[places])

    set_id = test.pinned_set_id or session.get_one(Bank, test.bank_id).live_set_id
    entries = read_entries(session, set_id)
    parameters = parameters_of([entries[pk] for pk in item_pks.tolist()])
    asked = select(BankItem.topic).where(BankItem.pk.in_(item_pks.tolist())).order_by(BankItem.pk)
    out_of = steps.max_marks[steps.scored]
    predicted = predicted_marks(parameters[item], theta[person], out_of)
    topics = _by_topic(responses, out_of, list(session.scalars(asked)), *predicted)
    sampled = counted.sampled or len(latest) > most
    return Patterns(pks, responses, out_of, theta, parameters.b, paths, scores, topics, sampled)


def _by_topic(
    responses: Responses, max_marks: Ints, topic_of_item: list[str], mean: Floats, variances: Floats
) -> list[TopicResult]:
    names, index = np.unique(topic_of_item, return_inverse=True)
    topic = index[responses.item]
    answers, right, marks, most, expected = (
        np.bincount(topic, weights, len(names))
        for weights in (None, responses.marks == max_marks, responses.marks, max_marks, mean)
    )
    cells = topic_cells(responses.person, topic, responses.marks - mean, variances)
    examinees, residual_share, variance = (
        np.bincount(cells.topic, weights, len(names))
        for weights in (None, cells.residual_share, cells.variance)
    )
    from_total = (expected + residual_share).clip(0, most)
    # The half is a continuity correction, which matters for few answers.
    gap, noise = marks - from_total, RANGE_Z * np.sqrt(variance) + 0.5
    found = [
        TopicResult(
            name,
            int(examinees[i]),
            int(answers[i]),
            int(right[i]),
            int(marks[i]),
            int(most[i]),
            float(expected[i]),
            float(from_total[i]),
            "stronger" if gap[i] > noise[i] else "weaker" if gap[i] < -noise[i] else "as_expected",
        )
        for i, name in enumerate(names.tolist())
    ]
    return sorted(found, key=lambda one: sort_key(one.topic))
