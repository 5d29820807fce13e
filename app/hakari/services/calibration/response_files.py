"""Importing and exporting a bank's answers as response files, whose items are its codes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import compress
from typing import Annotated, Any

import numpy as np
from pydantic import Field
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from hakari.db.database import Database
from hakari.errors import ConflictError, NotFoundError
from hakari.formats.questions.types import Export
from hakari.formats.responses.export import write_responses
from hakari.formats.responses.people import made_distinct
from hakari.formats.responses.reading import ItemKey, ResponseFile, ResponseOptions, read_responses
from hakari.formats.tables.layout import Preview
from hakari.formats.tables.writing import SHEET_TYPES, SheetFormat
from hakari.irt.data import Bools, Responses
from hakari.messages import Message
from hakari.models import (
    Attempt,
    Bank,
    BankItem,
    ImportedAnswers,
    ResponseImport,
    Revision,
    Test,
    User,
    new_id,
)
from hakari.questions.item import Content
from hakari.services.audit import recording
from hakari.services.banks import banks
from hakari.services.banks.answers import imports_in_order, load_answers
from hakari.services.banks.imported_answers import pack
from hakari.services.calibration.overlaps import exported_names, find_overlap
from hakari.services.items.reading import with_content
from hakari.services.paging import Page, Window
from hakari.services.uploads import File

# An export names an attempt by the id that its test's results show, never by its examinee.
_ATTEMPT = "attempt-"


@dataclass(frozen=True)
class Column:
    code: str
    answers: int
    right: int  # with full marks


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
class _KeyedItem:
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
        keyed = _keyed_items(session, bank)
    keys = {code: target.key for code, target in keyed.items()}
    read = read_responses(file.data, file.name, options=options, keys=keys)
    with db.reading() as session:
        if same := _earlier_import(session, bank, read):
            return same
        earlier = imports_in_order(session, bank_id)
        item_pks = np.array([keyed[code].item_pk for code in read.items])
        known, differing = find_overlap(session, earlier, read, item_pks)
        known |= _own_attempts(session, bank, read)[read.responses.person]
    adds = np.bincount(read.responses.person[~known], minlength=len(read.persons)) > 0
    persons = list(compress(read.persons, adds))
    notes: list[str] = [*read.notes, *_overlap_notes(read, known, differing)]
    columns = _columns(read, ~known, adds, keyed)
    items = [
        Column(code, one["count"], one["marks"].count(keys[code].max_marks))
        for code, one in columns.items()
    ]
    answers = sum(column.answers for column in items)
    shown = read.preview.layout, read.preview
    if dry_run or not persons:
        return Imported(None, len(persons), answers, not persons, notes, items, *shown)

    file_id = new_id()
    record = ResponseImport(
        id=file_id,
        bank_id=bank_id,
        name=file.name,
        # A partial import does not keep the digest, so that the file can be imported again
        # after the import that holds its other rows is removed.
        digest=file_id if known.any() else read.digest,
        person_count=len(persons),
        answer_count=answers,
        created_at=now,
        persons=persons,
    )
    with db.writing() as session:
        if banks.lock_managed_bank(session, bank_id, user).marks_version != bank.marks_version:
            raise ConflictError("The bank's marks changed while the file was read. Send it again.")
        if len(imports_in_order(session, bank_id)) == len(earlier):
            _store(session, record, list(columns.values()), user)
            return Imported(file_id, len(persons), answers, False, notes, items, *shown)
    # Another file came in meanwhile, and may hold some of these answers.
    return import_responses(db, bank_id, file, options, dry_run=False, user=user, now=now)


def _store(
    session: Session, file: ResponseImport, columns: list[dict[str, Any]], user: User
) -> None:
    session.add(file)
    session.flush()
    session.connection().execute(insert(ImportedAnswers).values(import_id=file.id), columns)
    detail = Message(
        'Answers were imported from "{name}". People: {count}.',
        name=file.name,
        count=file.person_count,
    )
    now = file.created_at
    recording.record(session, "parameters", detail, user=user, bank_id=file.bank_id, now=now)


def _overlap_notes(file: ResponseFile, known: Bools, differing: int) -> Iterator[Message]:
    if known.any():
        yield Message(
            "Answers that the bank has already, which were left out: {answers}. People: {people}.",
            answers=int(known.sum()),
            people=len(np.unique(file.responses.person[known])),
        )
    if differing:
        yield Message(
            "Marks among them that differ from those in the bank: {count}. To use the new ones, "
            "remove the earlier file, and then import this one again.",
            count=differing,
        )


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


def remove_import(
    session: Session, bank: Bank, import_id: str, *, user: User, now: datetime
) -> None:
    """The live parameters stay until the next calibration. The caller holds the bank's lock."""
    name = get_import(session, bank, import_id).name
    session.execute(delete(ResponseImport).filter_by(id=import_id))
    bank.marks_version += 1
    detail = Message('The imported answers of "{name}" were removed.', name=name)
    recording.record(session, "parameters", detail, user=user, bank_id=bank.id, now=now)


