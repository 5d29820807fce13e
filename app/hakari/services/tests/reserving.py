"""Keeping a graded test's questions apart from the tests that show their keys.

A graded test is one that takes access codes. What it reserves is enforced in pools.narrowed.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import compress

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from hakari.errors import ConflictError
from hakari.models import Attempt, Bank, Step, Test, User, new_id
from hakari.services.banks import banks
from hakari.services.permissions import visible_tests
from hakari.services.tests import tests
from hakari.services.tests.links import links_of
from hakari.services.tests.pools import BankPool
from hakari.services.tests.settings import SHOWS_KEYS


@dataclass(frozen=True)
class Overlap:
    """Another test that shows keys. title is null if it is someone else's."""

    test_id: str | None
    title: str | None
    questions: int


@dataclass(frozen=True)
class KeyExposure:
    """Of the questions that a graded test may ask, how many have keys that other tests show.

    reserved says that it has been given questions of its own.
    """

    questions: int
    exposed: int
    reserved: bool
    shown_by: list[Overlap]


def key_exposure(session: Session, test: Test, user: User, now: datetime) -> KeyExposure:
    own = _may_ask(session, test)
    exposed, shown_by = set[int](), []
    for other in [] if test.takes_guests else _showing_keys(session, test):
        if common := _shown(session, other, now, among=own):
            exposed |= common
            if session.scalar(select(Test.id).where(Test.id == other.id, visible_tests(user))):
                shown_by.append(Overlap(other.id, other.title, len(common)))
            else:
                shown_by.append(Overlap(None, None, len(common)))
    return KeyExposure(len(own), len(exposed), test.reserved is not None, shown_by)


def threatened_by(session: Session, test: Test, user: User, now: datetime) -> list[Test]:
    """The user's graded tests, not yet closed, that may ask questions whose keys this one shows."""
    if test.feedback not in SHOWS_KEYS:
        return []
    graded = _others(test).where(~Test.takes_guests, visible_tests(user))
    running = [one for one in session.scalars(graded) if tests.state_of(one, now) != "closed"]
    return [one for one in running if _shown(session, test, now, among=_may_ask(session, one))]


def reserve(session: Session, test: Test, *, user: User, now: datetime) -> None:
    """Give the test questions whose keys nobody has been shown. The caller holds its lock."""
    if test.takes_guests:
        raise ConflictError("Only a test that takes access codes can keep questions to itself.")
    bank = banks.lock(session, banks.get_bank(session, test.bank_id, user).id)
    if bank.starter_language is not None:
        raise ConflictError("The starter bank's keys are public, so none can be kept apart.")
    others = _showing_keys(session, test)
    running = [one for one in others if tests.state_of(one, now) != "closed"]
    working = [one for one in running if tests.why_unmet(session, one) is None]

    test.reserved = None
    free = _may_ask(session, test)
    for other in others:
        free -= _asked(session, other, among=free)
    bank_pool, drawn_on = tests.narrowed_pool(session, test), set[int]()
    for other in running:
        if other.rules["form"] or other.reserved is not None:
            free -= _may_ask(session, other)
        else:
            drawn_on |= _may_ask(session, other)
    if not test.rules["form"]:
        free -= _others_share(bank_pool, drawn_on, free)
    test.reserved, test.stamp, bank.stamp = sorted(free), new_id(), new_id()

    if unmet := tests.why_unmet(session, test):
        raise ConflictError(
            "Too few questions are left whose keys no other test shows. Add questions to the bank, "
            "or change what the other tests tell their examinees. {unmet}",
            unmet=unmet,
        )
    if any(tests.why_unmet(session, one) for one in working):
        raise ConflictError(
            "That would leave too few questions for a test that shows the keys. Add questions to "
            "the bank, close that test, or change what it tells its examinees."
        )


def _others_share(bank_pool: BankPool, drawn_on: set[int], free: set[int]) -> set[int]:
    """The free items to leave to the other tests, so that they have about half of each topic.

    Neighbours in difficulty are parted, so that both sides keep the bank's range. A passage goes
    whole, and to the others if they have shown any of its keys.
    """
    pool, index = bank_pool.pool, bank_pool.index_of_pk
    by_passage = defaultdict[int, set[int]](set)
    for pk in drawn_on & index.keys():
        by_passage[int(pool.passage[index[pk]]) or -pk].add(pk)

    def place(pks: set[int]) -> tuple[bool, int, float, int]:
        own = [index[pk] for pk in pks]
        return len(own) > 1, pool.topic[own].min(), pool.parameters.b[own].mean(), min(pks)

    groups = sorted(by_passage.values(), key=place)
    pairs = zip(groups[::2], groups[1::2], strict=False)
    left = [second for first, second in pairs if first | second <= free]
    return free & set().union(*left, *(pks for pks in groups if not pks <= free))


def _others(test: Test) -> Select[Test]:
    """None on the starter bank, which every teacher uses and whose keys are public anyway."""
    on_bank = select(Test).join(Bank).where(Bank.id == test.bank_id, Test.id != test.id)
    on_bank = on_bank.where(Test.practice_topic.is_(None))
    return on_bank.where(Bank.starter_language.is_(None)).order_by(Test.created_at, Test.id)


def _showing_keys(session: Session, test: Test) -> list[Test]:
    return list(session.scalars(_others(test).where(Test.feedback.in_(SHOWS_KEYS))))


def _shown(session: Session, test: Test, now: datetime, *, among: set[int]) -> set[int]:
    """The items whose keys it has shown, or still may."""
    to_come = set[int]()
    if tests.state_of(test, now) != "closed":
        to_come = among & (_may_ask(session, test) | _may_link(session, test))
    return to_come | _asked(session, test, among=among - to_come)


def _may_ask(session: Session, test: Test) -> set[int]:
    bank_pool = tests.narrowed_pool(session, test)
    rules = bank_pool.rules(tests.settings_of(test))
    pool, available = bank_pool.pool, bank_pool.available
    asked = rules.askable(pool, available)
    if rules.pretest_count:
        asked = asked | rules.in_topics(pool, available) & pool.provisional
    return set(compress(bank_pool.item_pks, asked))


def _may_link(session: Session, test: Test) -> set[int]:
    settings = tests.settings_of(test)
    if not settings.link_count:
        return set()
    whole = tests.pool_of(session, session.get_one(Bank, test.bank_id), test.pinned_set_id)
    links = links_of(session.connection(), whole, test, whole.rules(settings))
    return set(compress(whole.item_pks, links.usable))


def _asked(session: Session, test: Test, *, among: set[int]) -> set[int]:
    asked = select(Step.item_pk).join(Attempt).filter_by(test_id=test.id, preview=False).distinct()
    return among.intersection(session.scalars(asked)) if among else set()
