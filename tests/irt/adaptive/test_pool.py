import json

import numpy as np
import pytest
from scipy.special import log_expit, softmax

from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import Ability
from tests.support.adaptive import step


def by_brute_force(a, b, correct):
    nodes = np.linspace(-16, 16, 8001)
    signs = np.where(correct, 1, -1)
    log_likelihood = log_expit((signs * 1.7 * a)[:, None] * (nodes - b[:, None])).sum(axis=0)
    weights = softmax(log_likelihood - nodes**2 / 2)
    theta = weights @ nodes
    return theta, np.sqrt(weights @ (nodes - theta) ** 2)


@pytest.mark.parametrize("model", ["2pl", "3pl"])
def test_abilities_and_choices_agree_with_catr(reference_dir, model):
    reference = json.loads((reference_dir / "data/ref/catr.json").read_text())["banks"][model]
    pool = Pool.measured(Parameters(*(np.array(reference["bank"][k], float) for k in "abc")))
    for case in reference["cases"]:
        history = [(i, int(x), True) for i, x in zip(case["items"], case["answers"], strict=True)]
        nearest = step(pool, Rules(length=20), history)
        assert nearest.ability.theta == pytest.approx(case["eap"], abs=1e-4)
        assert nearest.ability.se == pytest.approx(case["sd"], abs=1e-4)
        assert nearest.item == case["next_bopt"]
        assert step(pool, Rules("informative", length=20), history).item == case["next_mfi"]


def test_no_answers_leave_the_prior():
    pool = Pool.measured(Parameters(np.ones(1), np.zeros(1), np.zeros(1)))
    assert pool.ability([], []) == Ability(0, 1)


@pytest.mark.parametrize("length", [1, 5, 40, 200])
@pytest.mark.parametrize("greatest_a", [1.5, 4.9, 10])
def test_abilities_stay_exact_for_long_tests_and_extreme_items(length, greatest_a):
    rng = np.random.default_rng(length)
    for centre in (-10, -5.5, 0, 2, 10):
        a = rng.uniform(greatest_a / 2, greatest_a, length)
        b = rng.normal(centre, 0.5, length).clip(-10, 10)
        pool = Pool.measured(Parameters(a, b, np.zeros(length)))
        for correct in (b < centre, b < 99, b > 99):
            found = pool.ability(range(length), correct.tolist())
            assert (found.theta, found.se) == pytest.approx(by_brute_force(a, b, correct), abs=1e-4)
