"""Adding and editing items. An edit makes a new revision, and the old ones stay."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from app.errors import InvalidError, Problem, TooLargeError
from app.messages import Message
from app.models import Bank, BankItem, ParameterSet, Revision, User, new_id
from app.questions.images import Image, extract_images, image_digests
from app.questions.item import Content, Item, ItemPrior
from app.questions.keys import key_differs
from app.questions.rendering import plain_text
from app.services import audit, images, parameter_sets
from app.services.items import flags
from app.services.items.priors import entry_from, says_something_new, stated_values
from app.services.items.reading import with_content
from app.services.parameter_sets import Entry

# "auto" keeps an edited item's answers unless the edit changes its key.
EarlierAnswers = Literal["auto", "keep", "afresh"]

BANK_LIMIT = 50_000
_RECENT_SETS = 20


@dataclass(frozen=True)
class _Draft:
    item: Item
    content: dict[str, Any]
    summary: str
    image_digests: set[str]


@dataclass(frozen=True)
class Upload:
    drafts: list[_Draft]
    images: list[Image]


@dataclass(frozen=True)
class Saved:
    """updated counts every known code, and revised those of them whose content changed."""

    created: int
    updated: int
    revised: int
    started_afresh: list[str]
    still_retired: list[str]


def prepare(items: Sequence[Item]) -> Upload:
    """The slow part of saving, which needs no transaction."""
    drafts, found = [], []
    for sent in items:
        item, its_images = extract_images(sent)
        content = item.model_dump(include=set(Content.model_fields), exclude_defaults=True)
        summary = plain_text(item.stem, item.text_format)
        drafts.append(_Draft(item, content, summary, set(image_digests(item))))
        found += its_images
    return Upload(drafts, found)


def save_items(
    session: Session,
    bank: Bank,
    upload: Upload,
    *,
    earlier_answers: EarlierAnswers = "auto",
    user: User | None,
    now: datetime,
) -> Saved:
    """Create the items with new codes and update the rest. The caller holds the bank's lock."""
    _store_images(session, upload)
    query = with_content(select(BankItem, Revision.content)).where(BankItem.bank_id == bank.id)
    known = {row.code: (row, content) for row, content in session.execute(query)}
    new = [draft for draft in upload.drafts if draft.item.code not in known]
    edits = [
        (draft, *known[draft.item.code]) for draft in upload.drafts if draft.item.code in known
    ]
    if len(known) + len(new) > BANK_LIMIT:
        raise TooLargeError("A bank holds at most {limit} questions.", limit=BANK_LIMIT)

    saving = _Saving(session, bank, user, now)
    saving.create(new)
    for draft, row, content in edits:
        saving.update(draft, row, content, earlier_answers)
    saving.finish()
    return Saved(
        created=len(new),
        updated=len(edits),
        revised=len(saving.revisions) - len(new),
        started_afresh=[row.code for row in saving.afresh],
        still_retired=[row.code for _, row, _ in edits if row.retired_at],
    )


def _store_images(session: Session, upload: Upload) -> None:
    images.store(session, upload.images)
    absent = images.absent(session, {one for draft in upload.drafts for one in draft.image_digests})
    if absent:
        why = Message("An image in this question is not stored here. Add the image again.")
        raise InvalidError(
            why,
            problems=[Problem(d.item.code, why) for d in upload.drafts if d.image_digests & absent],
        )


