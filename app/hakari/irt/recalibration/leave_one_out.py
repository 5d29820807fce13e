"""Leave-one-out abilities, and each answer's gradient and information on its item's b."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from hakari.irt.data import D, Floats, Prior, indicator
from hakari.irt.recalibration.evidence import sums
from hakari.irt.recalibration.screening import Screened
from hakari.irt.scoring import mean_and_sd, posteriors, powers

_CELLS = 60_000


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


def leave_out(screened: Screened) -> LeftOut:
    responses, found = screened.sample.responses, screened.fit.parameters
    theta, sd = _abilities(screened)
    a, b, c = (values[responses.item] for values in (found.a, found.b, found.c))
    slope = marginal_slope(a, sd)
    knows = expit(slope * (theta - b)).clip(1e-9, 1 - 1e-9)
    chance = c + (1 - c) * knows
    rate = -slope * (1 - c) * knows * (1 - knows)
    weight = screened.honest[responses.person]
    per_residual = weight * rate / (chance * (1 - chance))
    return LeftOut(
        theta=theta,
        sd=sd,
        weight=weight,
        score=per_residual * (responses.marks - chance),
        information=per_residual * rate,
        slope_ratio=(b - theta) * (slope / (D * a)) ** 2,
    )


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


def precisions(screened: Screened, left_out: LeftOut, prior: Prior) -> tuple[Floats, Floats]:
    """Each item's posterior precision of b, and of log a if b were known."""
    responses = screened.sample.responses
    on_b, joint, on_a = (
        sums(responses.item, left_out.information * left_out.slope_ratio**power, responses.n_items)
        for power in range(3)
    )
    on_a = on_a + prior.log_a_sd**-2.0
    return on_b + prior.b_sd**-2.0 - joint**2 / on_a, on_a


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
