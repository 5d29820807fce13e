"""Answers from outside: a response file, matched to a bank's items by their codes."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.errors import ConflictError, NotFoundError
from hakari.formats.responses.reading import ItemKey, ResponseFile, ResponseOptions, read_responses
from hakari.formats.tables.layout import Preview
from hakari.irt.data import Bools
from hakari.messages import Message
from hakari.models import Bank, BankItem, ImportedAnswers, ResponseImport, Revision, User, new_id
from hakari.questions.item import Content
from hakari.questions.keys import right_options
from hakari.services.audit import recording
from hakari.services.banks import banks
from hakari.services.calibration.exports import rows_held
from hakari.services.items.reading import with_content
from hakari.services.paging import Page, Window
from hakari.services.uploads import File


@dataclass(frozen=True)
class Column:
    code: str
    answers: int
    right: int


@dataclass(frozen=True)
class Imported:
    """persons and answers are those that were added: none, for a file that is there already.

    id is that of the stored file, if there is one. layout says what each column was taken for.
    """

    id: str | None
    persons: int
    answers: int
    already_imported: bool
    notes: list[str]
    items: list[Column]
    layout: str
    preview: Annotated[Preview, Field(exclude=True)]


@dataclass(frozen=True)
class _Target:
    """An item as it stood when a file was marked against it."""

    item_pk: int
    revision: int
    key: ItemKey


def import_responses(
    db: Database,
    bank_id: str,
    file: File,
    options: ResponseOptions,
    *,
    dry_run: bool,
    user: User,
    now: datetime,
) -> Imported:
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, user)
        targets = _targets(session, bank)
    keys = {code: target.key for code, target in targets.items()}
    read = read_responses(file.data, file.name, options=options, keys=keys)
    with db.reading() as session:
        if same := _same_file(session, bank, read):
            return same
        held = rows_held(session, bank, read, np.array([targets[c].item_pk for c in read.items]))
    notes: list[str] = list(read.notes)
    if count := int(held.sum()):
        notes.append(
            Message("People whom the bank has already, who were left out: {count}.", count=count)
        )
    persons = [
        name for name, is_held in zip(read.persons, held.tolist(), strict=True) if not is_held
    ]
    columns = _pack(read, ~held, targets)
    items = [Column(code, one["count"], one["marks"].count(1)) for code, one in columns.items()]
    answers = sum(column.answers for column in items)
    shown = read.preview.layout, read.preview
    if dry_run or not persons:
        return Imported(None, len(persons), answers, not persons, notes, items, *shown)

    file_id = new_id()
    with db.writing() as session:
        if banks.lock_managed_bank(session, bank_id, user).marks_version != bank.marks_version:
            raise ConflictError("The bank's marks changed while the file was read. Send it again.")
        if same := _same_file(session, bank, read):
            return same
        record = ResponseImport(
            id=file_id,
            bank_id=bank_id,
            name=file.name,
            # Part of a file must not stand for the whole, whose other part may be removed.
            digest=file_id if held.any() else read.digest,
            person_count=len(persons),
            answer_count=answers,
            created_at=now,
            persons=persons,
        )
        session.add(record)
        session.flush()
        into_file = insert(ImportedAnswers).values(import_id=file_id)
        session.connection().execute(into_file, list(columns.values()))
        detail = Message(
            'Answers were imported from "{name}". People: {count}.',
            name=file.name,
            count=len(persons),
        )
        recording.record(session, "parameters", detail, user=user, bank_id=bank_id, now=now)
    return Imported(file_id, len(persons), answers, False, notes, items, *shown)


def list_imports(session: Session, bank: Bank, window: Window) -> Page[ResponseImport]:
    """Newest first."""
    query = select(ResponseImport).filter_by(bank_id=bank.id)
    newest = query.order_by(ResponseImport.created_at.desc(), ResponseImport.id)
    return window.fetch(session, newest)


def get_import(session: Session, bank: Bank, import_id: str) -> ResponseImport:
    found = session.scalar(select(ResponseImport).filter_by(id=import_id, bank_id=bank.id))
    if found is None:
        raise NotFoundError("This bank has no such file of answers.")
    return found


def remove(session: Session, bank: Bank, import_id: str, *, user: User, now: datetime) -> None:
    """The live parameters stay until the next calibration. The caller holds the bank's lock."""
    name = get_import(session, bank, import_id).name
    session.execute(delete(ResponseImport).filter_by(id=import_id))
    bank.marks_version += 1
    detail = Message('The imported answers of "{name}" were removed.', name=name)
    recording.record(session, "parameters", detail, user=user, bank_id=bank.id, now=now)


def _targets(session: Session, bank: Bank) -> dict[str, _Target]:
    """By code."""
    query = select(BankItem.code, BankItem.pk, BankItem.revision, Revision.content)
    found = {}
    for code, pk, revision, stored in session.execute(
        with_content(query).where(BankItem.bank_id == bank.id)
    ):
        content = Content.model_validate(stored)
        key = ItemKey(len(content.options), tuple(right_options(content)), content.kind == "multi")
        found[code] = _Target(pk, revision, key)
    return found


def _same_file(session: Session, bank: Bank, file: ResponseFile) -> Imported | None:
    same = select(ResponseImport.id).filter_by(bank_id=bank.id, digest=file.digest)
    earlier_id = session.scalar(same)
    shown = file.preview.layout, file.preview
    return Imported(earlier_id, 0, 0, True, list(file.notes), [], *shown) if earlier_id else None


def _pack(
    file: ResponseFile, wanted: Bools, targets: dict[str, _Target]
) -> dict[str, dict[str, Any]]:
    """The stored row of each item that the wanted people answered, by code."""
    cells, renumbered = file.responses, wanted.cumsum() - 1
    chosen = np.full(len(cells.marks), -1, "i1") if file.chosen is None else file.chosen
    kept = np.flatnonzero(wanted[cells.person])
    ends = np.bincount(cells.item[kept], minlength=cells.n_items).cumsum()
    columns = np.split(kept[np.argsort(cells.item[kept], kind="stable")], ends[:-1])
    return {
        code: {
            "item_pk": targets[code].item_pk,
            "revision": targets[code].revision,
            "count": len(column),
            "persons": renumbered[cells.person[column]].astype("<i4").tobytes(),
            "marks": cells.marks[column].astype("i1").tobytes(),
            "chosen": chosen[column].astype("i1").tobytes(),
        }
        for code, column in zip(file.items, columns, strict=True)
        if len(column)
    }
