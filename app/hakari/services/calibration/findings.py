"""What a finished run found, joined with the names that its report does not keep."""

import math
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session

from hakari.models import Bank, BankItem, Cohort, Job, ResponseImport, Test, User
from hakari.services.banks import parameter_sets
from hakari.services.banks.parameter_sets import read_entries
from hakari.services.paging import Page, Window
from hakari.services.permissions import (
    visible_tests,
)


@dataclass(frozen=True)
class CohortSummary:
    """A cohort in one run. name is its test's or its file's, unless that is gone or not yours."""

    name: str | None
    taken_in_at: datetime
    attempts: int
    set_aside: int
    mean: float | None
    sd: float | None


@dataclass(frozen=True)
class ItemValues:
    code: str
    a: float
    b: float
    c: float
    provisional: bool


def list_groups(session: Session, run: Job, user: User, window: Window) -> Page[CohortSummary]:
    """Newest first."""
    summaries = run.report["cohorts"] if run.report else []
    query = (
        select(Cohort.number, func.coalesce(Test.title, ResponseImport.name), Cohort.created_at)
        .outerjoin(Test, and_(Test.id == Cohort.source_id, visible_tests(user)))
        .outerjoin(ResponseImport, ResponseImport.id == Cohort.source_id)
        .where(Cohort.bank_id == run.bank_id, Cohort.number <= len(summaries))
        .order_by(Cohort.number.desc())
    )
    rows = session.execute(window.over(query))
    return window.page(
        [CohortSummary(name, at, **summaries[number - 1]) for number, name, at in rows]
    )


def item_ids(session: Session, run: Job, codes: list[str]) -> dict[str, str]:
    """By code, of the items that still have it."""
    of_bank = select(BankItem.code, BankItem.id).filter_by(bank_id=run.bank_id)
    return dict(session.execute(of_bank.where(BankItem.code.in_(codes))).all())


def difficulties(session: Session, run: Job) -> list[tuple[float, float]]:
    """Each item's b before and after. A run that proposed no set kept only its largest moves."""
    if run.proposed_set_id is None:
        return [(move["before"], move["after"]) for move in run.report["moved"]]
    before = read_entries(session, str(run.base_set_id))
    after = read_entries(session, run.proposed_set_id)
    return [(before[pk].b, entry.b) for pk, entry in after.items() if pk in before]


def chances(run: Job) -> tuple[float, float] | None:
    """The gate's scores, live and candidate, as the typical chance given to a real answer."""
    scores = run.report["scores"]
    return (math.exp(scores["live"]), math.exp(scores["candidate"])) if scores else None


def list_values(session: Session, bank: Bank, set_id: str, window: Window) -> Page[ItemValues]:
    """A set's parameters, in the order in which its items were added."""
    entries = read_entries(session, parameter_sets.get_set(session, bank, set_id).id)
    codes = select(BankItem.pk, BankItem.code).filter_by(bank_id=bank.id).order_by(BankItem.pk)
    held = [(code, entries[pk]) for pk, code in session.execute(codes) if pk in entries]
    return window.page(
        [
            ItemValues(code, entry.a, entry.b, entry.c, entry.provisional)
            for code, entry in held[window.offset :][: window.limit + 1]
        ]
    )
