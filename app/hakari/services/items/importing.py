"""A file of questions or of parameters, previewed or taken into a bank."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.errors import InvalidError, Problem
from hakari.formats.questions.files import read_items
from hakari.formats.questions.types import Ambiguity, ItemOptions, ReadItems
from hakari.formats.tables.layout import LayoutError
from hakari.messages import Message
from hakari.models import Bank, BankItem, Revision, User
from hakari.questions.item import Item
from hakari.questions.markup.images import Image
from hakari.services.banks import banks
from hakari.services.cache import Cache
from hakari.services.items.planning import EarlierAnswers, Plan, Source, Upload, plan_saving
from hakari.services.items.reading import with_content
from hakari.services.items.saving import absent_images, prepare, save_many
from hakari.services.uploads import File

_MOST_ERRORS = 1000

# Each page of a preview, and then the import, is of the same file.
_last_read: Cache[tuple[ReadItems, Upload]] = Cache(1)


@dataclass(frozen=True)
class ItemImport:
    """What the file holds, and what its sound entries do, or would do, to the bank."""

    read: ReadItems
    plan: Plan
    images: list[Image]


def preview(
    db: Database,
    bank_id: str,
    file: File,
    options: ItemOptions,
    *,
    earlier_answers: EarlierAnswers,
    user: User,
) -> ItemImport:
    """Broken entries are listed. It raises only if none of the file can be read."""
    read, upload = _read(db, bank_id, file, options, user)
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, user)
        return ItemImport(read, plan_saving(session, bank, upload, earlier_answers), upload.images)


def take(
    db: Database,
    bank_id: str,
    file: File,
    options: ItemOptions,
    *,
    partial: bool,
    earlier_answers: EarlierAnswers,
    user: User,
    now: datetime,
) -> ItemImport:
    read, upload = _read(db, bank_id, file, options, user)
    _last_read.clear()
    check(read, partial=partial)
    saved = save_many(db, bank_id, upload, earlier_answers=earlier_answers, user=user, now=now)
    return ItemImport(read, saved, upload.images)


def may_take_the_rest(read: ReadItems) -> bool:
    """Not while the scale of the slopes is unknown, which is a doubt about every row."""
    asked = {error.option for error in read.errors if isinstance(error, Ambiguity)}
    return bool(read.items) and "scale_constant" not in asked


def check(read: ReadItems, *, partial: bool) -> None:
    if read.errors and not (partial and may_take_the_rest(read)):
        why = Message("Nothing was imported. Errors in the file: {count}.", count=len(read.errors))
        errors = read.errors[:_MOST_ERRORS]
        if read.preview and not (read.items or read.parameters or isinstance(errors[0], Ambiguity)):
            raise LayoutError(why, read.preview, errors)
        raise InvalidError(why, problems=errors)


def _read(
    db: Database, bank_id: str, file: File, options: ItemOptions, user: User
) -> tuple[ReadItems, Upload]:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, user)
    key = (bank.id, hashlib.sha256(file.data).digest(), file.name, options)
    read, upload = _last_read.get(key, lambda: _read_file(file, options))
    read = replace(read, items=[], errors=[*read.errors])  # the remembered one stays as it is
    if read.parameters:
        with db.reading() as session:
            _give_parameters(session, bank, read)
        upload = prepare(read.items)
    with db.reading() as session:
        lacking = absent_images(session, upload)
    codes = {problem.where for problem in lacking}
    drafts = [draft for draft in upload.drafts if draft.item.code not in codes]
    read.items = [draft.item for draft in drafts]
    read.errors += lacking
    source = Source(read.format, adds_others=options.taken_codes == "add")
    return read, replace(upload, drafts=drafts, source=source)


def _read_file(file: File, options: ItemOptions) -> tuple[ReadItems, Upload]:
    read = read_items(file.data, file.name, options)
    return read, prepare(read.items)


def _give_parameters(session: Session, bank: Bank, read: ReadItems) -> None:
    """Each row of a parameter table becomes the bank's item of that code, with the row's values."""
    query = select(BankItem.code, BankItem.topic, Revision.content).filter_by(bank_id=bank.id)
    held = {
        code: {**content, "topic": topic}
        for code, topic, content in session.execute(with_content(query))
    }
    why = Message(
        "The bank has no question with this code. Import the questions before their parameters, "
        "or correct the code."
    )
    for row in read.parameters:
        if row.code in held:
            read.items.append(Item.model_validate({**held[row.code], **vars(row)}))
        else:
            read.errors.append(Problem(row.code, why))
