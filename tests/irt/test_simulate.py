import numpy as np
import pytest

from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules
from hakari.irt.models.parameters import Parameters
from hakari.irt.simulate import simulate_bank, simulate_form, simulate_responses
from tests.support.adaptive import perturb, step


def test_answers_follow_the_curves():
    rng = np.random.default_rng(0)
    bank = simulate_bank(10, rng)
    truth = Parameters(bank.a, bank.b, np.full(10, 0.2))
    marks = simulate_form(truth, np.full(20_000, 0.5), rng).marks.reshape(-1, 10)
    assert marks.mean(axis=0) == pytest.approx(truth.probability(0.5), abs=0.015)


def test_bulk_attempts_choose_as_live_ones_do():
    rng = np.random.default_rng(1)
    truth = simulate_bank(30, rng)
    pool = Pool.measured(perturb(truth, rng))
    bulk = simulate_responses(truth, rng.normal(size=50), rng, length=12, believed=pool.parameters)
    for items, marks in zip(bulk.item.reshape(50, 12), bulk.marks.reshape(50, 12), strict=True):
        history = [(item, right, True) for item, right in zip(items, marks > 0, strict=True)]
        assert -1 <= pool.parameters.b[items[0]] <= 0
        chosen = [step(pool, Rules(length=12), history[:n]).item for n in range(1, 12)]
        assert chosen == items[1:].tolist()


@pytest.mark.parametrize("adaptive", [True, False])
def test_tied_or_random_items_are_served_evenly_and_once(adaptive):
    flat = Parameters(np.ones(8), np.zeros(8), np.zeros(8))
    rng = np.random.default_rng(2)
    asked = simulate_responses(flat, np.zeros(5000), rng, adaptive=adaptive).item
    assert (np.diff(np.sort(asked.reshape(-1, 5)), axis=1) > 0).all()
    assert np.bincount(asked) / 5000 == pytest.approx(5 / 8, abs=0.025)
