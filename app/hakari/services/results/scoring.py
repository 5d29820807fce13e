"""Scoring stored marks again, for many attempts at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from sqlalchemy import BigInteger, ColumnElement, Text, case, cast, func, literal_column, select
from sqlalchemy.orm import Session

from hakari.irt.data import Bools, Floats, Ints, Responses
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import SKIPPED, Abilities, Adjustments, score_paths
from hakari.library.entries import Entry, adjustments_of, labels_of, parameters_of
from hakari.models import Revision, Step
from hakari.services.banks.parameter_sets import as_shares, read_entries
from hakari.services.cache import Cache

# Both databases limit the values in one statement.
_BATCH_SIZE = 10_000

_entries: Cache[dict[int, Entry]] = Cache(8)


@dataclass(frozen=True, eq=False)
class Marked:
    """Some attempts' answers, as (n_answers,). person indexes attempt_pks, which is sorted."""

    attempt_pks: list[int]
    person: Ints
    item_pk: Ints
    revision: Ints
    scored: Bools
    skipped: Bools
    marks: Ints
    max_marks: Ints


@dataclass(frozen=True, eq=False)
class AnsweredSteps(Marked):
    """In order, and with theta as it is stored."""

    position: Ints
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
        pks, person, item_pk, revision, scored > 0, skipped > 0, marks, most, position, table[-1]
    )


def load_scored(session: Session, attempt_pks: Sequence[int]) -> Marked:
    """The scored answers, in no order. They come as one text, several times as fast as in rows."""
    pks, shape = sorted(attempt_pks), (2**31, 2**17, 128, 128)
    packed: ColumnElement[int] = cast(Step.item_pk, BigInteger)
    marks = case((Step.skipped.is_(True), 0), else_=Step.marks + 1)
    for size, column in zip(shape[1:], (Step.revision, Step.max_marks, marks), strict=True):
        packed = packed * size + column
    both = (func.aggregate_strings(cast(one, Text), " ") for one in (Step.attempt_pk, packed))
    query = select(*both).where(Step.scored, Step.marks.is_not(None))
    # In the statement's text, since binding so many values takes longer than the search.
    listed = Step.attempt_pk.op("IN")(literal_column(f"({','.join(map(str, pks)) or 'NULL'})"))
    found = session.connection().execute(
        query.where(listed), execution_options={"compiled_cache": None}
    )
    attempt_pk, numbers = (np.fromstring(text or "", np.int64, sep=" ") for text in found.one())
    item_pk, revision, most, got = np.unravel_index(numbers, shape)
    person, scored = np.searchsorted(np.array(pks, int), attempt_pk), np.ones(len(got), bool)
    return Marked(pks, person, item_pk, revision, scored, got == 0, (got - 1).clip(0), most)


def score_steps(
    session: Session,
    steps: AnsweredSteps,
    own_sets: Mapping[int, str],
    *,
    live_set_id: str | None = None,
) -> Abilities:
    """The ability after each answer, on each attempt's own set (by its pk) or on the live one."""
    return score_paths(*for_scoring(session, steps, own_sets, live_set_id))


def entries_in(session: Session, set_id: str) -> dict[int, Entry]:
    return _entries.get(set_id, lambda: read_entries(session, set_id))


def for_scoring(
    session: Session, steps: Marked, own_sets: Mapping[int, str], live_set_id: str | None
) -> tuple[Responses, Parameters, Adjustments, Ints | None]:
    """The answers, their curves and their passages, as irt takes them.

    The live parameters do not describe an item's revisions before counts_from, so answers to
    those are always scored on the attempt's own set.
    """
    own, own_index = np.unique([own_sets[pk] for pk in steps.attempt_pks], return_inverse=True)
    set_ids, source = [*own.tolist(), live_set_id], own_index[steps.person]
    if live_set_id is not None:
        live = entries_in(session, live_set_id)
        pks, of_step = np.unique(steps.item_pk, return_inverse=True)
        counts_from = np.array([live[pk].counts_from for pk in pks.tolist()], int)[of_step]
        source[steps.revision >= counts_from] = len(own)

    # One curve for each distinct set, item and answer.
    marks = np.where(steps.skipped, SKIPPED, steps.marks)
    curve = (((source << 32) + steps.item_pk) * 128 + steps.max_marks) * 128 + marks - SKIPPED
    curve = 2 * curve + steps.scored
    _, first, item = np.unique(curve, return_index=True, return_inverse=True)
    used = zip(source[first].tolist(), steps.item_pk[first].tolist(), strict=True)
    entries = [entries_in(session, set_ids[index])[pk] for index, pk in used]
    parameters = parameters_of(entries)
    # With a = 0, an unscored answer leaves the ability where it was.
    parameters.a[~steps.scored[first]] = 0
    marks, adjustments = as_shares(
        marks[first], steps.max_marks[first], parameters, adjustments_of(entries)
    )
    responses = Responses(steps.person, item, marks[item], len(steps.attempt_pks), len(first))
    return responses, parameters, adjustments, _passages(session, steps)


def _passages(session: Session, steps: Marked) -> Ints | None:
    """Of each scored answer's question as it was shown, if any had one."""
    code = Revision.content["passage"]["code"].as_string()
    query = select(Revision.item_pk, Revision.number, code).where(code.is_not(None))
    codes = {
        (pk << 24) + number: passage
        for batch in in_batches(np.unique(steps.item_pk).tolist())
        for pk, number, passage in session.execute(query.where(Revision.item_pk.in_(batch)))
    }
    if not codes:
        return None
    shown, of_step = np.unique((steps.item_pk << 24) + steps.revision, return_inverse=True)
    return np.asarray(
        labels_of([codes.get(one, "") for one in shown.tolist()])[of_step] * steps.scored
    )


def under_live_set(
    session: Session, own_sets: Mapping[int, str], live_set_id: str
) -> dict[int, tuple[float, float]]:
    """θ and se by attempt pk, as the live set would give them. Nothing is stored."""
    steps = load_steps(session, list(own_sets))
    return steps.final(score_steps(session, steps, own_sets, live_set_id=live_set_id))
