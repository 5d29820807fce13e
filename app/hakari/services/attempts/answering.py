"""Storing an answer and choosing the next question.

The first answer is final, and sending it again is harmless.
"""

from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import Connection, bindparam, insert, literal_column, update

from hakari.db.batching import on_rollback
from hakari.db.prepared import Call, Prepared, run_together
from hakari.errors import ConflictError, InvalidError
from hakari.irt.adaptive.selection import Step as NextStep
from hakari.irt.scoring import Ability
from hakari.messages import Message
from hakari.models import Attempt, Step
from hakari.questions.item import FormReply, Reply
from hakari.services.attempts.caches import (
    get_links,
    get_rendered,
    get_selection_within,
    get_variant,
)
from hakari.services.attempts.marking import Asked, MarkedAhead
from hakari.services.attempts.state import AttemptState, StepState, load_own
from hakari.services.attempts.view import AttemptView, id_prefix, key_of, view
from hakari.services.tests.pools import BankPool

STORE_STEP = update(Step).where(
    Step.attempt_pk == bindparam("of_attempt"), Step.position == bindparam("at_position")
)
STORE_SCORE = (
    update(Attempt)
    .where(Attempt.pk == bindparam("of_attempt"))
    .values(version=Attempt.version + literal_column("1"))
)
_STORE_STEP, _STORE_SCORE = Prepared(STORE_STEP), Prepared(STORE_SCORE)
_ADD_STEP = Prepared(insert(Step))
_rng = np.random.default_rng()

_TOO_LATE = {
    "time": Message("Time ran out before this answer arrived, so it was not counted."),
    "closing": Message("The test closed before this answer arrived, so it was not counted."),
    "voiding": Message("Your teacher has cancelled this attempt, so this answer was not counted."),
}


def answer_question(
    connection: Connection,
    attempt_id: str,
    position: int,
    reply: Reply | FormReply,
    *,
    secret: str,
    now: datetime,
) -> AttemptView:
    """Store an answer, and give the attempt as it then stands."""
    state = store_answer(connection, attempt_id, position, reply, secret=secret, now=now)
    return view(connection, state, now)


def store_answer(
    connection: Connection,
    attempt_id: str,
    position: int,
    reply: Reply | FormReply,
    *,
    secret: str,
    now: datetime,
    ahead: MarkedAhead | None = None,
) -> AttemptState:
    """A late answer is only noted. The caller commits that, and then calls refuse_late.

    A caller who shares the transaction gives `ahead`, and may get a NotMarkedError.
    """
    state = load_own(connection, attempt_id, secret, lock=True)
    if not 1 <= position <= len(state.steps):
        raise ConflictError("This attempt has not reached question {position}.", position=position)
    step = state.steps[position - 1]
    if step.answer is None:
        if state.status(now) == "active":
            _store(connection, state, step, reply, ahead, now)
        elif state.late_answer_at is None:
            state.late_answer_at = now
            connection.execute(update(Attempt).filter_by(pk=state.pk).values(late_answer_at=now))
    elif not _is_repeat(connection, state, step, reply, ahead):
        raise ConflictError(
            "Question {position} was already answered, and the first answer stands.",
            position=position,
        )
    return state


def refuse_late(state: AttemptState, position: int, now: datetime) -> None:
    if state.late_answer(now) == position:
        raise ConflictError(_TOO_LATE[str(state.end_reason(now))])


def _marked(
    asked: Asked, reply: Reply | FormReply, ahead: MarkedAhead | None
) -> tuple[dict[str, Any], int]:
    return ahead.outcome(asked) if ahead else asked.mark(reply)


def _is_repeat(
    connection: Connection,
    state: AttemptState,
    step: StepState,
    reply: Reply | FormReply,
    ahead: MarkedAhead | None,
) -> bool:
    key = key_of(connection, state, step).content
    try:
        asked = Asked(key, step.shown, id_prefix(state, step))
        return _marked(asked, reply, ahead)[0] == step.answer
    except InvalidError:
        return False


