"""All the answers that count in a bank, as arrays."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields

import numpy as np
from sqlalchemy import BigInteger, Text, bindparam, cast, func, select
from sqlalchemy.orm import Session

from hakari.irt.data import Ints
from hakari.models import Attempt, BankItem, ImportedAnswers, ResponseImport, Step, Test

_BATCH_SIZE = 1000
_batch = (
    select(Attempt.pk, Attempt.cohort)
    .where(Attempt.test_id == bindparam("test_id"), Attempt.pk > bindparam("after"))
    .order_by(Attempt.pk)
    .limit(_BATCH_SIZE)
    .subquery()
)
_COLUMNS = (
    Step.attempt_pk,
    Step.item_pk,
    # Three small numbers as one, since each column costs as much to write and parse.
    (cast(Step.revision, BigInteger) * 128 + Step.marks) * 128 + func.coalesce(Step.chosen + 1, 0),
    func.coalesce(_batch.c.cohort, 0),
)
_END_OF_BATCH = select(func.max(_batch.c.pk))
# Each column comes as one text: making a Python row of each answer takes as long as the fit.
_ANSWERS_OF_BATCH = (
    select(*(func.aggregate_strings(cast(column, Text), " ") for column in _COLUMNS))
    .join_from(_batch, Step, Step.attempt_pk == _batch.c.pk)
    # Without the range, PostgreSQL may read all the steps for each batch.
    .where(Step.counted, Step.attempt_pk.between(bindparam("after"), bindparam("last")))
)


@dataclass(frozen=True, eq=False)
class Answers:
    """Each is (n_answers,). A person is an attempt or a row of an imported file.

    person is the attempt's pk, or below 0 for an imported row: the rows of the bank's imports,
    oldest import first, are −1, −2 and so on. chosen is the one option picked, from 0 in the
    order of that revision's author, or −1. cohort is 0 until a calibration assigns one.
    """

    person: Ints
    item_pk: Ints
    revision: Ints
    marks: Ints
    chosen: Ints
    cohort: Ints


def read_steps(reading: Callable[[], AbstractContextManager[Session]], bank_id: str) -> Ints:
    """A row for each field of Answers. Previews, voided attempts and timed-out steps are left out.

    Each batch has its own session: SQLite cannot checkpoint its write-ahead log during a read,
    and a long log slows examinees down.
    """
    with reading() as session:
        test_ids = sorted(session.scalars(select(Test.id).filter_by(bank_id=bank_id)))
    batches: list[Ints] = [np.empty((len(fields(Answers)), 0), np.int32)]
    for test_id in test_ids:
        batch = {"test_id": test_id, "after": 0}
        while True:
            with reading() as session:
                if (last := session.scalar(_END_OF_BATCH, batch)) is None:
                    break
                texts = session.execute(_ANSWERS_OF_BATCH, {**batch, "last": last}).one()
            batches.append(_parse(texts))
            batch["after"] = last
    return np.concatenate(batches, axis=1)


def _parse(texts: Iterable[str | None]) -> Ints:
    person, item, packed, cohort = (np.fromstring(text or "", np.int64, sep=" ") for text in texts)
    return np.array(
        [person, item, packed >> 14, packed >> 7 & 127, (packed & 127) - 1, cohort], np.int32
    )


class Sieve:
    """Decides which answers count. It reads all that it needs first, and then holds no session."""

    def __init__(self, session: Session, bank_id: str) -> None:
        items = select(BankItem.pk, BankItem.counts_from).filter_by(bank_id=bank_id)
        rows = session.execute(items.order_by(BankItem.pk)).all()
        self._item_pks, self._counts_from = np.array(rows, np.int32).reshape(-1, 2).T
        on_a_roster = (
            select(Attempt.pk, func.min(Attempt.pk).over(partition_by=Attempt.examinee_id))
            .join(Test)
            .where(Test.bank_id == bank_id, Attempt.examinee_id.is_not(None))
        )
        self._first_of = {pk: first for pk, first in session.execute(on_a_roster) if pk != first}
        self._imported = list(_from_imports(session, bank_id))

    def sift(self, steps: Ints) -> Answers:
        """Steps and imported answers. Those to revisions before counts_from are left out."""
        steps = steps[:, steps[2] >= self._counts_from[np.searchsorted(self._item_pks, steps[1])]]
        if self._first_of:
            steps = steps[:, self._first_answers(steps[0], steps[1])]
        return Answers(*np.concatenate([steps, *self._imported], axis=1))

    def _first_answers(self, attempt: Ints, item: Ints) -> Ints:
        """Only an examinee's first answer to an item counts, where a roster says who they are."""
        attempts, inverse = np.unique(attempt, return_inverse=True)
        examinees = np.array([self._first_of.get(pk, pk) for pk in attempts.tolist()], np.int64)
        by_time = np.argsort(attempt, kind="stable")
        pairs = (examinees[inverse] << 32 | item)[by_time]
        return by_time[np.unique(pairs, return_index=True)[1]]


def load_answers(session: Session, bank_id: str) -> Answers:
    """All in one session."""
    return Sieve(session, bank_id).sift(read_steps(lambda: nullcontext(session), bank_id))


def imports_in_order(session: Session, bank_id: str) -> list[ResponseImport]:
    query = select(ResponseImport).filter_by(bank_id=bank_id)
    return list(session.scalars(query.order_by(ResponseImport.created_at, ResponseImport.id)))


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
