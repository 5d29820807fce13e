"""What saving some items would change. It writes nothing, so it serves previews too."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hakari.errors import TooLargeError, error_of
from hakari.irt import priors
from hakari.library.entries import (
    Entry,
    entry_from,
    stated_values,
)
from hakari.models import Bank, BankItem, ParameterSet, Revision, new_id
from hakari.questions.comparing import is_another_question
from hakari.questions.item import Content, Item, ItemPrior, RetiredItem
from hakari.questions.markup.media import Media, media_digests
from hakari.questions.markup.rendering import plain_text
from hakari.services.banks.parameter_sets import read_entries
from hakari.services.items import passages
from hakari.services.items.matching import Removal, match_codes, merged, removals
from hakari.services.items.reading import with_content

# "auto" keeps an edited item's answers unless it has another key now, or is another question.
EarlierAnswers = Literal["auto", "keep", "afresh"]

BANK_LIMIT = 50_000
_RECENT_SETS = 20
_MAX_CODES_IN_QUERY = 1000


@dataclass(frozen=True)
class Draft:
    item: Item
    content: dict[str, Any]
    summary: str
    media_digests: set[str]
    passage_number: int | None = None

    @classmethod
    def of(cls, item: Item) -> "Draft":
        summary = plain_text(item.variant({}).stem, item.text_format)
        return cls(item, item.stored(), summary, media_digests(item))

    def under(self, code: str) -> "Draft":
        return replace(self, item=self.item.model_copy(update={"code": code}))

    def on(self, versions: dict[str, passages.Version]) -> "Draft":
        """With the text that its passage is to have."""
        item = passages.on(self.item, versions)
        if not item.passage:
            return self
        content = {**self.content, "passage": item.passage.model_dump()}
        number = versions[item.passage.code].number
        return replace(self, item=item, content=content, passage_number=number)

    @property
    def revision_content(self) -> dict[str, Any]:
        if not (passage := self.item.passage):
            return self.content
        return {**self.content, "passage": {"code": passage.code, "number": self.passage_number}}

    @property
    def columns(self) -> dict[str, Any]:
        """What the item's row repeats of its content."""
        item = self.item
        passage = item.passage.code if item.passage else ""
        return {
            "kind": item.kind,
            "summary": self.summary,
            "passage": passage,
            "never_with": item.never_with,
        }


@dataclass(frozen=True)
class Source:
    """The file that an upload was read from. Its codes may be row numbers, or generated."""

    format: str
    adds_others: bool  # a question whose code another has is added beside it


@dataclass(frozen=True)
class Upload:
    drafts: list[Draft]
    media: list[Media]  # those that came with it
    source: Source | None = None

    @cached_property
    def media_digests(self) -> set[str]:
        return {digest for draft in self.drafts for digest in draft.media_digests}


class _Stored(NamedTuple):
    pk: int
    code: str
    topic: str
    revision: int
    counts_from: int
    prior: dict[str, Any]
    retired: bool
    content: dict[str, Any]

    def item(self) -> Item:
        return Item.model_validate({**self.content, "code": self.code, "topic": self.topic})


@dataclass
class Change:
    """What becomes of one draft. pk is None for a new item.

    before is the item that it changes, or for a new one, the item that already had its code.
    """

    draft: Draft
    pk: int | None = None
    columns: dict[str, Any] = field(default_factory=dict)  # of the item's row, where they differ
    entry: Entry | None = None
    before: Item | None = None
    new_key: bool = False
    replaces: bool = False  # the code belonged to another question
    retired: bool = False

    @property
    def revised(self) -> bool:
        return self.pk is not None and "revision" in self.columns

    @property
    def afresh(self) -> bool:
        return self.pk is not None and "counts_from" in self.columns

    @property
    def rearranges(self) -> bool:
        """Whether an earlier answer, such as "option 3", may now mean another."""
        return self.revised and not (self.before and self.draft.item.can_mark(self.before))

    @property
    def clashes(self) -> bool:
        """Whether it came with the code of another question."""
        return self.replaces or (self.pk is None and self.before is not None)

    @property
    def removes(self) -> list[Removal]:
        return removals(self.before, self.draft.item) if self.before and not self.clashes else []

    @property
    def outcome(self) -> Literal["new", "changed", "unchanged"]:
        if self.pk is None:
            return "new"
        return "changed" if self.columns or self.entry else "unchanged"


@dataclass(frozen=True)
class ItemPlan:
    """It is valid while the bank keeps this stamp.

    followers are the items that were not sent, and whose passage gets one of the new texts.
    """

    stamp: str
    changes: list[Change]
    texts: list[passages.Version] = field(default_factory=list)
    followers: list[Change] = field(default_factory=list)

    @property
    def edited_passages(self) -> Counter[str]:
        """How many of the bank's questions each edit reaches, by the passage's code."""
        edited = {one.code for one in self.texts if one.number > 1}
        known = (one.draft.item.passage for one in (*self.changes, *self.followers) if one.pk)
        return Counter(one.code for one in known if one and one.code in edited)

    @property
    def new(self) -> list[Change]:
        return [change for change in self.changes if change.pk is None]

    @property
    def gravest_first(self) -> list[Change]:
        return sorted(self.changes, key=lambda one: (not one.clashes, one.before is None))


