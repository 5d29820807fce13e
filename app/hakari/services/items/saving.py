"""Adding, editing and copying items. An edit makes a new revision, and the old ones stay.

Very many new items are first written in batches to a hidden bank, to keep each transaction short.
"""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice

from sqlalchemy import bindparam, delete, func, insert, select, update
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.errors import ConflictError, Problem, error_of
from hakari.irt.adaptive.pool import WEAK_A
from hakari.messages import Message
from hakari.models import Bank, BankItem, Flag, Revision, User, new_id
from hakari.questions.item import Item
from hakari.questions.markup.media import extract_media
from hakari.services.audit import recording
from hakari.services.banks import banks, media, parameter_sets
from hakari.services.items import passages
from hakari.services.items.planning import (
    Change,
    Draft,
    EarlierAnswers,
    ItemPlan,
    Upload,
    plan_new_bank,
    plan_saving,
)
from hakari.services.items.reading import whole_items
from hakari.services.permissions import HIDDEN

_MOST_DOUBTS = 20


Placed = list[tuple[int, Change]]  # each with its item's pk

BATCH_SIZE = 1000
_PAUSE_SECONDS = 0.02  # the write lock keeps no queue, so others must be given time to take it
_ABANDONED = timedelta(days=1)


@dataclass(frozen=True)
class Saved:
    """updated counts every known code, and revised those of them whose content changed."""

    created: int
    updated: int
    revised: int
    started_afresh: list[str]
    replaced: list[str]  # the codes that held another question
    added_as: dict[str, str]  # a code that another question had, and the one given instead
    still_retired: list[str]
    edited_passages: list[str]  # the codes of those whose text changed, for all their questions
    warnings: list[str]


@dataclass(frozen=True)
class Staged:
    """New items in a hidden bank of their own."""

    bank_id: str
    placed: Placed

    def move_into(self, session: Session, bank: Bank) -> Placed:
        held = update(BankItem).filter_by(bank_id=self.bank_id)
        session.connection().execute(held.values(bank_id=bank.id))
        return self.placed


def prepare(items: Sequence[Item]) -> Upload:
    """The slow part of saving, which needs no transaction."""
    drafts, found = [], {}
    for sent in items:
        item, its_media = extract_media(sent)
        drafts.append(Draft.of(item))
        found.update({one.digest: one for one in its_media})
    return Upload(drafts, list(found.values()))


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
    _lock_media(session, upload)
    plan = plan_saving(session, bank, upload, earlier_answers)
    _apply(session, bank, plan, None, user, now)
    return summarise(plan)


def save_many(
    db: Database,
    bank_id: str,
    upload: Upload,
    *,
    earlier_answers: EarlierAnswers = "auto",
    only_new: bool = False,
    previewed: str | None = None,
    user: User,
    now: datetime,
) -> ItemPlan:
    """As save_items, but with most of the work done before the one commit that shows it all.

    `previewed` is what `overwritten_digest` gave for the plan that the user was shown.
    """
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, user)
        plan = plan_saving(session, bank, upload, earlier_answers)
    media.store_in_turns(db, upload.media)
    with staging(db, plan.new, user, now) as staged, db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, user)
        _lock_media(session, upload)
        if bank.stamp != plan.stamp:
            plan, staged = plan_saving(session, bank, upload, earlier_answers), None
        if only_new:
            _check_all_new(plan)
        if previewed not in (None, overwritten_digest(plan)):
            raise ConflictError(
                "Nothing was imported, because questions that this file would change were edited "
                "after the preview. Check the new preview."
            )
        _apply(session, bank, plan, staged, user, now)
    return plan


def overwritten_digest(plan: ItemPlan) -> str:
    """A digest of the wordings that the plan would replace."""
    old = (one.before for one in (*plan.changes, *plan.followers) if one.pk and one.before)
    return hashlib.sha256("".join(item.model_dump_json() for item in old).encode()).hexdigest()


