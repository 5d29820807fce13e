"""Importing and exporting a bank's answers as response files, whose items are its codes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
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
from hakari.irt.data import Bools, Ints, Responses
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
from hakari.services.banks.imported_answers import counting_columns, pack, unpack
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
        duplicate = _duplicate_rows(
            session, bank, read, np.array([keyed[c].item_pk for c in read.items])
        )
    notes: list[str] = list(read.notes)
    if count := int(duplicate.sum()):
        notes.append(
            Message("People whom the bank has already, who were left out: {count}.", count=count)
        )
    persons = [
        name
        for name, is_duplicate in zip(read.persons, duplicate.tolist(), strict=True)
        if not is_duplicate
    ]
    columns = _columns(read, ~duplicate, keyed)
    items = [
        Column(code, one["count"], one["marks"].count(keys[code].max_marks))
        for code, one in columns.items()
    ]
    answers = sum(column.answers for column in items)
    shown = read.preview.layout, read.preview
    if dry_run or not persons:
        return Imported(None, len(persons), answers, not persons, notes, items, *shown)

    file_id = new_id()
    with db.writing() as session:
        if banks.lock_managed_bank(session, bank_id, user).marks_version != bank.marks_version:
            raise ConflictError("The bank's marks changed while the file was read. Send it again.")
        if same := _earlier_import(session, bank, read):
            return same
        record = ResponseImport(
            id=file_id,
            bank_id=bank_id,
            name=file.name,
            # A partial import does not keep the digest, so that the file can be imported again
            # after the import that holds its other rows is removed.
            digest=file_id if duplicate.any() else read.digest,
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
    imported = _imported_names(imports_in_order(session, bank.id))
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
    file: ResponseFile, wanted: Bools, keyed: dict[str, _KeyedItem]
) -> dict[str, dict[str, Any]]:
    """The stored row of each item that the wanted people answered, by code."""
    cells, renumbered = file.responses, wanted.cumsum() - 1
    chosen = np.full(len(cells.marks), -1, "i1") if file.chosen is None else file.chosen
    kept = np.flatnonzero(wanted[cells.person])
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


def _duplicate_rows(session: Session, bank: Bank, file: ResponseFile, item_pks: Ints) -> Bools:
    """Which of the file's people the bank has already. item_pks is by the file's items.

    An attempt is recognised by its id. People in different files may share a name, so they are
    duplicates only if a whole earlier import is in this file, with exactly the same answers.
    """
    row_of = {name: row for row, name in enumerate(file.persons)}
    duplicate = np.zeros(len(row_of), bool)
    if any(name.startswith(_ATTEMPT) for name in row_of):
        attempts = _attempt_names(session, bank).values()
        duplicate[[row_of[one] for one in attempts if one in row_of]] = True
    cells = file.responses
    for earlier, names in _earlier_files(session, bank):
        if row_of.keys().isdisjoint(names):
            continue
        rows = np.array([row_of.get(name, -1) for name in names])
        person, item_pk, mark = unpack(session.execute(counting_columns(earlier.id)).all())
        here = np.isin(cells.person, rows[person])
        sent = _sorted_cells(cells.person[here], item_pks[cells.item[here]], cells.marks[here])
        if np.array_equal(sent, _sorted_cells(rows[person], item_pk, mark)):
            duplicate[rows[person]] = True
    return duplicate


def _imported_names(files: Sequence[ResponseImport]) -> list[str]:
    return made_distinct(list(chain.from_iterable(file.persons for file in files)))


def _attempt_names(session: Session, bank: Bank) -> dict[int, str]:
    query = select(Attempt.pk, Attempt.id).join(Test).where(Test.bank_id == bank.id)
    rows = session.connection().execute(query).all()
    return {pk: _ATTEMPT + attempt_id for pk, attempt_id in rows}


def _earlier_files(session: Session, bank: Bank) -> Iterator[tuple[ResponseImport, list[str]]]:
    """Each with its people's names as they came and, where that differs, as they are exported."""
    files = imports_in_order(session, bank.id)
    exported = iter(_imported_names(files))
    for file in files:
        yield file, file.persons
        if (renamed := list(islice(exported, file.person_count))) != file.persons:
            yield file, renamed


def _sorted_cells(person: Ints, item_pk: Ints, mark: Ints) -> Ints:
    return np.sort((person.astype(np.int64) << 32 | item_pk) << 7 | mark)
