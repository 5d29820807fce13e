"""Finding items in a bank.

This is done outside SQL: live parameters are one JSON value, and the two databases fold letters
differently.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.models import Bank, BankItem
from app.questions.item import Kind
from app.services.fields import fold
from app.services.items.reading import (
    ItemRecord,
    answer_counts,
    describe,
    flags_by_item,
    is_resting,
)
from app.services.paging import Page, Window
from app.services.parameter_sets import read_entries

State = Literal["flagged", "resting", "provisional", "retired"]
Sort = Literal["added", "code", "topic", "difficulty", "discrimination", "answers"]

_DIGITS = re.compile(r"[0-9]+")


@dataclass(frozen=True)
class Search:
    """Each word of q must be in the code, the topic or the stem. No state means all in use."""

    q: str = ""
    topic: str | None = None
    kind: Kind | None = None
    state: State | None = None
    sort: Sort = "added"
    descending: bool = False


@dataclass(frozen=True)
class Found:
    """states and topics describe the whole bank, whatever was searched for."""

    page: Page[ItemRecord]
    total: int
    states: Counter[State | None]
    topics: list[str]


class _Row(NamedTuple):
    pk: int
    code: str
    topic: str
    kind: str
    summary: str
    serve_anyway: bool
    retired_at: object


def search_items(session: Session, bank: Bank, search: Search, window: Window) -> Found:
    query = select(*(getattr(BankItem, name) for name in _Row._fields)).filter_by(bank_id=bank.id)
    rows = list(map(_Row._make, session.connection().execute(query.order_by(BankItem.pk)).all()))
    live, flags = read_entries(session, bank.live_set_id), flags_by_item(session, bank)
    in_use = [row for row in rows if not row.retired_at]
    by_state: dict[State | None, list[_Row]] = {
        None: in_use,
        "flagged": [row for row in in_use if row.pk in flags],
        "resting": [
            row for row in in_use if is_resting(live[row.pk], row.serve_anyway, flags.get(row.pk))
        ],
        "provisional": [row for row in in_use if live[row.pk].provisional],
        "retired": [row for row in rows if row.retired_at],
    }
    words = set(fold(search.q).split())
    found = [row for row in by_state[search.state] if _matches(row, search, words)]

    in_bank = select(BankItem.pk).filter_by(bank_id=bank.id).correlate(None)
    answers = answer_counts(session, in_bank) if search.sort == "answers" else Counter()
    orders: dict[Sort, Callable[[_Row], Any]] = {
        "added": lambda row: row.pk,
        "code": lambda row: _natural(row.code),
        "topic": lambda row: _natural(row.topic),
        "difficulty": lambda row: live[row.pk].b,
        "discrimination": lambda row: live[row.pk].a,
        "answers": lambda row: answers[row.pk],
    }
    found.sort(key=orders[search.sort], reverse=search.descending)
    pks = [row.pk for row in window.cut(found)]
    items = {one.pk: one for one in session.scalars(select(BankItem).where(BankItem.pk.in_(pks)))}
    return Found(
        window.page(describe(session, bank, [items[pk] for pk in pks], live)),
        total=len(found),
        states=Counter({state: len(those) for state, those in by_state.items()}),
        topics=sorted({row.topic for row in rows} - {""}, key=_natural),
    )


def _matches(row: _Row, search: Search, words: set[str]) -> bool:
    if search.topic not in (None, row.topic) or search.kind not in (None, row.kind):
        return False
    text = fold(f"{row.code} {row.topic} {row.summary}") if words else ""
    return all(word in text for word in words)


def _natural(text: str) -> str:
    """Puts q2 before q10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(12), text.casefold())
