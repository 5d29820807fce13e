import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter

from hakari.irt.engine.diagnostics import summarise


def chains(correlation):
    """Autoregressive chains whose stationary distribution is N(0, 1)."""
    noise = np.random.default_rng(0).normal(size=(20, 4, 2000))
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise)


@pytest.mark.parametrize("correlation", [0.0, 0.5, 0.9])
def test_well_mixed_chains_match_the_theory(correlation):
    summary = summarise(chains(correlation))
    size = 8000 * (1 - correlation) / (1 + correlation)
    assert summary.effective_size.mean() == pytest.approx(size, rel=0.1)
    assert summary.r_hat.max() < 1.03
    found = [summary.sd.mean(), summary.low.mean(), summary.high.mean()]
    assert_allclose(found, [1, -1.96, 1.96], rtol=0.03)


@pytest.mark.parametrize(
    "fault", [np.array([[0], [0], [0], [1.5]]), np.linspace(0, 3, 2000)], ids=["apart", "drifting"]
)
def test_chains_that_have_not_mixed_are_seen(fault):
    summary = summarise(chains(0.0) + fault)
    assert summary.r_hat.min() > 1.1
    assert summary.effective_size.max() < 100
