"""Standard errors of item parameters, from the inverse of the observed information.

That is the complete information less the missing information, which is the posterior covariance
of each examinee's gradient (Louis, 1982). A slot is the index of one free parameter of one item.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from hakari.irt.data import Bools, D, Floats, Ints, Responses
from hakari.irt.estimation.design import Design, State, choose_nodes, make_design
from hakari.irt.estimation.expectation import Block, distinct_rows, expect, longest_row, split
from hakari.irt.estimation.fit import Fit
from hakari.irt.models.base import ItemModel
from hakari.irt.models.logistic import STEEPEST_A, VAGUE_PRECISION
from hakari.irt.models.mixed import make_model

# A larger bank is taken in groups of neighbouring difficulty, while the items outside a group
# only shift and stretch together. The cost then grows with the items, and not with their cube.
LARGEST_WHOLE_BANK, GROUP_SIZE = 1000, 400
# With no prior, a variance this large is that of the vague prior which keeps estimates finite.
UNDETERMINED_VARIANCE = 0.01 / VAGUE_PRECISION
# Adding one product to its place in a matrix takes as long as this many of BLAS's.
SCATTER_COST = 120

# A gradient is a smooth function of θ, so a few polynomials that are orthonormal under the
# examinee's posterior carry nearly all of its covariance. A wide posterior needs more of them,
# and the 3PL, whose gradients are less smooth, half as many again.
SHORT_TEST = 15  # marks
DEGREE_IF_SHORT, DEGREE_IF_LONG = 8, 4
CHUNK_CELLS = 250_000


@dataclass(frozen=True)
class StandardErrors:
    """One value an item. None where the answers do not determine the parameter, or it was held.

    steps holds a value for each step of an item with several marks, and None for the others.
    """

    a: list[float | None]
    b: list[float | None]
    c: list[float | None]
    steps: list[list[float | None] | None]


def standard_errors(responses: Responses, fit: Fit) -> StandardErrors:
    """Of a fit to one N(0, 1) cohort with no guessers. The curvature of its prior counts.

    After MCMC on the observed cells these are the posterior SDs. They never come from a completed
    matrix, whose filled cells would count as answers.
    """
    prior = fit.prior
    if fit.posterior and fit.method.fill == "posterior":
        a, b, c = fit.posterior.a, fit.posterior.b, fit.posterior.c
        known = np.bincount(responses.item, minlength=responses.n_items) > 0
        variances = np.array([a.sd, b.sd, c.sd if c else 0 * a.sd]) ** 2
        of_a, of_b, of_c = _errors(variances, known | (prior is not None))
        return StandardErrors(of_a, of_b, of_c, [None] * len(known))
    found, max_marks = fit.parameters, fit.parameters.max_marks
    model = make_model(fit.method.model, prior, max_marks)
    state = State.of(model.pack(found), fit.cohort_mean, fit.cohort_sd, fit.guesser_share)
    slot, has_c = np.arange(model.n_free), (max_marks == 1) & (fit.method.model == "3pl")
    is_step = (slot > 0) & (slot <= max_marks[:, None])
    is_free = slot <= (max_marks + has_c)[:, None]
    covariance = _item_covariances(make_design(responses, model), state, found.b, is_step, is_free)
    own = covariance.diagonal(axis1=1, axis2=2)
    is_known = own > 0
    if prior is None:
        is_known &= (own < UNDETERMINED_VARIANCE) & (np.abs(found.a) < STEEPEST_A)[:, None]
    all_known = is_known[:, 0] & (is_known | ~is_step).all(axis=1)

    # Each step, and so their mean, is −intercept / slope. These are their gradients.
    most = int(max_marks.max(initial=1))
    gradients = np.tile(np.eye(most, len(slot), 1), (len(own), 1, 1))
    gradients[..., 0] = found.b[:, None] + (0 if found.offsets is None else found.offsets[:, :most])
    gradients = np.where(is_step[:, 1 : most + 1, None], gradients, 0)
    among = gradients @ covariance @ gradients.swapaxes(1, 2) / state.slope[:, None, None] ** 2
    b_variance = among.sum(axis=(1, 2)) / max_marks**2
    c_variance = own[:, 2] * has_c if has_c.any() else 0 * b_variance
    of_steps = _errors(
        among.diagonal(axis1=1, axis2=2), is_known[:, :1] & is_known[:, 1 : most + 1]
    )
    a_known = np.where(max_marks > 1, is_known[:, 0], all_known)
    of_a, of_b, of_c = _errors(
        np.array([own[:, 0] / D**2, b_variance, c_variance]), np.array([a_known, *[all_known] * 2])
    )
    steps = [row[:n] if n > 1 else None for row, n in zip(of_steps, max_marks, strict=True)]
    return StandardErrors(of_a, of_b, of_c, steps)


def _errors(variances: Floats, known: Bools) -> list[list[float | None]]:
    usable = known & (variances > 0) & np.isfinite(variances)
    errors = np.sqrt(np.where(usable, variances, 0))
    return [[error or None for error in row] for row in errors.tolist()]


def _item_covariances(
    design: Design[ItemModel], state: State, b: Floats, is_step: Bools, is_free: Bools
) -> Floats:
    """Of each item's slots, (n_items, n_free, n_free). The masks are (n_items, n_free)."""
    n_items, size = is_free.shape
    covariances = np.zeros((n_items, size, size))
    if not design.responses.n_persons:
        return covariances
    matrix, weight = distinct_rows(design.indicator())
    nodes = choose_nodes(design, state, longest_row(matrix))
    table, gradients = (
        design.log_table(state, nodes),
        design.model.column_gradients(state.items, nodes),
    )
    counts, _ = expect(split(matrix, weight), table, map)
    blocks = design.model.complete_information(
        state.items, nodes, design.item_counts(counts, nodes)
    )
    complete = sparse.bsr_array((blocks, np.arange(n_items), np.arange(n_items + 1))).tocsr()

    load = n_items + int(is_step.sum() - n_items) // 2  # in right-or-wrong items
    n_groups = 1 if load <= LARGEST_WHOLE_BANK else -(-load // GROUP_SIZE)
    groups = np.array_split(np.argsort(b), n_groups)
    slots = np.arange(n_items * size).reshape(n_items, size)
    is_1pl = design.model.shared_slope
    is_own = is_free.copy()
    is_own[:, 0] = ~(is_1pl & (design.model.max_marks == 1))
    own_slots = [slots[group][is_own[group]] for group in groups]
    shared = _shared_directions(state, is_step, stretch=is_1pl or n_groups > 1, shift=n_groups > 1)

    # The information is needed only within each group, and along the shared directions.
    missing, along = _Squares(own_slots, slots.size), complete @ shared
    for values, used in _missing_factors(matrix, weight, table, nodes, gradients, design.model):
        missing.add(values, used)
        for direction, total in zip(shared.T, along.T, strict=True):
            moves = np.vecmat(np.matvec(values, direction[used]), values)
            total -= np.bincount(used.ravel(), moves.ravel(), len(total))

    for group, own, lost in zip(groups, own_slots, missing.groups(), strict=True):
        information = complete[own][:, own].toarray() - lost
        inverse = np.linalg.inv(
            np.block([[information, along[own]], [along[own].T, shared.T @ along]])
        )
        # How far each of the group's slots moves along each direction.
        wanted = slots[group].ravel()
        moves = sparse.csr_array(np.hstack([wanted[:, None] == own, shared[wanted]]))
        of_slots = (moves @ (moves @ inverse).T).reshape(len(group), size, len(group), size)
        covariances[group] = np.einsum("iaib->iab", of_slots)
    return covariances


def _shared_directions(state: State, is_step: Bools, *, stretch: bool, shift: bool) -> Floats:
    """The ways in which all items may move together, (n_slots, n_directions).

    A stretch is also how the 1PL's one slope moves.
    """
    directions = np.zeros((*is_step.shape, 2))
    directions[:, 0, 0], directions[..., 1] = state.slope, state.slope[:, None] * is_step
    return directions.reshape(-1, 2)[:, [stretch, shift]]


class _Squares:
    """The sum of FᵀF within each group of slots, where each F has only a few of them.

    The groups' matrices lie below one another. A last row and column take what is not wanted.
    Each product is stored on one side of the diagonal only, or half on each.
    """

    def __init__(self, groups: list[Ints], n_slots: int) -> None:
        sizes = np.array([len(own) for own in groups])
        self.spans = [slice(*ends) for ends in pairwise([0, *sizes.cumsum()])]
        self.sums = np.zeros((sizes.sum() + 1, sizes.max() + 1))
        self.row, self.column, self.group = np.tile([[sizes.sum()], [sizes.max()], [-1]], n_slots)
        for number, (own, span) in enumerate(zip(groups, self.spans, strict=True)):
            self.column[own], self.group[own] = np.arange(len(own)), number
            self.row[own] = span.start + self.column[own]
        self.n_cells = sizes @ sizes

    def add(self, values: Floats, slots: Ints) -> None:
        """values is (n, degree, width), a factor F for each of n, and slots is (n, width)."""
        (count, degree, width), (height, stride) = values.shape, self.sums.shape
        if degree * self.n_cells < SCATTER_COST * width**2:
            dense = np.zeros((degree, count, height), np.float32)
            places = (self.row[slots] + height * np.arange(count)[:, None]).ravel()
            for layer, own in zip(dense, values.swapaxes(0, 1), strict=True):
                layer.ravel()[places] = own.ravel()
            for span in self.spans:
                part = dense.reshape(-1, height)[:, span]
                self.sums[span, : part.shape[1]] += part.T @ part / 2
            return
        left, right = np.triu_indices(width)
        sums = np.zeros(self.sums.size, np.float32)  # so that more of it stays in the cache
        step = max(CHUNK_CELLS // 4 // width**2, 1)
        for first in range(0, count, step):
            own, used = values[first : first + step].astype(np.float32), slots[first : first + step]
            products = (own.swapaxes(1, 2).copy() @ own).reshape(len(own), -1)
            products[:, :: width + 1] /= 2
            column = self.column[used].take(right, 1)
            if len(self.spans) > 1:
                group = self.group[used]
                column = np.where(group.take(left, 1) == group.take(right, 1), column, stride - 1)
            column += (stride * self.row[used]).take(left, 1)
            np.add.at(sums, column.ravel(), products.take(left * width + right, 1).ravel())
        self.sums += sums.reshape(height, stride)

    def groups(self) -> Iterator[Floats]:
        halves = (self.sums[span, : span.stop - span.start] for span in self.spans)
        return (half + half.T for half in halves)


def _missing_factors(
    matrix: sparse.csr_array,
    weight: Floats,
    table: Floats,
    nodes: Floats,
    gradients: Floats,
    model: ItemModel,
) -> Iterator[tuple[Floats, Ints]]:
    """Each examinee's F, whose FᵀF is their missing information, as _Squares.add takes them.

    matrix is an indicator matrix with the column of one cohort.
    """
    size, marks = model.n_free, model.max_marks.mean()
    item, has_c = model.categories.item.astype(np.int32), size > 1 + model.max_marks.max()
    lengths = np.diff(matrix.indptr) - 1
    for length in np.unique(lengths[lengths > 0]).tolist():
        degree = DEGREE_IF_SHORT if length * marks <= SHORT_TEST else DEGREE_IF_LONG
        degree += int(has_c) * degree // 2
        alike = np.flatnonzero(lengths == length)
        n_chunks = len(alike) * (length * size + len(nodes)) // CHUNK_CELLS + 1
        for rows in np.array_split(alike, min(n_chunks, len(alike))):
            part = matrix[rows]
            density, total, _ = Block(part, weight[rows]).joint(table)
            basis = _weighted_basis(density / total[:, None], nodes, degree)
            basis *= np.sqrt(weight[rows])[:, None, None]
            columns = part.indices[part.indices < len(gradients)].reshape(len(rows), length)
            values = np.empty((len(rows), degree, length * size))
            step = max(CHUNK_CELLS // (length * size * len(nodes)), 1)
            for some in (slice(first, first + step) for first in range(0, len(rows), step)):
                own = gradients.take(columns[some], axis=0).reshape(-1, length * size, len(nodes))
                np.matmul(basis[some], own.swapaxes(1, 2), out=values[some])
            slots = np.add.outer(size * item[columns], np.arange(size))
            yield values, slots.reshape(len(rows), -1)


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
