import numpy as np
import pytest

from hakari.irt.diagnostics.curves import item_fit
from hakari.irt.simulate import simulate_bank, simulate_form, simulate_responses


def test_true_curves_match_the_observed_shares_even_in_short_adaptive_attempts():
    rng = np.random.default_rng(0)
    bank = simulate_bank(20, rng)
    responses = simulate_responses(bank, rng.normal(size=20_000), rng)
    busy = np.bincount(responses.item, minlength=20) > 2000
    assert item_fit(responses, bank).gap[busy].max() < 0.025


def test_the_correlation_is_that_of_the_true_abilities():
    rng = np.random.default_rng(0)
    bank, theta = simulate_bank(30, rng), rng.normal(size=4000)
    responses = simulate_form(bank, theta, rng)
    expected = np.corrcoef(theta, responses.marks.reshape(-1, 30).T)[0, 1:]
    assert item_fit(responses, bank).correlation == pytest.approx(expected, abs=0.03)
