"""The E-step: the expected count of each column of an indicator matrix at each node."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from os import cpu_count
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from hakari.irt.data import Categories, Floats, Ints

Mapper = Callable[..., Iterable[Any]]

# A block's posteriors should stay in the processor's cache between the two products.
BLOCK_ROWS, COMPLETE_ROWS = 8192, 2500
BLOCK_ENTRIES = 150_000
# Each block gives a whole table of counts, which must be small beside the work that filled it.
ENTRIES_PER_COLUMN = 30
# With less work than this many entries of a sparse matrix, threads cost more than they save.
THREADS_FROM = 250_000
# From this share of non-zero entries, BLAS on the whole matrix beats the sparse product.
DENSE_FROM = 0.12
# A likelihood below this has lost digits in float32.
SMALLEST_LIKELIHOOD = 1e-28
NEGLIGIBLE_LOG = -50.0
# Equal rows are merged only if that leaves at most this share of them.
WORTH_MERGING = 0.9


class Joint(NamedTuple):
    """Each row's posterior is its density (n_rows, n_nodes) over its total (n_rows,)."""

    density: Floats
    total: Floats
    log_likelihood: float


class Block:
    """Some rows of an indicator matrix, sparse or dense, and each row's number of examinees."""

    def __init__(self, matrix: Any, weight: Floats) -> None:
        self.matrix, self.transposed = matrix, matrix.T
        self.weight = weight.astype(matrix.dtype)
        self.underflows, self.work = False, matrix.size / (1 if sparse.issparse(matrix) else 8)

    def joint(self, table: Floats) -> Joint:
        density = self.matrix @ table.astype(self.weight.dtype, copy=False)
        peak = 0.0
        if self.underflows:  # finding each row's peak is a third of the work on short tests
            peak = density.max(axis=1)
            density -= peak[:, None]
            np.maximum(density, NEGLIGIBLE_LOG, out=density)  # denormal numbers are slow
        np.exp(density, out=density)
        total = density @ np.ones(density.shape[1], density.dtype)
        if not self.underflows and total.min() < SMALLEST_LIKELIHOOD:
            self.underflows = True
            return self.joint(table)
        return Joint(density, total, float((self.weight * (np.log(total) + peak)).sum(dtype=float)))

    def expect(self, table: Floats) -> tuple[Floats, float]:
        """The expected counts, shaped like the table, and the marginal log-likelihood."""
        density, total, log_likelihood = self.joint(table)
        density *= (self.weight / total)[:, None]
        return self.transposed @ density, log_likelihood


class CompleteBlock:
    """Rows with an answer to every item, all of one cohort.

    No marks then follows from the other categories, so the products need no columns for it. The
    nodes are the rows of a density here, since NumPy is slow along short rows.
    """

    def __init__(self, marks: Ints, categories: Categories, dtype: type[np.floating]) -> None:
        n_rows, self.n_items = marks.shape
        self.item = categories.item[self.n_items :]
        if len(self.item) > self.n_items:
            marks = marks[:, self.item] == categories.marks[self.n_items :].astype(marks.dtype)
        self.matrix, self.weight = marks.astype(dtype), np.ones(n_rows, dtype)
        self.work = self.matrix.size / 4
        self.order = np.argsort(self.item, kind="stable")
        self.starts = np.searchsorted(self.item[self.order], np.arange(self.n_items))

    def expect(self, table: Floats) -> tuple[Floats, float]:
        none, some, cohort = table[: self.n_items], table[self.n_items : -1], table[-1]
        density = (some - none[self.item]).T @ self.matrix.T
        density += (none.sum(axis=0) + cohort)[:, None]
        peak = density.max(axis=0)
        density -= peak
        np.exp(np.maximum(density, NEGLIGIBLE_LOG, out=density), out=density)
        total = density.sum(axis=0)
        density *= 1 / total
        counts = np.empty(table.shape)
        counts[self.n_items : -1], counts[-1] = (density @ self.matrix).T, density @ self.weight
        others = np.add.reduceat(counts[self.n_items + self.order], self.starts)
        counts[: self.n_items] = np.maximum(counts[-1] - others, 0)
        return counts, float((np.log(total) + peak).sum(dtype=float))


