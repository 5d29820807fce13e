"""What each process keeps in memory to serve attempts.

Nothing here is ever invalidated: a revision never changes, and a change to a test or a bank gives
it a new stamp, which is part of the cache key.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from hakari.db.prepared import Prepared
from hakari.errors import InvalidError
from hakari.irt.adaptive.selection import Exposure, Links, Selector
from hakari.models import Assignment, Attempt, Domain, Revision, Step, Test
from hakari.models.tests import OPEN
from hakari.questions.content import Json
from hakari.questions.item import Content
from hakari.questions.markup.checks import MAX_TEXT_LENGTH
from hakari.questions.markup.mathml import allow_line_breaks
from hakari.questions.markup.rendering import TextFormat, render
from hakari.questions.passage import Passage
from hakari.questions.variants.varied import values_text
from hakari.services.cache import Cache
from hakari.services.items.passages import with_texts
from hakari.services.tests.domains import domain_id_of
from hakari.services.tests.links import links_of
from hakari.services.tests.pools import BankPool, get_bank_pool, narrowed
from hakari.services.tests.settings import Feedback, RuleSettings

_EXPOSURE_ATTEMPTS = 1000


@dataclass(frozen=True)
class CachedTest:
    """A test's settings."""

    id: str
    stamp: str
    bank_id: str
    owner_id: str | None
    class_ids: list[str]
    title: str
    purpose: str | None
    practice_topic: str | None
    access: str
    feedback: Feedback
    time_limit_seconds: int | None
    opens_at: datetime | None
    closes_at: datetime | None
    archived_at: datetime | None
    time_zone: str
    max_attempts: int
    counting: str
    rules: RuleSettings
    levels: list[Any] | None
    scale: dict[str, Any] | None
    reserved: list[int] | None
    known_revisions: list[list[int]] | None
    lti_key: str | None

    @property
    def takes_guests(self) -> bool:
        return self.access == OPEN

    @property
    def most_questions(self) -> int:
        return self.rules.length + self.rules.pretest_count + self.rules.link_count

    @property
    def may_stop_early(self) -> bool:
        """A test also comes out shorter if it has nothing to link to."""
        rules = self.rules
        has_mark = rules.pass_theta is not None and rules.selection != "fixed"
        decides = has_mark and rules.confidence is not None
        return rules.target_se is not None or decides or rules.link_count > 0


@dataclass(frozen=True, eq=False)
class Selection:
    """What chooses the questions of one test on one parameter set.

    Exposure counts start from the latest attempts, and then count only this process's own. If each
    process keeps the exposure limit, all together do, and no shared row needs locking.
    """

    bank_pool: BankPool
    selector: Selector
    exposure: Exposure
    domain_id: str
    domain: list[int]  # item pks
    weak_topics: dict[float, list[int]] = field(default_factory=dict)  # by θ, for study.py


_tests: Cache[CachedTest] = Cache(1024)
_selections: Cache[Selection] = Cache(128)
_links: Cache[Links] = Cache(128)


def get_cached_test(connection: Connection, test_id: str, test_stamp: str) -> CachedTest:
    def load() -> CachedTest:
        columns = [one for one in Test.__table__.c if one.name in CachedTest.__dataclass_fields__]
        row = connection.execute(select(*columns).where(Test.id == test_id)).one()
        given = select(Assignment.class_id).filter_by(test_id=test_id)
        stored = CachedTest(**row._asdict(), class_ids=list(connection.scalars(given)))
        return replace(stored, rules=RuleSettings(**row.rules))

    return _tests.get(test_stamp, load)


def get_selection(
    connection: Connection, test: CachedTest, bank_stamp: str, set_id: str
) -> Selection:
    def load() -> Selection:
        bank_pool = narrowed(
            connection, get_bank_pool(connection, test.bank_id, bank_stamp, set_id), test
        )
        selector = Selector(
            bank_pool.pool, bank_pool.rules(test.rules), bank_pool.available, bank_pool.rested
        )
        exposure = _recent_exposure(connection, test.id, bank_pool)
        domain = [bank_pool.item_pks[index] for index in bank_pool.askable(test.rules)]
        return Selection(bank_pool, selector, exposure, domain_id_of(test.bank_id, domain), domain)

    return _selections.get((test.stamp, bank_stamp, set_id), load)


def get_selection_within(
    connection: Connection, test: CachedTest, bank_stamp: str, set_id: str, domain_id: str
) -> Selection:
    """An attempt keeps the questions that it began with, though their topics change meanwhile."""
    selection = get_selection(connection, test, bank_stamp, set_id)
    if domain_id == selection.domain_id or not test.rules.topics:
        return selection

    def load() -> Selection:
        pks = connection.execute(select(Domain.item_pks).filter_by(id=domain_id)).scalar_one()
        kept = selection.bank_pool.only(pks)
        rules = kept.rules(test.rules.model_copy(update={"topics": None}))
        return replace(selection, selector=Selector(kept.pool, rules, kept.available, kept.rested))

    return _selections.get((test.stamp, bank_stamp, set_id, domain_id), load)


