"""Queueing calibrations, by hand or when enough answers are new, and reading what they found."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import Field
from sqlalchemy import Select, and_, func, select
from sqlalchemy.orm import Session, contains_eager

from hakari.errors import NotFoundError
from hakari.irt.estimation.fit import Estimator, Fill
from hakari.irt.models.logistic import LogisticName
from hakari.models import (
    Attempt,
    Bank,
    BankItem,
    Calibration,
    Cohort,
    Job,
    ResponseImport,
    Test,
    User,
)
from hakari.services.banks import banks, parameter_sets
from hakari.services.banks.parameter_sets import read_entries
from hakari.services.calibration.cohorts import is_new
from hakari.services.fields import Input
from hakari.services.paging import Page, Window
from hakari.services.permissions import visible_banks, visible_tests

# An automatic run waits this long: whoever just imported a file may ask for one with options.
_GRACE = timedelta(seconds=10)
_AFTER_A_FAILURE = timedelta(minutes=10)
# A run refits everything, so a large bank waits until its answers have grown by this share.
_GROWTH = 0.05


class Choices(Input):
    """Without a model, a run keeps that of the bank's last published one: at first, the 2PL."""

    model: LogisticName | None = None
    guessing: bool | None = Field(
        default=None,
        description="Whether unmeasured choice items get a floor, where the answers show one. "
        "It is off in a run that names its model, and otherwise as last time: at first, on.",
    )
    fill: Fill = "posterior"
    estimator: Estimator = "two-stage"


def request_run(
    session: Session, bank: Bank, choices: Choices, *, user: User | None, now: datetime
) -> Calibration:
    """A run still queued is reused. The caller holds the bank's lock."""
    by_end = _newest_first(bank.id).order_by(None).order_by(Job.ended_at.desc())
    published = session.scalar(by_end.where(Calibration.published).limit(1))
    last = published.options if published else {"model": "2pl"}
    model, guessing = choices.model or last["model"], choices.guessing
    if guessing is None:
        guessing = not choices.model and bool(last.get("guessing", model == "2pl"))
    options = {**choices.model_dump(), "model": model, "guessing": guessing}
    run = session.scalar(_newest_first(bank.id).where(Job.status == "queued").with_for_update())
    if run is None:
        job = Job(kind="calibration", queue=bank.id, is_unique=True, created_at=now)
        session.add(run := Calibration(job=job, bank_id=bank.id, options=options))
    if user is not None:
        run.user_id, run.options = user.id, options
    session.flush()
    return run


def repeat_run(session: Session, bank: Bank, run: Calibration, now: datetime) -> None:
    """Queue the same run again, unless someone's request is queued already."""
    if run.user_id is None and not bank.auto_calibrate:
        return
    successor = request_run(session, bank, Choices(), user=None, now=now)
    if run.user_id is not None and successor.user_id is None:
        successor.user_id, successor.options = run.user_id, run.options


def get_run(session: Session, run_id: str, user: User) -> Calibration:
    query = (
        select(Calibration, Bank)
        .join_from(Calibration, Bank)
        .where(Calibration.id == run_id, visible_banks(user))
    )
    found = session.execute(query).first()
    if found is None or not banks.may_manage(found[1], user):
        raise NotFoundError("There is no such calibration.")
    return found[0]


def waiting_for(session: Session, bank_id: str, user: User) -> str | None:
    """The id of the run whose values wait for approval, if this user may give it."""
    bank = session.scalar(select(Bank).where(Bank.id == bank_id, visible_banks(user)))
    return bank.waiting_run_id if bank and banks.may_manage(bank, user) else None


def list_runs(session: Session, bank: Bank, window: Window) -> Page[Calibration]:
    return window.fetch(session, _newest_first(bank.id))


def banks_with_new_answers(session: Session, least_answers: int, now: datetime) -> dict[str, int]:
    """The banks that calibrate by themselves and have enough new answers, with how many."""
    cutoff = now - _GRACE
    given = (
        select(Test.bank_id, Attempt.answered)
        .join_from(Attempt, Test)
        .where(is_new(cutoff), Attempt.started_at < cutoff, ~Attempt.preview)
    )
    imported = select(ResponseImport.bank_id, ResponseImport.answer_count).where(
        ResponseImport.cohort.is_(None), ResponseImport.created_at < cutoff
    )
    bank_id, count = given.union_all(imported).subquery().c
    automatic = select(Bank.id).where(Bank.auto_calibrate)
    query = select(bank_id, func.sum(count)).where(bank_id.in_(automatic)).group_by(bank_id)
    return dict(session.execute(query.having(func.sum(count) >= least_answers)).all())


def is_due(session: Session, bank_id: str, new_answers: int, now: datetime) -> bool:
    last = session.scalar(_newest_first(bank_id).limit(1))
    if last is None:
        return True
    if last.job.ended_at is None:
        return False
    if last.job.status == "failed":
        return now > last.job.ended_at + _AFTER_A_FAILURE
    return bool(new_answers >= _GROWTH * last.report["answers"])


def _newest_first(bank_id: str) -> Select[Calibration]:
    runs = select(Calibration).filter_by(bank_id=bank_id).join(Job)
    return runs.options(contains_eager(Calibration.job)).order_by(Job.created_at.desc(), Job.id)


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
    steps: list[float] | None
    provisional: bool


def list_cohorts(
    session: Session, run: Calibration, user: User, window: Window
) -> Page[CohortSummary]:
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


def item_ids(session: Session, run: Calibration, codes: list[str]) -> dict[str, str]:
    """By code, of the items that still have it."""
    of_bank = select(BankItem.code, BankItem.id).filter_by(bank_id=run.bank_id)
    return dict(session.execute(of_bank.where(BankItem.code.in_(codes))).all())


def difficulties(session: Session, run: Calibration) -> list[tuple[float, float]]:
    """Each item's b before and after. A run that proposed no set kept only its largest moves."""
    if run.proposed_set_id is None:
        return [(move["before"], move["after"]) for move in run.report["moved"]]
    before = read_entries(session, str(run.base_set_id))
    after = read_entries(session, run.proposed_set_id)
    return [(before[pk].b, entry.b) for pk, entry in after.items() if pk in before]


def chances(run: Calibration) -> tuple[float, float] | None:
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
            ItemValues(code, entry.a, entry.b, entry.c, entry.steps, entry.provisional)
            for code, entry in held[window.offset :][: window.limit + 1]
        ]
    )
