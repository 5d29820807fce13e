"""One item at a time, without overwriting anyone's work unawares."""

import json
from dataclasses import replace
from datetime import datetime
from itertools import count

from sqlalchemy import exists, or_, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.errors import ConflictError, NotFoundError, Problem, field_error
from hakari.library.entries import stated_values
from hakari.messages import Message
from hakari.models import Bank, BankItem, ImportedAnswers, Revision, Step, User
from hakari.questions.characters import sort_key
from hakari.questions.item import Content, Item
from hakari.services.accounts import sent_forms
from hakari.services.accounts.sent_forms import Fingerprint
from hakari.services.accounts.signing_in import LOGIN_LIFETIME
from hakari.services.banks import banks
from hakari.services.banks.parameter_sets import put_in_use
from hakari.services.items.history import entry_changes
from hakari.services.items.passages import with_texts
from hakari.services.items.planning import EarlierAnswers, entries_from, has_new_parameters
from hakari.services.items.reading import get_item
from hakari.services.items.saving import Saved, prepare, save_items
from hakari.services.secrets import digest


def version_of(row: BankItem) -> str:
    """Changes with all that a person can edit, and not with a calibration."""
    return digest(json.dumps([row.id, row.revision, row.topic, row.prior], sort_keys=True))[:20]


def create(
    db: Database,
    bank_id: str,
    item: Item,
    *,
    choose_code: bool,
    blank: str,
    user: User,
    now: datetime,
) -> BankItem:
    """A code is chosen under the bank's lock, so that two authors never get the same.

    blank names the empty form that was filled in, so that `written_on` can find the item.
    """
    upload = prepare([item])
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, user)
        code = _free_code(session, bank) if choose_code else item.code
        held = select(BankItem).filter_by(bank_id=bank.id, code=code)
        if session.scalar(held):
            why = Message("The bank already has a question with this code. Choose another code.")
            raise ConflictError(why, problems=[Problem("code", why)])
        drafts = [draft.under(code) for draft in upload.drafts]
        save_items(session, bank, replace(upload, drafts=drafts), user=user, now=now)
        row = session.scalars(held).one()
        form = Fingerprint.of(blank.encode())
        if blank and sent_forms.claim(session.connection(), form, now):
            sent_forms.keep(session.connection(), form, row.id.encode(), now + LOGIN_LIFETIME)
        return row


def written_on(session: Session, bank: Bank, blank: str) -> BankItem | None:
    """The item that this form has been saved as, if any."""
    earlier = sent_forms.find(session.connection(), Fingerprint.of(blank.encode()))
    if not (earlier and earlier.reply):
        return None
    return session.scalar(select(BankItem).filter_by(bank_id=bank.id, id=earlier.reply.decode()))


def save_edit(
    db: Database,
    bank_id: str,
    item_id: str,
    item: Item,
    *,
    version: str,
    earlier_answers: EarlierAnswers,
    user: User,
    now: datetime,
) -> Saved:
    """version is the one that the editor started from."""
    upload = prepare([item])
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, user)
        row = get_item(session, bank, item_id)
        if item.code != row.code:
            why = Message('A code cannot be changed. This one is "{code}".', code=row.code)
            raise field_error("code", why)
        check_version(row, version)
        return save_items(
            session, bank, upload, earlier_answers=earlier_answers, user=user, now=now
        )


def restore_wording(
    db: Database, bank_id: str, item_id: str, number: int, *, user: User, now: datetime
) -> None:
    """An earlier revision's content becomes the newest revision."""
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, user)
        row = get_item(session, bank, item_id)
        if not 1 <= number <= row.revision:
            raise NotFoundError("This question has no such version.")
        content = session.get_one(Revision, (row.pk, number)).content
        present = session.get_one(Revision, (row.pk, row.revision)).content
        # Other questions share its passage, so that goes back only if nothing else differs.
        if Content.model_validate(content) == Content.model_validate(present):
            [content] = with_texts(session.connection(), bank.id, [content])
        item = Item.model_validate({**content, "code": row.code, "topic": row.topic})
        # Its answers count again, unless that would mix them with answers to what came after.
        undoes = number < row.counts_from and not _is_used_after(session, row, number)
        save_items(session, bank, prepare([item]), user=user, now=now)
        session.refresh(row)
        if undoes:
            _resume(session, bank, row, item, number, user, now)


def _resume(
    session: Session, bank: Bank, row: BankItem, item: Item, number: int, user: User, now: datetime
) -> None:
    """Give the item back the answers and values that it had at that revision."""
    changes = entry_changes(session, row)
    then = [(origin, entry) for _, _, origin, entry in changes if entry.counts_from <= number]
    last = then[0][1]
    given = next((entry for origin, entry in then if origin == "items"), last)
    values = {name: getattr(given, name) for name in ("a", "b", "c", "steps", "provisional")}
    stated = item.model_copy(update=values | {"se_b": given.b_sd})
    if not given.inherited and has_new_parameters(stated, entries_from(row.prior, item)):
        prior = stated_values(stated)
        row.prior = prior.model_copy(
            update={"se_given": prior.se_given and given.b_error > 0}
        ).model_dump()
    row.counts_from = last.counts_from
    bank.marks_version += 1
    put_in_use(session, bank, {row.pk: last}, cause="items", user=user, now=now)


def _is_used_after(session: Session, row: BankItem, number: int) -> bool:
    later = or_(Step.revision > number, Step.key_revision > number)
    shown = exists().where(Step.item_pk == row.pk, later)
    imported = exists().where(ImportedAnswers.item_pk == row.pk, ImportedAnswers.revision > number)
    return session.execute(select(shown | imported)).scalar_one()


def check_version(row: BankItem, version: str) -> None:
    if version != version_of(row):
        raise ConflictError(
            "This question has been changed since you opened it, so nothing was saved."
        )


def _free_code(session: Session, bank: Bank) -> str:
    taken = set(session.scalars(select(BankItem.code).filter_by(bank_id=bank.id)))
    return next(code for number in count(len(taken) + 1) if (code := f"q{number}") not in taken)


def topics(session: Session, bank: Bank) -> list[str]:
    query = select(BankItem.topic).where(BankItem.bank_id == bank.id, BankItem.topic != "")
    return sorted(session.scalars(query.distinct()), key=sort_key)


def never_with_names(session: Session, bank: Bank) -> list[str]:
    query = select(BankItem.never_with).filter_by(bank_id=bank.id).where(BankItem.never_with != "")
    return sorted(session.scalars(query.distinct()), key=sort_key)
