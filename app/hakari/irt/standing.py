"""The standing: each student's ability now, from all the tests that their class has had.

A result is a noisy reading of the class's level at that test plus the student's place in the class.
The level rises by a steady gain and by jumps, and a place wanders, a step for each test. A Kalman
filter follows each place. It also carries the effect of whatever else is unknown, such as the
levels, which then follow by least squares (de Jong, 1991). The class's spread, wandering and jumps
are each chosen from a few values, by their likelihood.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from hakari.irt.data import Floats, Ints, Responses
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import Adjustments, mean_and_sd, passage_variance, powers, table_rows

# SDs in θ, and the log of a prior weight for each. The last two are for one step.
_SPREADS = np.array([0.5, 0.7, 1.0, 1.4]), np.array([-2.0, -0.5, 0.0, -1.0])
_WANDERS = np.array([0.05, 0.1, 0.15, 0.22, 0.33, 0.5]), np.array([-1.0, 0, 0, 0, -1, -2.5])
_JUMPS = np.array([0.03, 0.1, 0.2, 0.4, 0.8]), np.array([0.0, 0.0, -0.5, -1.0, -2.0])
_FIRST_LEVEL_SD, _GAIN_SD = 0.7, 0.1
_USUAL_WANDER = 0.15

# A trend is a steady change of place over at most this many steps, seen in so many results.
TREND_STEPS, _TREND_RESULTS = 6, 3
# A student who keeps up still wanders this much, and one who does not moves this far a step.
_STEADY_WANDER, _SLIDE = 0.1, 0.25
# One steady student in 20 has a trend below minus this.
CLEAR_TREND = 1.645

_NODES = np.linspace(-6, 6, 49)
_BLOCK = 2000


@dataclass(frozen=True, eq=False)
class Readings:
    """Results with their N(0, 1) prior taken out, so that pooling them counts it once.

    All have one shape. weight is 1 / variance, and 0 where there is no result. scale_error is the
    SD of the error that a result shares with the others of its test.
    """

    value: Floats
    weight: Floats
    scale_error: Floats

    @classmethod
    def of(
        cls, theta: Floats, sd: Floats, item_error: Floats | float, scale_error: Floats
    ) -> "Readings":
        """From posteriors under N(0, 1). item_error is a variance."""
        # Lucky guesses can leave a posterior as wide as its prior.
        reliability = (1 - sd**2).clip(0.25, 0.99)
        return cls(theta / reliability, 1 / (1 / reliability - 1 + item_error), scale_error)


def read_answers(
    responses: Responses,
    parameters: Parameters,
    adjustments: Adjustments,
    passage: Ints | None = None,
) -> Readings:
    """A reading for each person, (n_persons,). The arguments are as score_paths takes them."""
    table = adjustments.table(parameters, _NODES)
    row = table_rows(parameters)[responses.marks, responses.item]
    cells = (np.ones(len(row)), (responses.person, row))
    answers = sparse.csr_array(cells, shape=(responses.n_persons, len(table)))
    theta, sd, own, shared = np.empty((4, responses.n_persons))
    for first in range(0, responses.n_persons, _BLOCK):
        rows = slice(first, first + _BLOCK)
        sums = answers[rows] @ table
        log_posterior, (own[rows], shared[rows]) = sums[:, :-2] - _NODES**2 / 2, sums[:, -2:].T
        weights = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
        theta[rows], sd[rows] = mean_and_sd(*(weights @ powers(_NODES)).T)
    if passage is not None:
        own += np.bincount(responses.person, passage_variance(responses.person, passage), len(own))
    count = np.bincount(responses.person, minlength=responses.n_persons).clip(1)
    return Readings.of(theta, sd, own / count**2, shared / count)


@dataclass(frozen=True, eq=False)
class Standings:
    """theta and se are (n_students, n_tests): as they stood after each test, so now in the last.

    level is the class's, and test_level adds each test's scale error: both are (n_tests,). The rest
    are (n_students,). place_se is the error of the distance from the level now. trend is the recent
    change of that distance as a z-score, and 0 with too few results.
    """

    theta: Floats
    se: Floats
    level: Floats
    test_level: Floats
    place_se: Floats
    trend: Floats


def track(readings: Readings) -> Standings:
    """readings are (n_students, n_tests), with the tests in the order that they were taken."""
    value, weight = readings.value, readings.weight
    n_tests = value.shape[1]
    taken = (weight > 0).sum(axis=0).clip(1)
    scale_error = readings.scale_error.sum(axis=0) / taken

    # One pass with usual values finds the levels well enough to choose the values by.
    each_test = np.eye(n_tests)
    levels = _levels(_filter(value, weight, 1.0, _USUAL_WANDER, each_test), scale_error)
    spread, wander = _spread_and_wander(value - levels.at_tests, weight)
    run = _filter(value, weight, spread, wander, each_test)
    levels = _levels(run, scale_error)

    # An error in the levels moves a place the other way, which cancels most of it.
    effects = run.place[..., 1:]
    of_levels = np.einsum("tik,tik->ti", effects @ levels.tests_covariance, effects)
    of_levels -= 2 * np.einsum("tik,tk->ti", effects, levels.cross_covariance)
    variance = run.variance + of_levels + levels.variance[:, None]
    theta = run.place[..., 0] - effects @ levels.at_tests + levels.mean[:, None]
    trend = _trend(value - levels.at_tests, weight, spread)
    se, place_se = np.sqrt(variance.T), np.sqrt(run.variance[-1])
    return Standings(theta.T, se, levels.mean, levels.at_tests, place_se, trend)


def stand_alone(theta: Floats, se: Floats) -> float:
    """One student's θ now, from their own results in order, where the class's are not at hand."""
    readings, none = Readings.of(theta, se, 0.0, np.zeros(len(se))), np.empty((len(se), 0))
    run = _filter(readings.value[None], readings.weight[None], 1.0, _USUAL_WANDER, none)
    return float(run.place[-1, 0, 0])


@dataclass(frozen=True, eq=False)
class _Run:
    """place and surprise are (n_tests, n_students, 1 + n_effects): of the readings, then of each
    effect. A surprise is in its own SDs. variance, (n_tests, n_students), is that of a place.
    """

    place: Floats
    surprise: Floats
    variance: Floats
    log_likelihood: Floats


def _filter(
    value: Floats, weight: Floats, spread: Floats | float, wander: Floats | float, effects: Floats
) -> _Run:
    """effects, (n_tests, n_effects), says what a unit of each adds to the readings of each test."""
    (n_students, n_tests), width = value.shape, 1 + effects.shape[1]
    places, surprises = np.empty((2, n_tests, n_students, width))
    variances, log_likelihood = np.empty((n_tests, n_students)), np.zeros(n_students)
    place, variance = np.zeros((n_students, width)), np.full(n_students, spread**2)
    for test in range(n_tests):
        gap = -place
        gap[:, 0] += value[:, test]
        gap[:, 1:] += effects[test]
        kept = 1 / (1 + variance * weight[:, test])
        places[test] = place = place + (1 - kept)[:, None] * gap
        surprises[test] = np.sqrt(weight[:, test] * kept)[:, None] * gap
        variances[test] = variance * kept
        log_likelihood += (np.log(kept) - surprises[test, :, 0] ** 2) / 2
        variance = variances[test] + wander**2
    return _Run(places, surprises, variances, log_likelihood)


def _spread_and_wander(from_level: Floats, weight: Floats) -> tuple[float, float]:
    """Their posterior means. Every pair is tried in one pass, on its own copy of the class."""
    spread, wander = (one.ravel() for one in np.meshgrid(_SPREADS[0], _WANDERS[0]))
    prior = np.add.outer(_WANDERS[1], _SPREADS[1]).ravel()
    every = len(weight) // 200 + 1  # more students would add nothing
    some, size = np.stack([from_level[::every], weight[::every]]), len(weight[::every])
    copies = np.tile(some, (1, len(prior), 1))
    none = np.empty((weight.shape[1], 0))
    run = _filter(copies[0], copies[1], spread.repeat(size), wander.repeat(size), none)
    chance = softmax(prior + run.log_likelihood.reshape(len(prior), size).sum(axis=1))
    return float(np.sqrt(chance @ spread**2)), float(np.sqrt(chance @ wander**2))


def _trend(from_level: Floats, weight: Floats, spread: float) -> Floats:
    n_tests, taken = weight.shape[1], weight > 0
    since = (np.arange(n_tests) - max(n_tests - 1 - TREND_STEPS, 0)).clip(0)
    surprise = _filter(from_level, weight, spread, _STEADY_WANDER, since[:, None] * 1.0).surprise
    along, precision = np.einsum("tik,ti->ki", surprise, surprise[..., 1])
    known = (taken.sum(axis=1) >= _TREND_RESULTS) & taken[:, since > 0].any(axis=1)
    trend = np.zeros(len(weight))
    if known.any():
        slope, precision = along[known] / precision[known], precision[known]
        # Bad days, and topics that suit some students, scatter results beyond their errors.
        left = (surprise[:, known, 0] ** 2).sum() - slope**2 @ precision
        scatter = max(left / (taken[known].sum() - len(slope)), 1)
        precision /= scatter
        trend[known] = (slope - _steady_slope(slope, precision)) * np.sqrt(precision)
    return trend


def _steady_slope(slope: Floats, precision: Floats) -> float:
    """Those who fall pull the class's level down, which would hide them. So EM sets them apart."""
    moves, usual = np.array([-_SLIDE, 0, _SLIDE]), np.array([2.0, 20.0, 1.0])
    centre, counts = 0.0, usual
    for _ in range(30):
        gap = slope[:, None] - moves
        share = softmax(np.log(counts) - precision[:, None] * (gap - centre) ** 2 / 2, axis=1)
        centre = float(precision @ (share * gap).sum(axis=1) / (precision.sum() + _GAIN_SD**-2))
        counts = usual + share.sum(axis=0)
    return centre


