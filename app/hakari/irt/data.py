"""The arrays that every method takes and gives."""

from dataclasses import dataclass
from functools import cached_property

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

    @cached_property
    def table(self) -> Ints | None:
        """The marks as (n_persons, n_items), if every cell is there and they go row by row."""
        shape = self.n_persons, self.n_items
        if not len(self.marks) or len(self.marks) != shape[0] * shape[1]:
            return None
        rows, columns = (np.arange(size, dtype=np.int32) for size in shape)
        in_order = (self.item.reshape(shape) == columns).all()
        in_order &= (self.person.reshape(shape) == rows[:, None]).all()
        return self.marks.reshape(shape) if in_order else None


@dataclass(frozen=True, eq=False)
class Prior:
    """The prior of each item: normal on log a and on b. Each is (n_items,).

    c is held at its value, except in a 3PL fit, whose prior it centres if it is above 0.
    Items with the same family, if it is 0 or more, share an unknown offset on b, whose prior is
    N(0, family_sd²). Their guesses then say how they differ, and little about where they all lie.
    offsets, as in Parameters, centre the steps about b, and so give each item's number of marks.
    """

    a: Floats
    log_a_sd: Floats
    b: Floats
    b_sd: Floats
    c: Floats
    family: Ints | None = None
    family_sd: float = 0.5
    offsets: Floats | None = None


@dataclass(frozen=True, eq=False)
class Cohorts:
    """Groups of examinees, each with a normal ability distribution.

    of_person is (n_persons,) and indexes fixed, which is (n_cohorts,). A fixed cohort is N(0, 1).
    The others get their own mean and SD, shrunk toward N(0, 1) with the weight of one examinee.
    """

    of_person: Ints
    fixed: Bools


class Categories:
    """Every number of marks of every item, in order of marks and then of item.

    These are the rows of a table of log chances, and the columns of an indicator matrix, so an
    item with many marks adds only its own. item and marks are (n_categories,), and row[k, j] is
    the place of k marks on item j.
    """

    def __init__(self, max_marks: Ints) -> None:
        exists = np.arange(max_marks.max(initial=1) + 1)[:, None] <= max_marks
        self.marks, self.item = exists.nonzero()
        self.row = exists.cumsum(dtype=np.int32).reshape(exists.shape) - 1

    def __len__(self) -> int:
        return len(self.item)

    def of(self, responses: Responses) -> Ints:
        """Each answer's category."""
        cell = responses.marks.astype(np.int32)
        cell *= responses.n_items
        cell += responses.item.astype(np.int32, copy=False)
        return cell if len(self) == self.row.size else self.row.take(cell)

    def counts(self, responses: Responses) -> Ints:
        """The answers in each category."""
        if (table := responses.table) is None:
            return np.bincount(self.of(responses), minlength=len(self))
        above = [(table == k).sum(axis=0, dtype=np.int32) for k in range(1, len(self.row))]
        return np.array([len(table) - sum(above), *above])[self.marks, self.item]


def count_marks(offsets: Floats | None, shape: int | tuple[int, ...]) -> Ints:
    """Each item's most marks, from the offsets of its steps."""
    return np.ones(shape, int) if offsets is None else np.isfinite(offsets).sum(axis=-1)


def indicator(
    responses: Responses,
    categories: Categories,
    cohorts: Cohorts | None = None,
    dtype: type[np.floating] = np.float64,
) -> sparse.csr_array:
    """The answers as a 0/1 matrix, whose product with a table of log chances is a log-likelihood.

    A row is an examinee, and a column a category. If cohorts are given, a column for each
    follows, so that the same product adds each examinee's prior.
    """
    n_answers, n_columns = len(responses.item), len(categories)
    row, column = np.empty((2, n_answers + (responses.n_persons if cohorts else 0)), np.int32)
    row[:n_answers], column[:n_answers] = responses.person, categories.of(responses)
    if cohorts:
        row[n_answers:], column[n_answers:] = np.arange(responses.n_persons), cohorts.of_person
        column[n_answers:] += n_columns
        n_columns += len(cohorts.fixed)
    ones = np.ones(len(row), dtype)
    cells = sparse.coo_array((ones, (row, column)), shape=(responses.n_persons, n_columns))
    cells.has_canonical_format = True  # no cell comes twice, so SciPy need not sort to find out
    return cells.tocsr()
