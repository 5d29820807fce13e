"""Importing a file of questions or parameters, exporting a bank, and the templates to fill in."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.errors import InvalidError, Problem
from hakari.formats.questions.files import read_items, write_items
from hakari.formats.questions.sheet.export import question_template
from hakari.formats.questions.types import Ambiguity, Export, ExportFormat, ItemOptions, ReadItems
from hakari.formats.tables.layout import LayoutError
from hakari.formats.tables.writing import SHEET_TYPES, SheetFormat, write_table
from hakari.messages import Message
from hakari.models import Bank, BankItem, Revision, User
from hakari.questions.item import Item, RetiredItem, step_problems
from hakari.questions.markup.media import Media, inline_media, media_digests
from hakari.services.banks import banks, media
from hakari.services.cache import Cache
from hakari.services.items import passages
from hakari.services.items.planning import EarlierAnswers, ItemPlan, Source, Upload, plan_saving
from hakari.services.items.reading import whole_items, with_content
from hakari.services.items.saving import absent_media, prepare, save_many
from hakari.services.uploads import File

_MOST_ERRORS = 1000

# Each page of a preview, and then the import, is of the same file.
_last_read: Cache[tuple[ReadItems, Upload]] = Cache(1)

Template = Literal["items", "parameters", "responses"]

_BANK = Message("the bank")

# What a file cannot hold is asked for first, and then the file.
_last_export: Cache[Export] = Cache(1)


@dataclass(frozen=True)
class ItemImport:
    """What the file holds, and what its sound entries do, or would do, to the bank."""

    read: ReadItems
    plan: ItemPlan
    media: list[Media]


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
        return ItemImport(read, plan_saving(session, bank, upload, earlier_answers), upload.media)


def take(
    db: Database,
    bank_id: str,
    file: File,
    options: ItemOptions,
    *,
    partial: bool,
    earlier_answers: EarlierAnswers,
    previewed: str | None = None,
    user: User,
    now: datetime,
) -> ItemImport:
    read, upload = _read(db, bank_id, file, options, user)
    _last_read.clear()
    check(read, partial=partial)
    saved = save_many(
        db,
        bank_id,
        upload,
        earlier_answers=earlier_answers,
        previewed=previewed,
        user=user,
        now=now,
    )
    return ItemImport(read, saved, upload.media)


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
        lacking = absent_media(session, upload)
        refused = {problem.where for problem in lacking}
        sent = [draft.item for draft in upload.drafts if draft.item.code not in refused]
        held = passages.latest(session, bank.id, passages.codes_of(sent))
        lacking += passages.problems(sent, held)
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
        if row.code not in held:
            read.errors.append(Problem(row.code, why))
            continue
        item = Item.model_validate({**held[row.code], **vars(row)})
        if problems := [Problem(row.code, one.why) for one in step_problems(item)]:
            read.errors += problems
        else:
            read.items.append(item)


def export_items(
    session: Session, bank: Bank, format: ExportFormat, *, retired: bool, language: str = "en"
) -> Export:
    """With `retired`, those go in too."""
    key = (bank.stamp, bank.name, format, retired, language)
    return _last_export.get(key, lambda: _export(session, bank, format, retired, language))


def _export(
    session: Session, bank: Bank, format: ExportFormat, retired: bool, language: str
) -> Export:
    items = passages.text_once(whole_items(session, bank, retired=retired))
    digests = [media_digests(item) for item in items]
    stored = media.get_files(session, set().union(*digests))
    inlined = [
        inline_media(item, stored) if shown else item
        for item, shown in zip(items, digests, strict=True)
    ]
    if format != "json":  # only hakari reads a passage's code alone
        texts = passages.new_versions(inlined, {})
        inlined = [passages.on(item, texts) for item in inlined]
    export = write_items(inlined, format, title=bank.name, language=language)
    losses = list(export.losses)
    if format in SHEET_TYPES and any(map(_has_moved, items)):
        why = Message(
            "A spreadsheet holds the present a and b, but not the values that calibration started "
            "from. The JSON export keeps both."
        )
        losses.append(Problem(_BANK, why))
    if format != "json" and any(isinstance(item, RetiredItem) for item in items):
        why = Message("This format cannot mark a question as retired. The JSON export does.")
        losses.append(Problem(_BANK, why))
    in_bank = select(func.count()).where(BankItem.bank_id == bank.id)
    if left_out := session.execute(in_bank).scalar_one() - len(items):
        why = Message("Retired questions, which were left out: {count}.", count=left_out)
        losses.append(Problem(_BANK, why))
    return replace(export, losses=losses)


def template(
    session: Session, bank: Bank, what: Template, format: SheetFormat, language: str = "en"
) -> Export:
    """Those for parameters and responses name the bank's codes, and hold no values."""
    if what == "items":
        return question_template(format, language)
    in_use = select(BankItem.code).filter_by(bank_id=bank.id, retired_at=None)
    codes = list(session.scalars(in_use.order_by(BankItem.pk)))
    header, rows = ["code", "a", "b"], [[code] for code in codes]
    if what == "responses":
        header, rows = ["person", *codes], []
    return Export(write_table(format, what, header, rows), SHEET_TYPES[format], format)


def _has_moved(item: Item) -> bool:
    return item.prior is not None and (item.prior.a, item.prior.b) != (item.a, item.b)
