from dataclasses import replace

import numpy as np
from pytest import approx

from hakari.irt.data import Prior, Responses
from hakari.irt.recalibration.change import _link_variance
from tests.support.scenarios.scale import change_in, chapters, gain_across_chapters
from tests.support.scenarios.seeds import over_seeds


def test_a_gain_is_found_through_three_linking_questions_and_not_claimed_without():
    figures = over_seeds(gain_across_chapters, range(8), cases=[(300, 0), (300, 3)])
    assert not figures["300 pupils, 0 links: linked"].any()
    assert figures["300 pupils, 3 links: absolute error"].mean() < 0.15
    assert figures["300 pupils, 3 links: range holds"].sum() >= 7
    assert figures["300 pupils, 3 links: noise"].max() < 0.3


def test_measured_questions_need_no_link():
    bank, gain = chapters(0, pupils=300, links=0)
    bank.measured[:], bank.live = True, bank.truth
    bank.prior = replace(bank.prior, a=bank.truth.a, b=bank.truth.b, b_sd=bank.prior.b_sd / 10)
    found = change_in(bank)
    assert abs(found.mean - gain) < found.noise < 0.2


def test_the_link_variance_is_that_of_the_linear_mixed_model():
    """Against generalised least squares, with every answer as a normal reading of θ − b."""
    rng, ones = np.random.default_rng(0), np.ones(6)
    cohort, family = np.repeat([0, 1, 2], 4), np.array([-1, 0, 0, 1, 1, 1])
    person = np.repeat(np.arange(12), 3)
    item = np.array([[0, 1, 2], [2, 3, 4], [3, 4, 5]])[cohort].ravel()
    information, sd = rng.uniform(0.1, 0.6, 36), (0.8 + cohort / 5)
    prior = Prior(ones, ones, 0 * ones, rng.uniform(0.3, 1, 6), 0 * ones, family, 0.7)

    def same(labels):
        return labels[:, None] == labels

    def variance_of_gap(covariance):
        means, gap = np.eye(3)[cohort[person]], np.array([-1, 0, 1])
        return gap @ np.linalg.inv(means.T @ np.linalg.solve(covariance, means)) @ gap

    people = np.diag(1 / information) + same(person) * sd[person] ** 2
    items = same(item) * prior.b_sd[item] ** 2 + same(family[item]) * (family[item] >= 0) * 0.49
    responses = Responses(person, item, 0 * item, 12, 6)
    found = _link_variance(responses, information, cohort, sd, prior, np.array([0, 2]))
    assert found == approx(variance_of_gap(people + items) - variance_of_gap(people), rel=1e-3)
