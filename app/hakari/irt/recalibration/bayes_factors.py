"""Bayes factors on single items: is another option the key, and does ability matter at all?

Answers are counted in bins of the examinee's ability without that answer, so the cost of
averaging over an item's possible curves does not grow with its answers.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.special import betaln, gammaln

from hakari.irt.adaptive.pool import WEAK_A
from hakari.irt.data import Bools, Floats, Ints
from hakari.irt.models.logistic import log_chances
from hakari.irt.priors import GENERIC_B_SD, PROVISIONAL_A, PROVISIONAL_LOG_A_SD
from hakari.irt.recalibration.evidence import Evidence, Sample, sums
from hakari.irt.recalibration.leave_one_out import LeftOut, marginal_slope

_THETA = np.linspace(-4, 4, 33)
_SD = np.linspace(0.2, 1, 5)
_BINS = len(_THETA) * len(_SD)
_A, _B = (x.ravel() for x in np.meshgrid(np.geomspace(0.2, 3, 9), np.linspace(-6, 6, 61)))
# More answers than this count as this many, since the grid of curves is too coarse for more.
_MOST_ANSWERS = 1000
_FEWEST_ANSWERS = 10
# However well b was measured, it may be this far off for the examinees here.
_LEAST_B_SD = 0.4
# The Dirichlet weight of each distractor: some draw several times as many as others.
_EVENNESS = 3.0


def likelier_keys(
    evidence: Evidence, sample: Sample, left_out: LeftOut, log_odds: float
) -> Iterator[tuple[int, int, float]]:
    """Each item for which another key beats its own by the odds: that option, and its share.

    The key follows a curve near the item's prior. The other options split the remaining answers
    in any fixed proportions.
    """
    item = sample.responses.item
    known = (sample.chosen >= 0) & (sample.chosen < evidence.n_options[item])
    first_row = np.concatenate([[0], np.cumsum(evidence.n_options)])
    table = _binned(first_row[item] + sample.chosen, first_row[-1], left_out, known)
    prior = evidence.prior
    for index in np.flatnonzero(np.bincount(item[known]) >= _FEWEST_ANSWERS).tolist():
        counts = table[first_row[index] : first_row[index + 1]]
        counts = counts * _MOST_ANSWERS / max(counts.sum(), _MOST_ANSWERS)
        keyed = np.array([option in evidence.keys[index] for option in range(len(counts))])
        if keyed.all() or not keyed.any():
            continue
        # A row for each hypothesis: the key as it is, then every other option as the only key.
        others = np.flatnonzero(~keyed)
        is_key = np.vstack([keyed, np.eye(len(counts), dtype=bool)[others]])
        b_sd = max(prior.b_sd[index], _LEAST_B_SD)
        weights = _log_weights(prior.a[index], prior.b[index], b_sd)
        chosen = counts.sum(axis=1)
        support = _log_marginal(is_key @ counts, ~is_key @ counts, weights)
        support += _log_split(chosen, is_key) + _log_split(chosen, ~is_key)
        if support[1:].max() - support[0] > log_odds:
            option = int(others[support[1:].argmax()])
            yield index, option, float(chosen[option] / chosen.sum())


def flat_log_odds(sample: Sample, left_out: LeftOut) -> Floats:
    """For each item, the log odds of one chance for everybody against any useful curve."""
    responses = sample.responses
    row = 2 * responses.item + responses.marks
    table = _binned(row, 2 * responses.n_items, left_out, left_out.weight > 0)
    table = table.reshape(-1, 2, _BINS)
    table *= _MOST_ANSWERS / table.sum(axis=(1, 2), keepdims=True).clip(_MOST_ANSWERS)
    weights = np.where(_A >= WEAK_A, _log_weights(PROVISIONAL_A, 0.0, GENERIC_B_SD), -np.inf)
    wrong, right = table.sum(axis=2).T
    odds: Floats = betaln(right + 1, wrong + 1) - _log_marginal(table[:, 1], table[:, 0], weights)
    return odds


def _binned(row: Ints, n_rows: int, left_out: LeftOut, counted: Bools) -> Floats:
    """The answers of each row in each bin of ability and its SD, (n_rows, _BINS)."""

    def nearest(values: Floats, grid: Floats) -> Ints:
        place = (values[counted] - grid[0]) / (grid[1] - grid[0]) + 0.5
        return np.asarray(place.clip(0, len(grid) - 1), np.int64)

    cell = nearest(left_out.theta, _THETA) * len(_SD) + nearest(left_out.sd, _SD)
    cell += row[counted].astype(np.int64) * _BINS
    return sums(cell, left_out.weight[counted], n_rows * _BINS).reshape(n_rows, _BINS)


@cache
def _log_chances() -> Floats:
    """Of a wrong and of a right answer, (2, _BINS, n_curves)."""
    theta, sd = (x.reshape(-1, 1) for x in np.meshgrid(_THETA, _SD, indexing="ij"))
    return log_chances(marginal_slope(_A, sd) * (theta - _B), np.zeros(1))


def _log_weights(a: float, b: float, b_sd: float) -> Floats:
    """A prior over the grid's curves."""
    weights: Floats = -((np.log(_A / a) / PROVISIONAL_LOG_A_SD) ** 2 + ((_B - b) / b_sd) ** 2) / 2
    weights -= weights.max()
    return weights


def _log_marginal(right: Floats, wrong: Floats, log_weights: Floats) -> Floats:
    """The log chance of each row's binned answers, averaged over the curves."""
    log_wrong, log_right = _log_chances()
    used = (right + wrong).any(axis=0)
    joint = right[:, used] @ log_right[used] + wrong[:, used] @ log_wrong[used] + log_weights
    peak = joint.max(axis=1)
    average = np.exp(joint - peak[:, None]).sum(axis=1) / np.exp(log_weights).sum()
    marginal: Floats = peak + np.log(average)
    return marginal


def _log_split(chosen: Floats, among: Bools) -> Floats:
    """The Dirichlet-multinomial log chance of the choices among each row's options."""
    weight = _EVENNESS * among.sum(axis=1)
    each = gammaln(chosen + _EVENNESS) - gammaln(_EVENNESS)
    chance: Floats = among @ each + gammaln(weight) - gammaln(weight + among @ chosen)
    return chance
