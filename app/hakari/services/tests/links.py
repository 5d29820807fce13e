"""Linking questions: unscored ones from earlier tests, which put new questions on their scale."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from sqlalchemy import Connection, exists, func, select
from sqlalchemy.orm import Session

from hakari.irt.adaptive.rules import Rules
from hakari.irt.adaptive.selection import Links
from hakari.irt.data import Ints
from hakari.models import Attempt, Bank, Step, Test
from hakari.services.tests import tests
from hakari.services.tests.pools import BankPool, PoolLimits, permitted
from hakari.services.tests.settings import RuleSettings

_SUGGESTED = 3
_LATEST_TESTS, _LATEST_ATTEMPTS = 20, 1000
# A test with fewer answers, such as one pupil's retake, is not enough to link to.
_ENOUGH_ANSWERS = 100
# What a well-aimed answer tells about an item's b.
_INFORMATION = 0.4
# However well it was measured, an item's b differs a little from one test to the next.
_DRIFT_SD = 0.1


class LinkedTest(PoolLimits, Protocol):
    @property
    def id(self) -> str: ...
    @property
    def class_ids(self) -> list[str]: ...


def links_of(connection: Connection, whole: BankPool, test: LinkedTest, rules: Rules) -> Links:
    """From the class's latest tests, then from other tests, then from any settled items.

    Items that the test scores itself come last, since they link it already.
    """
    pool, available = whole.pool, permitted(connection, whole, test).available
    sound = available & ~whole.rested & ~pool.weak
    sound[list(rules.form)] = False
    outside = sound & ~rules.askable(pool, available)
    wanted = outside if outside.any() else sound

    answers = np.zeros(pool.n_items, int)
    for test_id, same_class in _taken_tests(connection, test):
        is_enough = not same_class or answers[wanted].sum() >= _ENOUGH_ANSWERS
        if is_enough and np.count_nonzero(answers[wanted]) >= rules.link_count:
            break
        answers += _answer_counts(connection, whole, test_id)

    usable = wanted & (answers > 0)
    for more in (wanted & ~pool.provisional, sound & ((answers > 0) | ~pool.provisional)):
        if np.count_nonzero(usable) < rules.link_count:
            usable |= more
    # The answers count even if no calibration has used them yet.
    variance = pool.b_sd**2 / np.maximum(1, pool.b_sd**2 * _INFORMATION * answers)
    return Links(usable, variance + _DRIFT_SD**2)


def suggested_count(
    session: Session,
    bank: Bank,
    class_ids: Sequence[str],
    settings: RuleSettings,
    test: Test | None,
) -> int:
    """Some, if a test shares almost no questions with a class's previous one on this bank.

    That one may be a draft that is never given, so the last one that was taken counts too.
    """
    theirs = select(Test).filter_by(bank_id=bank.id)
    if test:
        theirs = theirs.where(Test.created_at <= test.created_at, Test.id != test.id)
    latest = theirs.order_by(Test.created_at.desc(), Test.id).limit(1)
    is_taken = exists().where(Attempt.test_id == Test.id, ~Attempt.preview)
    previous = {
        one
        for class_id in class_ids
        for query in (latest, latest.where(is_taken))
        for one in session.scalars(query.where(Test.given_to(class_id)))
    }
    return _SUGGESTED * any(_moves_on(session, bank, one, settings) for one in previous)


def _moves_on(session: Session, bank: Bank, latest: Test, settings: RuleSettings) -> bool:
    whole = tests.pool_of(session, bank)
    earlier, rules = whole.rules(tests.settings_of(latest)), whole.rules(settings)
    answers = _answer_counts(session.connection(), whole, latest.id)
    before = answers > 0 if answers.any() else earlier.askable(whole.pool, whole.available)
    now = rules.askable(whole.pool, whole.available)
    # An adaptive test passes over what most of the class has seen, as long as it has others.
    shares = answers / answers.sum() if answers.any() else before / max(before.sum(), 1)
    fresh = now & (shares * earlier.length <= 0.5)
    if not rules.form and fresh.sum() >= rules.length:
        now = fresh
    return bool((before & now).sum() < min(_SUGGESTED, before.sum(), now.sum()))


def _taken_tests(connection: Connection, test: LinkedTest) -> Sequence[tuple[str, bool]]:
    """The bank's other tests, and whether each shares a class: those first, then the latest."""
    attempts = select(Attempt.pk).where(Attempt.test_id == Test.id, ~Attempt.preview)
    began = attempts.order_by(Attempt.pk).limit(1).scalar_subquery()
    same_class = Test.given_to(*test.class_ids) if test.class_ids else ~Test.assignments.any()
    query = (
        select(Test.id, same_class)
        .where(Test.bank_id == test.bank_id, Test.id != test.id, began.is_not(None))
        .order_by(same_class.desc(), began.desc())
    )
    return connection.execute(query.limit(_LATEST_TESTS)).all()


def _answer_counts(connection: Connection, whole: BankPool, test_id: str) -> Ints:
    """Of each item's scored answers at one test."""
    latest = select(Attempt.pk).filter_by(test_id=test_id).order_by(Attempt.pk.desc())
    query = (
        select(Step.item_pk, func.count())
        .where(Step.attempt_pk.in_(latest.limit(_LATEST_ATTEMPTS)), Step.counted, Step.scored)
        .group_by(Step.item_pk)
    )
    counts = dict(connection.execute(query).all())
    return np.array([counts.get(pk, 0) for pk in whole.item_pks], int)
