"""A bank's parameter sets, and which of them is live."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import repeat
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, func, select
from sqlalchemy.orm import Session

from hakari.errors import NotFoundError
from hakari.models import Bank, ParameterSet, Publication, User, new_id
from hakari.services.paging import Page, Window

# A set is stored whole again once its line of parents is this long, plus a tenth of its items.
# Reading then stays quick, and a change costs about ten entries whatever the bank's size.
_LONGEST_LINE = 100

_Columns = dict[str, list[Any]]
_Stored = dict[str, tuple[str | None, _Columns]]  # by set id: its parent's id, and its own entries


class Entry(NamedTuple):
    """One item in a set. It is stored by these names, so a new field needs only a default."""

    counts_from: int  # the entry is out of date once the item's own has moved on
    a: float
    b: float
    c: float
    b_sd: float
    provisional: bool
    inherited: bool = False  # calibrated in another bank, on answers that this one lacks


def read_entries(source: Session | Connection, set_id: str) -> dict[int, Entry]:
    """By item pk, and in its order."""
    return _merged(_line(_with_parents(source, [set_id]), set_id))


def read_entry_in(session: Session, set_ids: Iterable[str], item_pk: int) -> dict[str, Entry]:
    """One item's entry in each of these sets that has one, by set id."""
    stored, found = _with_parents(session, wanted := list(set_ids)), {}
    own = {
        set_id: (parent_id, _only(columns, item_pk))
        for set_id, (parent_id, columns) in stored.items()
    }
    for set_id in wanted:
        if entry := _merged(_line(own, set_id)).get(item_pk):
            found[set_id] = entry
    return found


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
    parent_id: str | None = None,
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
        parent_id=parent_id,
        entries=_pack(entries),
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
    line = _line(_with_parents(session, [source.id]), source.id)
    whole = len(line) >= _LONGEST_LINE + len(line[0].get("item_pk", ())) // 10
    return add_set(
        session,
        bank,
        {**_merged(line), **changes} if whole else changes,
        origin=origin,
        last_cohort=source.last_cohort,
        marks_version=source.marks_version,
        parent_id=None if whole else source.id,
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


def _with_parents(source: Session | Connection, set_ids: list[str]) -> _Stored:
    links = select(ParameterSet.id, ParameterSet.parent_id)
    line = links.where(ParameterSet.id.in_(set_ids)).cte(recursive=True)
    line = line.union(links.join(line, line.c.parent_id == ParameterSet.id))
    query = links.add_columns(ParameterSet.entries).join(line, line.c.id == ParameterSet.id)
    return {set_id: (parent_id, columns) for set_id, parent_id, columns in source.execute(query)}


def _line(stored: _Stored, set_id: str | None) -> list[_Columns]:
    """What the set and its parents store, oldest first."""
    line = []
    while set_id:
        set_id, columns = stored[set_id]
        line.append(columns)
    return line[::-1]


def _merged(line: Iterable[_Columns]) -> dict[int, Entry]:
    return dict(sorted({pk: entry for columns in line for pk, entry in _unpack(columns)}.items()))


def _only(columns: _Columns, item_pk: int) -> _Columns:
    if item_pk not in columns.get("item_pk", ()):
        return {}
    place = columns["item_pk"].index(item_pk)
    return {name: [values[place]] for name, values in columns.items()}


def _pack(entries: Mapping[int, Entry]) -> _Columns:
    rows = [(item_pk, *entry) for item_pk, entry in entries.items()]
    return dict(zip(("item_pk", *Entry._fields), map(list, zip(*rows, strict=True)), strict=False))


def _unpack(columns: _Columns) -> Iterator[tuple[int, Entry]]:
    fields = [
        columns.get(name) or repeat(Entry._field_defaults.get(name)) for name in Entry._fields
    ]
    return zip(columns.get("item_pk", ()), map(Entry, *fields), strict=False)
