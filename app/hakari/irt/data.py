"""The arrays that every method takes and gives."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]

D = 1.7
# A range of this many standard errors each way holds the true ability 95 times in 100.
RANGE_Z = 1.96


@dataclass(frozen=True, eq=False)
class Responses:
    """The observed cells of a persons × items matrix, in any order, each at most once.

    person, item and correct (0 or 1) are all (n_answers,).
    """

    person: Ints
    item: Ints
    correct: Ints
    n_persons: int
    n_items: int


@dataclass(frozen=True, eq=False)
class Parameters:
    """P = c + (1 − c) / (1 + exp(−1.7 a (θ − b))). Each is (n_items,)."""

    a: Floats
    b: Floats
    c: Floats

    def __getitem__(self, index: Any) -> "Parameters":
        """All three, indexed as an array is."""
        return Parameters(self.a[index], self.b[index], self.c[index])


@dataclass(frozen=True, eq=False)
class Prior:
    """What each item came with: normal on log a and on b. Each is (n_items,).

    c is held at its value, except in a 3PL fit, whose prior it centres if it is above 0.
    """

    a: Floats
    log_a_sd: Floats
    b: Floats
    b_sd: Floats
    c: Floats


@dataclass(frozen=True, eq=False)
class Cohorts:
    """Groups of examinees, each with a normal ability distribution.

    of_person is (n_persons,) and indexes fixed, which is (n_cohorts,). A fixed cohort is N(0, 1).
    The others get their own mean and SD, shrunk toward N(0, 1) with the weight of one examinee.
    """

    of_person: Ints
    fixed: Bools
