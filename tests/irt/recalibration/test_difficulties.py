from dataclasses import replace

import numpy as np

from hakari.irt.priors import MEASURED_B_SD
from hakari.irt.recalibration import run
from hakari.irt.simulate import simulate_bank, simulate_form
from tests.support.scenarios.real_answers import first_import


def test_good_values_stay_and_a_wrong_one_still_moves(monkeypatch):
    rng = np.random.default_rng(0)
    truth = simulate_bank(40, rng)
    wrong = np.abs(truth.b).argmin()
    given = replace(truth, b=truth.b + 1.2 * (np.arange(40) == wrong))
    marks = simulate_form(truth, rng.normal(size=100), rng).marks.reshape(100, 40)
    evidence = first_import(marks, chance=0)
    prior = replace(evidence.prior, a=given.a, b=given.b, b_sd=np.full(40, MEASURED_B_SD))
    evidence = replace(evidence, prior=prior, live=given, measured=np.ones(40, bool))

    narrowed = np.abs(run.recalibrate(evidence).parameters.b - truth.b)
    monkeypatch.setattr(run, "borne_out", lambda prior, *_: prior)
    wide = np.abs(run.recalibrate(evidence).parameters.b - truth.b)
    assert np.delete(narrowed, wrong).mean() < 0.5 * np.delete(wide, wrong).mean()
    assert narrowed[wrong] < wide[wrong] + 0.05 < 0.6
