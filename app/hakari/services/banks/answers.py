"""All the answers that count in a bank, as arrays."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields, replace

import numpy as np
from sqlalchemy import BigInteger, Integer, Text, bindparam, case, cast, func, select
from sqlalchemy.orm import Session, aliased

from hakari.irt.data import Ints
from hakari.models import Attempt, BankItem, ImportedAnswers, ResponseImport, Step, Test

_BATCH_SIZE = 1000
_FEWEST_OF_A_TEST = 100
_batch_of_test = (
    select(Attempt.pk)
    .where(Attempt.test_id == bindparam("test_id"), Attempt.pk > bindparam("after"))
    .order_by(Attempt.pk)
    .limit(_BATCH_SIZE)
)
_theirs = aliased(Attempt)
_first_under_name = select(func.min(_theirs.pk)).where(
    _theirs.test_id == Attempt.test_id,
    _theirs.name_key == Attempt.name_key,
    _theirs.examinee_id.is_(None),
)
# Without + "", SQLite scans the whole test instead of using the index of examinees.
_first_with_code = select(func.min(_theirs.pk)).where(
    _theirs.test_id + "" == Attempt.test_id, _theirs.examinee_id == Attempt.examinee_id
)
_EXAMINEE = case(
    (Attempt.same_browser.is_(True), 0),
    (Attempt.examinee_id.is_(None), _first_under_name.scalar_subquery()),
    else_=_first_with_code.scalar_subquery(),
)
_batch = _batch_of_test.add_columns(Attempt.cohort, _EXAMINEE.label("examinee")).subquery()
_BITS = 2 * cast(Step.skipped, Integer) + cast(Step.scored, Integer)
_COLUMNS = (
    Step.attempt_pk,
    Step.item_pk,
    # Small numbers go as one, since each column costs as much to write and parse.
    ((cast(Step.revision, BigInteger) * 4 + _BITS) * 128 + Step.marks) * 128
    + func.coalesce(Step.chosen + 1, 0),
    cast(_batch.c.pk - _batch.c.examinee, BigInteger) * 2**30 + func.coalesce(_batch.c.cohort, 0),
)
_END_OF_BATCH = select(func.max(_batch_of_test.subquery().c.pk))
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
    examinee is the same for the attempts at one test under one name or code. It is 0 for an
    attempt that came straight after another from the same browser.
    """

    person: Ints
    item_pk: Ints
    revision: Ints
    marks: Ints
    chosen: Ints
    cohort: Ints
    examinee: Ints
    skipped: Ints
    scored: Ints

    def take(self, index: Ints) -> "Answers":
        return Answers(*(getattr(self, field.name)[index] for field in fields(self)))