def fill_new_bank(
    db: Database,
    upload: Upload,
    create: Callable[[Session], Bank],
    *,
    user: User,
    now: datetime,
    copy_of: str | None = None,
) -> str:
    """The id of a bank that is created, with these items in it, by one short commit.

    In a copy, what its original keeps for practice stays so, since students know those keys.
    """
    plan = plan_new_bank(upload)
    with staging(db, plan.new, user, now) as staged, db.writing() as session:
        bank = create(session)
        _lock_media(session, upload)
        _apply(session, bank, plan, staged, user, now)
        known = select(BankItem.code).filter_by(bank_id=copy_of, practice=True).correlate(None)
        alike = update(BankItem).filter_by(bank_id=bank.id).where(BankItem.code.in_(known))
        session.connection().execute(alike.values(practice=True))
        return bank.id


def summarise(plan: ItemPlan) -> Saved:
    new = [change.draft.item for change in plan.new]
    warnings: list[str] = [
        Message(
            'The passage "{code}" has changed for all its questions ({count}).',
            code=code,
            count=count,
        )
        for code, count in plan.edited_passages.items()
    ]
    if count := sum(item.b is None for item in new):
        warning = Message(
            "New questions that came with no measured difficulty: {count}. Tests can use them at "
            "once, on a guess that their answers will correct.",
            count=count,
        )
        warnings.append(warning)
    if count := sum(one.entry is not None and one.entry.is_weak for one in plan.changes):
        warning = Message(
            "Questions with a discrimination a below {least}: {count}. They tell so little about "
            "ability that they rest, unless you put them back in use on their pages.",
            least=WEAK_A,
            count=count,
        )
        warnings.append(warning)
    doubtful = (
        Message("{code}: {why}", code=change.draft.item.code, why=doubt.why)
        for change in plan.changes
        if "revision" in change.columns
        for doubt in change.draft.item.doubts()
    )
    warnings += islice(doubtful, _MOST_DOUBTS)
    if count := sum(1 for _ in doubtful):
        warnings.append(Message("More, which are not shown: {count}.", count=count))
    return Saved(
        created=len(new),
        updated=len(plan.changes) - len(new),
        revised=sum(change.revised for change in plan.changes),
        started_afresh=[change.draft.item.code for change in plan.changes if change.afresh],
        replaced=[change.draft.item.code for change in plan.changes if change.replaces],
        added_as={one.before.code: one.draft.item.code for one in plan.new if one.before},
        still_retired=[change.draft.item.code for change in plan.changes if change.retired],
        edited_passages=list(plan.edited_passages),
        warnings=warnings,
    )


def absent_media(session: Session, upload: Upload) -> list[Problem]:
    """A problem, by code, for each item that names an image which is neither sent nor stored."""
    absent = media.absent(session, upload.media_digests - {one.digest for one in upload.media})
    why = Message("An image in this question is not stored here. Add the image again.")
    return [Problem(one.item.code, why) for one in upload.drafts if one.media_digests & absent]


def set_retired(
    session: Session, bank: Bank, row: BankItem, *, retired: bool, user: User, now: datetime
) -> None:
    """A retired item is served no more. Its answers stay, and one on a screen is still marked."""
    if retired == (row.retired_at is not None):
        return
    row.retired_at, bank.stamp = now if retired else None, new_id()
    detail = (
        Message('The question "{code}" was retired.', code=row.code)
        if retired
        else Message('The question "{code}" was brought back.', code=row.code)
    )
    recording.record(session, "key", detail, user=user, bank_id=bank.id, now=now)


def _lock_media(session: Session, upload: Upload) -> None:
    """Store what is missing, as an image may have gone with a bank that was deleted meanwhile."""
    missing = media.absent(session, upload.media_digests, hold=True)
    media.store(session, (one for one in upload.media if one.digest in missing))
    if missing and (problems := absent_media(session, upload)):
        raise error_of(problems)


def _check_all_new(plan: ItemPlan) -> None:
    why = Message("The bank already has a question with this code. Choose another code.")
    if taken := [change.draft.item.code for change in plan.changes if change.pk]:
        raise ConflictError(why, problems=[Problem(code, why) for code in taken])


