"""Turning a class's practice on and off.

Any test may be reopened, repeated or yet be made, so no look at today's tests can tell that a key
is safe to show. Practice therefore gets questions of its own, which pools.permitted keeps from
every test on the bank but those meant as practice.
"""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import Boolean, ColumnElement, delete, exists, func, select, type_coerce, update
from sqlalchemy.orm import Session

from hakari.db.batching import pause_writers
from hakari.errors import ConflictError, InvalidError
from hakari.irt.data import Bools
from hakari.messages import Message
from hakari.models import (
    Attempt,
    Bank,
    BankItem,
    Examinee,
    Practice,
    SchoolClass,
    Step,
    Test,
    User,
    new_id,
)
from hakari.services.audit import recording
from hakari.services.banks import banks
from hakari.services.classes import classes
from hakari.services.paging import Page, Window
from hakari.services.permissions import visible_banks
from hakari.services.tests import tests
from hakari.services.tests.pools import BankPool
from hakari.services.tests.settings import SHOWS_KEYS

_ONE_IN = 3
_LEFT_FOR_TESTS = 5  # of each topic, so that a test of the usual length can still be made on it


@dataclass(frozen=True)
class PracticeBank:
    """set_aside counts the bank's questions that only practice asks.

    returnable: no class practises on them or has seen them, so turning it off gives them back.
    """

    bank_id: str
    bank: str
    on: bool
    questions: int
    set_aside: int
    returnable: bool


def giver_of(session: Session, class_id: str, user: User) -> User:
    """Whose banks the class may get. Even an admin can give it only those of its owner."""
    school_class = classes.get_class(session, class_id, user)
    return session.get_one(User, school_class.owner_id) if user.is_admin else user


def list_banks(session: Session, class_id: str, user: User, window: Window) -> Page[PracticeBank]:
    """The user's banks, and any other that the class practises on. The class's own come first."""
    giver = giver_of(session, class_id, user)
    in_use = select(func.count()).where(BankItem.bank_id == Bank.id, BankItem.retired_at.is_(None))
    is_on = Bank.id.in_(select(Practice.bank_id).filter_by(class_id=class_id))
    is_tested = Bank.id.in_(select(Test.bank_id).where(Test.given_to(class_id)))
    query = (
        select(Bank.id, Bank.name, is_on, in_use.scalar_subquery())
        .add_columns(
            in_use.where(BankItem.practice).scalar_subquery(), type_coerce(~_is_needed(), Boolean)
        )
        .where(is_on | visible_banks(giver), Bank.starter_language.is_(None))
        .order_by(is_on.desc(), is_tested.desc(), Bank.name, Bank.id)
    )
    return window.page([PracticeBank(*row) for row in session.execute(window.over(query))])


def _is_needed() -> ColumnElement[bool]:
    """Whether a class that is not archived practises on the bank, or has a student who did.

    Or a practice test that is not archived shows their keys.
    """
    current = select(SchoolClass.id).filter_by(archived_at=None)
    hidden = select(Test.id).where(Test.bank_id == Bank.id, Test.practice_topic.is_not(None))
    students = select(Examinee.id).where(Examinee.class_id.in_(current))
    rounds = Attempt.test_id.in_(hidden.correlate(Bank)), Attempt.examinee_id.in_(students)
    shown = select(Test.id).filter_by(purpose="practice", practice_topic=None, archived_at=None)
    return (
        exists().where(Practice.bank_id == Bank.id, Practice.class_id.in_(current))
        | exists(select(Attempt.pk).where(*rounds))
        | exists(shown.where(Test.bank_id == Bank.id, Test.feedback.in_(SHOWS_KEYS)))
    )


def turn_on(session: Session, class_id: str, bank_id: str, *, user: User, now: datetime) -> None:
    """Doing it again sets aside a share of any questions that were added since."""
    giver = giver_of(session, class_id, user)
    bank = banks.lock(session, banks.get_bank(session, bank_id, giver).id)
    pause_writers(session.connection())  # so that no question reaches a screen meanwhile
    if more := to_set_aside(session, bank, now):
        session.execute(update(BankItem).where(BankItem.pk.in_(more)).values(practice=True))
        bank.stamp = new_id()
        detail = Message("Questions set aside for practice: {count}.", count=len(more))
        recording.record(session, "parameters", detail, user=user, bank_id=bank.id, now=now)
    session.merge(Practice(class_id=class_id, bank_id=bank.id, user_id=giver.id))


