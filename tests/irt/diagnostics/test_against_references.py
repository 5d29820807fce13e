"""Each statistic beside R's value, or beside its definition worked out the slow way."""

import csv
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hakari
from hakari.irt.data import Responses
from hakari.irt.diagnostics import totals
from hakari.irt.diagnostics.bias import mantel_haenszel
from hakari.irt.diagnostics.curves import item_fit
from hakari.irt.diagnostics.dependence import dependent_pairs
from hakari.irt.diagnostics.persons import PersonFit
from hakari.irt.diagnostics.residuals import residuals
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import score_persons
from hakari.irt.simulate import simulate_bank, simulate_form, simulate_responses, with_marks
from tests.support.scenarios.real_answers import read_table

pytestmark = pytest.mark.filterwarnings("ignore:.*were not read as questions")


def mixed_bank(model, rng, n_items=12):
    bank = simulate_bank(n_items, rng)
    if model == "3pl":
        return Parameters(bank.a, bank.b, np.full(n_items, 0.2))
    bank = Parameters(bank.a, bank.b, bank.c, graded=model == "graded")
    return with_marks(bank, np.arange(n_items) % 3 + 1, rng)


def test_wle_lz_and_s_x2_are_those_of_mirt(reference_dir):
    fit = hakari.calibrate(reference_dir / "data" / "sat12.csv", prior="none")
    _, _, wle, lz = read_table(reference_dir, "ref/sat12_persons").T
    assert_allclose(fit.persons["wle"][:200], wle, atol=0.002)
    assert_allclose(fit.persons["lz"][:200], lz, atol=0.005)
    assert fit.aic == pytest.approx(2 * 9488.955 + 2 * 64, abs=0.01)
    assert fit.bic == pytest.approx(2 * 9488.955 + np.log(600) * 64, abs=0.01)
    # Sparse cells are merged in another order, so only some items have the same groups.
    _, s_x2, df = read_table(reference_dir, "ref/sat12_item_fit").T
    assert np.isclose(fit.items["s_x2"], s_x2, atol=0.01).sum() >= 10
    assert np.corrcoef(fit.items["s_x2"], s_x2)[0, 1] > 0.97
    assert np.abs(fit.items["s_x2_df"] - df).max() <= 3


def test_mantel_haenszel_is_that_of_r(reference_dir):
    found = hakari.calibrate(reference_dir / "data" / "fims.csv", group="country").bias
    _, _, delta, chi2 = read_table(reference_dir, "ref/fims_mantel_haenszel").T
    assert_allclose([found["delta"], found["chi2"]], [delta, chi2], atol=1e-5)
    assert "".join(found["class"]) == "BBAACBCCABBACA"


def test_the_fastest_attempts_include_those_that_the_vendor_suspected(reference_dir):
    times = reference_dir / "data" / "credential_seconds.csv"
    first = hakari.calibrate(times.with_name("credential.csv"), seconds=times).unusual["id"][:46]
    suspected = [row["suspected"] for row in csv.DictReader(times.read_text().splitlines())]
    assert sum(suspected[int(one) - 1] == "1" for one in first) >= 20


@pytest.mark.parametrize("model", ["3pl", "gpcm", "graded"])
def test_wle_and_lz_follow_their_definitions_on_adaptive_answers(model):
    rng, nodes = np.random.default_rng(0), np.linspace(-8, 8, 8001)
    bank = mixed_bank(model, rng)
    given = simulate_responses(bank, rng.normal(0, 1.5, 40), rng, length=6)
    found, table = PersonFit(given, bank), bank.log_table(nodes)
    for person in range(40):
        items, own = given.item[given.person == person], bank.categories.of(given)
        log_likelihood = table[own[given.person == person]].sum(axis=0)
        information = bank[items][:, None].information(nodes).sum(axis=0)
        best = (log_likelihood + np.log(information) / 2).argmax()
        logs = [table[bank.categories.item == item, best] for item in items]
        means, squares = (np.array([np.exp(x) @ x**power for x in logs]) for power in (1, 2))
        lz = (log_likelihood[best] - means.sum()) / np.sqrt((squares - means**2).sum())
        assert (found.wle[person], found.lz[person]) == pytest.approx((nodes[best], lz), abs=0.02)


