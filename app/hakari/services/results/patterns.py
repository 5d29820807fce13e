"""A test's answers as a whole: the data behind its figures, and its results by topic."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.irt.data import RANGE_Z, Floats, Responses
from hakari.irt.diagnostics import cell_probability
from hakari.irt.models.logistic import Parameters
from hakari.models import Attempt, Bank, BankItem, Test
from hakari.questions.characters import sort_key
from hakari.services.results.counting import summarised
from hakari.services.results.scoring import load_steps, values_in

# More would show nothing new in a figure, and would slow the page.
MOST_ANSWERS = 15_000


@dataclass(frozen=True)
class TopicResult:
    """expected is the number right that these examinees' abilities and these questions predict.

    Abilities are pulled toward 0, so a weak class falls short of that in every topic. The verdict
    rests on expected_from_total, which shares out each examinee's own number right.
    """

    topic: str
    examinees: int
    answers: int
    right: int
    expected: float
    expected_from_total: float
    verdict: Literal["weaker", "as_expected", "stronger"]


@dataclass(frozen=True, eq=False)
class Patterns:
    """The scored answers of the attempts that count: all of them, or the latest if sampled.

    theta is (n_attempts,), b is (n_items,), and paths is (n_attempts, longest), padded with NaN.
    """

    responses: Responses
    theta: Floats
    b: Floats
    paths: Floats
    topics: list[TopicResult]
    sampled: bool


def get_patterns(session: Session, test: Test) -> Patterns:
    most = MOST_ANSWERS // test.rules["length"]
    summary = summarised(session, test)
    latest = select(Attempt.pk).where(summary.attempts).order_by(Attempt.pk.desc())
    pks = list(session.scalars(latest.limit(most + 1)))
    steps = load_steps(session, pks[:most])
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

    set_id = test.pinned_set_id or session.get_one(Bank, test.bank_id).live_set_id
    parameters = Parameters(*values_in(session, set_id, item_pks)[1:])
    asked = select(BankItem.topic).where(BankItem.pk.in_(item_pks.tolist())).order_by(BankItem.pk)
    chance = cell_probability(responses, parameters, theta)
    topics = _by_topic(responses, list(session.scalars(asked)), chance)
    sampled = summary.sampled or len(pks) > most
    return Patterns(responses, theta, parameters.b, paths, topics, sampled)


def _by_topic(responses: Responses, topic_of_item: list[str], chance: Floats) -> list[TopicResult]:
    names, index = np.unique(topic_of_item, return_inverse=True)
    topic = index[responses.item]
    answers, right, expected = (
        np.bincount(topic, weights, len(names)) for weights in (None, responses.marks, chance)
    )
    # A cell is one examinee's answers in one topic. Given their total, it takes a share of their
    # surplus that is its share of the variance.
    met, cell = np.unique(responses.person * len(names) + topic, return_inverse=True)
    person, topic_of_cell = np.divmod(met, max(len(names), 1))
    spread = np.bincount(cell, chance * (1 - chance)).clip(1e-12)
    share = spread / np.bincount(person, spread)[person]
    surplus = np.bincount(responses.person, responses.marks - chance)[person]
    examinees, owed, variance = (
        np.bincount(topic_of_cell, weights, len(names))
        for weights in (None, share * surplus, spread * (1 - share))
    )
    from_total = (expected + owed).clip(0, answers)
    # Half an answer allows for whole counts, which matters where there are few.
    gap, noise = right - from_total, RANGE_Z * np.sqrt(variance) + 0.5
    found = [
        TopicResult(
            name,
            int(examinees[i]),
            int(answers[i]),
            int(right[i]),
            float(expected[i]),
            float(from_total[i]),
            "stronger" if gap[i] > noise[i] else "weaker" if gap[i] < -noise[i] else "as_expected",
        )
        for i, name in enumerate(names.tolist())
    ]
    return sorted(found, key=lambda one: sort_key(one.topic))
