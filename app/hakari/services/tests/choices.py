"""What the form for a test offers: a bank, classes, and questions for a fixed list."""

from collections.abc import Collection, Sequence
from itertools import islice

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from hakari.models import Bank, BankItem, SchoolClass, Test, User
from hakari.services.classes import classes
from hakari.services.paging import Page, Window
from hakari.services.permissions import visible_banks
from hakari.services.tests import tests

_QUESTIONS_OFFERED = 100


def likely_bank(session: Session, user: User, language: str) -> str | None:
    """That of their last test or a newer one of their own, or else the starter bank."""
    has_items = exists().where(BankItem.bank_id == Bank.id, BankItem.retired_at.is_(None))
    used = select(Test.created_at, Bank.id).join_from(Test, Bank).where(Test.owner_id == user.id)
    made = select(Bank.created_at, Bank.id).where(Bank.owner_id == user.id)
    latest = [
        (at, bank_id)
        for query, time in ((used, Test.created_at), (made, Bank.created_at))
        for at, bank_id in session.execute(
            query.where(visible_banks(user), has_items).order_by(time.desc()).limit(1)
        )
    ]
    if latest:
        return max(latest)[1]
    return session.scalar(select(Bank.id).filter_by(starter_language=language))


def class_names(session: Session, user: User, test: Test | None) -> dict[str, str]:
    """By id. The test's own are always among them, or saving would take it from them."""
    giver = tests.giver_of(session, test, user) if test else user
    offered = [one for one, _ in classes.list_classes(session, giver, Window()).rows]
    offered += [session.get_one(SchoolClass, one) for one in (test.seen_class_ids if test else ())]
    return {one.id: one.name for one in offered}


def questions(
    session: Session,
    bank_id: str,
    usable_pks: Collection[int],
    *,
    picked: Sequence[str],
    topics: Collection[str],
    search: str,
) -> Page[tuple[str, str]]:
    """Codes with their stems: those that are picked, in their order, and then some that match."""
    query = select(BankItem.pk, BankItem.code, BankItem.topic, BankItem.summary)
    rows = session.execute(query.filter_by(bank_id=bank_id).order_by(BankItem.pk))
    usable = {row.code: row for row in rows if row.pk in usable_pks}
    first = {code: usable.pop(code).summary if code in usable else "" for code in picked}
    words = search.casefold().split()
    matching = (
        (code, summary)
        for _, code, topic, summary in usable.values()
        if not topics or topic in topics
        if all(word in f"{code} {topic} {summary}".casefold() for word in words)
    )
    offered = [*first.items(), *islice(matching, _QUESTIONS_OFFERED)]
    return Page(offered, has_more=next(matching, None) is not None)
