import numpy as np
import pytest
from numpy.testing import assert_allclose

from hakari.irt.adaptive.paths import score_paths
from hakari.irt.adaptive.pool import Pool
from hakari.irt.data import Parameters, Responses


@pytest.mark.parametrize(
    ("most_a", "reach", "c", "longest"),
    [(1.5, 2, 0, 5), (2.5, 3, 0.2, 120), (10, 2, 0, 8), (3, 10, 0, 30)],
)
def test_paths_agree_with_the_scoring_of_live_attempts(most_a, reach, c, longest):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0.3, most_a, 150), rng.uniform(-reach, reach, 150)
    parameters = Parameters(a, b, np.full(150, float(c)))
    asked = [rng.permutation(150)[:length] for length in (longest, 0, 1, longest // 2, longest)]
    marks = [rng.random(len(items)) < 0.5 for items in asked[:-1]] + [np.ones(longest, bool)]
    person = np.repeat(np.arange(5), [len(items) for items in asked])
    responses = Responses(person, np.concatenate(asked), np.concatenate(marks) * 1, 5, 150)

    found = score_paths(responses, parameters)

    pool = Pool.measured(parameters)
    live = [
        pool.ability(items[:count].tolist(), right[:count].tolist())
        for items, right in zip(asked, marks, strict=True)
        for count in range(1, len(items) + 1)
    ]
    assert_allclose(found.theta, [ability.theta for ability in live], atol=1e-5)
    assert_allclose(found.se, [ability.se for ability in live], atol=1e-5)
