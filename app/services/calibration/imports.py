"""Answers from outside: a response file, matched to a bank's items by their codes."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from app.formats.responses import ItemKey, ResponseFile
from app.models import Bank, BankItem, ImportedAnswers, ResponseImport, Revision
from app.questions.item import Content
from app.questions.keys import right_options
from app.services.items.reading import with_content


@dataclass(frozen=True)
class Target:
    """An item as it stood when a file was marked against it."""

    item_pk: int
    revision: int
    key: ItemKey


@dataclass(frozen=True)
class Imported:
    """persons and answers are those that were added: none, for a file that is there already."""

    id: str
    persons: int
    answers: int
    already_imported: bool
    notes: list[str]


def targets(session: Session, bank: Bank) -> dict[str, Target]:
    """By code."""
    query = select(BankItem.code, BankItem.pk, BankItem.revision, Revision.content)
    found = {}
    for code, pk, revision, stored in session.execute(
        with_content(query).where(BankItem.bank_id == bank.id)
    ):
        content = Content.model_validate(stored)
        key = ItemKey(len(content.options), tuple(right_options(content)), content.kind == "multi")
        found[code] = Target(pk, revision, key)
    return found


def store(
    session: Session,
    bank: Bank,
    file: ResponseFile,
    matched: dict[str, Target],
    *,
    name: str,
    now: datetime,
) -> Imported:
    """The caller holds the bank's lock."""
    same = select(ResponseImport.id).filter_by(bank_id=bank.id, digest=file.digest)
    if earlier_id := session.scalar(same):
        return Imported(earlier_id, 0, 0, already_imported=True, notes=list(file.notes))
    cells = file.responses
    record = ResponseImport(
        bank_id=bank.id,
        name=name,
        digest=file.digest,
        person_count=cells.n_persons,
        answer_count=len(cells.correct),
        created_at=now,
        persons=file.persons,
    )
    session.add(record)
    session.flush()

    chosen = np.full(len(cells.correct), -1) if file.chosen is None else file.chosen
    ends = np.bincount(cells.item, minlength=cells.n_items).cumsum()
    columns = np.split(np.argsort(cells.item, kind="stable"), ends[:-1])
    rows = [
        {
            "import_id": record.id,
            "item_pk": matched[code].item_pk,
            "revision": matched[code].revision,
            "count": len(column),
            "persons": cells.person[column].astype("<i4").tobytes(),
            "marks": cells.correct[column].astype("i1").tobytes(),
            "chosen": chosen[column].astype("i1").tobytes(),
        }
        for code, column in zip(file.items, columns, strict=True)
    ]
    session.execute(insert(ImportedAnswers), rows)
    return Imported(record.id, record.person_count, record.answer_count, False, list(file.notes))
