"""A bank's parameter sets, and which of them is live."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import repeat
from typing import Any, Literal

import numpy as np
from sqlalchemy import Connection, func, select
from sqlalchemy.orm import Session

from hakari.errors import NotFoundError
from hakari.irt.data import Ints, Prior
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import SKIPPED, Adjustments
from hakari.library.entries import (
    Entry,
)
from hakari.messages import Message
from hakari.models import Bank, ParameterSet, Publication, User, new_id
from hakari.services.audit import recording
from hakari.services.paging import Page, Window

# A set is stored whole again once its chain of parents is this long, plus a tenth of its items.
# Reading then stays quick, and a change costs about ten entries whatever the bank's size.
_LONGEST_CHAIN = 100

Origin = Literal["items", "calibration", "rollback"]
_Columns = dict[str, list[Any]]
_Stored = dict[str, tuple[str | None, _Columns]]  # by set id: its parent's id, and its own entries


def prior_of(given: Sequence[Mapping[str, Any]]) -> Prior:
    """What the items came with, as it is stored, in the arrays that a fit takes."""
    a, se_a, b, se_b, c = (
        np.array([one[name] for one in given], float) for name in ("a", "se_a", "b", "se_b", "c")
    )
    stated = Parameters.of(a, b, c, [one.get("steps") for one in given])
    return Prior(a, se_a / a, b, se_b, stated.c, offsets=stated.offsets)


def as_shares(
    marks: Ints, max_marks: Ints, parameters: Parameters, adjustments: Adjustments
) -> tuple[Ints, Adjustments]:
    """For answers to items whose number of marks has changed since their set. All are by item.

    Such an answer counts as its share of a fully right one, in the way that a skip does.
    """
    resized = (max_marks != parameters.max_marks) & (marks != SKIPPED)
    credit = np.where(resized, marks / max_marks, adjustments.skip_credit)
    return np.where(resized, SKIPPED, marks), replace(adjustments, skip_credit=credit)


def read_entries(source: Session | Connection, set_id: str) -> dict[int, Entry]:
    """By item pk, and in its order."""
    return _merged(_chain(_with_parents(source, [set_id]), set_id))


def read_sets(
    source: Session | Connection, set_ids: Iterable[str]
) -> Callable[[str], dict[int, Entry]]:
    """read_entries for any of these sets, after one query."""
    stored = _with_parents(source, list(set_ids))
    return cache(lambda set_id: _merged(_chain(stored, set_id)))


def read_entry_in(session: Session, set_ids: Iterable[str], item_pk: int) -> dict[str, Entry]:
    """One item's entry in each of these sets that has one, by set id."""
    stored, found = _with_parents(session, wanted := list(set_ids)), {}
    own = {
        set_id: (parent_id, _only(columns, item_pk))
        for set_id, (parent_id, columns) in stored.items()
    }
    for set_id in wanted:
        if entry := _merged(_chain(own, set_id)).get(item_pk):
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
    origin: Origin,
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
    origin: Origin,
    now: datetime,
) -> ParameterSet:
    """A set like the source but for these entries, or the source itself if there are none."""
    if not changes:
        return source
    chain = _chain(_with_parents(session, [source.id]), source.id)
    whole = len(chain) >= _LONGEST_CHAIN + len(chain[0].get("item_pk", ())) // 10
    return add_set(
        session,
        bank,
        {**_merged(chain), **changes} if whole else changes,
        origin=origin,
        last_cohort=source.last_cohort,
        marks_version=source.marks_version,
        parent_id=None if whole else source.id,
        now=now,
    )


def put_in_use(
    session: Session,
    bank: Bank,
    changes: Mapping[int, Entry],
    *,
    cause: Literal["items", "key", "calibration", "rollback"],
    source: ParameterSet | None = None,
    user: User | None,
    now: datetime,
) -> tuple[Publication, ParameterSet]:
    """Amend a set (the live one by default), publish it and record that in the audit log.

    This is the only way in which the live set changes. The caller holds the bank's lock.
    """
    source = source or session.get_one(ParameterSet, bank.live_set_id)
    origin: Origin = "items" if cause == "key" else cause
    live = amend_set(session, bank, source, changes, origin=origin, now=now)
    publication = Publication(
        bank_id=bank.id,
        set_id=live.id,
        user_id=user.id if user else None,
        origin="rollback" if was_published(session, live) else live.origin,
        created_at=now,
    )
    session.add(publication)
    bank.live_set_id, bank.stamp = live.id, new_id()
    detail = {
        "items": Message("Saving questions put set {number} in use.", number=live.number),
        "key": Message("A corrected key put set {number} in use.", number=live.number),
        "calibration": Message("A calibration put set {number} in use.", number=live.number),
        "rollback": Message("Set {number} was put in use again.", number=source.number),
    }[cause]
    recording.record(session, "parameters", detail, user=user, bank_id=bank.id, now=now)
    return publication, live


def was_published(session: Session, one: ParameterSet) -> bool:
    query = select(Publication.pk).filter_by(bank_id=one.bank_id, set_id=one.id)
    return session.scalar(query.limit(1)) is not None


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
    chain = links.where(ParameterSet.id.in_(set_ids)).cte(recursive=True)
    chain = chain.union(links.join(chain, chain.c.parent_id == ParameterSet.id))
    query = links.add_columns(ParameterSet.entries).join(chain, chain.c.id == ParameterSet.id)
    return {set_id: (parent_id, columns) for set_id, parent_id, columns in source.execute(query)}


def _chain(stored: _Stored, set_id: str | None) -> list[_Columns]:
    """What the set and its parents store, oldest first."""
    chain = []
    while set_id:
        set_id, columns = stored[set_id]
        chain.append(columns)
    return chain[::-1]


def _merged(chain: Iterable[_Columns]) -> dict[int, Entry]:
    return dict(sorted({pk: entry for columns in chain for pk, entry in _unpack(columns)}.items()))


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
