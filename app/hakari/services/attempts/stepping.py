"""Moving an attempt on: the ability so far, and the next question if there is one."""

import random
from functools import partial

import numpy as np
from sqlalchemy import Connection, insert

from hakari.db.batching import on_rollback
from hakari.db.prepared import Call, Prepared
from hakari.irt.adaptive import selection
from hakari.models import Step
from hakari.services.attempts.delivery import get_delivery
from hakari.services.attempts.rendering import get_wording
from hakari.services.attempts.state import AttemptState, StepState

_ADD_STEP = Prepared(insert(Step))
_rng = np.random.default_rng()


def advance(connection: Connection, state: AttemptState) -> tuple[selection.Step, list[Call]]:
    """Choose what follows the attempt's steps, which are all answered, and say how to store it."""
    delivery = get_delivery(connection, state.terms, state.bank_stamp, state.set_id)
    stock, index = delivery.stock, delivery.stock.index_of_pk
    chosen = delivery.selector.next_step(
        [(index[step.item_pk], int(step.correct or 0), step.scored) for step in state.steps],
        delivery.exposure,
        _rng,
        avoid=[index[item_pk] for item_pk in state.avoid or () if item_pk in index],
    )
    if chosen.item is None:
        return chosen, []
    if not state.preview:
        count = partial(delivery.exposure.record, chosen.item, first=not state.steps)
        count()
        on_rollback(connection, partial(count, times=-1))

    item_pk, revision = stock.item_pks[chosen.item], stock.revisions[chosen.item]
    content = get_wording(connection, state.terms.bank_id, item_pk, revision).content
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
