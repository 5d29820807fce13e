"""EM-type IRT, with its two ways to fill the empty cells of the matrix."""

from dataclasses import replace

import numpy as np

from hakari.errors import TooLargeError
from hakari.irt.data import Floats
from hakari.irt.diagnostics import observed_rmse, rmse
from hakari.irt.estimation.design import Design, Estimate, Meter, State
from hakari.irt.estimation.em import MarginalEM, find_mode
from hakari.irt.estimation.expectation import Block, split
from hakari.irt.estimation.fit import Method
from hakari.irt.estimation.mcmc import Sampler
from hakari.irt.models.logistic import LogisticModel
from hakari.irt.models.parameters import log_chances
from hakari.irt.scoring import powers, score_persons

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


def fit_posterior(
    design: Design[LogisticModel], method: Method, first: State, meter: Meter
) -> Estimate:
    """Fill at every θ of the examinee's posterior. That adds nothing to the likelihood equations,
    so this is marginal EM on the observed cells, and the completed matrix is never built.
    """
    responses, tolerance = design.responses, design.accuracy.tolerance
    is_mcmc = method.estimator == "mcmc"
    trace = []

    def record(state: State) -> None:
        if method.trace:
            trace.append(measure(design, state))

    def watch(state: State, remaining: float) -> None:
        record(state)
        meter.approach(remaining, tolerance, span=0.03 if is_mcmc else 0.95)

    mode, nodes = find_mode(design, first, watch)
    if not is_mcmc:
        return replace(mode, trace=trace)
    blocks = split(design.indicator(np.float32), np.ones(responses.n_persons))
    sample = Sampler(design, blocks, nodes, mode.state, method.seed).sample(meter.report)
    record(sample.state)
    return Estimate(sample.state, sample.converged, sample.sweeps, trace, None, sample.posterior)


def measure(design: Design[LogisticModel], state: State) -> tuple[float, float]:
    """The posterior fill's S and log L."""
    parameters = design.model.unpack(state.items, design.answered)
    scored = score_persons(design.responses, parameters)
    return observed_rmse(design.responses, parameters, scored.theta), scored.log_likelihood.sum()


class CompletedMatrix:
    """The fractional δ of §4.1.1, as a dense indicator matrix. Unanswered items stay empty."""

    def __init__(self, design: Design[LogisticModel], weight: Floats) -> None:
        self.design, self.responses, n_items = design, design.responses, design.responses.n_items
        self.block = Block(design.indicator().toarray(), weight)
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
        density, total, _ = self.block.joint(self.design.log_table(state, nodes))
        theta = density @ nodes / total * (self.block.weight > 0)
        wrong, right = log_chances(theta[:, None] * state.slope + state.intercept, state.items[2])
        per_cell = self.wrong * wrong + self.right * right
        log_likelihood = per_cell.sum(axis=1, where=~self.is_empty)
        chance = np.exp(right)
        error = rmse(chance[self.responses.person, self.responses.item], self.responses.marks)
        self.fill(chance)
        return theta, (error, float(log_likelihood @ self.block.weight))


def fit_point(
    design: Design[LogisticModel], method: Method, first: State, meter: Meter
) -> Estimate:
    """As printed (§4.1): fill with P_j at one θ for the examinee."""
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
    tolerance, change = em.design.accuracy.tolerance / 4, 1.0
    while change >= RMSE_TOLERANCE and len(trace) < MOST_ROUNDS:
        step = em.run(state, tolerance)
        moved = np.abs(step.state.vector - state.vector).max()
        state, tolerance = step.state, min(tolerance, max(M_STEP_PRECISION * moved, 1e-9))
        theta, measures = matrix.refill(state, em.nodes)
        change = abs(measures[0] - trace[-1][0]) if trace else 1.0
        trace.append(measures)
        meter.approach(change, RMSE_TOLERANCE)
    # From the observed cells, since a filled row makes its θ look certain.
    design = matrix.design
    scored = score_persons(design.responses, design.model.unpack(state.items, design.answered))
    moments = (powers(scored.theta) + np.outer(scored.se**2, [0, 0, 1])).T @ matrix.block.weight
    converged = step.converged and change < RMSE_TOLERANCE
    return Estimate(state, converged, len(trace), trace, theta, moments=moments)


def _mcmc_rounds(
    matrix: CompletedMatrix, em: MarginalEM, state: State, meter: Meter, seed: int
) -> Estimate:
    trace: list[tuple[float, float]] = []
    mode = em.run(state, em.design.accuracy.tolerance).state
    sampler = Sampler(matrix.design, [matrix.block], em.nodes, mode, seed)
    is_level = False
    while not is_level and len(trace) < MOST_ROUNDS:
        state = sampler.mean(sampler.draw(SWEEPS_PER_ROUND, tune=True))
        trace.append(matrix.refill(state, em.nodes)[1])
        if len(trace) % ROUNDS_COMPARED == 0:
            is_level = _has_levelled_off([error for error, _ in trace])
            mode = em.run(state, em.design.accuracy.tolerance).state
            sampler = Sampler(matrix.design, [matrix.block], em.nodes, mode, seed + len(trace))
        meter.report(0.5 * len(trace) / (len(trace) + 2 * ROUNDS_COMPARED))
    sample = sampler.sample(lambda done: meter.report(0.5 + done / 2))
    theta, measures = matrix.refill(sample.state, em.nodes)
    trace.append(measures)
    converged = is_level and sample.converged
    return Estimate(sample.state, converged, len(trace), trace, theta, sample.posterior)


def _has_levelled_off(values: list[float]) -> bool:
    if len(values) < 2 * ROUNDS_COMPARED:
        return False
    before, after = np.reshape(values[-2 * ROUNDS_COMPARED :], (2, -1))
    # Successive differences show the noise without the trend.
    error = np.diff(after).std() / np.sqrt(ROUNDS_COMPARED)
    return bool(abs(after.mean() - before.mean()) <= error)


def _find_guessers(design: Design[LogisticModel], first: State) -> tuple[Floats, Floats]:
    """Each examinee's chance of being honest, and each cohort's share of guessers.

    They are judged on the observed cells: once filled, every row looks honest.
    """
    mode, nodes = find_mode(design, first)
    observed = Block(design.indicator(), np.ones(design.responses.n_persons))
    density, total, _ = observed.joint(design.log_table(mode.state, nodes))
    return 1 - density[:, -1] / total, mode.state.share
