from dataclasses import replace

import numpy as np
import pytest

from hakari.irt.adaptive.pool import weak_items
from hakari.irt.models.parameters import Parameters
from hakari.irt.priors import with_steps
from hakari.irt.recalibration import run
from hakari.irt.simulate import simulate_bank, simulate_form, with_marks
from tests.support.scenarios.real_answers import first_import

THREE = np.full(40, 3)


def answered(a, n):
    """n examinees answer 40 new questions of three marks, with these slopes."""
    rng = np.random.default_rng(0)
    truth = replace(with_marks(simulate_bank(40, rng), THREE, rng), a=a)
    marks = simulate_form(truth, rng.normal(size=n), rng).marks.reshape(n, 40)
    evidence = first_import(marks, chance=0)
    prior = with_steps(evidence.prior, THREE, graded=False)
    return replace(evidence, prior=prior, live=Parameters(prior.a, prior.b, prior.c, prior.offsets))


@pytest.mark.parametrize(("spread", "most"), [(0.1, 0.75), (0.5, 1.05)])
def test_slopes_are_drawn_together_only_if_they_are_alike(monkeypatch, spread, most):
    a = 0.7 * np.random.default_rng(1).lognormal(0, spread, 40)
    evidence = answered(a, 150)
    pooled = run.recalibrate(evidence).parameters.a
    monkeypatch.setattr(run, "pooled_slopes", lambda prior, *_: prior)
    apart = run.recalibrate(evidence).parameters.a
    assert np.log(pooled / a).std() < most * np.log(apart / a).std()
    assert np.log(pooled / apart).mean() == pytest.approx(0, abs=0.1)


def test_a_flat_item_borrows_no_slope():
    outcome = run.recalibrate(answered(np.r_[0.01, np.full(39, 0.7)], 150))
    assert np.flatnonzero(weak_items(outcome.parameters)).tolist() == [0]


def test_an_item_settles_only_once_its_steps_are_known():
    few, many = (run.recalibrate(answered(np.full(40, 0.7), n)) for n in (30, 190))
    assert np.median(few.b_sd) < 0.3 and not few.settled.any()
    assert many.settled.mean() > 0.25