class _Saving:
    """Gathers one upload's changes, to write each kind in one statement."""

    def __init__(self, session: Session, bank: Bank, user: User | None, now: datetime) -> None:
        self.session, self.bank, self.user, self.now = session, bank, user, now
        self.live = parameter_sets.read_entries(session, bank.live_set_id)
        self.entries: dict[int, Entry] = {}
        self.revisions: list[dict[str, Any]] = []
        self.afresh: list[BankItem] = []

    def create(self, drafts: Sequence[_Draft]) -> None:
        if not drafts:
            return
        stated = [stated_values(draft.item) for draft in drafts]
        rows = [
            {
                "bank_id": self.bank.id,
                "code": draft.item.code,
                "topic": draft.item.topic,
                "kind": draft.item.kind,
                "summary": draft.summary,
                "revision": 1,
                "counts_from": 1,
                "prior": (draft.item.prior or values).model_dump(),
            }
            for draft, values in zip(drafts, stated, strict=True)
        ]
        added = self.session.execute(insert(BankItem).returning(BankItem.code, BankItem.pk), rows)
        pks = {code: pk for code, pk in added}  # noqa: C416 (a result has keys, so dict() misreads it)
        for draft, values in zip(drafts, stated, strict=True):
            item_pk, prior = pks[draft.item.code], draft.item.prior or values
            inherited = (prior.a, prior.b) != (values.a, values.b)
            self.entries[item_pk] = entry_from(values, counts_from=1)._replace(inherited=inherited)
            self._add_revision(item_pk, 1, draft)

    def update(
        self, draft: _Draft, row: BankItem, content: dict[str, Any], earlier: EarlierAnswers
    ) -> None:
        row.topic = draft.item.topic
        restated = self._restate(draft.item, row)
        if draft.content == content:
            return
        row.revision, row.kind, row.summary = row.revision + 1, draft.item.kind, draft.summary
        self._add_revision(row.pk, row.revision, draft)
        new_key = key_differs(Content.model_validate(content), draft.item)
        if new_key:
            self._audit("key", Message('The key of "{code}" was edited.', code=row.code))
        if earlier == "afresh" or (earlier == "auto" and new_key):
            row.counts_from, row.serve_anyway = row.revision, False
            self.entries[row.pk] = entry_from(restated or ItemPrior(**row.prior), row.counts_from)
            self.afresh.append(row)

    def finish(self) -> None:
        if self.revisions:
            self.session.execute(insert(Revision), self.revisions)
        flags.clear(self.session, self.afresh)
        self.bank.stamp = new_id()
        if self.entries:
            live = self.session.get_one(ParameterSet, self.bank.live_set_id)
            amended = parameter_sets.amend_set(
                self.session, self.bank, live, self.entries, origin="items", now=self.now
            )
            parameter_sets.publish(self.session, self.bank, amended, user=self.user, now=self.now)
            detail = Message("Saved questions made set {number} live.", number=amended.number)
            self._audit("parameters", detail)

    def _restate(self, item: Item, row: BankItem) -> ItemPrior | None:
        """Take the item's parameters if they are new, and give them."""
        carried = item.prior if item.prior and item.prior.model_dump() != row.prior else None
        values = stated_values(item) if says_something_new(item, self._given_before(row)) else None
        if prior := carried or values:
            row.prior = prior.model_dump()
        if values:
            self.entries[row.pk] = entry_from(values, row.counts_from)
        return values

    def _given_before(self, row: BankItem) -> Iterator[Entry]:
        yield self.live[row.pk]
        yield entry_from(ItemPrior(**row.prior), row.counts_from)
        # A calibration may have been published between the teacher's reading and sending.
        yield from (entries[row.pk] for entries in self._calibrated if row.pk in entries)

    @cached_property
    def _calibrated(self) -> list[dict[int, Entry]]:
        query = select(ParameterSet.id).filter_by(bank_id=self.bank.id, origin="calibration")
        recent = self.session.scalars(
            query.order_by(ParameterSet.number.desc()).limit(_RECENT_SETS)
        )
        return [parameter_sets.read_entries(self.session, set_id) for set_id in list(recent)]

    def _add_revision(self, item_pk: int, number: int, draft: _Draft) -> None:
        self.revisions.append(
            {
                "item_pk": item_pk,
                "number": number,
                "content": draft.content,
                "author_id": self.user.id if self.user else None,
                "created_at": self.now,
            }
        )

    def _audit(self, action: audit.Action, detail: Message) -> None:
        audit.record(
            self.session, action, detail, user=self.user, bank_id=self.bank.id, now=self.now
        )


def set_retired(bank: Bank, row: BankItem, *, retired: bool, now: datetime) -> None:
    """A retired item is served no more. Its answers stay, and one on a screen is still marked."""
    row.retired_at = (row.retired_at or now) if retired else None
    bank.stamp = new_id()
