"""A bank's items as a file, and the templates to fill in."""

from dataclasses import replace
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hakari.errors import Problem
from hakari.formats.questions.files import write_items
from hakari.formats.questions.sheet.export import question_template
from hakari.formats.questions.types import Export, ExportFormat
from hakari.formats.tables.writing import SHEET_TYPES, SheetFormat, write_table
from hakari.messages import Message
from hakari.models import Bank, BankItem
from hakari.questions.item import Item, RetiredItem
from hakari.questions.markup.images import image_digests, inline_images
from hakari.services.banks import images
from hakari.services.cache import Cache
from hakari.services.items.reading import whole_items

Template = Literal["items", "parameters", "responses"]

_BANK = Message("the bank")

# What a file cannot hold is asked for first, and then the file.
_last_export: Cache[Export] = Cache(1)


def export_items(
    session: Session, bank: Bank, format: ExportFormat, *, retired: bool, language: str = "en"
) -> Export:
    """With `retired`, those go in too."""
    key = (bank.stamp, bank.name, format, retired, language)
    return _last_export.get(key, lambda: _export(session, bank, format, retired, language))


def _export(
    session: Session, bank: Bank, format: ExportFormat, retired: bool, language: str
) -> Export:
    items = whole_items(session, bank, retired=retired)
    digests = [image_digests(item) for item in items]
    stored = images.get_images(session, set().union(*digests))
    inlined = [
        inline_images(item, stored) if shown else item
        for item, shown in zip(items, digests, strict=True)
    ]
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
