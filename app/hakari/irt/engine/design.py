"""What one calibration is given, in the form that its estimators share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hakari.irt.data import Bools, Cohorts, Floats, Ints, Parameters, Responses
from hakari.irt.engine.expectation import Mapper
from hakari.irt.engine.penalty import Penalty
from hakari.irt.patterns import answer_columns

# Even a typed answer is sometimes hit blindly, and a guesser's slip must not be impossible.
RAREST_GUESS = 1e-3


@dataclass(frozen=True)
class Accuracy:
    """How finely a fit is carried out.

    The nodes reach this many SDs from each cohort's mean, and are at most spacing posterior SDs
    and widest apart. The fit ends when no parameter is expected to move by more than tolerance.
    """

    reach: float
    spacing: float
    widest: float
    tolerance: float


EVERYDAY = Accuracy(reach=4.4, spacing=1.6, widest=0.7, tolerance=1e-3)
# Plain maximum likelihood is what gets compared with other programs, to the last digit.
EXACTING = Accuracy(reach=6.0, spacing=1.2, widest=0.22, tolerance=1e-4)


@dataclass(frozen=True, eq=False)
class Design:
    """answers is each item's number of them, and right its right ones, both (n_items,).

    holds_shares keeps the guessers' shares as they start.
    """

    responses: Responses
    answers: Ints
    right: Ints
    penalty: Penalty
    cohorts: Cohorts
    guessing: Floats | None
    mapper: Mapper
    start: Parameters | None
    holds_shares: bool = False

    @cached_property
    def answered(self) -> Bools:
        return self.answers > 0

    @cached_property
    def fits_cohorts(self) -> bool:
        return self.guessing is not None or not self.cohorts.fixed.all()

    @property
    def accuracy(self) -> Accuracy:
        return EVERYDAY if self.penalty.prior else EXACTING


def make_design(
    responses: Responses,
    penalty: Penalty,
    cohorts: Cohorts | None = None,
    guessing: Floats | None = None,
    mapper: Mapper = map,
    start: Parameters | None = None,
) -> Design:
    """Without cohorts, everyone is in one that is N(0, 1)."""
    counts = np.bincount(answer_columns(responses), minlength=2 * responses.n_items)
    wrong, right = counts.reshape(2, -1)
    return Design(
        responses=responses,
        answers=wrong + right,
        right=right,
        penalty=penalty,
        cohorts=cohorts or Cohorts(np.zeros(responses.n_persons, np.int8), np.ones(1, bool)),
        guessing=None if guessing is None else guessing.clip(RAREST_GUESS, 1 - RAREST_GUESS),
        mapper=mapper,
        start=start,
    )
