"""Items as their teacher sees them: the present wording, the live parameters and the flags."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session

from app.errors import NotFoundError
from app.irt.pool import WEAK_A
from app.models import Bank, BankItem, Flag, ImportedAnswers, Revision, Step
from app.questions.item import Item
from app.services.items.flags import open_flags
from app.services.paging import Page, Query, Window
from app.services.parameter_sets import Entry, read_entries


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
            "provisional": live.provisional,
            "prior": row.prior,
            **more,
        }
    )


def items_in_use(session: Session, bank: Bank) -> list[Item]:
    """Whole, for a copy or an export."""
    live = read_entries(session, bank.live_set_id)
    query = select(BankItem, Revision.content).filter_by(bank_id=bank.id, retired_at=None)
    rows = session.execute(with_content(query).order_by(BankItem.pk))
    return [as_item(row, content, live[row.pk], se_b=live[row.pk].b_sd) for row, content in rows]


def get_item(session: Session, bank: Bank, item_id: str) -> BankItem:
    row = session.scalar(select(BankItem).filter_by(id=item_id, bank_id=bank.id))
    if row is None:
        raise NotFoundError("This bank has no such question.")
    return row


def list_items(session: Session, bank: Bank, window: Window, *, retired: bool) -> Page[ItemRecord]:
    state = BankItem.retired_at.is_not(None) if retired else BankItem.retired_at.is_(None)
    query = select(BankItem).where(BankItem.bank_id == bank.id, state).order_by(BankItem.pk)
    return window.page(describe(session, bank, list(session.scalars(window.over(query)))))


def describe(session: Session, bank: Bank, rows: Sequence[BankItem]) -> list[ItemRecord]:
    """In a fixed number of queries, however many rows there are."""
    chosen = [row.pk for row in rows]
    live = read_entries(session, bank.live_set_id)
    query = with_content(select(BankItem.pk, Revision.content)).where(BankItem.pk.in_(chosen))
    contents = dict(session.execute(query).all())
    counts = answer_counts(session, chosen)
    flags = defaultdict(list)
    for flag in session.scalars(open_flags(bank.id)):
        flags[flag.item_pk].append(flag)
    return [
        ItemRecord(
            row,
            as_item(row, contents[row.pk], live[row.pk]),
            counts[row.pk],
            flags[row.pk],
            resting=(live[row.pk].a < WEAK_A and not row.serve_anyway)
            or any(flag.kind == "wrong_key" for flag in flags[row.pk]),
        )
        for row in rows
    ]


def answer_counts(session: Session, item_pks: Sequence[int]) -> Counter[int]:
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
