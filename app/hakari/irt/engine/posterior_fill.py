"""EM-type IRT with each empty cell filled at every θ of its examinee's posterior.

Such a fill adds nothing to the score equations, so the fixed point is that of marginal EM on the
observed cells alone, and the completed matrix is never built.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from hakari.irt.data import Cohorts, Floats
from hakari.irt.engine.cohort_step import SMALL_SHARE
from hakari.irt.engine.design import Design
from hakari.irt.engine.estimate import Estimate, Meter
from hakari.irt.engine.expectation import split
from hakari.irt.engine.marginal import MarginalEM, Watch
from hakari.irt.engine.mcmc import Sampler
from hakari.irt.engine.state import State
from hakari.irt.fit import Method
from hakari.irt.patterns import distinct_rows, indicator, longest_row
from hakari.irt.scores import observed_rmse, score_persons

# A large fit starts from a rough one to every so many blocks, where iterations are cheap.
SAMPLE_FROM_BLOCKS = 8
SAMPLE_STRIDE = 12
ROUGHLY = 0.03


def fit_posterior(design: Design, method: Method, first: State, meter: Meter) -> Estimate:
    responses, tolerance = design.responses, design.accuracy.tolerance
    is_mcmc = method.estimator == "mcmc"
    trace = []

    def record(state: State) -> None:
        if method.trace:
            parameters = state.parameters()
            scored = score_persons(responses, parameters)
            rmse = observed_rmse(responses, parameters, scored.theta)
            trace.append((rmse, scored.log_likelihood.sum()))

    def watch(state: State, remaining: float) -> None:
        record(state)
        meter.approach(remaining, tolerance, span=0.03 if is_mcmc else 0.95)

    matrix = indicator(responses, design.cohorts, np.float32)
    mode, nodes = find_mode(design, matrix, first, watch)
    if not is_mcmc:
        return replace(mode, trace=trace)
    blocks = split(matrix, np.ones(responses.n_persons))
    sample = Sampler(design, blocks, nodes, mode.state, method.seed).sample(meter.report)
    record(sample.state)
    return Estimate(sample.state, sample.converged, sample.sweeps, trace, None, sample.posterior)


def find_mode(
    design: Design, matrix: sparse.csr_array, first: State, watch: Watch | None = None
) -> tuple[Estimate, Floats]:
    """The two-stage fit to an indicator matrix with cohort columns, and the nodes that it used."""
    blocks, longest = split(*distinct_rows(matrix)), longest_row(matrix)
    # Merged rows stand for very different numbers of examinees, so some of them are no sample.
    is_sample = 2 * sum(len(block.weight) for block in blocks) > matrix.shape[0]
    if design.start is None and is_sample and len(blocks) >= SAMPLE_FROM_BLOCKS:
        first = MarginalEM(design, blocks[::SAMPLE_STRIDE], longest).run(first, ROUGHLY).state
    em = MarginalEM(design, blocks, longest)
    tolerance, cohorts = design.accuracy.tolerance, design.cohorts
    mode = em.run(first, tolerance, watch)
    if (mode.state.share[cohorts.fixed] > SMALL_SHARE).any():
        # A weak class that is held at N(0, 1) can only pass for guessers. So the shares are
        # judged with every cohort free, and then held while the scale is put back.
        all_free = Cohorts(cohorts.of_person, np.zeros_like(cohorts.fixed))
        em.design = replace(design, cohorts=all_free)
        loose = em.run(mode.state, tolerance)
        mode.state.share[:] = loose.state.share
        em.design = replace(design, holds_shares=True)
        last = em.run(mode.state, tolerance, watch)
        mode = replace(last, iterations=mode.iterations + last.iterations)
    return mode, em.nodes
