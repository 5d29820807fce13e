from functools import partial

import numpy as np
import pytest

from hakari.irt.estimation.fit import Method
from hakari.irt.experiments.recovery import Error, recover, simulate_truth


def test_errors_are_as_the_paper_defines_them():
    assert Error.of(np.array([1.0, 2.0, 6.0]), np.ones(3)) == Error(bias=2, var=13)


@pytest.mark.parametrize(("keep", "published"), [(0.8, 8.1e-3), (0.2, 2.4e-2)])
def test_the_var_of_p_is_near_the_papers(keep, published):
    rng = np.random.default_rng(0)
    found = recover(partial(simulate_truth, 87, 40), runs=20, keep=keep, method=Method(), rng=rng)
    assert published / 1.5 < found.mean["p"].var < published * 1.5
    assert abs(found.mean["p"].bias) < 0.015
    assert found.mean["random"].var == pytest.approx(0.2, abs=0.03)
    assert found.kept_share == pytest.approx(keep)
