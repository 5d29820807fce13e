from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hakari.irt.data import Categories, Cohorts, Responses, indicator
from hakari.irt.estimation.expectation import complete_blocks, distinct_rows, expect, longest_row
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


@pytest.mark.parametrize("max_marks", [[1] * 6, [1, 3, 2, 1, 4, 2]])
def test_a_complete_table_gives_the_counts_of_its_indicator_matrix(max_marks):
    rng, categories = np.random.default_rng(0), Categories(np.array(max_marks))
    marks = rng.integers(np.add(max_marks, 1), size=(3000, 6), dtype=np.int8)
    row, column = np.indices(marks.shape).reshape(2, -1)
    responses = Responses(row, column, marks.ravel(), *marks.shape)
    assert_array_equal(responses.table, marks)
    assert replace(responses, item=column[::-1]).table is None
    assert_array_equal(categories.counts(responses), np.bincount(categories.of(responses)))

    table = -3 * rng.random((len(categories) + 1, 9))
    matrix = indicator(responses, categories, Cohorts(np.zeros(3000, int), np.ones(1, bool)))
    joint = np.exp(matrix @ table)
    counts, log_likelihood = expect(complete_blocks(marks, categories), table, map)
    assert_allclose(counts, matrix.T @ (joint / joint.sum(axis=1, keepdims=True)), rtol=1e-4)
    assert log_likelihood == pytest.approx(np.log(joint.sum(axis=1)).sum())
