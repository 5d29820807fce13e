"""What a process keeps in memory about a test. Every change to it replaces a stamp in the key."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, func, select

from hakari.irt.adaptive.selection import Exposure, Selector
from hakari.models import Attempt, Step, Test
from hakari.services.cache import Cache
from hakari.services.tests.levels import Levels, levels_of
from hakari.services.tests.pools import Stock, get_stock, narrowed
from hakari.services.tests.settings import Feedback, RuleSettings

_TALLIED_ATTEMPTS = 1000


@dataclass(frozen=True)
class Terms:
    """A test's settings."""

    id: str
    stamp: str
    bank_id: str
    owner_id: str | None
    class_id: str | None
    title: str
    access: str
    feedback: Feedback
    time_limit_seconds: int | None
    opens_at: datetime | None
    closes_at: datetime | None
    time_zone: str
    max_attempts: int
    counting: str
    rules: RuleSettings
    levels: Levels
    reserved: list[int] | None
    known_revisions: list[list[int]] | None

    @property
    def most_questions(self) -> int:
        return self.rules.length + self.rules.pretest_count

    @property
    def may_stop_early(self) -> bool:
        return self.rules.target_se is not None


@dataclass(frozen=True, eq=False)
class Delivery:
    """A test on one parameter set.

    The exposure starts from the latest attempts and then follows this process's own. A limit
    that each process keeps is kept by all together, with no row for them to queue on.
    """

    stock: Stock
    selector: Selector
    exposure: Exposure


_terms: Cache[Terms] = Cache(1024)
_deliveries: Cache[Delivery] = Cache(128)


def get_terms(connection: Connection, test_id: str, test_stamp: str) -> Terms:
    def load() -> Terms:
        columns = [Test.__table__.c[name] for name in Terms.__dataclass_fields__]
        row = connection.execute(select(*columns).where(Test.id == test_id)).one()
        stored = Terms(**row._asdict())
        return replace(stored, rules=RuleSettings(**row.rules), levels=levels_of(row.levels))

    return _terms.get(test_stamp, load)


def get_delivery(connection: Connection, terms: Terms, bank_stamp: str, set_id: str) -> Delivery:
    def load() -> Delivery:
        stock = narrowed(
            connection, get_stock(connection, terms.bank_id, bank_stamp, set_id), terms
        )
        selector = Selector(stock.pool, stock.rules(terms.rules), stock.available, stock.rested)
        return Delivery(stock, selector, _tally(connection, terms.id, stock))

    return _deliveries.get((terms.stamp, bank_stamp, set_id), load)


def _tally(connection: Connection, test_id: str, stock: Stock) -> Exposure:
    latest = (
        select(Attempt.pk)
        .where(Attempt.test_id == test_id, ~Attempt.preview)
        .order_by(Attempt.pk.desc())
        .limit(_TALLIED_ATTEMPTS)
    )
    query = (
        select(Step.item_pk, func.count(), func.count().filter(Step.position == 1))
        .where(Step.attempt_pk.in_(latest))
        .group_by(Step.item_pk)
    )
    exposure = Exposure.empty(stock.pool.n_items)
    for item_pk, served, served_first in connection.execute(query):
        exposure.attempts += served_first
        if item_pk in stock.index_of_pk:
            exposure.served[stock.index_of_pk[item_pk]] = served
    return exposure
