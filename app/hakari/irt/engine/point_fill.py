"""EM-type IRT as printed (§4.1): each empty cell is filled with P_j at one θ for its examinee."""

from dataclasses import replace

import numpy as np

from hakari.errors import TooLargeError
from hakari.irt.data import Floats
from hakari.irt.engine.design import Design
from hakari.irt.engine.estimate import Estimate, Meter
from hakari.irt.engine.expectation import Block
from hakari.irt.engine.marginal import MarginalEM
from hakari.irt.engine.mcmc import Sampler
from hakari.irt.engine.posterior_fill import find_mode
from hakari.irt.engine.state import State
from hakari.irt.fit import Method
from hakari.irt.model import log_chances
from hakari.irt.patterns import indicator
from hakari.irt.scores import rmse

RMSE_TOLERANCE = 1e-8
MOST_ROUNDS = 3000
MOST_CELLS = 10_000_000
# Each M-step is solved this much more closely than the last round moved the items.
M_STEP_PRECISION = 0.02

# Monte Carlo noise keeps S from ever settling to 1e-8. An MCMC M-step is this many sweeps of each
# chain, and the rounds stop when the mean S of the last few is within a standard error of that of
# the few before.
SWEEPS_PER_ROUND = 10
ROUNDS_COMPARED = 15


class CompletedMatrix:
    """The fractional δ of §4.1.1, as a dense indicator matrix. Unanswered items stay empty."""

    def __init__(self, design: Design, weight: Floats) -> None:
        responses = design.responses
        self.responses, n_items = responses, responses.n_items
        self.block = Block(indicator(responses, design.cohorts).toarray(), weight)
        self.wrong, self.right, _ = np.hsplit(self.block.matrix, [n_items, 2 * n_items])
        self.is_empty = (self.wrong + self.right == 0) & design.answered

    def fill(self, chance: Floats) -> None:
        np.copyto(self.right, chance, where=self.is_empty)
        np.subtract(1, chance, out=self.wrong, where=self.is_empty)

    def mean(self, axis: int) -> Floats:
        """The share right along an axis of the matrix, before anything is filled."""
        seen = (self.wrong + self.right).sum(axis, keepdims=True)
        share: Floats = self.right.sum(axis, keepdims=True) / np.maximum(seen, 1)
        return share

    def refill(self, state: State, nodes: Floats) -> tuple[Floats, tuple[float, float]]:
        """The paper's E-step. Gives the Bayes abilities, and the observed cells' S and log L."""
        density, total, _ = self.block.joint(state.log_table(nodes, None))
        theta = density @ nodes / total * (self.block.weight > 0)
        wrong, right = log_chances(theta[:, None] * state.slope + state.intercept, state.c)
        per_cell = self.wrong * wrong + self.right * right
        log_likelihood = per_cell.sum(axis=1, where=~self.is_empty)
        chance = np.exp(right)
        error = rmse(chance[self.responses.person, self.responses.item], self.responses.correct)
        self.fill(chance)
        return theta, (error, float(log_likelihood @ self.block.weight))


def fit_point(design: Design, method: Method, first: State, meter: Meter) -> Estimate:
    responses = design.responses
    if responses.n_persons * responses.n_items > MOST_CELLS:
        raise TooLargeError(
            "The point fill builds the whole table of {persons} examinees by {items} items, and "
            "is limited to {limit} cells. Use the posterior fill, which has no such limit.",
            persons=responses.n_persons,
            items=responses.n_items,
            limit=MOST_CELLS,
        )
    weight = (np.bincount(responses.person, minlength=responses.n_persons) > 0).astype(float)
    if design.guessing is not None:
        honest, first.share[:] = _find_guessers(design, first)
        weight *= honest
        design = replace(design, guessing=None)
    matrix = CompletedMatrix(design, weight)
    matrix.fill(matrix.mean(axis=0 if method.first_fill == "item-mean" else 1))
    em = MarginalEM(design, [matrix.block], longest=int(design.answered.sum()))
    if method.estimator == "mcmc":
        return _mcmc_rounds(matrix, em, first, meter, method.seed)
    return _two_stage_rounds(matrix, em, first, meter)


def _two_stage_rounds(
    matrix: CompletedMatrix, em: MarginalEM, state: State, meter: Meter
) -> Estimate:
    trace: list[tuple[float, float]] = []
    tolerance, change = em.design.accuracy.tolerance, 1.0
    while change >= RMSE_TOLERANCE and len(trace) < MOST_ROUNDS:
        step = em.run(state, tolerance)
        moved = np.abs(step.state.vector - state.vector).max()
        state, tolerance = step.state, min(tolerance, max(M_STEP_PRECISION * moved, 1e-9))
        theta, measures = matrix.refill(state, em.nodes)
        change = abs(measures[0] - trace[-1][0]) if trace else 1.0
        trace.append(measures)
        meter.approach(change, RMSE_TOLERANCE)
    return Estimate(state, step.converged and change < RMSE_TOLERANCE, len(trace), trace, theta)


def _mcmc_rounds(
    matrix: CompletedMatrix, em: MarginalEM, state: State, meter: Meter, seed: int
) -> Estimate:
    trace: list[tuple[float, float]] = []
    mode = em.run(state, em.design.accuracy.tolerance).state
    sampler = Sampler(em.design, em.blocks, em.nodes, mode, seed)
    is_level = False
    while not is_level and len(trace) < MOST_ROUNDS:
        state = sampler.mean(sampler.draw(SWEEPS_PER_ROUND, tune=True))
        trace.append(matrix.refill(state, em.nodes)[1])
        if len(trace) % ROUNDS_COMPARED == 0:
            is_level = _is_level([error for error, _ in trace])
            mode = em.run(state, em.design.accuracy.tolerance).state
            sampler = Sampler(em.design, em.blocks, em.nodes, mode, seed + len(trace))
        meter.report(0.5 * len(trace) / (len(trace) + 2 * ROUNDS_COMPARED))
    sample = sampler.sample(lambda done: meter.report(0.5 + done / 2))
    theta, measures = matrix.refill(sample.state, em.nodes)
    trace.append(measures)
    converged = is_level and sample.converged
    return Estimate(sample.state, converged, len(trace), trace, theta, sample.posterior)


def _is_level(values: list[float]) -> bool:
    if len(values) < 2 * ROUNDS_COMPARED:
        return False
    before, after = np.reshape(values[-2 * ROUNDS_COMPARED :], (2, -1))
    # Successive differences show the noise without the trend.
    error = np.diff(after).std() / np.sqrt(ROUNDS_COMPARED)
    return bool(abs(after.mean() - before.mean()) <= error)


def _find_guessers(design: Design, first: State) -> tuple[Floats, Floats]:
    """Each examinee's chance of being honest, and each cohort's share of guessers.

    They are judged on the observed cells: once filled, every row looks honest.
    """
    matrix = indicator(design.responses, design.cohorts)
    mode, nodes = find_mode(design, matrix, first)
    observed = Block(matrix, np.ones(design.responses.n_persons))
    density, total, _ = observed.joint(mode.state.log_table(nodes, design.guessing))
    return 1 - density[:, -1] / total, mode.state.share
