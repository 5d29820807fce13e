"""The arrays that every method takes and gives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]

D = 1.7
# A range of this many standard errors each way holds the true ability 95 times in 100.
RANGE_Z = 1.96


@dataclass(frozen=True, eq=False)
class Responses:
    """The observed cells of a persons × items matrix, in any order, each at most once.

    person, item and marks are all (n_answers,). Marks run from 0 to the item's maximum, so a
    right-or-wrong item has 0 or 1.
    """

    person: Ints
    item: Ints
    marks: Ints
    n_persons: int
    n_items: int


@dataclass(frozen=True, eq=False)
class Prior:
    """The prior of each item: normal on log a and on b. Each is (n_items,).

    c is held at its value, except in a 3PL fit, whose prior it centres if it is above 0.
    Items with the same family, if it is 0 or more, share an unknown offset on b, whose prior is
    N(0, family_sd²). Their guesses then say how they differ, and little about where they all lie.
    """

    a: Floats
    log_a_sd: Floats
    b: Floats
    b_sd: Floats
    c: Floats
    family: Ints | None = None
    family_sd: float = 0.5


@dataclass(frozen=True, eq=False)
class Cohorts:
    """Groups of examinees, each with a normal ability distribution.

    of_person is (n_persons,) and indexes fixed, which is (n_cohorts,). A fixed cohort is N(0, 1).
    The others get their own mean and SD, shrunk toward N(0, 1) with the weight of one examinee.
    """

    of_person: Ints
    fixed: Bools


def answer_columns(responses: Responses) -> Ints:
    """Each answer's column in an indicator matrix, and row in a table of log chances."""
    column = responses.marks.astype(np.int32)
    column *= responses.n_items
    column += responses.item.astype(np.int32, copy=False)
    return column


def indicator(
    responses: Responses,
    n_categories: int,
    cohorts: Cohorts | None = None,
    dtype: type[np.floating] = np.float64,
) -> sparse.csr_array:
    """The answers as a 0/1 matrix, whose product with a table of log chances is a log-likelihood.

    A row is an examinee, and column k × n_items + j stands for k marks on item j. If cohorts are
    given, a column for each follows, so that the same product adds each examinee's prior.
    """
    n_answers, n_columns = len(responses.item), n_categories * responses.n_items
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
