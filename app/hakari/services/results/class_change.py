"""A bank's answers in the form that the estimate of a class's change takes."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.irt.data import Responses
from hakari.irt.recalibration.change import Change, estimate_change
from hakari.irt.recalibration.evidence import Evidence
from hakari.irt.recalibration.floors import guess_for_skips
from hakari.library.entries import adjustments_of, parameters_of
from hakari.models import Bank, BankItem, Cohort
from hakari.services.banks.answers import count_once, load_answers
from hakari.services.banks.parameter_sets import prior_of, read_entries
from hakari.services.results.scoring import load_steps

# Other people's answers may be what links two tests. This many are plenty for that.
_MOST_OTHERS = 5000


def class_change(session: Session, bank_id: str, pairs: Sequence[tuple[int, int]]) -> Change | None:
    """pairs holds each person's earlier and later attempt, by pk. None if the tests are unlinked.

    Unscored questions count here, and so do those that someone had met before: both can link.
    """
    of_bank = select(BankItem.pk, BankItem.counts_from, BankItem.prior).filter_by(bank_id=bank_id)
    items = session.execute(of_bank.order_by(BankItem.pk)).all()
    item_pks = np.array([item.pk for item in items])
    steps = load_steps(session, [pk for pair in pairs for pk in pair])
    attempt = np.array(steps.attempt_pks)[steps.person]
    counts_from = np.array([item.counts_from for item in items])
    current = steps.revision >= counts_from[item_pks.searchsorted(steps.item_pk)]
    paired = np.array(pairs)[np.isin(pairs, attempt[current]).all(axis=1)]
    if not len(paired):
        return None
    own = current & np.isin(attempt, paired)

    others = count_once(load_answers(session, bank_id, about=_MOST_OTHERS))
    people = np.setdiff1d(others.person, paired)
    used = np.isin(others.person, people[:: len(people) // _MOST_OTHERS + 1])
    # One cohort for each test or file, and the class's two after them.
    in_order = select(Cohort.source_id).filter_by(bank_id=bank_id).order_by(Cohort.number)
    sources = list(session.scalars(in_order))
    number = {source: index for index, source in enumerate(dict.fromkeys(sources))}
    of_others = np.array([number[source] for source in sources], int)[others.cohort[used] - 1]
    cohort = np.concatenate([of_others, len(number) + np.isin(attempt[own], paired[:, 1])])
    pks, first, person = np.unique(
        np.concatenate([others.person[used], attempt[own]]), return_index=True, return_inverse=True
    )
    item = item_pks.searchsorted(np.concatenate([others.item_pk[used], steps.item_pk[own]]))
    marks = np.concatenate([others.marks[used], steps.marks[own]])
    skipped = np.concatenate([others.skipped[used] > 0, steps.skipped[own]])

    entries = read_entries(session, session.get_one(Bank, bank_id).live_set_id)
    live = [entries[one.pk] for one in items]
    # Values from another bank rest on answers that are not here, so they count as measured.
    given = [
        one.prior
        | (
            {"a": entry.a, "b": entry.b, "se_b": entry.b_sd, "steps": entry.steps}
            if entry.inherited
            else {}
        )
        | {"c": entry.c}
        for one, entry in zip(items, live, strict=True)
    ]
    is_guess = [
        one.prior["provisional"] and not entry.inherited
        for one, entry in zip(items, live, strict=True)
    ]
    responses = Responses(person, item, marks, len(pks), len(items))
    parameters = parameters_of(live)
    credit = adjustments_of(live).skip_credit * parameters.max_marks
    evidence = Evidence(
        responses=guess_for_skips(responses, skipped, credit),
        chosen=np.full(len(item), -1),
        listed=[],
        chance=np.zeros(len(items)),
        prior=prior_of(given),
        measured=~np.array(is_guess, bool),
        live=parameters,
        cohort=cohort[first],
        group=np.arange(len(number) + 2),
        seen=np.zeros(len(number) + 2, bool),
    )
    return estimate_change(evidence, *pks.searchsorted(paired).T)