@dataclass(frozen=True, eq=False)
class _Levels:
    """mean and variance are of the class's true levels. at_tests adds each test's scale error.

    cross_covariance is (n_tests, n_tests), with a row for each true level.
    """

    mean: Floats
    variance: Floats
    at_tests: Floats
    tests_covariance: Floats
    cross_covariance: Floats


def _levels(run: _Run, scale_error: Floats) -> _Levels:
    """Given a run with an effect for each test."""
    surprise = run.surprise.reshape(-1, run.surprise.shape[-1])
    products = surprise.T @ surprise
    score, information = products[1:, 0], products[1:, 1:]
    step = np.arange(len(score))
    steady = _FIRST_LEVEL_SD**2 + _GAIN_SD**2 * np.outer(step, step)
    # A test's scale error is in part its own and in part the whole bank's.
    of_scale = np.diag(scale_error**2) + np.outer(scale_error, scale_error)
    found = []
    for jump, log_prior in zip(*_JUMPS, strict=True):
        true = steady + jump**2 * np.minimum.outer(step, step)
        seen = true + of_scale
        system = np.eye(len(step)) + information @ seen
        pull, lost = np.linalg.solve(system, score), np.linalg.solve(system, information)
        evidence = log_prior + (score @ seen @ pull - np.linalg.slogdet(system)[1]) / 2
        levels = _Levels(
            mean=true @ pull,
            variance=np.diag(true - true @ lost @ true),
            at_tests=seen @ pull,
            tests_covariance=seen - seen @ lost @ seen,
            cross_covariance=true - true @ lost @ seen,
        )
        found.append((evidence, levels))
    return max(found, key=lambda pair: pair[0])[1]
