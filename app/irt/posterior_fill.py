"""EM-type IRT with each empty cell filled at every θ of its examinee's posterior.

Such a fill adds nothing to the score equations, so the fixed point is that of marginal EM on the
observed cells alone, and the completed matrix is never built.
"""

from dataclasses import replace

import numpy as np

from app.irt.design import Design
from app.irt.estimate import Estimate, Meter
from app.irt.expectation import split
from app.irt.fit import Method
from app.irt.marginal import MarginalEM
from app.irt.mcmc import Sampler
from app.irt.patterns import distinct_rows, indicator, longest_row
from app.irt.scores import log_likelihood, observed_rmse, score_persons
from app.irt.state import State


def fit_posterior(design: Design, method: Method, first: State, meter: Meter) -> Estimate:
    responses, tolerance = design.responses, design.accuracy.tolerance
    is_mcmc = method.estimator == "mcmc"
    trace = []

    def record(state: State) -> None:
        if method.trace:
            parameters = state.parameters()
            rmse = observed_rmse(responses, parameters, score_persons(responses, parameters).theta)
            trace.append((rmse, log_likelihood(responses, parameters)))

    def watch(state: State, remaining: float) -> None:
        record(state)
        meter.approach(remaining, tolerance, span=0.03 if is_mcmc else 0.95)

    matrix = indicator(responses, design.cohorts, np.float32)
    em = MarginalEM(design, split(*distinct_rows(matrix)), longest_row(matrix))
    mode = em.run(first, tolerance, watch)
    if not is_mcmc:
        return replace(mode, trace=trace)
    blocks = split(matrix, np.ones(responses.n_persons))
    sample = Sampler(design, blocks, em.nodes, mode.state, method.seed).sample(meter.report)
    record(sample.state)
    return Estimate(sample.state, sample.converged, sample.sweeps, trace, None, sample.posterior)
