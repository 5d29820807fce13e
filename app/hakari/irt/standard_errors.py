"""Standard errors of item parameters, from the inverse of the observed information."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hakari.irt.data import Bools, D, Floats, Prior, Responses
from hakari.irt.engine.design import Design, make_design
from hakari.irt.engine.expectation import expect, split
from hakari.irt.engine.observed_information import (
    column_scores,
    complete_information,
    score_factors,
)
from hakari.irt.engine.penalty import STEEPEST_A, VAGUE_PRECISION, Penalty
from hakari.irt.engine.quadrature import choose_nodes
from hakari.irt.engine.state import State
from hakari.irt.fit import Fit
from hakari.irt.patterns import distinct_rows, indicator, longest_row

# A larger bank is taken in groups of neighbouring difficulty, while the items outside a group
# only shift and stretch together. The cost then grows with the items, and not with their cube.
LARGEST_WHOLE_BANK, GROUP_SIZE = 1000, 400
# With no prior, a variance this large is that of the pull which keeps estimates finite.
UNDETERMINED_VARIANCE = 0.01 / VAGUE_PRECISION
DENSE_FROM = 0.05


@dataclass(frozen=True)
class StandardErrors:
    """One value an item. None where the answers do not determine the parameter, or it was held."""

    a: list[float | None]
    b: list[float | None]
    c: list[float | None]


def standard_errors(responses: Responses, fit: Fit, prior: Prior | None) -> StandardErrors:
    """Of a fit to one N(0, 1) cohort with no guessers, and with this prior, whose curvature counts.

    After MCMC on the observed cells these are the posterior SDs. They never come from a completed
    matrix, whose filled cells would count as answers.
    """
    if fit.posterior and fit.method.fill == "posterior":
        a, b, c = fit.posterior.a, fit.posterior.b, fit.posterior.c
        known = np.bincount(responses.item, minlength=responses.n_items) > 0
        variances = np.array([a.sd, b.sd, c.sd if c else 0 * a.sd]) ** 2
        return _report(variances, known | (prior is not None))
    penalty = Penalty(prior, fit.method.model, responses.n_items)
    design = make_design(responses, penalty)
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
    table, scores = state.log_table(nodes, None), column_scores(design, state, nodes)
    counts, _ = expect(split(matrix, weight), table, map)
    complete = complete_information(design, state, nodes, counts, scores)

    size = scores.shape[1]
    n_groups = 1 if n_items <= LARGEST_WHOLE_BANK else -(-n_items // GROUP_SIZE)
    groups = np.array_split(np.argsort(state.parameters().b), n_groups)
    slots = np.arange(n_items * size).reshape(n_items, size)
    is_1pl = design.penalty.model == "1pl"
    own_slots = [slots[group, int(is_1pl) :].ravel() for group in groups]
    shared = _shared_directions(state, size, stretch=is_1pl or n_groups > 1, shift=n_groups > 1)

    # The information is needed only within each group, and along the shared directions.
    within, along = [complete[own][:, own].toarray() for own in own_slots], complete @ shared
    for factor in score_factors(matrix, weight, table, nodes, scores):
        along -= factor.T @ (factor @ shared)
        by_slot = factor.tocsc()
        for own, information in zip(own_slots, within, strict=True):
            _subtract_square(information, by_slot[:, own])

    for group, own, information in zip(groups, own_slots, within, strict=True):
        inverse = np.linalg.inv(
            np.block([[information, along[own]], [along[own].T, shared.T @ along]])
        )
        # How far each of the group's slots moves along each direction.
        wanted = slots[group].ravel()
        moves = sparse.csr_array(np.hstack([wanted[:, None] == own, shared[wanted]]))
        of_slots = (moves @ (moves @ inverse).T).reshape(len(group), size, len(group), size)
        covariances[group, :size, :size] = np.einsum("iaib->iab", of_slots)
    return covariances


def _shared_directions(state: State, size: int, *, stretch: bool, shift: bool) -> Floats:
    """The ways in which all items may move together, (n_slots, n_directions).

    A stretch is also how the 1PL's one slope moves.
    """
    directions = np.zeros((len(state.slope), size, 2))
    directions[:, 0, 0] = directions[:, 1, 1] = state.slope
    return directions.reshape(-1, 2)[:, [stretch, shift]]


def _subtract_square(information: Floats, factor: sparse.csc_array) -> None:
    if factor.nnz >= DENSE_FROM * factor.shape[0] * factor.shape[1]:
        dense = factor.toarray()
        information -= dense.T @ dense
    else:
        square = (factor.T @ factor).tocoo()
        information[square.row, square.col] -= square.data