def complete_blocks(
    table: Ints, categories: Categories, dtype: type[np.floating] = np.float32
) -> list[CompleteBlock]:
    n_blocks = _even(max(len(table) / COMPLETE_ROWS, 1))
    return [CompleteBlock(part, categories, dtype) for part in np.array_split(table, n_blocks)]


def _even(wanted: float) -> int:
    """An odd number of blocks would leave a core idle."""
    return 2 * math.ceil(wanted / 2) if wanted > 1 else 1


def split(matrix: sparse.csr_array, weight: Floats) -> list[Block]:
    """Blocks of equal size. They do not depend on the number of threads, so no result does."""
    n_rows, n_columns = matrix.shape
    wanted = max(n_rows / BLOCK_ROWS, matrix.nnz / BLOCK_ENTRIES)
    wanted = min(wanted, matrix.nnz / (ENTRIES_PER_COLUMN * n_columns), n_rows // 2)
    n_blocks = _even(wanted)
    edges = np.arange(n_blocks + 1) * n_rows // n_blocks
    is_dense = matrix.nnz >= DENSE_FROM * n_rows * n_columns
    blocks = []
    for first, last in pairwise(edges):
        part = matrix if n_blocks == 1 else _rows(matrix, first, last)
        blocks.append(Block(part.toarray() if is_dense else part, weight[first:last]))
    return blocks


def expect(
    blocks: Sequence[Block | CompleteBlock], table: Floats, mapper: Mapper
) -> tuple[Floats, float]:
    """Sum the blocks' counts and log-likelihoods in float64, whatever they are computed in."""
    counts, log_likelihood = np.zeros(table.shape), 0.0
    table = table.astype(blocks[0].weight.dtype, copy=False)
    run = mapper if len(blocks) > 1 and len(blocks) * blocks[0].work >= THREADS_FROM else map
    for block_counts, block_log_likelihood in run(lambda block: block.expect(table), blocks):
        counts += block_counts
        log_likelihood += block_log_likelihood
    return counts, log_likelihood


def longest_row(matrix: sparse.csr_array) -> int:
    """The most answers that anyone gave, in a matrix with cohort columns."""
    return int(np.diff(matrix.indptr).max()) - 1


def distinct_rows(matrix: sparse.csr_array) -> tuple[sparse.csr_array, Floats]:
    """Merge equal rows, and count the examinees in each. No row may be empty.

    Rows are compared by the sum of a random 64-bit key for each column: among a million
    different rows, the chance that any two collide is 3e-8.
    """
    n_rows, n_columns = matrix.shape
    column_keys = np.random.SFC64(0).random_raw(n_columns)

    def keys_of(count: int) -> Ints:
        starts = matrix.indptr[: count + 1]
        return np.add.reduceat(column_keys.take(matrix.indices[: starts[-1]]), starts[:-1])

    # If a tenth of the rows were repeats, an eighth of them would have some.
    if n_rows > BLOCK_ROWS and np.diff(np.sort(keys_of(n_rows // 8))).all():
        return matrix, np.ones(n_rows)
    keys = keys_of(n_rows)
    is_first = np.ones(n_rows, bool)
    in_order = np.sort(keys)
    is_first[1:] = in_order[1:] != in_order[:-1]
    firsts = np.flatnonzero(is_first)
    if len(firsts) >= WORTH_MERGING * n_rows:
        return matrix, np.ones(n_rows)
    return matrix[np.argsort(keys)[firsts]], np.diff(firsts, append=n_rows).astype(float)


@contextmanager
def workers(threads: int | None) -> Iterator[Mapper]:
    """A map over this many threads. BLAS gets one: its own pool is slower on such thin products."""
    threads = threads or cpu_count() or 1
    with _native_pools().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        yield pool.map if threads > 1 else map


@cache
def _native_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _rows(matrix: sparse.csr_array, first: int, last: int) -> sparse.csr_array:
    """matrix[first:last], without SciPy's check of every entry."""
    starts = matrix.indptr[first : last + 1]
    entries = slice(starts[0], starts[-1])
    parts = (matrix.data[entries], matrix.indices[entries], starts - starts[0])
    return sparse.csr_array(parts, shape=(last - first, matrix.shape[1]))
