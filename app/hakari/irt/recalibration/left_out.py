"""What each examinee's other answers say of them, and so what each answer says of its item."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from hakari.irt.data import D, Floats, Parameters, Prior
from hakari.irt.model import log_curves
from hakari.irt.patterns import indicator
from hakari.irt.recalibration.clickers import Screened
from hakari.irt.recalibration.evidence import sums
from hakari.irt.scores import posteriors

_CELLS = 60_000


@dataclass(frozen=True, eq=False)
class LeftOut:
    """All (n_answers,). theta and sd describe the ability without that answer.

    weight is the chance that the examinee was trying. score is the slope of the answer's
    log-likelihood in its item's b, and information is what it tells of b. slope_ratio is how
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
    slope = blurred_slope(a, sd)
    knows = expit(slope * (theta - b)).clip(1e-9, 1 - 1e-9)
    chance = c + (1 - c) * knows
    rate = -slope * (1 - c) * knows * (1 - knows)
    weight = screened.honest[responses.person]
    per_residual = weight * rate / (chance * (1 - chance))
    return LeftOut(
        theta=theta,
        sd=sd,
        weight=weight,
        score=per_residual * (responses.correct - chance),
        information=per_residual * rate,
        slope_ratio=(b - theta) * (slope / (D * a)) ** 2,
    )


def blurred_slope(a: Floats, sd: Floats) -> Floats:
    """The slope of a logistic curve averaged over a normal θ (MacKay, 1992)."""
    slope: Floats = D * a / np.sqrt(1 + np.pi / 8 * (D * a * sd) ** 2)
    return slope


def difficulty_sd(screened: Screened, left_out: LeftOut, prior: Prior) -> Floats:
    """The posterior SD of each b, allowing for its own a but taking the other items as known.

    Unlike full standard errors, it costs no more for a bank of thousands of items.
    """
    responses = screened.sample.responses
    on_b, joint, on_a = (
        sums(responses.item, left_out.information * left_out.slope_ratio**power, responses.n_items)
        for power in range(3)
    )
    precision = on_b + prior.b_sd**-2.0 - joint**2 / (on_a + prior.log_a_sd**-2.0)
    sd: Floats = precision**-0.5
    return sd


def _abilities(screened: Screened) -> tuple[Floats, Floats]:
    """Each person's posterior, divided by the curve of one answer at a time."""
    responses, fit, own = screened.sample.responses, screened.fit, screened.cohorts.of_person
    starts = np.concatenate([[0], np.cumsum(screened.sample.lengths)])
    curve = 2 * responses.item.astype(np.int64) + responses.correct
    moments = np.empty((len(curve), 3))
    inverse = None
    for rows, nodes, posterior, _ in posteriors(
        indicator(responses), fit.parameters, fit.cohort_mean[own], fit.cohort_sd[own]
    ):
        if inverse is None:
            inverse = _inverse_curves(fit.parameters, nodes)
        powers = np.stack([nodes**0, nodes, nodes**2], axis=1)
        end, size = starts[rows.start + len(posterior)], _CELLS // len(nodes)
        for first in range(starts[rows.start], end, size):
            answers = slice(first, min(first + size, end))
            without = posterior.take(responses.person[answers] - rows.start, axis=0)
            without *= inverse.take(curve[answers], axis=0)
            moments[answers] = without @ powers
    theta, square = moments[:, 1] / moments[:, 0], moments[:, 2] / moments[:, 0]
    return theta, np.sqrt((square - theta**2).clip(0))


def _inverse_curves(parameters: Parameters, nodes: Floats) -> Floats:
    inverse: Floats = np.exp(-log_curves(parameters, nodes).clip(-500))
    return inverse.reshape(-1, len(nodes))
