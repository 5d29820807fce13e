"""Finding items in a bank.

This is done outside SQL: live parameters are one JSON value, and the two databases fold letters
differently.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.models import Bank, BankItem, Revision
from hakari.questions.characters import search_fold, sort_key
from hakari.questions.item import Content, KindName
from hakari.questions.markup.rendering import plain_text
from hakari.questions.markup.sources import STORED_MEDIA
from hakari.services.banks.parameter_sets import read_entries
from hakari.services.items import passages
from hakari.services.items.flags import resting
from hakari.services.items.reading import (
    ItemRecord,
    answer_counts,
    describe,
    flags_by_item,
    with_content,
)
from hakari.services.paging import Page, Window

State = Literal["flagged", "resting", "provisional", "retired"]
Sort = Literal["added", "code", "topic", "difficulty", "discrimination", "answers"]

_MARKUP = re.compile(r"[\\<&{*]")
_AROUND_SIGN = re.compile(r" ?([-+*/=<>×÷≤≥]) ?")
_UNTYPED = str.maketrans("⁄", "/", "$^_{}")


@dataclass(frozen=True)
class Search:
    """Each word of q must be in the code, the topic, the stem, an option, a key or the passage.

    No state means all in use.
    """

    q: str = ""
    topic: str | None = None
    kind: KindName | None = None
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
    passage: str
    retired_at: object


def search_items(session: Session, bank: Bank, search: Search, window: Window) -> Found:
    query = select(*(getattr(BankItem, name) for name in _Row._fields)).filter_by(bank_id=bank.id)
    rows = list(map(_Row._make, session.connection().execute(query.order_by(BankItem.pk)).all()))
    live, flags = read_entries(session, bank.live_set_id), flags_by_item(session, bank)
    rests = resting(session, bank.id, live)
    in_use = [row for row in rows if not row.retired_at]
    by_state: dict[State | None, list[_Row]] = {
        None: in_use,
        "flagged": [row for row in in_use if row.pk in flags],
        "resting": [row for row in in_use if rests.includes(row.pk)],
        "provisional": [row for row in in_use if live[row.pk].provisional],
        "retired": [row for row in rows if row.retired_at],
    }
    found = [
        row
        for row in by_state[search.state]
        if search.topic in (None, row.topic) and search.kind in (None, row.kind)
    ]
    if search.q.strip():
        found = _containing(session, bank, found, search.q)

    in_bank = select(BankItem.pk).filter_by(bank_id=bank.id).correlate(None)
    answers = answer_counts(session, in_bank) if search.sort == "answers" else Counter()
    orders: dict[Sort, Callable[[_Row], Any]] = {
        "added": lambda row: row.pk,
        "code": lambda row: sort_key(row.code),
        "topic": lambda row: sort_key(row.topic),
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
        topics=sorted({row.topic for row in rows} - {""}, key=sort_key),
    )


def _containing(session: Session, bank: Bank, rows: list[_Row], sought: str) -> list[_Row]:
    words = set(_searchable(sought).split()) or {sought.strip()}
    query = with_content(select(BankItem.pk, Revision.content)).where(BankItem.bank_id == bank.id)
    contents = dict(session.connection().execute(query).all())
    held = passages.latest(session, bank.id, {row.passage for row in rows} - {""})
    about = {
        code: _searchable(f" | {code} | {plain_text(one.text, one.text_format)}")
        for code, one in held.items()
    }
    texts = (
        _searchable(" | ".join(_texts(row, Content.model_validate(contents[row.pk]))))
        + about.get(row.passage, "")
        for row in rows
    )
    return [row for row, text in zip(rows, texts, strict=True) if all(w in text for w in words)]


def _texts(row: _Row, content: Content) -> Iterator[str]:
    """Both as they are shown and as they were written, so that LaTeX can be sought too."""
    yield from (row.code, row.topic, row.summary, content.never_with, *content.key_texts)
    text_format, options = content.text_format, content.option_texts
    yield from (plain_text(text, text_format) for text in options if _MARKUP.search(text))
    for text in (content.stem, *options):
        if text_format != "html" or "<" not in text:
            yield STORED_MEDIA.sub("", text)


def _searchable(text: str) -> str:
    """So that x-150 finds $x - 150$, and x^2 finds x²."""
    return _AROUND_SIGN.sub(r"\1", search_fold(text).translate(_UNTYPED))
