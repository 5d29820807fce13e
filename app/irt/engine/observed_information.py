"""The two terms of Louis's (1982) identity: the observed information is what there would be if
abilities were known, less the posterior covariance of each examinee's score.

Parameters sit in slots. Every item and then every cohort has k of them, where k is 3 for the 3PL
and else 2: slope, intercept and c, or mean and SD.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import expit

from app.irt.data import Floats
from app.irt.engine.design import Design
from app.irt.engine.expectation import Block
from app.irt.engine.state import State

# A score is a smooth function of θ, so a few polynomials that are orthonormal under the
# examinee's posterior carry nearly all of its covariance. A wide posterior needs more of them.
SHORT_TEST = 15
DEGREE_IF_SHORT, DEGREE_IF_LONG = 8, 4
CHUNK_CELLS = 2_000_000


def column_scores(design: Design, state: State, nodes: Floats) -> Floats:
    """The derivatives of State.log_table in each column's own slots, (n_columns, k, n_nodes)."""
    knows, c = expit(state.logits(nodes)), state.c[:, None]
    chance = np.maximum(c + (1 - c) * knows, 1e-300)
    in_logit = np.concatenate([-knows, knows * (1 - chance) / chance])
    standard = (nodes - state.mean[:, None]) / state.sd[:, None]
    items, cohorts = [in_logit * nodes, in_logit], [standard, standard**2 - 1]
    if design.penalty.model == "3pl":
        items.append(np.concatenate([np.full_like(knows, -1) / (1 - c), (1 - knows) / chance]))
        cohorts.append(np.zeros_like(standard))
    return np.concatenate([np.stack(items, 1), np.stack(cohorts, 1) / state.sd[:, None, None]])


def complete_information(
    design: Design, state: State, nodes: Floats, counts: Floats, scores: Floats
) -> sparse.csr_array:
    """The first term, with the priors' curvature: block-diagonal, (n_slots, n_slots)."""
    n_items, size = len(state.slope), scores.shape[1]
    counts = counts[:, : len(nodes)]
    squares = (scores * counts[:, None]) @ scores.swapaxes(1, 2)
    items = (squares[:n_items] + squares[n_items : 2 * n_items]).transpose(1, 2, 0)
    # Less the curvature of the item's curve, times the answers' departure from it.
    in_logit = scores[: 2 * n_items, 1] * counts[: 2 * n_items]
    residual = in_logit[:n_items] + in_logit[n_items:]
    powers = np.stack([nodes, np.ones_like(nodes)])
    bend = residual * (1 - 2 * expit(state.logits(nodes)))
    items[:2, :2] -= (powers * powers[:, None]) @ bend.T
    if size == 3:
        items[2, :2] += powers @ residual.T / (1 - state.c)
        items[:2, 2] = items[2, :2]
    design.penalty.add_derivatives(state.items, np.zeros((size, n_items)), items)
    precision = (counts[2 * n_items :].sum(axis=1) + 1) / state.sd**2
    cohorts = precision[:, None, None] * np.diag([1.0, 2.0, 0.0][:size])
    blocks = np.concatenate([items.transpose(2, 0, 1), cohorts])
    place = np.arange(len(blocks) + 1)
    return sparse.bsr_array((blocks, place[:-1], place)).tocsr()


def score_factors(
    matrix: sparse.csr_array,
    weight: Floats,
    table: Floats,
    nodes: Floats,
    scores: Floats,
    n_items: int,
) -> Iterator[sparse.csr_array]:
    """Matrices F, (any, n_slots), whose FᵀF add up to the second term."""
    n_columns, size, n_nodes = scores.shape
    lengths = np.diff(matrix.indptr)
    for length in np.unique(lengths):
        degree = DEGREE_IF_SHORT if length <= SHORT_TEST else DEGREE_IF_LONG
        alike = np.flatnonzero(lengths == length)
        n_chunks = len(alike) * int(length) * size * n_nodes // CHUNK_CELLS + 1
        for rows in np.array_split(alike, min(n_chunks, len(alike))):
            part = matrix[rows]
            density, total, _ = Block(part, weight[rows]).joint(table)
            basis = _weighted_basis(density / total[:, None], nodes, degree)
            basis *= np.sqrt(weight[rows])[:, None, None]
            columns = part.indices.reshape(len(rows), length)
            values = basis @ scores[columns].reshape(len(rows), -1, n_nodes).swapaxes(1, 2)
            owner = np.where(columns < n_items, columns, columns - n_items)
            slots = (size * owner[:, :, None] + np.arange(size)).reshape(len(rows), 1, -1)
            slots = np.broadcast_to(slots, values.shape)
            starts = np.arange(0, values.size + 1, length * size)
            shape = (len(starts) - 1, size * (n_columns - n_items))
            yield sparse.csr_array((values.ravel(), slots.ravel(), starts), shape=shape)


def _weighted_basis(posterior: Floats, nodes: Floats, degree: int) -> Floats:
    """Orthonormal functions of mean 0 under each row's posterior, times that posterior.

    The result is (n_rows, n_functions, n_nodes). A column of the posterior past the nodes is the
    guessers': it gets a function of its own, and is dropped because every score is 0 there.
    """
    is_node = np.arange(posterior.shape[1]) < len(nodes)
    theta = np.zeros(posterior.shape[1])
    theta[is_node] = nodes
    basis = [np.ones_like(posterior)]
    for order in range(int(is_node.all()), degree + 1):
        function = basis[-1] * theta if order > 1 else basis[0] * is_node * theta**order
        for earlier in basis:
            function -= np.vecdot(function * posterior, earlier)[:, None] * earlier
        basis.append(function / np.sqrt(np.vecdot(function**2, posterior) + 1e-12)[:, None])
    return (np.stack(basis[1:], axis=1) * posterior[:, None])[:, :, : len(nodes)]
