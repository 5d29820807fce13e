"""A bank as selection sees it: one parameter set, and the present state of its items."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from sqlalchemy import Connection, select

from hakari.errors import field_error
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules, check_pass_mark, check_rules
from hakari.irt.curve import ScoreCurve
from hakari.irt.data import Bools, Ints
from hakari.irt.scoring import Ability, Scorer
from hakari.library.entries import (
    kept_apart,
    labels_of,
    pool_from,
)
from hakari.messages import Message
from hakari.models import BankItem, Test
from hakari.services.banks.parameter_sets import as_shares, read_entries
from hakari.services.cache import Cache
from hakari.services.items.flags import resting
from hakari.services.tests.levels import Scale
from hakari.services.tests.settings import SHOWS_KEYS, RuleSettings


@dataclass(frozen=True, eq=False)
class BankPool:
    """Lists and arrays are by the pool's item index."""

    pool: Pool
    item_pks: list[int]
    revisions: list[int]
    max_marks: list[int]
    available: Bools
    rested: Bools
    practice: Bools
    index_of_pk: dict[int, int]
    index_of_code: dict[str, int]
    index_of_topic: dict[str, int]

    def only(self, item_pks: Collection[int]) -> "BankPool":
        """With no other item available."""
        return replace(self, available=self.available & np.isin(self.item_pks, list(item_pks)))

    def available_pks(self) -> set[int]:
        return {self.item_pks[index] for index in np.flatnonzero(self.available)}

    def askable(self, settings: RuleSettings) -> Ints:
        """The items that a test with these settings can ask for its score."""
        return np.flatnonzero(self._rules(settings).askable(self.pool, self.available))

    def curve(self, settings: RuleSettings) -> ScoreCurve:
        return ScoreCurve(self.pool.parameters[self.askable(settings)])

    def rules(self, settings: RuleSettings) -> Rules:
        rules, mark = self._rules(settings), settings.pass_score
        if mark is None:
            return rules
        return replace(rules, pass_theta=Scale(self.curve(settings)).cut_for(mark))

    def ability_by_shares(self, answers: Sequence[tuple[int, int, int]]) -> Ability:
        """From each answer's item, response and most marks, which may not be the set's."""
        items, marks, most = np.array(answers).T
        parameters = self.pool.parameters[items]
        marks, adjustments = as_shares(marks, most, parameters, self.pool.adjustments[items])
        return Scorer(parameters, adjustments).ability(range(len(items)), marks.tolist())

    def _rules(self, settings: RuleSettings) -> Rules:
        """Topics and codes that the bank no longer has are passed over."""
        topics, codes = self.index_of_topic, self.index_of_code
        shares = (settings.topic_shares or {}).items()
        converted = {"topic_shares", "form", "topics", "pass_score", "start_from_standing"}
        return Rules(
            **settings.model_dump(include=RuleSettings.model_fields.keys() - converted),
            topic_shares={topics[name]: share for name, share in shares if name in topics} or None,
            form=[codes[code] for code in settings.form if code in codes],
            topics=[topics[name] for name in settings.topics if name in topics]
            if settings.topics
            else None,
        )

    def checked_rules(self, settings: RuleSettings) -> Rules:
        """Refuses settings that these items cannot meet."""
        for field in ("topics", "topic_shares"):
            for topic in getattr(settings, field) or ():
                if topic not in self.index_of_topic:
                    why = Message('The bank has no topic "{topic}".', topic=topic)
                    raise field_error(field, why)
        for code in settings.form:
            if code not in self.index_of_code:
                raise field_error("form", Message('The bank has no question "{code}".', code=code))
        rules = self.rules(settings)
        if settings.pass_score is not None:
            check_pass_mark(rules.pass_theta, "pass_score")
        check_rules(self.pool, rules, self.available)
        return rules


_pools: Cache[BankPool] = Cache(32)


