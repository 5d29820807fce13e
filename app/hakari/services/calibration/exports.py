"""A bank's answers as a response file, and knowing such a file's rows when they come back."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.formats.questions.types import Export
from hakari.formats.responses.export import write_responses
from hakari.formats.responses.people import made_distinct
from hakari.formats.responses.reading import ResponseFile
from hakari.formats.tables.writing import SHEET_TYPES, SheetFormat
from hakari.irt.data import Bools, Ints, Responses
from hakari.models import Attempt, Bank, BankItem, ResponseImport, Test
from hakari.services.calibration.answers import imports_in_order, load_answers
from hakari.services.calibration.packed import counting_columns, unpack

# An examinee's name stays at home. The id is the one in the test's results.
_ATTEMPT = "attempt-"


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
    cells = Responses(person, item, answers.correct, len(names), len(pks))
    data = write_responses(made_distinct(names), [codes[pk] for pk in pks.tolist()], cells, format)
    return Export(data, SHEET_TYPES[format], format)


def rows_held(session: Session, bank: Bank, file: ResponseFile, item_pks: Ints) -> Bools:
    """Which of the file's people the bank has already. item_pks is by the file's items.

    An attempt is known by its id. People in files may share a name or a number, so they are known
    only as a whole earlier file: every one of them is here, with just the same answers.
    """
    row_of = {name: row for row, name in enumerate(file.persons)}
    held = np.zeros(len(row_of), bool)
    if any(name.startswith(_ATTEMPT) for name in row_of):
        attempts = _attempt_names(session, bank).values()
        held[[row_of[one] for one in attempts if one in row_of]] = True
    cells = file.responses
    for earlier, names in _earlier_files(session, bank):
        if row_of.keys().isdisjoint(names):
            continue
        rows = np.array([row_of.get(name, -1) for name in names])
        person, item_pk, mark = unpack(session.execute(counting_columns(earlier.id)).all())
        here = np.isin(cells.person, rows[person])
        sent = _in_order(cells.person[here], item_pks[cells.item[here]], cells.marks[here])
        if np.array_equal(sent, _in_order(rows[person], item_pk, mark)):
            held[rows[person]] = True
    return held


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


def _in_order(person: Ints, item_pk: Ints, mark: Ints) -> Ints:
    return np.sort((person.astype(np.int64) << 32 | item_pk) << 1 | mark)
