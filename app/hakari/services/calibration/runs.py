"""Asking for a calibration, and reading what became of it."""

from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hakari.errors import NotFoundError
from hakari.irt.estimation.fit import Estimator, Fill
from hakari.irt.models.logistic import LogisticName
from hakari.models import Attempt, Bank, Job, ResponseImport, Test, User
from hakari.services.banks import banks
from hakari.services.calibration.cohorts import ripe
from hakari.services.fields import Input
from hakari.services.paging import Page, Window
from hakari.services.permissions import (
    visible_banks,
)

# Someone who has just imported a file may be about to ask for a run in their own way.
_SETTLING = timedelta(seconds=10)
_AFTER_A_FAILURE = timedelta(minutes=10)
# A run refits everything, so a large bank waits for a matching amount of news.
_GROWTH = 0.05


class Choices(Input):
    """Without a model, a run keeps that of the bank's last published one: at first, the 2PL."""

    model: LogisticName | None = None
    fill: Fill = "posterior"
    estimator: Estimator = "two-stage"


def request_run(
    session: Session, bank: Bank, choices: Choices, *, user: User | None, now: datetime
) -> Job:
    """A run still queued is reused. The caller holds the bank's lock."""
    runs = select(Job).filter_by(bank_id=bank.id, kind="calibration")
    published = session.scalar(
        runs.filter_by(published=True).order_by(Job.ended_at.desc()).limit(1)
    )
    model = choices.model or (published.options["model"] if published else "2pl")
    options = {**choices.model_dump(), "model": model}
    job = session.scalar(runs.filter_by(status="queued").with_for_update())
    if job is None:
        job = Job(kind="calibration", bank_id=bank.id, options=options, created_at=now)
        session.add(job)
    if user is not None:
        job.user_id, job.options = user.id, options
    session.flush()
    return job


def repeat_run(session: Session, bank: Bank, run: Job, now: datetime) -> None:
    """Queue the same again, for whoever asked. A waiting request of someone's goes first."""
    if run.user_id is None and not bank.auto_calibrate:
        return
    successor = request_run(session, bank, Choices(), user=None, now=now)
    if run.user_id is not None and successor.user_id is None:
        successor.user_id, successor.options = run.user_id, run.options


def get_run(session: Session, run_id: str, user: User) -> Job:
    query = select(Job, Bank).join_from(Job, Bank).where(Job.id == run_id, visible_banks(user))
    found = session.execute(query).first()
    if found is None or not banks.may_manage(found[1], user):
        raise NotFoundError("There is no such calibration.")
    return found[0]


def waiting_for(session: Session, bank_id: str, user: User) -> str | None:
    """The id of the run whose values wait for approval, if this user may give it."""
    bank = session.scalar(select(Bank).where(Bank.id == bank_id, visible_banks(user)))
    return bank.waiting_run_id if bank and banks.may_manage(bank, user) else None


def list_runs(session: Session, bank: Bank, window: Window) -> Page[Job]:
    """Newest first."""
    query = select(Job).filter_by(bank_id=bank.id).order_by(Job.created_at.desc(), Job.id)
    return window.fetch(session, query)


def banks_with_news(session: Session, least_answers: int, now: datetime) -> dict[str, int]:
    """The banks that calibrate by themselves and have enough new answers, with how many."""
    settled = now - _SETTLING
    given = (
        select(Test.bank_id, Attempt.answered)
        .join_from(Attempt, Test)
        .where(ripe(settled), Attempt.started_at < settled, ~Attempt.preview)
    )
    imported = select(ResponseImport.bank_id, ResponseImport.answer_count).where(
        ResponseImport.cohort.is_(None), ResponseImport.created_at < settled
    )
    bank_id, count = given.union_all(imported).subquery().c
    automatic = select(Bank.id).where(Bank.auto_calibrate)
    query = select(bank_id, func.sum(count)).where(bank_id.in_(automatic)).group_by(bank_id)
    return dict(session.execute(query.having(func.sum(count) >= least_answers)).all())


def is_time(session: Session, bank_id: str, new_answers: int, now: datetime) -> bool:
    latest = select(Job).filter_by(bank_id=bank_id).order_by(Job.created_at.desc()).limit(1)
    last = session.scalar(latest)
    if last is None:
        return True
    if last.ended_at is None:
        return False
    if last.status == "failed":
        return now > last.ended_at + _AFTER_A_FAILURE
    return bool(new_answers >= _GROWTH * last.report["answers"])
