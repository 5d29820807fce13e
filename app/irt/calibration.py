"""Item parameters from answers, by EM-type IRT."""

import numpy as np
from scipy.special import expit

from app.irt.data import Cohorts, D, Floats, Parameters, Prior, Responses
from app.irt.fit import Fit, Method, Progress
from app.irt.model import log_curves
from app.irt.patterns import indicator
from app.irt.priors import generic_prior
from app.irt.scores import log_likelihood, observed_rmse, score_persons

__all__ = ["Cohorts", "Fit", "Method", "calibrate"]


def calibrate(
    responses: Responses,
    *,
    prior: Prior | None,
    method: Method = Method(),  # noqa: B008
    start: Parameters | None = None,
    cohorts: Cohorts | None = None,
    guessing: Floats | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Marginal EM for the 2PL on the observed cells."""
    n_items = responses.n_items
    cohorts = cohorts or Cohorts(np.zeros(responses.n_persons, int), np.array([True]))
    weight = 1.0 if prior else 1e-3
    prior = prior or generic_prior(n_items)
    a, b = (start or prior).a, (start or prior).b
    groups = len(cohorts.fixed)
    mean, sd = np.zeros(groups), np.ones(groups)
    nodes, x = np.linspace(-5, 5, 31), indicator(responses)
    iterations, moved = 0, 1.0
    while moved > 1e-3 and iterations < 500:
        iterations += 1
        table = log_curves(Parameters(a, b, prior.c), nodes).swapaxes(0, 1).reshape(-1, 31)
        post = x @ table - (0.5 * ((nodes - mean[:, None]) / sd[:, None]) ** 2)[cohorts.of_person]
        post = np.exp(post - post.max(1, keepdims=True))
        post /= post.sum(1, keepdims=True)
        wrong, right = (x.T @ post).reshape(2, n_items, -1)
        z = D * a[:, None] * (nodes - b[:, None])
        p = expit(z)
        residual, w = right - (wrong + right) * p, (wrong + right) * p * (1 - p)
        g1 = (residual * z).sum(1) - weight * np.log(a / prior.a) / prior.log_a_sd**2
        g2 = -D * a * residual.sum(1) - weight * (b - prior.b) / prior.b_sd**2
        h11 = (w * z * z).sum(1) + prior.log_a_sd**-2
        h12 = -D * a * (w * z).sum(1)
        h22 = (D * a) ** 2 * w.sum(1) + prior.b_sd**-2
        step = np.array([h22 * g1 - h12 * g2, h11 * g2 - h12 * g1]) / (h11 * h22 - h12**2)
        step = step.clip(-0.5, 0.5)
        a, b, moved = a * np.exp(step[0]), b + step[1], np.abs(step).max()
        n, first, second = (
            np.bincount(cohorts.of_person, post @ nodes**k, groups) for k in range(3)
        )
        mean = np.where(cohorts.fixed, 0, first / (n + 1))
        sd = np.where(cohorts.fixed, 1, np.sqrt((second + 1) / (n + 1) - mean**2))
    found = Parameters(a, b, prior.c)
    traces = (
        (observed_rmse(responses, found, score_persons(responses, found).theta),),
        (log_likelihood(responses, found),),
    )
    return Fit(found, method, bool(moved <= 1e-3), iterations, mean, sd, np.zeros(groups), *traces)