def export_responses(session: Session, bank: Bank, format: SheetFormat) -> Export:
    """The answers that calibration counts: the imported rows first, and then the attempts."""
    answers = load_answers(session, bank.id)
    imported = exported_names(imports_in_order(session, bank.id))
    attempts = _attempt_names(session, bank)
    place = np.where(answers.person < 0, -1 - answers.person, len(imported) + answers.person)
    places, person = np.unique(place, return_inverse=True)
    names = [
        imported[one] if one < len(imported) else attempts[one - len(imported)]
        for one in places.tolist()
    ]
    codes = dict(
        session.execute(select(BankItem.pk, BankItem.code).filter_by(bank_id=bank.id)).all()
    )
    pks, item = np.unique(answers.item_pk, return_inverse=True)
    cells = Responses(person, item, answers.marks, len(names), len(pks))
    data = write_responses(made_distinct(names), [codes[pk] for pk in pks.tolist()], cells, format)
    return Export(data, SHEET_TYPES[format], format)


def _keyed_items(session: Session, bank: Bank) -> dict[str, _KeyedItem]:
    """By code."""
    query = select(BankItem.code, BankItem.pk, BankItem.revision, Revision.content)
    found = {}
    for code, pk, revision, stored in session.execute(
        with_content(query).where(BankItem.bank_id == bank.id)
    ):
        content = Content.model_validate(stored)
        right = tuple(content.right_options)
        count = len(content.option_texts) if right else 0
        key = ItemKey(count, right, bool(right) and not content.single_choice, content.max_marks)
        found[code] = _KeyedItem(pk, revision, key)
    return found


def _earlier_import(session: Session, bank: Bank, file: ResponseFile) -> Imported | None:
    same = select(ResponseImport.id).filter_by(bank_id=bank.id, digest=file.digest)
    earlier_id = session.scalar(same)
    shown = file.preview.layout, file.preview
    return Imported(earlier_id, 0, 0, True, list(file.notes), [], *shown) if earlier_id else None


def _columns(
    file: ResponseFile, wanted: Bools, people: Bools, keyed: dict[str, _KeyedItem]
) -> dict[str, dict[str, Any]]:
    """The stored row of each item, by code. It has the wanted answers, which these people gave."""
    cells, renumbered = file.responses, people.cumsum() - 1
    chosen = np.full(len(cells.marks), -1, "i1") if file.chosen is None else file.chosen
    kept = np.flatnonzero(wanted)
    ends = np.bincount(cells.item[kept], minlength=cells.n_items).cumsum()
    columns = np.split(kept[np.argsort(cells.item[kept], kind="stable")], ends[:-1])
    return {
        code: {
            "item_pk": keyed[code].item_pk,
            "revision": keyed[code].revision,
            **pack(renumbered[cells.person[column]], cells.marks[column], chosen[column]),
        }
        for code, column in zip(file.items, columns, strict=True)
        if len(column)
    }


def _own_attempts(session: Session, bank: Bank, file: ResponseFile) -> Bools:
    """Which of the file's people are attempts at this bank's tests."""
    has_any = any(name.startswith(_ATTEMPT) for name in file.persons)
    attempts = set(_attempt_names(session, bank).values()) if has_any else set()
    return np.array([name in attempts for name in file.persons])


def _attempt_names(session: Session, bank: Bank) -> dict[int, str]:
    query = select(Attempt.pk, Attempt.id).join(Test).where(Test.bank_id == bank.id)
    rows = session.connection().execute(query).all()
    return {pk: _ATTEMPT + attempt_id for pk, attempt_id in rows}