@pytest.mark.parametrize("model", ["3pl", "gpcm", "graded"])
def test_s_x2_follows_from_listing_every_pattern(model):
    rng, nodes = np.random.default_rng(1), np.linspace(-6, 6, 121)
    bank = mixed_bank(model, rng, 5)
    patterns = np.array(list(product(*map(range, bank.max_marks + 1))))
    logs = bank.log_table(nodes)[bank.categories.row[patterns, np.arange(5)]].sum(axis=1)
    chances = np.exp(logs) @ np.exp(-(nodes**2) / 2)
    expected = np.zeros((bank.max_marks.sum() + 1, bank.max_marks.max() + 1, 5))
    for pattern, chance in zip(patterns, chances, strict=True):
        expected[pattern.sum(), pattern, np.arange(5)] += chance
    expected /= expected.sum(axis=1, keepdims=True)
    assert_allclose(totals._chances_by_total(bank), expected, atol=1e-6)


def test_mantels_test_of_several_marks_has_the_variance_of_all_permutations():
    marks = np.array([[0, 3], [1, 2], [2, 1], [3, 0], [3, 0], [1, 2]], np.int8)
    focal = np.array([1, 1, 0, 0, 0, 0], bool)
    form = totals.Form(np.arange(6), np.arange(2), marks)
    sums = [marks[i, 0] + marks[j, 0] for i in range(6) for j in range(i)]
    found = mantel_haenszel(form, ~focal, focal, 2)
    assert_allclose(found.chi2, (1 - np.mean(sums)) ** 2 / np.var(sums))
    assert found.delta[0] < 0 < found.delta[1]


def test_q3_is_the_correlation_of_residuals_among_those_who_had_both():
    rng = np.random.default_rng(0)
    bank = mixed_bank("gpcm", rng, 60)
    given = simulate_responses(bank, rng.normal(size=4000), rng, length=6, adaptive=False)
    pairs = dependent_pairs(given, bank, residuals(given, bank))
    left = np.full((4000, 60), np.nan)
    left[given.person, given.item] = given.marks
    left -= bank.probability(score_persons(given, bank).theta[:, None]) * bank.max_marks
    for first, second, q3 in list(zip(pairs.first, pairs.second, pairs.q3, strict=True))[::50]:
        both = left[:, [first, second]][~np.isnan(left[:, first] + left[:, second])]
        assert q3 == pytest.approx(np.corrcoef(both.T)[0, 1])
    assert pairs.q3.mean() < -0.1
    assert abs(pairs.adjusted.mean()) < 0.02


def test_mean_squares_are_1_in_short_adaptive_attempts_and_more_for_an_erratic_item():
    rng = np.random.default_rng(0)
    bank = mixed_bank("gpcm", rng)
    given = simulate_responses(bank, rng.normal(size=8000), rng)
    found, busy = item_fit(given, bank), np.bincount(given.item, minlength=12) > 1500
    assert_allclose([found.infit[busy], found.outfit[busy]], 1, atol=0.08)
    given = simulate_form(bank, rng.normal(size=1000), rng)
    given.marks[given.item == 0] = rng.integers(2, size=1000)
    assert item_fit(given, bank).outfit[0] > 1.3


def test_booklets_are_forms_but_the_paths_of_an_adaptive_test_are_not():
    rng = np.random.default_rng(0)
    bank, theta = simulate_bank(12, rng), rng.normal(size=2000)
    full = simulate_form(bank, theta, rng)
    kept = full.item // 4 != full.person % 3
    booklets = Responses(full.person[kept], full.item[kept], full.marks[kept], 2000, 12)
    adaptive = simulate_responses(bank, theta, rng, length=3)
    for given, count in ((full, 1), (booklets, 3), (adaptive, 0)):
        forms = totals.fixed_forms(given, score_persons(given, bank).theta)
        assert len(forms) == count
        assert np.isfinite(totals.s_x2(forms, bank, np.zeros(12, int)).p).all() == bool(count)
