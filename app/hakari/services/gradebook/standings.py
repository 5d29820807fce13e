"""The standings of a class on one bank, from its answers as the live set scores them."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.irt.curve import ScoreCurve
from hakari.irt.data import Bools, Ints
from hakari.irt.standing import Readings, Standings, read_answers, track
from hakari.models import Bank
from hakari.services.gradebook.grid import FINISHED, Grid
from hakari.services.results.scoring import entries_in, for_scoring, load_scored
from hakari.services.tests.domains import curve_over, read_domains


@dataclass(frozen=True, eq=False)
class Term:
    """The tests of one bank that the class has results at. columns are their places in the grid.

    results, (n_students, n_columns), counts those that the standings rest on. Of each of them,
    pk, student and step (a place among the columns) are (n_results,). curve gives the score out of
    all the questions that those tests could ask.
    """

    bank_id: str
    columns: Ints
    standings: Standings
    curve: ScoreCurve
    results: Ints
    pk: Ints
    student: Ints
    step: Ints

    @property
    def has_standing(self) -> Bools:
        return np.asarray(self.results.any(axis=1))


def banks_with_results(grid: Grid) -> list[str]:
    """Their ids, that of the latest test first."""
    taken = np.flatnonzero((grid.state == FINISHED).any(axis=0))
    return list(dict.fromkeys(grid.tests[column].bank_id for column in taken[::-1]))


def get_term(session: Session, grid: Grid, bank_id: str) -> Term:
    attempts, on_bank = grid.attempts, [one.bank_id == bank_id for one in grid.tests]
    columns = np.flatnonzero((grid.state == FINISHED).any(axis=0) & on_bank)
    step_of = {grid.tests[column].id: step for step, column in enumerate(columns)}
    used = np.array([one.bank_id == bank_id for one in attempts.tests])[attempts.test]
    used &= attempts.state == FINISHED
    pk, student, ids = attempts.pk[used], attempts.student[used], attempts.ids[used]
    step = np.array([step_of.get(one.id, -1) for one in attempts.tests])[attempts.test[used]]
    own = step >= 0
    # A result from an earlier class joins the test that this class took nearest to it.
    step[~own] = np.abs(pk[~own, None] - grid.middle_pk[columns]).argmin(axis=1)

    live_id = session.execute(select(Bank.live_set_id).filter_by(id=bank_id)).scalar_one()
    set_ids, domain_ids = zip(*attempts.set_and_domain, strict=True)
    own_sets = dict(zip(pk.tolist(), map(set_ids.__getitem__, ids.tolist()), strict=True))
    answers = load_scored(session, list(own_sets))
    each = read_answers(*for_scoring(session, answers, own_sets, live_id))

    shape = len(grid.students), len(columns)
    results, weight, value, error = (
        np.bincount(student * shape[1] + step, one, shape[0] * shape[1]).reshape(shape)
        for one in (None, each.weight, each.weight * each.value, each.scale_error)
    )
    readings = Readings(value / weight.clip(1e-12), weight.astype(float), error / results.clip(1))
    domains = read_domains(session.connection(), {domain_ids[one] for one in np.unique(ids[own])})
    curve = curve_over(entries_in(session, live_id), sorted(set().union(*domains.values())))
    return Term(bank_id, columns, track(readings), curve, results, pk, student, step)
