"""What an item has been: its wordings, and the parameters that it was served with."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.library.entries import Entry
from hakari.models import BankItem, ParameterSet, Publication, Revision, User
from hakari.questions.item import Content, FlatContent
from hakari.services.banks.parameter_sets import read_entry_in
from hakari.services.items.passages import with_texts


@dataclass(frozen=True)
class Wording:
    """answers_count is false for the wordings before the item last started afresh."""

    revision: int
    at: datetime
    author: str | None
    content: FlatContent
    key_changed: bool
    answers_count: bool

    @property
    def of_its_kind(self) -> Content:
        return Content.model_validate(dict(self.content))


@dataclass(frozen=True)
class Values:
    """origin is that of the parameter set: items, calibration or rollback."""

    at: datetime
    set_number: int
    origin: str
    a: float
    b: float
    c: float
    steps: list[float] | None
    provisional: bool


@dataclass(frozen=True)
class History:
    """Each newest first. parameters has an entry for each time that they changed."""

    wordings: list[Wording]
    parameters: list[Values]


def item_history(session: Session, row: BankItem) -> History:
    parameters = [
        Values(at, number, origin, entry.a, entry.b, entry.c, entry.steps, entry.provisional)
        for at, number, origin, entry in entry_changes(session, row)
    ]
    return History(_wordings(session, row), parameters)


def _wordings(session: Session, row: BankItem) -> list[Wording]:
    query = select(Revision, User.name).filter_by(item_pk=row.pk).outerjoin(User)
    found = session.execute(query.order_by(Revision.number.desc())).all()
    stored = with_texts(session.connection(), row.bank_id, [one.content for one, _ in found])
    contents = list(map(Content.model_validate, stored))
    key_changed = [*(not new.same_key(old) for new, old in pairwise(contents)), False]
    return [
        Wording(
            one.number,
            one.created_at,
            author,
            FlatContent(**dict(content)),
            changed,
            one.number >= row.counts_from,
        )
        for (one, author), content, changed in zip(found, contents, key_changed, strict=True)
    ]


def entry_changes(session: Session, row: BankItem) -> list[tuple[datetime, int, str, Entry]]:
    """When, by which set and why the item got each of its live entries, newest first."""
    query = (
        select(Publication.created_at, ParameterSet.number, Publication.origin, ParameterSet.id)
        .join_from(Publication, ParameterSet)
        .where(Publication.bank_id == row.bank_id)
        .order_by(Publication.pk.desc())
    )
    published = session.execute(query).all()
    entries = read_entry_in(session, [one.id for one in published], row.pk)
    changes: list[tuple[datetime, int, str, Entry]] = []
    before = None
    for at, number, origin, set_id in reversed(published):
        if (one := entries.get(set_id)) and one != before:
            changes.insert(0, (at, number, origin, one))
        before = one
    return changes