def turn_off(session: Session, class_id: str, bank_id: str, *, user: User, now: datetime) -> None:
    """A co-teacher may do this without having the bank."""
    giver = giver_of(session, class_id, user)
    if not (offer := session.get(Practice, (class_id, bank_id))):
        banks.get_bank(session, bank_id, giver)
    bank = banks.lock(session, bank_id)
    if offer:
        session.execute(delete(Practice).filter_by(class_id=class_id, bank_id=bank_id))
    if session.scalar(select(_is_needed()).where(Bank.id == bank_id)):
        return
    aside = update(BankItem).filter_by(bank_id=bank_id, practice=True).values(practice=False)
    if count := session.connection().execute(aside).rowcount:
        hidden = Test.bank_id == bank_id, Test.practice_topic.is_not(None)
        session.execute(delete(Test).where(*hidden))  # or an old round would still show their keys
        bank.stamp = new_id()
        detail = Message("Practice questions given back to tests: {count}.", count=count)
        recording.record(session, "parameters", detail, user=user, bank_id=bank_id, now=now)


def to_set_aside(session: Session, bank: Bank, now: datetime) -> list[int]:
    """The pks that practice would gain. It refuses if practice would have none at all."""
    if bank.starter_language is not None:
        raise ConflictError(
            "Every teacher tests on the starter bank, so none of it can be set aside for practice. "
            "Copy it first."
        )
    whole = tests.pool_of(session, bank)
    on_bank = select(Test).where(Test.bank_id == bank.id, Test.purpose.is_distinct_from("practice"))
    graded = session.scalars(on_bank).all()
    kept = _on_screens(session, bank)
    for test in graded:
        listed = (whole.index_of_code.get(code) for code in test.rules["form"])
        kept.update(test.reserved or (), (whole.item_pks[at] for at in listed if at is not None))
    running = {
        test: tests.narrowed_pool(session, test)
        for test in graded
        if tests.state_of(test, now) != "closed" and tests.why_unmet(session, test) is None
    }
    while True:
        chosen = _share(whole, np.isin(whole.item_pks, list(kept)))
        rest = set(whole.item_pks) - set(chosen)
        short = [test for test, own in running.items() if not _can_run(test, own.only(rest))]
        if not short:
            break
        for test in short:  # it cannot spare any
            own = running.pop(test)
            kept.update(own.item_pks[at] for at in own.askable(tests.settings_of(test)))
    if not chosen and not (whole.practice & whole.available).any():
        raise ConflictError(
            "This bank has no questions to spare for practice. Each topic keeps at least {count} "
            "for tests, and no test loses questions that it needs. Add some, and try again.",
            count=_LEFT_FOR_TESTS,
        )
    return chosen


def _on_screens(session: Session, bank: Bank) -> set[int]:
    """Asked and not yet answered, in an attempt that is under way or could be reopened.

    Tests open to all are left out, unless they were made for a grade: most stay unfinished.
    """
    of_bank = select(Test.id).where(Test.bank_id == bank.id)
    graded = of_bank.where(func.coalesce(Test.purpose != "practice", ~Test.takes_guests))
    unfinished = select(Attempt.pk).filter_by(ended_at=None, preview=False)
    waiting = Step.attempt_pk.in_(unfinished.where(Attempt.test_id.in_(graded)))
    return set(session.scalars(select(Step.item_pk).where(waiting, Step.marks.is_(None))))


def _can_run(test: Test, bank_pool: BankPool) -> bool:
    try:
        bank_pool.checked_rules(tests.settings_of(test))
    except InvalidError:
        return False
    return True


def _share(whole: BankPool, kept: Bools) -> list[int]:
    """A third of each topic, spread over its difficulties so that tests keep their range."""
    pool, taken = whole.pool, whole.practice.copy()
    for label in np.unique(pool.topic):
        own = whole.available & (pool.topic == label)
        most = min(own.sum() // _ONE_IN, own.sum() - _LEFT_FOR_TESTS)
        free = np.flatnonzero(own & ~taken & ~kept & ~whole.rested)
        if (wanted := min(most - (own & taken).sum(), len(free))) <= 0:
            continue
        free = free[np.argsort(pool.parameters.b[free], kind="stable")]
        spread = free[((np.arange(wanted) + 0.5) * len(free) / wanted).astype(int)]
        for item in (*spread, *free):
            group = _related(whole, item) & ~taken
            if not (group & kept).any() and (count := (group & own).sum()) <= wanted:
                taken, wanted = taken | group, wanted - count
            if not wanted:
                break
    return [whole.item_pks[at] for at in np.flatnonzero(taken & ~whole.practice)]


def _related(whole: BankPool, item: int) -> Bools:
    """With those on its passage or never to be asked with it, whose keys its own may give away."""
    pool = whole.pool
    group: Bools = np.arange(pool.n_items) == item
    while True:
        wider = group.copy()
        for labels in (pool.passage, pool.never_with):
            if labels[group].any():
                wider |= np.isin(labels, labels[group]) & (labels > 0)
        if (wider == group).all():
            return group
        group = wider