def plan_saving(session: Session, bank: Bank, upload: Upload, earlier: EarlierAnswers) -> ItemPlan:
    sent = [draft.item for draft in upload.drafts]
    held = passages.latest(session, bank.id, passages.codes_of(sent))
    if problems := list(passages.problems(sent, held)):
        raise error_of(problems)
    texts = passages.new_versions(sent, held)
    planner = _Planner(session, bank, earlier, held | texts)
    drafts = [draft.on(planner.versions) for draft in upload.drafts]
    if upload.source:
        changes = list(planner.take_file(drafts, upload.source))
    else:
        known = _stored_items(session, bank, [draft.item.code for draft in upload.drafts])
        changes = [
            planner.update(draft, stored)
            if (stored := known.get(draft.item.code))
            else new_item(draft)
            for draft in drafts
        ]
    present = session.execute(select(func.count()).where(BankItem.bank_id == bank.id)).scalar_one()
    if present + sum(change.pk is None for change in changes) > BANK_LIMIT:
        raise TooLargeError("A bank holds at most {limit} questions.", limit=BANK_LIMIT)
    followers = planner.followers(texts.keys() & held.keys(), changes)
    return ItemPlan(bank.stamp, changes, list(texts.values()), followers)


def plan_new_bank(upload: Upload) -> ItemPlan:
    texts = passages.new_versions([draft.item for draft in upload.drafts], {})
    return ItemPlan("", [new_item(one.on(texts)) for one in upload.drafts], list(texts.values()))


def _stored_items(
    session: Session, bank: Bank, codes: list[str] | None = None
) -> dict[str, _Stored]:
    query = select(
        BankItem.pk,
        BankItem.code,
        BankItem.topic,
        BankItem.revision,
        BankItem.counts_from,
        BankItem.prior,
        BankItem.retired_at.is_not(None),
        Revision.content,
    ).where(BankItem.bank_id == bank.id)
    if codes is not None and len(codes) <= _MAX_CODES_IN_QUERY:
        query = query.where(BankItem.code.in_(codes))
    rows = session.execute(with_content(query)).all()
    contents = passages.with_texts(session.connection(), bank.id, [row.content for row in rows])
    return {
        row.code: _Stored._make((*row[:-1], content))
        for row, content in zip(rows, contents, strict=True)
    }


def _given_entry(item: Item, prior: ItemPrior, counts_from: int) -> Entry:
    """The item's own values, which a calibration elsewhere may have moved from its prior."""
    values = stated_values(item)
    inherited = (prior.a, prior.b) != (values.a, values.b)
    entry = entry_from(values, item, counts_from)
    if item.c is not None and not entry.steps:
        entry = entry._replace(c=item.c)
    return entry._replace(inherited=inherited).adjusted(dict(prior), item.guess_chance)


def _sent_prior(item: Item) -> ItemPrior | None:
    """Not one that was read when the item had another number of marks."""
    return item.prior if item.prior and item.prior.max_marks == item.max_marks else None


def new_item(draft: Draft) -> Change:
    prior = _sent_prior(draft.item) or stated_values(draft.item)
    columns = {
        "id": new_id(),
        "code": draft.item.code,
        "topic": draft.item.topic,
        **draft.columns,
        "revision": 1,
        "counts_from": 1,
        "prior": prior.model_dump(),
    }
    retired = isinstance(draft.item, RetiredItem)
    return Change(draft, None, columns, _given_entry(draft.item, prior, 1), retired=retired)


