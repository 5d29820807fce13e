"""The two terms of Louis's (1982) identity: the observed information is what there would be if
abilities were known, less the posterior covariance of each examinee's score.

Parameters sit in slots. Every item has k of them: slope, intercept and, in the 3PL, c.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import expit

from hakari.irt.data import Floats
from hakari.irt.engine.design import Design
from hakari.irt.engine.expectation import Block
from hakari.irt.engine.state import State

# A score is a smooth function of θ, so a few polynomials that are orthonormal under the
# examinee's posterior carry nearly all of its covariance. A wide posterior needs more of them,
# and the 3PL, whose scores are less smooth, half as many again.
SHORT_TEST = 15
DEGREE_IF_SHORT, DEGREE_IF_LONG = 8, 4
CHUNK_CELLS = 2_000_000


def column_scores(design: Design, state: State, nodes: Floats) -> Floats:
    """The derivatives of each answer's log chance in its item's slots, (2 n_items, k, n_nodes)."""
    knows, c = expit(state.logits(nodes)), state.c[:, None]
    chance = np.maximum(c + (1 - c) * knows, 1e-300)
    in_logit = np.concatenate([-knows, knows * (1 - chance) / chance])
    scores = [in_logit * nodes, in_logit]
    if design.penalty.model == "3pl":
        scores.append(np.concatenate([np.full_like(knows, -1) / (1 - c), (1 - knows) / chance]))
    return np.stack(scores, axis=1)


def complete_information(
    design: Design, state: State, nodes: Floats, counts: Floats, scores: Floats
) -> sparse.csr_array:
    """The first term, with the priors' curvature: block-diagonal, (n_slots, n_slots)."""
    n_items, size = len(state.slope), scores.shape[1]
    counts = counts[: 2 * n_items]
    squares = (scores * counts[:, None]) @ scores.swapaxes(1, 2)
    items = (squares[:n_items] + squares[n_items:]).transpose(1, 2, 0)
    # Less the curvature of the item's curve, times the answers' departure from it.
    in_logit = scores[:, 1] * counts
    residual = in_logit[:n_items] + in_logit[n_items:]
    powers = np.stack([nodes, np.ones_like(nodes)])
    bend = residual * (1 - 2 * expit(state.logits(nodes)))
    items[:2, :2] -= (powers * powers[:, None]) @ bend.T
    if size == 3:
        items[2, :2] += powers @ residual.T / (1 - state.c)
        items[:2, 2] = items[2, :2]
    design.penalty.add_derivatives(state.items, np.zeros((size, n_items)), items)
    place = np.arange(n_items + 1)
    return sparse.bsr_array((items.transpose(2, 0, 1), place[:-1], place)).tocsr()


def score_factors(
    matrix: sparse.csr_array, weight: Floats, table: Floats, nodes: Floats, scores: Floats
) -> Iterator[sparse.csr_array]:
    """Matrices F, (any, n_slots), whose FᵀF add up to the second term.

    matrix is an indicator matrix with the column of one cohort.
    """
    n_items, size = len(scores) // 2, scores.shape[1]
    lengths = np.diff(matrix.indptr) - 1
    for length in np.unique(lengths[lengths > 0]).tolist():
        degree = (DEGREE_IF_SHORT if length <= SHORT_TEST else DEGREE_IF_LONG) * size // 2
        alike = np.flatnonzero(lengths == length)
        n_chunks = len(alike) * length * size * len(nodes) // CHUNK_CELLS + 1
        for rows in np.array_split(alike, min(n_chunks, len(alike))):
            part = matrix[rows]
            density, total, _ = Block(part, weight[rows]).joint(table)
            basis = _weighted_basis(density / total[:, None], nodes, degree)
            columns = part.indices[part.indices < 2 * n_items].reshape(len(rows), length)
            values = basis @ scores[columns].reshape(len(rows), -1, len(nodes)).swapaxes(1, 2)
            values *= np.sqrt(weight[rows])[:, None, None]
            slots = size * (columns % n_items)[:, :, None] + np.arange(size, dtype=np.int32)
            slots = np.broadcast_to(slots.reshape(len(rows), 1, -1), values.shape)
            starts = np.arange(0, values.size + 1, length * size, dtype=np.int32)
            shape = (len(starts) - 1, size * n_items)
            yield sparse.csr_array((values.ravel(), slots.ravel(), starts), shape=shape)


def _weighted_basis(posterior: Floats, nodes: Floats, degree: int) -> Floats:
    """Polynomials of degree 1 and up, orthonormal under each row's posterior, times that posterior.

    The result is (n_rows, degree, n_nodes). Each follows from the two before it (Stieltjes).
    """
    root = np.sqrt(posterior)
    basis = np.empty((degree, *posterior.shape))
    before, last = np.zeros_like(root), root
    for weighted in basis:
        new = last * nodes
        for earlier in (before, last):
            new -= np.vecdot(new, earlier)[:, None] * earlier
        new /= np.sqrt(np.vecdot(new, new) + 1e-12)[:, None]
        np.multiply(new, root, out=weighted)
        before, last = last, new
    return basis.swapaxes(0, 1)