def read_steps(
    reading: Callable[[], AbstractContextManager[Session]], bank_id: str, about: int | None = None
) -> Ints:
    """A row for each field of Answers. Previews, voided attempts and timed-out steps are left out.

    Each batch has its own session: SQLite cannot checkpoint its write-ahead log during a read,
    and a long log slows examinees down. With about, only each test's latest attempts are read,
    about that many in all.
    """
    with reading() as session:
        test_ids = sorted(session.scalars(select(Test.id).filter_by(bank_id=bank_id)))
    batches: list[Ints] = [np.empty((len(fields(Answers)), 0), np.int32)]
    for test_id in test_ids:
        batch = {"test_id": test_id, "after": 0}
        if about:
            latest = select(Attempt.pk).filter_by(test_id=test_id).order_by(Attempt.pk.desc())
            share = max(about // len(test_ids), _FEWEST_OF_A_TEST)
            with reading() as session:
                batch["after"] = session.scalar(latest.offset(share).limit(1)) or 0
        while True:
            with reading() as session:
                if (last := session.scalar(_END_OF_BATCH, batch)) is None:
                    break
                texts = session.execute(_ANSWERS_OF_BATCH, {**batch, "last": last}).one()
            batches.append(_parse(texts))
            batch["after"] = last
    return np.concatenate(batches, axis=1)


def _parse(texts: Iterable[str | None]) -> Ints:
    person, item, step, attempt = (np.fromstring(text or "", np.int64, sep=" ") for text in texts)
    revision, skipped, scored = step >> 16, step >> 15 & 1, step >> 14 & 1
    marks, chosen = step >> 7 & 127, (step & 127) - 1
    cohort, examinee = attempt % 2**30, person - attempt // 2**30
    return np.array(
        [person, item, revision, marks, chosen, cohort, examinee, skipped, scored], np.int32
    )


class AnswerFilter:
    """Decides which answers count. It reads all that it needs first, and then holds no session."""

    def __init__(self, session: Session, bank_id: str) -> None:
        items = select(BankItem.pk, BankItem.counts_from).filter_by(bank_id=bank_id)
        rows = session.execute(items.order_by(BankItem.pk)).all()
        self._item_pks, self._counts_from = (
            np.array(list(map(tuple, rows)), np.int32).reshape(-1, 2).T
        )
        on_a_roster = (
            select(Attempt.pk, func.min(Attempt.pk).over(partition_by=Attempt.examinee_id))
            .join(Test)
            .where(Test.bank_id == bank_id, Attempt.examinee_id.is_not(None), ~Attempt.preview)
        )
        self._first_of = {pk: first for pk, first in session.execute(on_a_roster) if pk != first}
        self._imported = list(_from_imports(session, bank_id))

    def apply(self, steps: Ints) -> Answers:
        """Steps and imported answers. Those to revisions before counts_from are left out."""
        steps = steps[:, steps[2] >= self._counts_from[np.searchsorted(self._item_pks, steps[1])]]
        if self._first_of:
            # An unscored question links two tests, which it can only do if its answer counts.
            kept = steps[-1] == 0
            kept[self._first_answers(steps[0], steps[1])] = True
            steps = steps[:, kept]
        return Answers(*np.concatenate([steps, *self._imported], axis=1))

    def _first_answers(self, attempt: Ints, item: Ints) -> Ints:
        """Only an examinee's first answer to an item counts, where a roster says who they are."""
        attempts, inverse = np.unique(attempt, return_inverse=True)
        examinees = np.array([self._first_of.get(pk, pk) for pk in attempts.tolist()], np.int64)
        by_time = np.argsort(attempt, kind="stable")
        pairs = (examinees[inverse] << 32 | item)[by_time]
        return by_time[np.unique(pairs, return_index=True)[1]]


def count_once(answers: Answers) -> Answers:
    """The answers that have a cohort, with an examinee's attempts in each as one person.

    Otherwise one pupil who practises, or plays with an open test, would weigh as much as a class.
    Of their answers to one item at one test, only the first is kept.
    """
    answers = answers.take(np.flatnonzero((answers.cohort > 0) & (answers.examinee != 0)))
    if (answers.examinee == answers.person).all():
        return answers
    answers = answers.take(np.argsort(answers.person, kind="stable"))
    pairs = answers.examinee.astype(np.int64) << 32 | answers.item_pk
    answers = answers.take(np.sort(np.unique(pairs, return_index=True)[1]))
    persons = answers.examinee.astype(np.int64) << 32 | answers.cohort
    _, first, inverse = np.unique(persons, return_index=True, return_inverse=True)
    return replace(answers, person=answers.person[first][inverse])


def load_answers(session: Session, bank_id: str, about: int | None = None) -> Answers:
    """All in one session."""
    return AnswerFilter(session, bank_id).apply(
        read_steps(lambda: nullcontext(session), bank_id, about)
    )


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
            person = -1 - rows_before - np.frombuffer(column.persons, "<i4")
            parts = np.broadcast_arrays(
                person,
                column.item_pk,
                column.revision,
                np.frombuffer(column.marks, "i1"),
                np.frombuffer(column.chosen, "i1"),
                file.cohort or 0,
                person,
                0,
                1,
            )
            yield np.array(parts, np.int32)
        rows_before += file.person_count