class _Planner:
    def __init__(
        self,
        session: Session,
        bank: Bank,
        earlier: EarlierAnswers,
        versions: dict[str, passages.Version],
    ) -> None:
        self.session, self.bank, self.earlier, self.versions = session, bank, earlier, versions

    def followers(self, edited: Collection[str], changes: list[Change]) -> list[Change]:
        """A new revision, and nothing else, for each other item of these passages."""
        if not edited:
            return []
        sent = {change.pk for change in changes}
        query = select(BankItem.pk, BankItem.code, BankItem.passage).filter_by(bank_id=self.bank.id)
        rows = self.session.execute(query.where(BankItem.passage != ""))
        codes = [code for pk, code, passage in rows if passage in edited and pk not in sent]
        known = _stored_items(self.session, self.bank, codes)
        return [
            Change(
                Draft.of(one.item()).on(self.versions),
                one.pk,
                {"revision": one.revision + 1},
                before=one.item(),
            )
            for one in map(known.__getitem__, codes)
        ]

    def take_file(self, drafts: list[Draft], source: Source) -> Iterator[Change]:
        known = _stored_items(self.session, self.bank)
        items = {code: stored.item() for code, stored in known.items()}
        sent = [draft.item for draft in drafts]
        codes = match_codes(sent, items, add_others=source.adds_others)
        for as_sent, code in zip(drafts, codes, strict=True):
            draft = as_sent if code == as_sent.item.code else as_sent.under(code)
            if code not in known:
                yield replace(new_item(draft), before=items.get(as_sent.item.code))
                continue
            if (whole := merged(items[code], draft.item, source.format)) is not draft.item:
                if whole.passage and whole.passage.code not in self.versions:
                    self.versions |= passages.latest(
                        self.session, self.bank.id, [whole.passage.code]
                    )
                draft = Draft.of(whole).on(self.versions)
            change = self.update(draft, known[code])
            if change.replaces and change.afresh:  # the values described the other question
                fresh = new_item(draft)
                change.columns["prior"] = fresh.columns["prior"]
                change.entry = fresh.entry and fresh.entry._replace(
                    counts_from=change.columns["counts_from"]
                )
            yield change

    def update(self, draft: Draft, stored: _Stored) -> Change:
        item, change = draft.item, Change(draft, stored.pk, retired=stored.retired)
        if item.topic != stored.topic:
            change.columns["topic"], change.before = item.topic, stored.item()
        # A prior comes only with new values, or sending an edit twice would restore the old one.
        if has_new_parameters(item, self._given_before(stored)):
            item, sent = _with_known_steps(item, self._live[stored.pk]), _sent_prior(item)
            prior = sent if sent and sent.model_dump() != stored.prior else stated_values(item)
            change.columns["prior"] = prior.model_dump()
            change.entry = _given_entry(item, prior, stored.counts_from)
        if draft.content == stored.content:
            return change

        revision = stored.revision + 1
        change.columns.update(revision=revision, **draft.columns)
        change.before = before = stored.item()
        change.new_key = not item.same_key(before)
        change.replaces = is_another_question(before, item)
        differs = change.new_key or change.replaces
        # Marks out of another maximum can never count, and neither can values that describe them.
        resized = item.max_marks != before.max_marks
        if resized or self.earlier == "afresh" or (self.earlier == "auto" and differs):
            change.columns.update(counts_from=revision, serve_anyway=False)
            prior = ItemPrior(**stored.prior)
            if resized and not change.entry:
                guess = {"a": None, "b": prior.b, "provisional": True}
                unknown = dict.fromkeys(("c", "steps", "se_a", "se_b"))
                prior = stated_values(item.model_copy(update=guess | unknown))
                change.columns["prior"] = prior.model_dump()
            entry = change.entry or entry_from(prior, item, revision)
            change.entry = entry._replace(counts_from=revision)
        return change

    def _given_before(self, stored: _Stored) -> Iterator[Entry]:
        yield self._live[stored.pk]
        yield from entries_from(stored.prior, stored.item())
        # A calibration may have been published between the teacher's reading and sending.
        yield from (entries[stored.pk] for entries in self._calibrated if stored.pk in entries)

    @cached_property
    def _live(self) -> dict[int, Entry]:
        return read_entries(self.session, self.bank.live_set_id)

    @cached_property
    def _calibrated(self) -> list[dict[int, Entry]]:
        query = select(ParameterSet.id).filter_by(bank_id=self.bank.id, origin="calibration")
        recent = self.session.scalars(
            query.order_by(ParameterSet.number.desc()).limit(_RECENT_SETS)
        )
        return [read_entries(self.session, set_id) for set_id in list(recent)]


def _with_known_steps(item: Item, live: Entry) -> Item:
    """A new b alone moves the steps, and leaves them as far apart as they were found to be."""
    if item.steps or item.b is None or live.provisional or live.max_marks != item.max_marks:
        return item
    steps = live.steps and [step - live.b + item.b for step in live.steps]
    return item.model_copy(update={"steps": steps})


def entries_from(prior: dict[str, Any], content: Content) -> list[Entry]:
    """The values that an item came with, with its floor and without."""
    entry = entry_from(ItemPrior(**prior), content, 1)
    return [entry, entry._replace(c=prior["c"])]


def has_new_parameters(item: Item, known: Iterable[Entry]) -> bool:
    """False if the item leaves its parameters out, or only repeats values that it was given."""
    b = priors.DIFFICULTY_B[item.difficulty] if item.b is None and item.difficulty else item.b
    stated = (item.a, b, item.c, item.se_b)

    def repeats(entry: Entry) -> bool:
        pairs = list(zip(stated, (entry.a, entry.b, entry.c, entry.b_sd), strict=True))
        if item.steps:
            if len(item.steps) != entry.max_marks:
                return False
            pairs += zip(item.steps, entry.steps or [entry.b], strict=True)
        # A spreadsheet keeps fewer digits than we send.
        same = all(new is None or math.isclose(new, old, abs_tol=1e-9) for new, old in pairs)
        return same and item.provisional in (None, entry.provisional)

    return not any(map(repeats, known))
