"""Correcting a key: a new revision, new marks and new scores, all in one commit."""

from datetime import datetime, timedelta

from sqlalchemy import or_, select, update
from sqlalchemy.orm import Session

from app.db.database import Database
from app.irt.adaptive.pool import WEAK_A
from app.messages import Message
from app.models import Attempt, Bank, BankItem, ParameterSet, Step, User, new_id
from app.questions.item import ItemPrior
from app.services import audit, banks, parameter_sets
from app.services.calibration import runs
from app.services.corrections import remarking
from app.services.corrections.effects import Effect, effect_of
from app.services.corrections.planning import (
    NewKey,
    Plan,
    check_revision,
    keyed_item,
    plan_correction,
)
from app.services.corrections.remarking import Given, changing, mark_again, rescore
from app.services.items import flags
from app.services.items.priors import entry_from, stated_values
from app.services.items.reading import answer_counts, get_item
from app.services.items.saving import prepare, save_items
from app.services.paging import Window

# An attempt that ended longer ago than this has no request left that waits to be committed.
_SETTLED = timedelta(minutes=2)
# Live values outlast a correction that touches less than this share of their answers.
_SLIGHT = 0.05


def correct_key(
    db: Database,
    bank_id: str,
    item_id: str,
    new: NewKey,
    window: Window,
    *,
    user: User,
    now: datetime,
) -> Effect:
    """Attempts that are long over are scored before the lock is taken, and the rest under it."""
    unsettled = or_(Attempt.ended_at.is_(None), Attempt.ended_at >= now - _SETTLED)
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, user)
        item = get_item(session, bank, item_id)
        check_revision(item, new.revision)
        revision, marks_version = item.revision, bank.marks_version
        key = keyed_item(session, item, new)
        revisions = plan_correction(session, item, key, new).revisions
        answers = mark_again(session, item.pk, revisions, key, ~unsettled)
        ready = [rescore(session, item.pk, changing(answers))]
    upload = prepare([key])

    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, user)
        item = get_item(session, bank, item_id)
        check_revision(item, revision)
        plan, remaining = plan_correction(session, item, key, new), [unsettled]
        if bank.marks_version != marks_version:
            answers, ready, remaining = [], [], []
        _hold_attempts_under_way(session, item)
        recent = mark_again(session, item.pk, plan.revisions, key, *remaining)
        answers = recent + answers
        effect = effect_of(session, item, plan, answers, window, user=user, now=now)
        ready.append(rescore(session, item.pk, changing(recent)))
        outdated = _outdates_live_values(session, item, plan, answers)

        save_items(session, bank, upload, earlier_answers="keep", user=user, now=now)
        session.refresh(item)
        reason = Message('The key of "{code}" was corrected.', code=item.code)
        for rescored in ready:
            remarking.store(session, rescored, reason=reason, now=now)
        _mark_the_rest(session, item, plan)
        _return_to_use(session, bank, item, plan, outdated, user=user, now=now)
        detail = Message(
            'The key of "{code}" was corrected. Marks that became right: {right}. '
            "Marks that became wrong: {wrong}.",
            code=item.code,
            right=effect.now_right,
            wrong=effect.now_wrong,
        )
        audit.record(session, "key", detail, user=user, bank_id=bank.id, now=now)
        return effect


def _hold_attempts_under_way(session: Session, item: BankItem) -> None:
    """So that none of them is given another answer between the reading and the writing."""
    met_it = select(Attempt.pk).join(Step).where(Step.item_pk == item.pk)
    session.execute(met_it.where(Attempt.ended_at.is_(None)).with_for_update(of=Attempt)).all()


def _outdates_live_values(
    session: Session, item: BankItem, plan: Plan, answers: list[Given]
) -> bool:
    since = item.counts_from
    touched = (
        sum(given.counted and given.revision >= since for given in changing(answers))
        + plan.imported_changes(since)
        + sum(column.count for column in plan.set_aside if column.revision >= since)
        + plan.left_alone
    )
    return touched >= _SLIGHT * answer_counts(session, [item.pk])[item.pk]


def _mark_the_rest(session: Session, item: BankItem, plan: Plan) -> None:
    """Reviews show the new key, and a question that is on a screen now will be marked by it."""
    earlier = [number for number in plan.revisions if number != item.revision]
    steps = update(Step).where(Step.item_pk == item.pk, Step.revision.in_(earlier))
    session.connection().execute(steps.values(key_revision=item.revision))
    for column, marks in plan.imported_marks.items():
        column.marks = marks
    for column in plan.set_aside:
        column.revision = 0  # before every revision, so that it never counts again


def _return_to_use(
    session: Session,
    bank: Bank,
    item: BankItem,
    plan: Plan,
    outdated: bool,
    *,
    user: User,
    now: datetime,
) -> None:
    """A wrong key makes an item look useless, and at those values it would never be served."""
    item.counts_from = plan.counts_from
    flags.clear(session, item)
    live = parameter_sets.read_entries(session, bank.live_set_id)[item.pk]
    entry = live._replace(counts_from=item.counts_from)
    if outdated:
        if item.prior["a"] < WEAK_A:
            item.prior = stated_values(plan.key).model_dump()
        entry, item.serve_anyway = entry_from(ItemPrior(**item.prior), item.counts_from), False
    if entry != live:
        source = session.get_one(ParameterSet, bank.live_set_id)
        amended = parameter_sets.amend_set(
            session, bank, source, {item.pk: entry}, origin="items", now=now
        )
        parameter_sets.publish(session, bank, amended, user=user, now=now)
        detail = Message("A corrected key put set {number} in use.", number=amended.number)
        audit.record(session, "parameters", detail, user=user, bank_id=bank.id, now=now)
    bank.marks_version, bank.stamp = bank.marks_version + 1, new_id()
    if bank.auto_calibrate:
        runs.request_run(session, bank, runs.Choices(), user=None, now=now)
