"""Correcting a key: a new revision, new marks and new scores, all in one commit."""

from datetime import datetime

from sqlalchemy import ColumnElement, and_, func, select, update
from sqlalchemy.orm import Session

from hakari.db.batching import pause_writers
from hakari.db.database import Database
from hakari.irt.adaptive.pool import WEAK_A
from hakari.messages import Message
from hakari.models import Attempt, Bank, BankItem, ParameterSet, Step, User, new_id
from hakari.questions.item import ItemPrior
from hakari.services.audit import recording
from hakari.services.banks import banks, parameter_sets
from hakari.services.calibration import runs
from hakari.services.corrections import remarking
from hakari.services.corrections.effects import Effect, effect_of
from hakari.services.corrections.planning import (
    NewKey,
    Plan,
    check_revision,
    keyed_item,
    plan_correction,
)
from hakari.services.corrections.remarking import Given, Rescored, changing, mark_again, rescore
from hakari.services.items import flags
from hakari.services.items.priors import entry_from, stated_values
from hakari.services.items.reading import answer_counts, get_item
from hakari.services.items.saving import prepare, save_items
from hakari.services.paging import Window
from hakari.services.results.scoring import in_batches

# A preview may be deleted with its test, of which the bank's marks_version would not tell.
_FINISHED = and_(Attempt.ended_at.is_not(None), ~Attempt.preview)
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
    """Finished attempts cannot change, so they are scored before any lock is taken."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, user)
        item = get_item(session, bank, item_id)
        check_revision(item, new.revision)
        key, marks_version = keyed_item(session, item, new), bank.marks_version
        plan = plan_correction(session, item, key, new)
        answers, rescored = _score(session, item, plan, _FINISHED)
    upload = prepare([key])
    reason = Message('The key of "{code}" was corrected.', code=item.code)

    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, user)
        item = get_item(session, bank, item_id)
        check_revision(item, plan.revision)
        plan = plan_correction(session, item, key, new)
        if bank.marks_version != marks_version:
            answers, rescored = _score(session, item, plan, _FINISHED)
        save_items(session, bank, upload, earlier_answers="keep", user=user, now=now)
        session.refresh(item)
        remarking.store(session, rescored, reason=reason, now=now)
        _point_to_new_key(session, item, plan, Step.marks.is_not(None))

        # From here to the commit, nobody else is served the old key or marked by it.
        pause_writers(session.connection())
        for pks in in_batches(_other_attempts(session, item, plan, answers)):
            recent, rescored = _score(session, item, plan, Attempt.pk.in_(pks))
            remarking.store(session, rescored, reason=reason, now=now)
            _point_to_new_key(session, item, plan, Step.attempt_pk.in_(pks))
            answers += recent

        effect = effect_of(session, item, plan, answers, window, user=user, now=now)
        outdated = _outdates_live_values(session, item, plan, answers)
        _mark_imported(plan)
        _return_to_use(session, bank, item, plan, outdated, user=user, now=now)
        detail = Message(
            'The key of "{code}" was corrected. Marks that became right: {right}. '
            "Marks that became wrong: {wrong}.",
            code=item.code,
            right=effect.now_right,
            wrong=effect.now_wrong,
        )
        recording.record(session, "key", detail, user=user, bank_id=bank.id, now=now)
        return effect


def _score(
    session: Session, item: BankItem, plan: Plan, among: ColumnElement[bool]
) -> tuple[list[Given], Rescored]:
    answers = mark_again(session, item.pk, plan.revisions, plan.key, among)
    return answers, rescore(session, item.pk, answers)


def _other_attempts(session: Session, item: BankItem, plan: Plan, done: list[Given]) -> list[int]:
    met_it = select(Step.attempt_pk).where(
        Step.item_pk == item.pk, Step.revision.in_(plan.revisions)
    )
    pks = session.connection().scalars(met_it).all()
    return list({*pks} - {given.attempt_pk for given in done})


def _point_to_new_key(
    session: Session, item: BankItem, plan: Plan, among: ColumnElement[bool]
) -> None:
    """Reviews show the new key, and a question that is on a screen now will be marked by it."""
    earlier = [number for number in plan.revisions if number != item.revision]
    steps = update(Step).where(Step.item_pk == item.pk, Step.revision.in_(earlier), among)
    session.connection().execute(steps.values(key_revision=item.revision))


def _outdates_live_values(
    session: Session, item: BankItem, plan: Plan, answers: list[Given]
) -> bool:
    if not plan.marks_otherwise:
        return False
    since = item.counts_from
    touched = (
        sum(given.counted and given.revision >= since for given in changing(answers))
        + plan.imported_changes(since)
        + sum(column.count for column in plan.set_aside if column.revision >= since)
        + plan.left_alone
    )
    return touched >= _SLIGHT * answer_counts(session, [item.pk])[item.pk]


def _mark_imported(plan: Plan) -> None:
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
        sets = select(func.max(ParameterSet.number)).filter_by(bank_id=bank.id)
        item.key_corrected_after_set = session.execute(sets).scalar_one()
        if item.prior["a"] < WEAK_A:
            item.prior = stated_values(plan.key).model_dump()
        entry, item.serve_anyway = entry_from(ItemPrior(**item.prior), item.counts_from), False
    if entry != live:
        parameter_sets.put_in_use(session, bank, {item.pk: entry}, cause="key", user=user, now=now)
    bank.marks_version, bank.stamp = bank.marks_version + 1, new_id()
    if bank.auto_calibrate:
        runs.request_run(session, bank, runs.Choices(), user=None, now=now)
