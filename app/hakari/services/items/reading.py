"""Items as their teacher sees them: the present wording, the live parameters and the flags."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, and_, func, select
from sqlalchemy.orm import Session

from hakari.errors import NotFoundError
from hakari.irt.priors import MEASURED_B_SD
from hakari.library.entries import Entry
from hakari.models import Bank, BankItem, Flag, ImportedAnswers, Revision, Step
from hakari.questions.item import Item, RetiredItem
from hakari.services.banks.parameter_sets import read_entries
from hakari.services.items.flags import open_flags, resting
from hakari.services.items.passages import with_texts
from hakari.services.paging import Query


@dataclass(frozen=True)
class ItemRecord:
    row: BankItem
    item: Item
    answer_count: int
    flags: list[Flag]
    resting: bool


def with_content(query: Query) -> Query:
    """Join each item to its present revision."""
    present = and_(Revision.item_pk == BankItem.pk, Revision.number == BankItem.revision)
    return query.join_from(BankItem, Revision, present)


def as_item(row: BankItem, content: dict[str, Any], live: Entry, **more: Any) -> Item:
    """The upload format again, with the live parameters and the prior beside them."""
    return Item.model_validate(
        {
            **content,
            "code": row.code,
            "topic": row.topic,
            "a": live.a,
            "b": live.b,
            "c": live.c,
            "steps": live.steps,
            "provisional": live.provisional,
            "prior": row.prior,
            **more,
        }
    )


def whole_items(session: Session, bank: Bank, *, retired: bool) -> list[Item]:
    """For a copy or an export: those in use, and the retired ones if they are asked for."""
    live = read_entries(session, bank.live_set_id)
    query = select(BankItem, Revision.content).filter_by(bank_id=bank.id)
    if not retired:
        query = query.where(BankItem.retired_at.is_(None))
    rows = session.execute(with_content(query).order_by(BankItem.pk)).all()
    contents = with_texts(session.connection(), bank.id, [content for _, content in rows])
    items = []
    for (row, _), content in zip(rows, contents, strict=True):
        entry = live[row.pk]
        # The default for a measured item is no standard error, and must not come back as one.
        is_default = entry.b_sd == MEASURED_B_SD and not (entry.provisional or entry.b_error)
        item = as_item(row, content, entry, se_b=None if is_default else entry.b_sd)
        items.append(
            RetiredItem.model_validate(dict(item, retired=True)) if row.retired_at else item
        )
    return items


def get_item(session: Session, bank: Bank, item_id: str) -> BankItem:
    row = session.scalar(select(BankItem).filter_by(id=item_id, bank_id=bank.id))
    if row is None:
        raise NotFoundError("This bank has no such question.")
    return row


def get_record(session: Session, bank: Bank, item_id: str) -> ItemRecord:
    return describe(session, bank, [get_item(session, bank, item_id)])[0]


def describe(
    session: Session, bank: Bank, rows: Sequence[BankItem], live: dict[int, Entry] | None = None
) -> list[ItemRecord]:
    """In a fixed number of queries, however many rows there are."""
    chosen = [row.pk for row in rows]
    live = live or read_entries(session, bank.live_set_id)
    query = with_content(select(BankItem.pk, Revision.content)).where(BankItem.pk.in_(chosen))
    stored = dict(session.execute(query).all())
    whole = with_texts(session.connection(), bank.id, list(stored.values()))
    contents = dict(zip(stored, whole, strict=True))
    counts, flags = answer_counts(session, chosen), flags_by_item(session, bank)
    rests = resting(session, bank.id, live)
    return [
        ItemRecord(
            row,
            as_item(row, contents[row.pk], live[row.pk]),
            counts[row.pk],
            flags.get(row.pk, []),
            rests.includes(row.pk),
        )
        for row in rows
    ]


def flags_by_item(session: Session, bank: Bank) -> dict[int, list[Flag]]:
    flags = defaultdict(list)
    for flag in session.scalars(open_flags(bank.id)):
        flags[flag.item_pk].append(flag)
    return dict(flags)


def answer_counts(session: Session, item_pks: Sequence[int] | Select[int]) -> Counter[int]:
    """The answers that describe each item as it is now, from attempts and from imported files."""
    given = select(func.count()).where(
        Step.item_pk == BankItem.pk, Step.counted, Step.revision >= BankItem.counts_from
    )
    imported = select(func.coalesce(func.sum(ImportedAnswers.count), 0)).where(
        ImportedAnswers.item_pk == BankItem.pk, ImportedAnswers.revision >= BankItem.counts_from
    )
    total = given.scalar_subquery() + imported.scalar_subquery()
    query = select(BankItem.pk, total).where(BankItem.pk.in_(item_pks))
    return Counter(dict(session.execute(query).all()))
