"""Leave-one-out abilities, and each answer's gradient and information on its item's b."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.special import expit

from hakari.irt.data import D, Floats, Ints, Prior, indicator
from hakari.irt.models.parameters import Parameters
from hakari.irt.recalibration.evidence import sums
from hakari.irt.recalibration.screening import Screened
from hakari.irt.scoring import mean_and_sd, posteriors, powers

_CELLS = 60_000
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)


@dataclass(frozen=True, eq=False)
class LeftOut:
    """All (n_answers,). theta and sd describe the ability without that answer.

    weight is the chance that the examinee was trying. score is the slope of the answer's
    log-likelihood in its item's b, and information is its Fisher information. slope_ratio is how
    much log a moves the answer's chance, for each unit that b does.
    """

    theta: Floats
    sd: Floats
    weight: Floats
    score: Floats
    information: Floats
    slope_ratio: Floats

    def __getitem__(self, answers: Ints) -> "LeftOut":
        return LeftOut(*(getattr(self, field.name)[answers] for field in fields(self)))


def leave_out(screened: Screened) -> LeftOut:
    responses, found = screened.sample.responses, screened.fit.parameters
    theta, sd = _abilities(screened)
    a, b, c = (values[responses.item] for values in (found.a, found.b, found.c))
    slope = marginal_slope(a, sd)
    knows = expit(slope * (theta - b)).clip(1e-9, 1 - 1e-9)
    chance = c + (1 - c) * knows
    rate = -slope * (1 - c) * knows * (1 - knows)
    variance, kept = chance * (1 - chance), (slope / (D * a)) ** 2
    if len(several := np.flatnonzero(found.max_marks[responses.item] > 1)):
        items = found[responses.item[several]]
        chance[several], within, variance[several] = _marks(items, theta[several], sd[several])
        rate[several], kept[several] = -D * items.a * within, within / variance[several]
    weight = screened.honest[responses.person]
    per_residual = weight * rate / variance
    return LeftOut(
        theta=theta,
        sd=sd,
        weight=weight,
        score=per_residual * (responses.marks - chance),
        information=per_residual * rate,
        slope_ratio=(b - theta) * kept,
    )


def _marks(items: Parameters, theta: Floats, sd: Floats) -> tuple[Floats, Floats, Floats]:
    """Over a normal θ: the marks' mean, their mean variance at one θ, and their whole variance."""
    mean, squares, within = np.zeros((3, len(theta)))
    for node, weight in zip(_NODES, _WEIGHTS / _WEIGHTS.sum(), strict=True):
        expected = items.probability(theta + node * sd) * items.max_marks
        mean += weight * expected
        squares += weight * expected**2
        within += weight * items.information(theta + node * sd) / (D * items.a) ** 2
    return mean, within, (within + squares - mean**2).clip(1e-9)


def marginal_slope(a: Floats, sd: Floats) -> Floats:
    """The slope of a logistic curve averaged over a normal θ (MacKay, 1992)."""
    slope: Floats = D * a / np.sqrt(1 + np.pi / 8 * (D * a * sd) ** 2)
    return slope


def difficulty_sd(screened: Screened, left_out: LeftOut, prior: Prior) -> Floats:
    """The posterior SD of each b, allowing for its own a but taking the other items as known.

    Unlike full standard errors, it costs no more for a bank of thousands of items.
    """
    sd: Floats = precisions(screened, left_out, prior)[0] ** -0.5
    return sd


def precisions(
    screened: Screened, left_out: LeftOut, prior: Prior
) -> tuple[Floats, Floats, Floats]:
    """Each item's posterior precision of b, of log a if b were known, and of log a."""
    responses = screened.sample.responses
    on_b, joint, on_a = (
        sums(responses.item, left_out.information * left_out.slope_ratio**power, responses.n_items)
        for power in range(3)
    )
    on_a, on_b = on_a + prior.log_a_sd**-2.0, on_b + prior.b_sd**-2.0
    return on_b - joint**2 / on_a, on_a, on_a - joint**2 / on_b


def _abilities(screened: Screened) -> tuple[Floats, Floats]:
    """Each person's posterior, divided by the curve of one answer at a time."""
    responses, fit, own = screened.sample.responses, screened.fit, screened.cohorts.of_person
    starts = np.concatenate([[0], np.cumsum(screened.sample.lengths)])
    curve = fit.parameters.categories.of(responses)
    moments = np.empty((len(curve), 3))
    inverse = None
    for rows, nodes, posterior, _ in posteriors(
        indicator(responses, fit.parameters.categories),
        fit.parameters,
        fit.cohort_mean[own],
        fit.cohort_sd[own],
    ):
        if inverse is None:
            inverse = np.exp(-fit.parameters.log_table(nodes).clip(-500))
        of_nodes = powers(nodes)
        end, size = starts[rows.start + len(posterior)], _CELLS // len(nodes)
        for first in range(starts[rows.start], end, size):
            answers = slice(first, min(first + size, end))
            without = posterior.take(responses.person[answers] - rows.start, axis=0)
            without *= inverse.take(curve[answers], axis=0)
            moments[answers] = without @ of_nodes
    return mean_and_sd(*moments.T)
