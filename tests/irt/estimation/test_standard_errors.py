from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hakari.irt.estimation import standard_errors as module
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.estimation.standard_errors import standard_errors
from hakari.irt.priors import generic_prior
from tests.support.naive_irt import from_table, simulated, to_table


@pytest.mark.parametrize(("model", "adaptive"), [("2pl", False), ("2pl", True), ("1pl", False)])
def test_groups_of_items_give_nearly_the_errors_of_the_whole_bank(monkeypatch, model, adaptive):
    _, responses = simulated(2000, 200, 15, adaptive=adaptive)
    prior = generic_prior(200)
    fit = calibrate(responses, prior=prior, method=Method(model=model))
    whole = standard_errors(responses, fit)
    monkeypatch.setattr(module, "LARGEST_WHOLE_BANK", 50)
    monkeypatch.setattr(module, "GROUP_SIZE", 50)
    grouped = standard_errors(responses, fit)
    assert_allclose(grouped.a + grouped.b, whole.a + whole.b, rtol=0.1)


def test_with_no_prior_only_the_undetermined_items_have_no_errors():
    marks = to_table(simulated(500, 10)[1])
    marks[:, 0], marks[:, 1], marks[:, 2] = 1, 0, np.nan
    responses = from_table(marks)
    errors = standard_errors(responses, calibrate(responses, prior=None))
    assert errors.a[:3] == errors.b[:3] == [None] * 3
    assert None not in errors.a[3:] + errors.b[3:]
    assert errors.c == [None] * 10


def test_an_unanswered_item_is_as_uncertain_as_its_prior():
    responses, prior = replace(simulated(100, 5)[1], n_items=6), generic_prior(6)
    errors = standard_errors(responses, calibrate(responses, prior=prior))
    assert_allclose([errors.a[5], errors.b[5]], [prior.a[5] * prior.log_a_sd[5], prior.b_sd[5]])


@pytest.mark.parametrize("largest", [1000, 20])
def test_sparse_and_dense_sums_give_the_same_errors(monkeypatch, largest):
    _, responses = simulated(1000, 60, 6)
    fit, found = calibrate(responses, prior=generic_prior(60)), []
    monkeypatch.setattr(module, "LARGEST_WHOLE_BANK", largest)
    monkeypatch.setattr(module, "GROUP_SIZE", 20)
    for cost in (0, np.inf):
        monkeypatch.setattr(module, "SCATTER_COST", cost)
        errors = standard_errors(responses, fit)
        found.append(errors.a + errors.b)
    assert_allclose(*found, rtol=1e-4)
