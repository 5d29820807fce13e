"""Storing an answer and choosing the next question.

The first answer is final, and sending it again is harmless.
"""

import random
from datetime import datetime
from functools import partial

import numpy as np
from pydantic import ConfigDict, Field
from sqlalchemy import Connection, bindparam, insert, update

from hakari.db.batching import on_rollback
from hakari.db.prepared import Call, Prepared, run_together
from hakari.errors import ConflictError, field_error
from hakari.irt.adaptive.selection import Step as NextStep
from hakari.messages import Message
from hakari.models import Attempt, Step
from hakari.questions.marking import Answer, check_answer, mark
from hakari.services.attempts.caches import get_rendered, get_selection
from hakari.services.attempts.state import AttemptState, StepState, load_own, pack_choice
from hakari.services.attempts.view import AttemptView, option_ids, view
from hakari.services.fields import Input


class Reply(Input):
    """One of: the ids of the chosen options, a typed answer, or "I don't know"."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"choice": ["OPTION_ID"]}, {"text": "3/4"}, {"skip": True}]}
    )

    choice: list[str] = Field(default_factory=list, max_length=100)
    text: str | None = None
    skip: bool = False


STORE_STEP = update(Step).where(
    Step.attempt_pk == bindparam("of_attempt"), Step.position == bindparam("at_position")
)
STORE_SCORE = update(Attempt).where(Attempt.pk == bindparam("of_attempt"))
_STORE_STEP, _STORE_SCORE = Prepared(STORE_STEP), Prepared(STORE_SCORE)

_TOO_LATE = {
    "time": Message("Time ran out before this answer arrived, so it was not counted."),
    "closing": Message("The test closed before this answer arrived, so it was not counted."),
    "voiding": Message("Your teacher has cancelled this attempt, so this answer was not counted."),
}


def answer_question(
    connection: Connection,
    attempt_id: str,
    position: int,
    reply: Reply,
    *,
    secret: str,
    now: datetime,
) -> AttemptView:
    """A late answer is only noted. The caller commits that, and then calls refuse_late."""
    state = load_own(connection, attempt_id, secret, lock=True)
    if not 1 <= position <= len(state.steps):
        raise ConflictError("This attempt has not reached question {position}.", position=position)
    step = state.steps[position - 1]
    if step.correct is None:
        if state.status(now) == "active":
            _store(connection, state, step, _read(state, step, reply), now)
        elif state.late_answer_at is None:
            state.late_answer_at = now
            connection.execute(update(Attempt).filter_by(pk=state.pk).values(late_answer_at=now))
    elif _read(state, step, reply) != step.answer:
        raise ConflictError(
            "Question {position} was already answered, and the first answer stands.",
            position=position,
        )
    return view(connection, state, now)


def refuse_late(attempt: AttemptView, position: int) -> None:
    if attempt.late_answer == position:
        raise ConflictError(_TOO_LATE[str(attempt.end_reason)])


def _read(state: AttemptState, step: StepState, reply: Reply) -> Answer:
    shown = dict(zip(option_ids(state, step), step.option_order, strict=True))
    if not shown.keys() >= set(reply.choice):
        raise field_error("choice", Message("That is not one of this question's options."))
    choice = tuple(sorted({shown[option_id] for option_id in reply.choice}))
    return Answer(choice=choice, text=(reply.text or "").strip() or None, skip=reply.skip)


def _store(
    connection: Connection, state: AttemptState, step: StepState, answer: Answer, now: datetime
) -> None:
    revision = step.key_revision or step.revision
    content = get_rendered(connection, state.test.bank_id, step.item_pk, revision).content
    check_answer(content, answer)
    step.choice, step.text, step.correct = pack_choice(answer), answer.text, mark(content, answer)
    scored = [bool(one.correct) for one in state.steps if one.scored]
    following, added = advance(connection, state)
    step.theta, step.se = following.ability.theta, following.ability.se
    if following.stop:
        state.ended_at = now
    answered = _STORE_STEP.given(
        of_attempt=state.pk,
        at_position=step.position,
        answered_at=now,
        choice=step.choice,
        text=step.text,
        correct=step.correct,
        counted=not state.preview and state.voided_at is None,
        theta=step.theta,
        se=step.se,
    )
    rescored = _STORE_SCORE.given(
        of_attempt=state.pk,
        answered=len(scored),
        correct=sum(scored),
        theta=step.theta if scored else None,
        se=step.se if scored else None,
        ended_at=state.ended_at,
        stop_reason=following.stop,
    )
    run_together(connection, [answered, rescored, *added])


_ADD_STEP = Prepared(insert(Step))
_rng = np.random.default_rng()


def advance(connection: Connection, state: AttemptState) -> tuple[NextStep, list[Call]]:
    """Choose what follows the attempt's steps, which are all answered, and say how to store it."""
    selection = get_selection(connection, state.test, state.bank_stamp, state.set_id)
    bank_pool, index = selection.bank_pool, selection.bank_pool.index_of_pk
    chosen = selection.selector.next_step(
        [(index[step.item_pk], int(step.correct or 0), step.scored) for step in state.steps],
        selection.exposure,
        _rng,
        avoid=[index[item_pk] for item_pk in state.avoid or () if item_pk in index],
    )
    if chosen.item is None:
        return chosen, []
    if not state.preview:
        count = partial(selection.exposure.record, chosen.item, first=not state.steps)
        count()
        on_rollback(connection, partial(count, times=-1))

    item_pk, revision = bank_pool.item_pks[chosen.item], bank_pool.revisions[chosen.item]
    content = get_rendered(connection, state.test.bank_id, item_pk, revision).content
    order = list(range(len(content.options)))
    if content.shuffle:
        random.shuffle(order)
    step = StepState(len(state.steps) + 1, item_pk, revision, order, chosen.scored)
    added = _ADD_STEP.given(
        attempt_pk=state.pk,
        position=step.position,
        item_pk=item_pk,
        revision=revision,
        option_order=order,
        scored=step.scored,
        counted=False,
    )
    state.steps.append(step)
    return chosen, [added]
