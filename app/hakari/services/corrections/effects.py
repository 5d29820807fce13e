"""Who is affected by a corrected key, and how."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.errors import field_error
from hakari.messages import Message
from hakari.models import Attempt, BankItem, Examinee, Test, User
from hakari.services.corrections.planning import (
    NewKey,
    Plan,
    check_revision,
    keyed_item,
    plan_correction,
)
from hakari.services.corrections.remarking import Given, changing, mark_again, rescore
from hakari.services.paging import Window
from hakari.services.permissions import (
    visible_tests,
)
from hakari.services.tests.levels import levels_of
from hakari.services.tests.timing import Status, status_column


@dataclass(frozen=True)
class Score:
    correct: int
    theta: float | None
    level: str | None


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
    before: Score
    after: Score


@dataclass(frozen=True)
class Effect:
    """What a correction does. revision is the item's, before it.

    answers were given in attempts and are marked again. elsewhere of the changes are in tests that
    you may not see. left_alone answers were to other options, or to these in another order: they
    keep their marks, and calibration stops using them.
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


def preview(
    session: Session, item: BankItem, new: NewKey, window: Window, *, user: User, now: datetime
) -> Effect:
    check_revision(item, new.revision)
    key = keyed_item(session, item, new)
    plan = plan_correction(session, item, key, new)
    answers = mark_again(session, item.pk, plan.revisions, key)
    return effect_of(session, item, plan, answers, window, user=user, now=now)


def effect_of(
    session: Session,
    item: BankItem,
    plan: Plan,
    answers: Sequence[Given],
    window: Window,
    *,
    user: User,
    now: datetime,
) -> Effect:
    """Before the plan itself is carried out. A correction that would do nothing is refused."""
    real = [given for given in answers if not given.preview]
    changed, imported_changed = changing(real), plan.imported_changes()
    moves = plan.set_aside or plan.counts_from != item.counts_from
    if not (plan.is_new or changed or imported_changed or moves):
        why = Message("That is the key already, and every answer is marked by it.")
        raise field_error("options" if plan.key.options else "answers", why)

    of_bank = select(Test.id).where(Test.bank_id == item.bank_id, visible_tests(user))
    visible = set(session.scalars(of_bank))
    named = sorted((given for given in changed if given.test_id in visible), reverse=True)
    now_right = sum(given.new.is_full for given in changed)
    return Effect(
        revision=plan.revision,
        answers=len(real),
        now_right=now_right,
        now_wrong=len(changed) - now_right,
        elsewhere=len(changed) - len(named),
        left_alone=plan.left_alone,
        imported_changed=imported_changed,
        imported_set_aside=sum(column.count for column in plan.set_aside),
        affected=_affected(session, item, window.within(named).rows, now),
    )


def _affected(
    session: Session, item: BankItem, changed: list[Given], now: datetime
) -> list[Affected]:
    rescored = rescore(session, item.pk, changed).scores()
    query = (
        select(Attempt, Examinee.student_number, Test.title, Test.levels, status_column(now))
        .join_from(Attempt, Test)
        .outerjoin(Examinee, Examinee.id == Attempt.examinee_id)
    )
    chosen = Attempt.pk.in_([given.attempt_pk for given in changed])
    found = session.execute(query.where(chosen).order_by(Attempt.pk.desc()))
    affected = []
    for given, (attempt, number, title, stored_levels, status) in zip(changed, found, strict=True):
        levels, voided = levels_of(stored_levels), attempt.voided_at is not None
        graded, old = status == "finished" and not voided, (given.correct, given.theta)
        before, after = (
            Score(correct, theta, levels.at(theta) if graded and theta is not None else None)
            for correct, theta in (old, rescored.get(attempt.pk, old))
        )
        who = (attempt.id, attempt.name, number or None, attempt.test_id, title)
        affected.append(Affected(*who, status, voided, given.new.is_full, before, after))
    return affected
