"""What an examinee should study after a test, told without giving away more than its feedback."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from hakari.services.attempts.caches import Selection, get_selection_within
from hakari.services.attempts.state import AttemptState

_TOPICS = 3
_MASTERED = 0.8  # of a topic's marks
_THETA_STEP = 1 / 16  # far inside a result's error, and examinees can then share the work


@dataclass(frozen=True)
class StudyTopic:
    """positions are the questions at which marks were lost, once the review shows that."""

    topic: str
    positions: list[int]


def what_to_study(
    connection: Connection, state: AttemptState, *, reviewed: bool
) -> list[StudyTopic]:
    """Without the review, naming where marks were lost would tell which answers were wrong.

    So the topics then follow from the score alone: those in which it predicts the fewest marks.
    """
    lost = [one for one in state.steps if one.scored and one.answer is not None and not one.correct]
    if not lost:
        return []
    selection = get_selection_within(
        connection, state.test, state.bank_stamp, state.set_id, state.domain_id
    )
    bank_pool, pool = selection.bank_pool, selection.bank_pool.pool
    names = {label: name for name, label in bank_pool.index_of_topic.items() if name}
    missed = defaultdict[int, list[int]](list)
    if reviewed:
        for step in lost:
            missed[int(pool.topic[bank_pool.index_of_pk[step.item_pk]])].append(step.position)
        order = sorted(missed, key=lambda label: -len(missed[label]))
    else:
        theta = round((state.steps[-1].theta or 0.0) / _THETA_STEP) * _THETA_STEP
        if theta not in selection.weak_topics:
            selection.weak_topics[theta] = _weak_topics(selection, theta)
        order = selection.weak_topics[theta]
    return [StudyTopic(names[label], missed[label]) for label in order if label in names][:_TOPICS]


def _weak_topics(selection: Selection, theta: float) -> list[int]:
    """Their labels, the weakest first."""
    bank_pool, pool = selection.bank_pool, selection.bank_pool.pool
    items = np.array([bank_pool.index_of_pk[pk] for pk in selection.domain], int)
    labels, topic = np.unique(pool.topic[items], return_inverse=True)
    expected = pool.parameters[items].probability(np.full(len(items), theta))
    share = np.bincount(topic, expected) / np.bincount(topic)
    return [int(labels[at]) for at in np.argsort(share) if share[at] < _MASTERED]
