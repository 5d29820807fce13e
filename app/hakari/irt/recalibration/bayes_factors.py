"""Bayes factors on single items: how well some curve explains an answer.

Answers are counted in bins of the examinee's ability without that answer, so the cost of
averaging over an item's possible curves does not grow with its answers.
"""

from functools import lru_cache

import numpy as np
from scipy.special import betaln

from hakari.irt.adaptive.pool import WEAK_A
from hakari.irt.data import Bools, Floats, Ints
from hakari.irt.models.parameters import log_chances
from hakari.irt.priors import GENERIC_B_SD, PROVISIONAL_A, PROVISIONAL_LOG_A_SD
from hakari.irt.recalibration.evidence import Sample, sums
from hakari.irt.recalibration.leave_one_out import LeftOut, marginal_slope

_THETA = np.linspace(-4, 4, 33)
_SD = np.linspace(0.2, 1, 5)
_BINS = len(_THETA) * len(_SD)
_A, _B = (x.ravel() for x in np.meshgrid(np.geomspace(0.2, 3, 9), np.linspace(-6, 6, 61)))
# More answers than this count as this many, since the grid of curves is too coarse for more.
_MOST_ANSWERS = 1000
_LEAST_ODDS = 100
# Floors are rounded to this, so that items share their tables.
_FLOOR_STEP = 0.02


def needed_log_odds(sample: Sample) -> float:
    """A larger bank has more chances of a false alarm, and needs its number of items to 1."""
    return float(np.log(max(_LEAST_ODDS, int(np.count_nonzero(sample.answers)))))


def flat_log_odds(sample: Sample, left_out: LeftOut, floors: Floats) -> Floats:
    """For each item, the log odds of one chance for everybody against any useful curve.

    Several marks are split in two at the item's mean, where they tell most.
    """
    responses = sample.responses
    mean = sums(responses.item, responses.marks, responses.n_items) / sample.answers.clip(1)
    row = 2 * responses.item + (responses.marks >= np.ceil(mean).clip(1)[responses.item])
    table = binned(row, 2 * responses.n_items, left_out, left_out.weight > 0)
    table = capped(table.reshape(-1, 2, _BINS))
    weights = np.where(_A >= WEAK_A, log_weights(PROVISIONAL_A, 0.0, GENERIC_B_SD), -np.inf)
    wrong, right = table.sum(axis=2).T
    odds: Floats = betaln(right + 1, wrong + 1)
    steps = np.round(floors / _FLOOR_STEP)
    for step in np.unique(steps):
        own = steps == step
        odds[own] -= log_marginal(table[own, 1], table[own, 0], weights, step * _FLOOR_STEP)
    return odds


def capped(table: Floats) -> Floats:
    """Each item's (n_rows, n_bins) counts, scaled down to _MOST_ANSWERS if there are more."""
    scaled: Floats = table * _MOST_ANSWERS / table.sum((-2, -1), keepdims=True).clip(_MOST_ANSWERS)
    return scaled


def binned(row: Ints, n_rows: int, left_out: LeftOut, counted: Bools) -> Floats:
    """The answers of each row in each bin of ability and its SD, (n_rows, _BINS)."""

    def nearest(values: Floats, grid: Floats) -> Ints:
        place = (values[counted] - grid[0]) / (grid[1] - grid[0]) + 0.5
        return np.asarray(place.clip(0, len(grid) - 1), np.int64)

    cell = nearest(left_out.theta, _THETA) * len(_SD) + nearest(left_out.sd, _SD)
    cell += row[counted].astype(np.int64) * _BINS
    return sums(cell, left_out.weight[counted], n_rows * _BINS).reshape(n_rows, _BINS)


@lru_cache(16)
def _log_chances(floor: float) -> Floats:
    """Of a wrong and of a right answer, (2, _BINS, n_curves)."""
    theta, sd = (x.reshape(-1, 1) for x in np.meshgrid(_THETA, _SD, indexing="ij"))
    return log_chances(marginal_slope(_A, sd) * (theta - _B), np.array([floor]))


def log_weights(a: float, b: float, b_sd: float) -> Floats:
    """A prior over the grid's curves."""
    weights: Floats = -((np.log(_A / a) / PROVISIONAL_LOG_A_SD) ** 2 + ((_B - b) / b_sd) ** 2) / 2
    weights -= weights.max()
    weights -= np.log(np.exp(weights).sum())
    return weights


def log_marginal(right: Floats, wrong: Floats, weights: Floats, floor: float) -> Floats:
    """The log chance of each row's binned answers, averaged over the curves."""
    log_wrong, log_right = _log_chances(round(floor / _FLOOR_STEP) * _FLOOR_STEP)
    used = (right + wrong).any(axis=0)
    joint = right[:, used] @ log_right[used] + wrong[:, used] @ log_wrong[used] + weights
    peak = joint.max(axis=1)
    average = np.exp(joint - peak[:, None]).sum(axis=1) / np.exp(weights).sum()
    marginal: Floats = peak + np.log(average)
    return marginal
