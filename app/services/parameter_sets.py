"""A bank's parameter sets, and which of them is live."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, func, select
from sqlalchemy.orm import Session

from app.errors import NotFoundError
from app.models import Bank, ParameterSet, Publication, User, new_id
from app.services.paging import Page, Window


class Entry(NamedTuple):
    """One item in a set. It is stored as a list in this order, after the item's pk."""

    counts_from: int  # the entry is out of date once the item's own has moved on
    a: float
    b: float
    c: float
    b_sd: float
    provisional: bool
    inherited: bool = False  # calibrated in another bank, on answers that this one lacks


def read_entries(source: Session | Connection, set_id: str) -> dict[int, Entry]:
    """By item pk."""
    rows = source.execute(select(ParameterSet.entries).filter_by(id=set_id)).scalar_one()
    return {item_pk: Entry(*rest) for item_pk, *rest in rows}


def get_set(session: Session, bank: Bank, set_id: str) -> ParameterSet:
    found = session.get(ParameterSet, set_id)
    if found is None or found.bank_id != bank.id:
        raise NotFoundError("This bank has no such parameter set.")
    return found


def add_set(
    session: Session,
    bank: Bank,
    entries: Mapping[int, Entry],
    *,
    origin: Literal["items", "calibration", "rollback"],
    last_cohort: int,
    marks_version: int,
    now: datetime,
) -> ParameterSet:
    """The caller holds the bank's lock."""
    last_number = session.scalar(select(func.max(ParameterSet.number)).filter_by(bank_id=bank.id))
    added = ParameterSet(
        bank_id=bank.id,
        number=(last_number or 0) + 1,
        origin=origin,
        last_cohort=last_cohort,
        marks_version=marks_version,
        created_at=now,
        entries=[[item_pk, *entry] for item_pk, entry in sorted(entries.items())],
    )
    session.add(added)
    session.flush()
    return added


def amend_set(
    session: Session,
    bank: Bank,
    source: ParameterSet,
    changes: Mapping[int, Entry],
    *,
    origin: Literal["items", "calibration", "rollback"],
    now: datetime,
) -> ParameterSet:
    """A set like the source but for these entries, or the source itself if there are none."""
    if not changes:
        return source
    return add_set(
        session,
        bank,
        {**read_entries(session, source.id), **changes},
        origin=origin,
        last_cohort=source.last_cohort,
        marks_version=source.marks_version,
        now=now,
    )


def publish(
    session: Session, bank: Bank, chosen: ParameterSet, *, user: User | None, now: datetime
) -> Publication:
    user_id = user.id if user else None
    again = session.scalar(select(Publication.pk).filter_by(bank_id=bank.id, set_id=chosen.id))
    publication = Publication(
        bank_id=bank.id,
        set_id=chosen.id,
        user_id=user_id,
        origin="rollback" if again else chosen.origin,
        created_at=now,
    )
    session.add(publication)
    bank.live_set_id, bank.stamp = chosen.id, new_id()
    return publication


def list_publications(
    session: Session, bank: Bank, window: Window
) -> Page[tuple[Publication, ParameterSet]]:
    """Newest first."""
    query = (
        select(Publication, ParameterSet)
        .join(ParameterSet)
        .where(Publication.bank_id == bank.id)
        .order_by(Publication.pk.desc())
    )
    return window.page([(row[0], row[1]) for row in session.execute(window.over(query))])