def get_bank_pool(connection: Connection, bank_id: str, bank_stamp: str, set_id: str) -> BankPool:
    return _pools.get((bank_stamp, set_id), lambda: _load(connection, bank_id, set_id))


class PoolLimits(Protocol):
    """What decides which of a bank's items a test may ask: a Test or a CachedTest."""

    @property
    def bank_id(self) -> str: ...
    @property
    def purpose(self) -> str | None: ...
    @property
    def practice_topic(self) -> str | None: ...
    @property
    def feedback(self) -> str: ...
    @property
    def reserved(self) -> list[Any] | None: ...
    @property
    def known_revisions(self) -> list[Any] | None: ...


def narrowed(connection: Connection, bank_pool: BankPool, test: PoolLimits) -> BankPool:
    """The bank as one test may use it for its scores."""
    bank_pool = permitted(connection, bank_pool, test)
    return bank_pool if test.reserved is None else bank_pool.only(test.reserved)


def permitted(connection: Connection, bank_pool: BankPool, test: PoolLimits) -> BankPool:
    """The items that one test may show at all."""
    if test.practice_topic is not None:
        return replace(bank_pool, available=bank_pool.available & bank_pool.practice)
    if test.purpose != "practice":
        bank_pool = replace(bank_pool, available=bank_pool.available & ~bank_pool.practice)
    elif test.feedback in SHOWS_KEYS and bank_pool.practice.any():
        bank_pool = replace(bank_pool, available=bank_pool.available & bank_pool.practice)
    if test.known_revisions is not None:
        present = set(zip(bank_pool.item_pks, bank_pool.revisions, strict=True))
        bank_pool = bank_pool.only(
            [pk for pk, number in test.known_revisions if (pk, number) in present]
        )
        known = set(bank_pool.pool.topic[bank_pool.available].tolist())
        topics = {name: label for name, label in bank_pool.index_of_topic.items() if label in known}
        bank_pool = replace(bank_pool, index_of_topic=topics)
    if test.feedback not in SHOWS_KEYS:
        return bank_pool
    reserved = select(Test.reserved).where(Test.bank_id == test.bank_id, Test.reserved.is_not(None))
    kept = {pk for pks in connection.scalars(reserved) for pk in pks or ()}
    kept.difference_update(test.reserved or ())
    return bank_pool.only(set(bank_pool.item_pks) - kept)


def _load(connection: Connection, bank_id: str, set_id: str) -> BankPool:
    entries = read_entries(connection, set_id)
    query = select(
        BankItem.pk,
        BankItem.code,
        BankItem.topic,
        BankItem.revision,
        BankItem.counts_from,
        BankItem.retired_at,
        BankItem.passage,
        BankItem.never_with,
        BankItem.practice,
    ).filter_by(bank_id=bank_id)
    items = [item for item in connection.execute(query.order_by(BankItem.pk)) if item.pk in entries]
    rests = resting(connection, bank_id, entries)
    pool, topics = pool_from(
        [entries[item.pk] for item in items],
        [item.topic for item in items],
        labels_of([item.passage for item in items]),
        kept_apart([item.code for item in items], [item.never_with for item in items]),
    )
    pool.weak = np.array([item.pk in rests.weak for item in items], bool)
    # An older set's parameters do not describe an item whose calibration has since restarted.
    outdated = np.array([entries[item.pk].counts_from != item.counts_from for item in items], bool)
    return BankPool(
        pool,
        item_pks=[item.pk for item in items],
        revisions=[item.revision for item in items],
        max_marks=pool.max_marks.tolist(),
        available=np.array([item.retired_at is None for item in items], bool),
        rested=outdated | np.array([item.pk in rests.wrong_key for item in items], bool),
        practice=np.array([item.practice for item in items], bool),
        index_of_pk={item.pk: index for index, item in enumerate(items)},
        index_of_code={item.code: index for index, item in enumerate(items)},
        index_of_topic=topics,
    )
