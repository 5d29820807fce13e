"""Answers as indicator matrices, whose product with a table of log chances is a log-likelihood.

A row is an examinee. With J items, column j marks a wrong answer to item j and column J + j a
right one. Column 2J + g marks a member of cohort g, so one product also adds each examinee's own
ability distribution, however many cohorts there are.
"""

import numpy as np
from scipy import sparse

from hakari.irt.data import Cohorts, Floats, Ints, Responses

# Equal rows are merged only if that leaves at most this share of them.
WORTH_MERGING = 0.9


def answer_columns(responses: Responses) -> Ints:
    """The column of each answer, (n_answers,)."""
    column = responses.correct.astype(np.int32)
    column *= responses.n_items
    column += responses.item.astype(np.int32, copy=False)
    return column


def indicator(
    responses: Responses, cohorts: Cohorts | None = None, dtype: type[np.floating] = np.float64
) -> sparse.csr_array:
    """(n_persons, 2 n_items + n_cohorts), with no cohort columns unless cohorts are given."""
    n_answers, n_columns = len(responses.item), 2 * responses.n_items
    row, column = np.empty((2, n_answers + (responses.n_persons if cohorts else 0)), np.int32)
    row[:n_answers], column[:n_answers] = responses.person, answer_columns(responses)
    if cohorts:
        row[n_answers:], column[n_answers:] = np.arange(responses.n_persons), cohorts.of_person
        column[n_answers:] += n_columns
        n_columns += len(cohorts.fixed)
    ones = np.ones(len(row), dtype)
    cells = sparse.coo_array((ones, (row, column)), shape=(responses.n_persons, n_columns))
    cells.has_canonical_format = True  # no cell comes twice, so SciPy need not sort to find out
    return cells.tocsr()


def longest_row(matrix: sparse.csr_array) -> int:
    """The most answers that anyone gave, in a matrix with cohort columns."""
    return int(np.diff(matrix.indptr).max()) - 1


def distinct_rows(matrix: sparse.csr_array) -> tuple[sparse.csr_array, Floats]:
    """Merge equal rows, and count the examinees behind each. No row may be empty.

    Rows are compared by the sum of a random 64-bit key for each column: among a million
    different rows, the chance that any two collide is 3e-8.
    """
    n_rows, n_columns = matrix.shape
    column_keys = np.random.SFC64(0).random_raw(n_columns)
    keys = np.add.reduceat(column_keys.take(matrix.indices), matrix.indptr[:-1])
    is_first = np.ones(n_rows, bool)
    in_order = np.sort(keys)
    is_first[1:] = in_order[1:] != in_order[:-1]
    firsts = np.flatnonzero(is_first)
    if len(firsts) >= WORTH_MERGING * n_rows:
        return matrix, np.ones(n_rows)
    return matrix[np.argsort(keys)[firsts]], np.diff(firsts, append=n_rows).astype(float)