def _store(
    connection: Connection,
    state: AttemptState,
    step: StepState,
    reply: Reply | FormReply,
    ahead: MarkedAhead | None,
    now: datetime,
) -> None:
    key = key_of(connection, state, step).content
    step.answer, step.marks = _marked(Asked(key, step.shown, id_prefix(state, step)), reply, ahead)
    step.max_marks = key.max_marks
    chosen = key.chosen(step.answer)
    count = correct = marks = max_marks = 0
    for one in state.steps:
        if one.scored:
            count, correct = count + 1, correct + one.correct
            marks, max_marks = marks + (one.marks or 0), max_marks + one.max_marks
    following, added = advance(connection, state)
    step.theta, step.se = following.ability.theta, following.ability.se
    if following.stop:
        state.ended_at = now
    answered = _STORE_STEP.given(
        of_attempt=state.pk,
        at_position=step.position,
        answered_at=now,
        answer=step.answer,
        marks=step.marks,
        max_marks=step.max_marks,
        chosen=chosen[0] if len(chosen) == 1 else None,
        counted=not state.preview and state.voided_at is None,
        theta=step.theta,
        se=step.se,
    )
    rescored = _STORE_SCORE.given(
        of_attempt=state.pk,
        answered=count,
        correct=correct,
        marks=marks,
        max_marks=max_marks,
        theta=step.theta if count else None,
        se=step.se if count else None,
        provisional=state.provisional,
        ended_at=state.ended_at,
        stop_reason=following.stop,
    )
    run_together(connection, [answered, rescored, *added])


def _resized(
    bank_pool: BankPool, state: AttemptState
) -> tuple[list[tuple[int, int, bool]], Ability | None]:
    """The history and the ability, where an item's number of marks is no longer the set's."""
    history, scored = [], []
    for step in state.steps:
        item = bank_pool.index_of_pk[step.item_pk]
        nearest = round((step.marks or 0) / step.max_marks * bank_pool.max_marks[item])
        history.append((item, nearest or min(step.response, 0), step.scored))
        if step.scored:
            scored.append((item, step.response, step.max_marks))
    return history, bank_pool.ability_by_shares(scored) if scored else None


def advance(
    connection: Connection, state: AttemptState, standing: float | None = None
) -> tuple[NextStep, list[Call]]:
    """Estimate the ability and choose the next question. The caller runs the returned INSERT."""
    selection = get_selection_within(
        connection, state.test, state.bank_stamp, state.set_id, state.domain_id
    )
    bank_pool, index = selection.bank_pool, selection.bank_pool.index_of_pk
    history = [(index[step.item_pk], step.response, step.scored) for step in state.steps]
    ability = None
    if any(step.max_marks != bank_pool.max_marks[index[step.item_pk]] for step in state.steps):
        history, ability = _resized(bank_pool, state)
    state.provisional = bank_pool.pool.mostly_provisional(
        [item for item, _, scored in history if scored]
    )
    chosen = selection.selector.next_step(
        history,
        selection.exposure,
        _rng,
        avoid=[index[item_pk] for item_pk in state.avoid or () if item_pk in index],
        links=get_links(connection, state.test, state.bank_stamp, state.set_id),
        standing=standing,
    )
    if ability:
        chosen = chosen._replace(ability=ability)
    if chosen.item is None:
        return chosen, []
    if not state.preview:
        count = partial(selection.exposure.record, chosen.item, first=not state.steps)
        count()
        on_rollback(connection, partial(count, times=-1))

    item_pk, revision = bank_pool.item_pks[chosen.item], bank_pool.revisions[chosen.item]
    drawn = get_rendered(connection, state.test.bank_id, item_pk, revision).content.draw()
    content = get_variant(connection, state.test.bank_id, item_pk, revision, drawn).content
    step = StepState(
        shown=content.show() | drawn,
        answer=None,
        position=len(state.steps) + 1,
        item_pk=item_pk,
        revision=revision,
        max_marks=content.max_marks,
        scored=chosen.scored,
    )
    added = _ADD_STEP.given(
        attempt_pk=state.pk,
        position=step.position,
        item_pk=item_pk,
        revision=revision,
        shown=step.shown,
        max_marks=step.max_marks,
        scored=step.scored,
        counted=False,
    )
    state.steps.append(step)
    return chosen, [added]