def get_links(
    connection: Connection, test: CachedTest, bank_stamp: str, set_id: str
) -> Links | None:
    """Found again each time that the attempts double, since other tests gain answers meanwhile."""
    if not test.rules.link_count:
        return None
    selection = get_selection(connection, test, bank_stamp, set_id)

    def load() -> Links:
        whole = get_bank_pool(connection, test.bank_id, bank_stamp, set_id)
        return links_of(connection, whole, test, selection.selector.rules)

    doublings = selection.exposure.attempts.bit_length()
    return _links.get((test.stamp, bank_stamp, set_id, doublings), load)


def _recent_exposure(connection: Connection, test_id: str, bank_pool: BankPool) -> Exposure:
    latest = (
        select(Attempt.pk)
        .where(Attempt.test_id == test_id, ~Attempt.preview)
        .order_by(Attempt.pk.desc())
        .limit(_EXPOSURE_ATTEMPTS)
    )
    query = (
        select(Step.item_pk, func.count(), func.count().filter(Step.position == 1))
        .where(Step.attempt_pk.in_(latest))
        .group_by(Step.item_pk)
    )
    exposure = Exposure.empty(bank_pool.pool.n_items)
    for item_pk, served, served_first in connection.execute(query):
        exposure.attempts += served_first
        if item_pk in bank_pool.index_of_pk:
            exposure.served[bank_pool.index_of_pk[item_pk]] = served
    return exposure


@dataclass(frozen=True)
class RenderedItem:
    content: Content
    stem_html: str
    options_html: list[str]  # in the author's order
    explanation_html: str
    hint: str | None
    passage_html: str | None

    def examples(self, count: int) -> list[tuple[str, "RenderedItem"]]:
        """Some variants, each with its values. None of a plain item, or a draft that has faults."""
        try:
            draws = self.content.samples(count) if self.content.variables else []
            return [(values_text(one), render_item(self.content.variant(one))) for one in draws]
        except InvalidError:
            return []


_passages: Cache[str] = Cache(256)


def _passage_html(passage: Passage | None) -> str | None:
    """Rendered once for all its questions."""
    if not (passage and passage.text and passage.text_format):
        return None
    html = partial(render, passage.text, passage.text_format)
    if len(passage.text) > MAX_TEXT_LENGTH:  # a preview, with its media inside
        return allow_line_breaks(html())
    return _passages.get((passage.text, passage.text_format), lambda: allow_line_breaks(html()))


def _html(text: str, text_format: TextFormat, inline: bool) -> str:
    return allow_line_breaks(render(text, text_format, inline=inline))


_short_html = lru_cache(8192)(_html)  # an item's variants share many of their texts


def render_item(content: Content) -> RenderedItem:
    def html(text: str, *, inline: bool = False) -> str:
        return (_short_html if len(text) < 500 else _html)(text, content.text_format, inline)

    return RenderedItem(
        content,
        stem_html=allow_line_breaks(content.render_stem()),
        options_html=[html(text, inline=True) for text in content.option_texts],
        explanation_html=html(content.explanation),
        hint=content.hint,
        passage_html=_passage_html(content.formatted_passage),
    )


_CONTENT = Prepared(
    select(Revision.content).filter_by(item_pk=bindparam("item_pk"), number=bindparam("number"))
)
_rendered: Cache[RenderedItem] = Cache(8192)
_variants: Cache[RenderedItem] = Cache(16384)


def get_rendered(connection: Connection, bank_id: str, item_pk: int, revision: int) -> RenderedItem:
    def load() -> RenderedItem:
        [row] = _CONTENT.run(connection, item_pk=item_pk, number=revision)
        [stored] = with_texts(connection, bank_id, row)
        return render_item(Content.model_validate(stored))

    # The bank is in the key because SQLite gives a deleted bank's pks to new items.
    return _rendered.get((bank_id, item_pk, revision), load)


def get_variant(
    connection: Connection, bank_id: str, item_pk: int, revision: int, shown: Json
) -> RenderedItem:
    """The revision with the values that a step drew, if it has variables."""
    item = get_rendered(connection, bank_id, item_pk, revision)
    if not item.content.variables:
        return item
    key = (bank_id, item_pk, revision, *shown.get("values", {}).items())
    return _variants.get(key, lambda: render_item(item.content.variant(shown)))
