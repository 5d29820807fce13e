"""Correcting a key: a preview, then a new revision with new marks and scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from operator import add
from typing import NamedTuple

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session

from hakari.db.batching import pause_writers
from hakari.db.database import Database
from hakari.errors import field_error
from hakari.irt.adaptive.rules import passed
from hakari.library.entries import entry_from, stated_values
from hakari.messages import Message
from hakari.models import Attempt, Bank, BankItem, Examinee, ParameterSet, Step, Test, User, new_id
from hakari.questions.item import Item, ItemPrior
from hakari.services.audit import recording
from hakari.services.banks import banks, parameter_sets
from hakari.services.calibration import runs
from hakari.services.corrections import backlog
from hakari.services.corrections.planning import (
    CorrectionPlan,
    NewKey,
    check_revision,
    keyed_item,
    plan_correction,
)
from hakari.services.corrections.remarking import (
    NewMarks,
    Remarked,
    changing,
    mark_again,
    mark_attempts,
    rescore,
)
from hakari.services.items import flags
from hakari.services.items.reading import answer_counts, get_item
from hakari.services.items.saving import prepare, save_items
from hakari.services.paging import Window
from hakari.services.permissions import visible_attempts, visible_tests
from hakari.services.results.scoring import in_batches
from hakari.services.tests.domains import get_grading
from hakari.services.tests.levels import ForPages, Grading
from hakari.services.tests.timing import Status, status_column

_FINISHED = and_(Attempt.ended_at.is_not(None), ~Attempt.preview)
# An item keeps its parameters if a correction changes less than this share of its answers.
_SLIGHT = 0.05


@dataclass(frozen=True)
class Score:
    """Only a full result has more than correct and theta."""

    correct: int
    theta: float | None
    level: str | None = None
    score: float | None = None
    shown: ForPages[str | None] = None
    passed: bool | None = None


@dataclass(frozen=True)
class Affected:
    attempt_id: str
    examinee: str
    student_number: str | None
    test_id: str
    test_title: str
    status: Status
    voided: bool
    now_right: bool
    former_marks: int
    former_max_marks: int
    marks: int
    max_marks: int
    before: Score
    after: Score


@dataclass(frozen=True)
class Effect:
    """What a correction does. revision is the item's, before it.

    answers were given in attempts and are marked again: now_right of them gain a share of the
    marks, and now_wrong lose one. elsewhere of the changes are in tests that you may not see.
    left_alone answers were to other options, or to these in another order: they keep their marks,
    and calibration stops using them.
    """

    revision: int
    answers: int
    now_right: int
    now_wrong: int
    elsewhere: int
    left_alone: int
    imported_changed: int
    imported_set_aside: int
    affected: list[Affected]


class _Tally(NamedTuple):
    """Of answers that are marked again. calibrating are the changed ones that calibration uses."""

    answers: int
    now_right: int
    now_wrong: int
    calibrating: int

    @classmethod
    def of(cls, answers: Sequence[Remarked], item: BankItem) -> "_Tally":
        gains = [one.new.share - one.old.share for one in answers if not one.preview]
        used = sum(one.counted and one.revision >= item.counts_from for one in changing(answers))
        return cls(len(gains), sum(x > 0 for x in gains), sum(x < 0 for x in gains), used)


def preview(
    session: Session, item: BankItem, new: NewKey, window: Window, *, user: User, now: datetime
) -> Effect:
    check_revision(item, new.revision)
    key = keyed_item(session, item, new)
    plan = plan_correction(session, item, key, new)
    answers = mark_again(session, plan.revisions, key, Step.item_pk == item.pk)
    effect = _effect_of(item, plan, _Tally.of(answers, item))
    return _with_affected(session, item, effect, answers, window, user=user, now=now)


def _effect_of(item: BankItem, plan: CorrectionPlan, tally: _Tally) -> Effect:
    """Call it before the plan is applied. A correction that would do nothing is refused."""
    imported_changed = plan.imported_changes()
    moves = plan.set_aside or plan.counts_from != item.counts_from
    if not (plan.is_new or tally.now_right or tally.now_wrong or imported_changed or moves):
        why = Message("That is the key already, and every answer is marked by it.")
        raise field_error(plan.key.own_fields()[0], why)
    return Effect(
        revision=plan.revision,
        answers=tally.answers,
        now_right=tally.now_right,
        now_wrong=tally.now_wrong,
        elsewhere=0,
        left_alone=plan.left_alone,
        imported_changed=imported_changed,
        imported_set_aside=sum(column.count for column in plan.set_aside),
        affected=[],
    )


def _with_affected(
    session: Session,
    item: BankItem,
    effect: Effect,
    answers: Sequence[Remarked],
    window: Window,
    *,
    user: User,
    now: datetime,
) -> Effect:
    changed = [one for one in answers if not one.preview and one.new.share != one.old.share]
    of_bank = select(Test.id).where(Test.bank_id == item.bank_id, visible_tests(user))
    asked = select(Attempt.pk).join(Step).where(Step.item_pk == item.pk, visible_attempts(user))
    visible = set(session.scalars(asked.where(Attempt.test_id.in_(of_bank))))
    named = sorted((answer for answer in changed if answer.attempt_pk in visible), reverse=True)
    affected = _affected(session, item, window.within(named).rows, now)
    return replace(effect, elsewhere=len(changed) - len(named), affected=affected)


def _affected(
    session: Session, item: BankItem, changed: list[Remarked], now: datetime
) -> list[Affected]:
    rescored = rescore(session, item.pk, changed).scores()
    query = (
        select(Attempt, Examinee.student_number, Test, status_column(now))
        .join_from(Attempt, Test)
        .outerjoin(Examinee, Examinee.id == Attempt.examinee_id)
    )
    chosen = Attempt.pk.in_([answer.attempt_pk for answer in changed])
    found = session.execute(query.where(chosen).order_by(Attempt.pk.desc()))
    affected = []
    for answer, (attempt, number, test, status) in zip(changed, found.all(), strict=True):
        grading = get_grading(session.connection(), test, attempt.set_id, attempt.domain_id)
        voided = attempt.voided_at is not None
        graded, old = status == "finished" and not voided, (answer.correct, answer.theta)
        before, after = (
            _graded(grading, correct, theta)
            if graded and theta is not None
            else Score(correct, theta)
            for correct, theta in (old, rescored.get(attempt.pk, old))
        )
        who = (attempt.id, attempt.name, number or None, test.id, test.title)
        marks = (answer.new.is_full, *answer.old, *answer.new)
        affected.append(Affected(*who, status, voided, *marks, before, after))
    return affected


def _graded(grading: Grading, correct: int, theta: float) -> Score:
    level, scale = grading.levels.at(theta), grading.scale
    score = (scale.curve.at(theta), scale.shown(theta), passed(theta, grading.pass_theta))
    return Score(correct, theta, level, *score)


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
    """It takes one commit, unless so many attempts have finished that they go to the backlog."""
    with db.reading() as session:
        item_pk = get_item(session, banks.get_managed_bank(session, bank_id, user), item_id).pk
    backlog.finish(db, item_pk)
    with db.reading() as session:
        item = get_item(session, banks.get_managed_bank(session, bank_id, user), item_id)
        check_revision(item, new.revision)
        key = keyed_item(session, item, new)
        plan = plan_correction(session, item, key, new)
        later = mark_again(session, plan.revisions, key, Step.item_pk == item.pk, _FINISHED)
    later = later if len(later) > backlog.ATTEMPTS_AT_ONCE else []
    of_later, later_pks = _Tally.of(later, item), {one.attempt_pk for one in later}
    upload = prepare([key])

    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, user)
        item = get_item(session, bank, item_id)
        check_revision(item, plan.revision, is_busy=bool(item.remarking))
        plan = plan_correction(session, item, key, new)
        save_items(session, bank, upload, earlier_answers="keep", user=user, now=now)
        session.refresh(item)

        # From here to the commit, nobody else is served the old key or marked by it.
        pause_writers(session.connection())
        marks, recent = NewMarks(item.pk, item.code, key, item.revision, plan.revisions), []
        for pks in in_batches(list(_attempts_with(session, item, plan) - later_pks)):
            recent += mark_attempts(session, marks, pks, now)
        if later:
            backlog.defer(item, plan.revisions, now)

        tally = _Tally._make(map(add, of_later, _Tally.of(recent, item)))
        effect = _effect_of(item, plan, tally)
        outdated = _outdates_parameters(session, item, plan, tally)
        _mark_imported(plan)
        _return_to_use(session, bank, item, plan, outdated, user=user, now=now)
        recording.record(session, "key", _for_log(key, effect), user=user, bank_id=bank.id, now=now)
    backlog.finish(db, item_pk)
    with db.reading() as session:
        return _with_affected(session, item, effect, later + recent, window, user=user, now=now)


def _attempts_with(session: Session, item: BankItem, plan: CorrectionPlan) -> set[int]:
    asked = Step.item_pk == item.pk, Step.revision.in_(plan.revisions)
    return set(session.connection().scalars(select(Step.attempt_pk).where(*asked)).all())


def _for_log(key: Item, effect: Effect) -> Message:
    values = {"code": key.code, "right": effect.now_right, "wrong": effect.now_wrong}
    if key.max_marks > 1:
        return Message(
            'The key of "{code}" was corrected. Answers that gained marks: {right}. '
            "Answers that lost marks: {wrong}.",
            **values,
        )
    return Message(
        'The key of "{code}" was corrected. Marks that became right: {right}. '
        "Marks that became wrong: {wrong}.",
        **values,
    )


def _outdates_parameters(
    session: Session, item: BankItem, plan: CorrectionPlan, tally: _Tally
) -> bool:
    if not plan.key_differs:
        return False
    since = item.counts_from
    touched = (
        tally.calibrating
        + plan.imported_changes(since)
        + sum(column.count for column in plan.set_aside if column.revision >= since)
        + plan.left_alone
    )
    return touched >= _SLIGHT * answer_counts(session, [item.pk])[item.pk]


def _mark_imported(plan: CorrectionPlan) -> None:
    for column, marks in plan.imported_marks.items():
        column.marks = marks
    for column in plan.set_aside:
        column.revision = 0  # before every revision, so that it never counts again


def _return_to_use(
    session: Session,
    bank: Bank,
    item: BankItem,
    plan: CorrectionPlan,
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
        entry = entry_from(ItemPrior(**item.prior), plan.key, item.counts_from)
        if entry.is_weak:
            item.prior = stated_values(plan.key).model_dump()
            entry = entry_from(ItemPrior(**item.prior), plan.key, item.counts_from)
        item.serve_anyway = False
    if entry != live:
        parameter_sets.put_in_use(session, bank, {item.pk: entry}, cause="key", user=user, now=now)
    bank.marks_version, bank.stamp = bank.marks_version + 1, new_id()
    if bank.auto_calibrate and not item.remarking:
        runs.request_run(session, bank, runs.Choices(), user=None, now=now)
