"""All the answers that count in a bank, as arrays."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Integer, Text, bindparam, cast, func, select
from sqlalchemy.orm import Session

from app.irt.data import Ints
from app.models import Attempt, BankItem, ImportedAnswers, ResponseImport, Step, Test

_ATTEMPTS_AT_ONCE = 1000
_lot = (
    select(Attempt.pk, Attempt.cohort)
    .where(Attempt.test_id == bindparam("test_id"), Attempt.pk > bindparam("after"))
    .order_by(Attempt.pk)
    .limit(_ATTEMPTS_AT_ONCE)
    .subquery()
)
_COLUMNS = (
    Step.attempt_pk,
    Step.item_pk,
    Step.revision,
    cast(Step.correct, Integer),
    func.coalesce(Step.choice, 0),
    func.coalesce(_lot.c.cohort, 0),
)
_END_OF_LOT = select(func.max(_lot.c.pk))
# Each column comes as one text: making a Python row of each answer takes as long as the fit.
_ANSWERS_OF_LOT = (
    select(*(func.aggregate_strings(cast(column, Text), " ") for column in _COLUMNS))
    .join_from(_lot, Step, Step.attempt_pk == _lot.c.pk)
    # Without the range, PostgreSQL may read all the steps for each lot.
    .where(Step.counted, Step.attempt_pk.between(bindparam("after"), bindparam("last")))
)


@dataclass(frozen=True, eq=False)
class Answers:
    """Each is (n_answers,). A person is an attempt or a row of an imported file.

    person is the attempt's pk, or below 0 for an imported row: the rows of the bank's imports,
    oldest import first, are −1, −2 and so on. chosen is the one option picked, from 0 in the
    order of that revision's author, or −1. cohort is 0 until a calibration has taken it in.
    """

    person: Ints
    item_pk: Ints
    revision: Ints
    correct: Ints
    chosen: Ints
    cohort: Ints


def read_steps(reading: Callable[[], AbstractContextManager[Session]], bank_id: str) -> Ints:
    """The bank's counted steps, with a row for each of _COLUMNS.

    Each lot has a session of its own. SQLite cannot empty its log during a read, and examinees
    would soon feel the size of it.
    """
    with reading() as session:
        test_ids = session.scalars(
            select(Test.id).filter_by(bank_id=bank_id).order_by(Test.id)
        ).all()
    lots = [np.empty((len(_COLUMNS), 0), np.int64)]
    for test_id in test_ids:
        lot = {"test_id": test_id, "after": 0}
        while True:
            with reading() as session:
                if (last := session.scalar(_END_OF_LOT, lot)) is None:
                    break
                texts = session.execute(_ANSWERS_OF_LOT, {**lot, "last": last}).one()
            lots.append(np.array([np.fromstring(text or "", np.int64, sep=" ") for text in texts]))
            lot["after"] = last
    return np.concatenate(lots, axis=1)


def load_answers(session: Session, bank_id: str, steps: Ints | None = None) -> Answers:
    """Not previews, voided attempts, questions that timed out, or an item's former self.

    steps are those of read_steps, if the caller has read them already.
    """
    if steps is None:
        steps = read_steps(lambda: nullcontext(session), bank_id)
    parts = [_from_steps(session, bank_id, steps), *_from_imports(session, bank_id)]
    return Answers(*np.concatenate(parts, axis=1))


def imports_in_order(session: Session, bank_id: str) -> list[ResponseImport]:
    query = select(ResponseImport).filter_by(bank_id=bank_id)
    return list(session.scalars(query.order_by(ResponseImport.created_at, ResponseImport.id)))


def _from_steps(session: Session, bank_id: str, steps: Ints) -> Ints:
    items = select(BankItem.pk, BankItem.counts_from).filter_by(bank_id=bank_id)
    rows = session.execute(items.order_by(BankItem.pk)).all()
    item_pks, counts_from = np.array(rows, np.int64).reshape(-1, 2).T
    table = steps[:, steps[2] >= counts_from[np.searchsorted(item_pks, steps[1])]]
    choice = table[4]
    table[4] = np.where(np.bitwise_count(choice) == 1, np.frexp(choice)[1] - 1, -1)
    return table[:, _first_sightings(session, bank_id, table[0], table[1])].astype(np.int32)


def _first_sightings(session: Session, bank_id: str, attempt: Ints, item: Ints) -> Ints:
    """Someone who meets an item again may remember it. Only a roster tells who is who."""
    query = (
        select(Attempt.pk, func.min(Attempt.pk).over(partition_by=Attempt.examinee_id))
        .join(Test)
        .where(Test.bank_id == bank_id, Attempt.examinee_id.is_not(None))
    )
    first_of = {pk: first for pk, first in session.execute(query) if pk != first}
    if not first_of:
        return np.arange(len(attempt))
    attempts, inverse = np.unique(attempt, return_inverse=True)
    examinee = np.array([first_of.get(pk, pk) for pk in attempts.tolist()], np.int64)[inverse]
    by_time = np.argsort(attempt, kind="stable")
    return by_time[np.unique((examinee << 32 | item)[by_time], return_index=True)[1]]


def _from_imports(session: Session, bank_id: str) -> Iterator[Ints]:
    rows_before = 0
    for file in imports_in_order(session, bank_id):
        query = select(ImportedAnswers).filter_by(import_id=file.id).join(BankItem)
        for column in session.scalars(
            query.where(ImportedAnswers.revision >= BankItem.counts_from)
        ):
            parts = np.broadcast_arrays(
                -1 - rows_before - np.frombuffer(column.persons, "<i4"),
                column.item_pk,
                column.revision,
                np.frombuffer(column.marks, "i1"),
                np.frombuffer(column.chosen, "i1"),
                file.cohort or 0,
            )
            yield np.array(parts, np.int32)
        rows_before += file.person_count
