"""Scoring stored marks again, for many attempts at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from operator import attrgetter

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.irt.data import Bools, Floats, Ints, Responses
from hakari.irt.models.logistic import Parameters
from hakari.irt.scoring import SKIPPED, Abilities, Adjustments, score_paths
from hakari.models import Step
from hakari.services.banks.parameter_sets import read_entries
from hakari.services.cache import Cache

# Both databases limit the values in one statement.
_BATCH_SIZE = 10_000

_VALUES = ("counts_from", "a", "b", "c", *(field.name for field in fields(Adjustments)))
_tables: Cache[Floats] = Cache(64)


@dataclass(frozen=True, eq=False)
class AnsweredSteps:
    """The answered steps of some attempts, in order. person indexes attempt_pks, which is sorted.

    The other arrays are (n_answers,), and theta is as it is stored.
    """

    attempt_pks: list[int]
    person: Ints
    position: Ints
    item_pk: Ints
    revision: Ints
    scored: Bools
    skipped: Bools
    marks: Ints
    max_marks: Ints
    theta: Floats

    def total(self, values: Ints | Bools) -> Ints:
        """Each attempt's sum of these values, over its scored answers."""
        return np.bincount(self.person, values * self.scored, len(self.attempt_pks)).astype(int)

    def final(self, path: Abilities) -> dict[int, tuple[float, float]]:
        """θ and se by attempt pk, for the attempts with a scored answer."""
        pks = np.array(self.attempt_pks, int)[self.person[self.scored]].tolist()
        scores = zip(path.theta[self.scored].tolist(), path.se[self.scored].tolist(), strict=True)
        return dict(zip(pks, scores, strict=True))


def in_batches(pks: Sequence[int]) -> Iterator[Sequence[int]]:
    return (pks[first : first + _BATCH_SIZE] for first in range(0, len(pks), _BATCH_SIZE))


def load_steps(session: Session, attempt_pks: Sequence[int]) -> AnsweredSteps:
    pks = sorted(attempt_pks)
    step = Step.__table__.c
    names = ("attempt_pk", "position", "item_pk", "revision", "scored", "marks", "max_marks")
    columns = (*(step[name] for name in names), Step.skipped, step.theta)
    answered = (
        select(*columns).where(step.marks.is_not(None)).order_by(step.attempt_pk, step.position)
    )
    rows = chain.from_iterable(
        session.connection().execute(answered.where(step.attempt_pk.in_(batch))).all()
        for batch in in_batches(pks)
    )
    table = np.fromiter(chain.from_iterable(rows), float).reshape(-1, len(columns)).T
    attempt_pk, position, item_pk, revision, scored, marks, most, skipped = table[:-1].astype(int)
    person: Ints = np.searchsorted(np.array(pks, int), np.asarray(attempt_pk))
    return AnsweredSteps(
        pks, person, position, item_pk, revision, scored > 0, skipped > 0, marks, most, table[-1]
    )


def values_in(session: Session, set_id: str, item_pks: Ints) -> Floats:
    """The counts_from, a, b and c of these items in a set, as (4, n_items)."""
    return _scoring_values(session, set_id, item_pks)[:4]


def _scoring_values(session: Session, set_id: str, item_pks: Ints) -> Floats:
    """(len(_VALUES), n_items)."""

    def load() -> Floats:
        values = attrgetter(*_VALUES)
        rows = [(pk, *values(entry)) for pk, entry in read_entries(session, set_id).items()]
        return np.array(rows, float).reshape(-1, 1 + len(_VALUES)).T.copy()

    table = _tables.get(set_id, load)
    return table[1:, table[0].searchsorted(item_pks)]


def score_steps(
    session: Session,
    steps: AnsweredSteps,
    own_sets: Mapping[int, str],
    *,
    live_set_id: str | None = None,
) -> Abilities:
    """The ability after each answer, on each attempt's own set (by its pk) or on the live one.

    The live parameters do not describe an item's revisions before counts_from, so answers to
    those are always scored on the attempt's own set.
    """
    values = np.empty((len(_VALUES), len(steps.person)))
    on_own = np.ones(len(steps.person), bool)
    if live_set_id is not None:
        values = _scoring_values(session, live_set_id, steps.item_pk)
        on_own = steps.revision < values[0]
    set_ids, set_of = np.unique([own_sets[pk] for pk in steps.attempt_pks], return_inverse=True)
    own = np.where(on_own, set_of[steps.person], -1)
    for index in np.unique(own[on_own]):
        here = own == index
        values[:, here] = _scoring_values(session, str(set_ids[index]), steps.item_pk[here])

    # With a = 0, an unscored answer leaves the ability where it was.
    values[1, ~steps.scored] = 0
    # One curve for each distinct (set, item, scored).
    curve = ((own + 1) << 33) + 2 * steps.item_pk + steps.scored
    _, first, item = np.unique(curve, return_index=True, return_inverse=True)
    marks = np.where(steps.skipped, SKIPPED, steps.marks).astype(np.int8)
    responses = Responses(steps.person, item, marks, len(steps.attempt_pks), len(first))
    return score_paths(responses, Parameters(*values[1:4, first]), Adjustments(*values[4:, first]))


def under_live_set(
    session: Session, own_sets: Mapping[int, str], live_set_id: str
) -> dict[int, tuple[float, float]]:
    """θ and se by attempt pk, as the live set would give them. Nothing is stored."""
    steps = load_steps(session, list(own_sets))
    return steps.final(score_steps(session, steps, own_sets, live_set_id=live_set_id))
