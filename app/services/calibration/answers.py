"""All the answers that count in a bank, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from sqlalchemy import Integer, cast, func, select
from sqlalchemy.orm import Session

from app.irt.data import Ints
from app.models import Attempt, BankItem, ImportedAnswers, ResponseImport, Step, Test

_ROWS_AT_ONCE = 20_000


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


def load_answers(session: Session, bank_id: str) -> Answers:
    """Not previews, voided attempts, questions that timed out, or an item's former self."""
    parts = [_from_attempts(session, bank_id), *_from_imports(session, bank_id)]
    return Answers(*np.concatenate(parts, axis=1))


def imports_in_order(session: Session, bank_id: str) -> list[ResponseImport]:
    query = select(ResponseImport).filter_by(bank_id=bank_id)
    return list(session.scalars(query.order_by(ResponseImport.created_at, ResponseImport.id)))


def _from_attempts(session: Session, bank_id: str) -> Ints:
    query = (
        select(
            Attempt.pk,
            Step.item_pk,
            Step.revision,
            cast(Step.correct, Integer),
            func.coalesce(Step.choice, 0),
            func.coalesce(Attempt.cohort, 0),
        )
        .select_from(Test)
        .join(Attempt)
        .join(Step)
        .join(BankItem)
        .where(Test.bank_id == bank_id, Step.counted, Step.revision >= BankItem.counts_from)
        .execution_options(yield_per=_ROWS_AT_ONCE)
    )
    rows = chain.from_iterable(session.connection().execute(query).partitions())
    table = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 6).T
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