def _apply(
    session: Session,
    bank: Bank,
    plan: ItemPlan,
    staged: Staged | None,
    user: User | None,
    now: datetime,
) -> None:
    """`staged` has the plan's new items, if they have been written already."""
    if staged:
        added = staged.move_into(session, bank)
    else:
        added = add_items(session, bank.id, plan.new, user, now)
    passages.store(session, bank.id, plan.texts)
    known = (*plan.changes, *plan.followers)
    changed = [(one.pk, one) for one in known if one.pk and one.outcome == "changed"]
    if rows := [{"pk": pk, **change.columns} for pk, change in changed if change.columns]:
        session.execute(update(BankItem), rows)
    add_revisions(session, changed, user, now)
    changed += added
    if not changed:
        return
    bank.stamp = new_id()
    if afresh := [{"pk": pk} for pk, change in changed if change.afresh]:
        session.connection().execute(delete(Flag).filter_by(item_pk=bindparam("pk")), afresh)
    if moved := [{"item": pk} for pk, change in changed if change.rearranges]:
        of_item = update(Flag).filter_by(item_pk=bindparam("item"))
        session.connection().execute(of_item.values(suggested=None), moved)
    codes = [change.draft.item.code for _, change in changed if change.new_key]
    edits = [Message('The key of "{code}" was edited.', code=code) for code in codes]
    recording.record_all(session, "key", edits, user=user, bank_id=bank.id, now=now)
    if entries := {pk: change.entry for pk, change in changed if change.entry}:
        parameter_sets.put_in_use(session, bank, entries, cause="items", user=user, now=now)


def copy_bank(db: Database, bank_id: str, *, name: str | None, user: User, now: datetime) -> str:
    """The id of a new bank with the items in use, their parameters and priors, and no answers."""
    with db.reading() as session:
        source = banks.get_bank(session, bank_id, user)
        items = whole_items(session, source, retired=False)
    new = banks.NewBank(name=name or source.name)

    def create(session: Session) -> Bank:
        copy = banks.create_bank(session, new, owner=user, now=now)
        copy.copied_from_starter = source.copied_from_starter or source.starter_language is not None
        return copy

    return fill_new_bank(db, prepare(items), create, user=user, now=now, copy_of=bank_id)


@contextmanager
def staging(
    db: Database, new: Sequence[Change], user: User, now: datetime
) -> Iterator[Staged | None]:
    """None for few items. What is not moved by the end is deleted, as is what a crash left."""
    if len(new) <= BATCH_SIZE:
        yield None
        return
    staged = Staged(new_id(), [])
    with db.writing() as session:
        session.execute(delete(Bank).where(HIDDEN, Bank.created_at < now - _ABANDONED))
        session.add(Bank(id=staged.bank_id, name="", auto_calibrate=False, created_at=now))
    try:
        for start in range(0, len(new), BATCH_SIZE):
            with db.writing() as session:
                batch = new[start : start + BATCH_SIZE]
                staged.placed.extend(add_items(session, staged.bank_id, batch, user, now))
            time.sleep(_PAUSE_SECONDS)
        yield staged
    finally:
        with db.writing() as session:
            session.execute(delete(Bank).filter_by(id=staged.bank_id))


def add_items(
    session: Session, bank_id: str, new: Sequence[Change], user: User | None, now: datetime
) -> Placed:
    if not new:
        return []
    connection, in_bank = session.connection(), BankItem.bank_id == bank_id
    last = connection.scalar(select(func.max(BankItem.pk)).where(in_bank)) or 0
    rows = [{**one.columns, "retired_at": now if one.retired else None} for one in new]
    connection.execute(insert(BankItem).values(bank_id=bank_id), rows)
    added = select(BankItem.code, BankItem.pk).where(in_bank, BankItem.pk > last)
    pks = dict(connection.execute(added).all())
    placed = [(pks[change.draft.item.code], change) for change in new]
    add_revisions(session, placed, user, now)
    return placed


def add_revisions(session: Session, placed: Placed, user: User | None, now: datetime) -> None:
    rows = [
        {
            "item_pk": pk,
            "number": change.columns["revision"],
            "content": change.draft.revision_content,
        }
        for pk, change in placed
        if "revision" in change.columns
    ]
    if rows:
        by_whom = insert(Revision).values(author_id=user.id if user else None, created_at=now)
        session.connection().execute(by_whom, rows)
