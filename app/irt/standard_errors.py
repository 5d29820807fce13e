"""Standard errors of item parameters, from the inverse of the observed information."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from app.irt.data import Bools, Cohorts, D, Floats, Ints, Prior, Responses
from app.irt.engine.design import Design, make_design
from app.irt.engine.expectation import expect, split
from app.irt.engine.observed_information import column_scores, complete_information, score_factors
from app.irt.engine.penalty import STEEPEST_A, VAGUE_PRECISION, Penalty
from app.irt.engine.quadrature import choose_nodes
from app.irt.engine.state import State
from app.irt.fit import Fit
from app.irt.patterns import distinct_rows, indicator, longest_row

# A larger bank is taken in groups of neighbouring difficulty, while the items outside a group
# only shift and stretch together. The cost then grows with the items, and not with their cube.
LARGEST_GROUP = 1000
# With no prior, a variance this large is that of the pull which keeps estimates finite.
UNDETERMINED_VARIANCE = 0.01 / VAGUE_PRECISION
DENSE_FROM = 0.05


@dataclass(frozen=True)
class StandardErrors:
    """One value an item. None where the answers do not determine the parameter, or it was held."""

    a: list[float | None]
    b: list[float | None]
    c: list[float | None]


def standard_errors(
    responses: Responses,
    fit: Fit,
    prior: Prior | None,
    *,
    cohorts: Cohorts | None = None,
    guessing: Floats | None = None,
) -> StandardErrors:
    """Takes the same prior, cohorts and guessing as the fit did. A prior adds its curvature.

    After MCMC on the observed cells these are the posterior SDs. They never come from a completed
    matrix, whose filled cells would count as answers.
    """
    if fit.posterior and fit.method.fill == "posterior":
        a, b, c = fit.posterior.a, fit.posterior.b, fit.posterior.c
        known = np.bincount(responses.item, minlength=responses.n_items) > 0
        variances = np.array([a.sd, b.sd, c.sd if c else 0 * a.sd]) ** 2
        return _report(variances, known | (prior is not None))
    penalty = Penalty(prior, fit.method.model, responses.n_items)
    design = make_design(responses, penalty, cohorts, guessing)
    state = State.of(fit.parameters, fit.cohort_mean, fit.cohort_sd, fit.guesser_share)
    covariance = _item_covariances(design, state)
    slope, intercept, c_variance = covariance.diagonal(axis1=1, axis2=2).T
    b_value = fit.parameters.b
    b_variance = (
        intercept + 2 * b_value * covariance[:, 0, 1] + b_value**2 * slope
    ) / state.slope**2
    known = (slope > 0) & (intercept > 0)
    if prior is None:
        known &= np.maximum(slope, intercept) < UNDETERMINED_VARIANCE
        known &= np.abs(fit.parameters.a) < STEEPEST_A
    return _report(np.array([slope / D**2, b_variance, c_variance]), known)


def _report(variances: Floats, known: Bools) -> StandardErrors:
    usable = known & (variances > 0) & np.isfinite(variances)
    errors = np.sqrt(np.where(usable, variances, 0))
    return StandardErrors(*([error or None for error in row] for row in errors.tolist()))


def _item_covariances(design: Design, state: State) -> Floats:
    """Of each item's slope, intercept and c, (n_items, 3, 3)."""
    n_items = len(state.slope)
    covariances = np.zeros((n_items, 3, 3))
    if not design.responses.n_persons:
        return covariances
    matrix, weight = distinct_rows(indicator(design.responses, design.cohorts))
    nodes = choose_nodes(design, state, longest_row(matrix))
    table, scores = state.log_table(nodes, design.guessing), column_scores(design, state, nodes)
    counts, _ = expect(split(matrix, weight), table, map)
    complete = complete_information(design, state, nodes, counts, scores)

    size = scores.shape[1]
    by_difficulty = np.argsort(state.parameters().b)
    groups = np.array_split(by_difficulty, -(-n_items // LARGEST_GROUP))
    bases = [_free_directions(design, state, group, size) for group in groups]
    informations = [(basis.T @ complete @ basis).toarray() for basis in bases]
    for factor in score_factors(matrix, weight, table, nodes, scores, n_items):
        for basis, information in zip(bases, informations, strict=True):
            _subtract_square(information, factor @ basis)
    for group, basis, information in zip(groups, bases, informations, strict=True):
        # Each of the group's own slots lies along exactly one direction.
        slots = (size * group[:, None] + np.arange(size)).ravel()
        place = basis[slots].indices.reshape(-1, size)
        inverse = np.linalg.inv(information)
        covariances[group, :size, :size] = inverse[place[:, :, None], place[:, None]]
    return covariances


def _free_directions(design: Design, state: State, group: Ints, size: int) -> sparse.csr_array:
    """The ways in which the slots may move, (n_slots, n_directions), for one group of items."""
    n_items = len(state.slope)
    n_slots = size * (n_items + len(state.mean))
    slot = np.arange(n_slots).reshape(-1, size)
    direction, length = np.full_like(slot, -1), np.ones(slot.shape)
    outside = np.setdiff1d(np.arange(n_items), group)
    direction[outside, :2], length[outside, :2] = [n_slots, n_slots + 1], state.slope[outside, None]
    direction[group] = slot[group]
    free_cohorts = n_items + np.flatnonzero(~design.cohorts.fixed)
    direction[free_cohorts, :2] = slot[free_cohorts, :2]
    if design.penalty.model == "1pl":
        direction[:n_items, 0], length[:n_items, 0] = n_slots, 1
    moves = direction >= 0
    _, column = np.unique(direction[moves], return_inverse=True)
    return sparse.csr_array((length[moves], (slot[moves], column)), (n_slots, column.max() + 1))


def _subtract_square(information: Floats, factor: sparse.csr_array) -> None:
    if factor.nnz >= DENSE_FROM * factor.shape[0] * factor.shape[1]:
        dense = factor.toarray()
        information -= dense.T @ dense
    else:
        square = (factor.T @ factor).tocoo()
        information[square.row, square.col] -= square.data
