import numpy as np
from numpy.testing import assert_array_equal

from hakari.irt.data import Categories, Cohorts, indicator
from hakari.irt.estimation.expectation import distinct_rows, longest_row
from tests.support.naive_irt import from_table, simulated


def test_columns_are_wrong_answers_then_right_ones_then_cohorts():
    cohorts = Cohorts(np.array([1, 0, 0]), np.zeros(2, bool))
    matrix = indicator(
        from_table([[1, 0], [None, None], [None, 1]]), Categories(np.ones(2, int)), cohorts
    )
    expected = [[0, 1, 1, 0, 0, 1], [0, 0, 0, 0, 1, 0], [0, 0, 0, 1, 1, 0]]
    assert_array_equal(matrix.toarray(), expected)
    assert longest_row(matrix) == 2


def test_equal_rows_are_merged_whatever_the_order_of_their_answers():
    _, responses = simulated(2000, 6, 3)
    matrix = indicator(
        responses,
        Categories(np.ones(responses.n_items, int)),
        Cohorts(np.arange(2000) % 2, np.zeros(2, bool)),
    )
    rows, counts = np.unique(matrix.toarray(), axis=0, return_counts=True)
    merged, weight = distinct_rows(matrix)
    order = np.lexsort(merged.toarray().T[::-1])
    assert_array_equal(merged.toarray()[order], rows)
    assert_array_equal(weight[order], counts)
