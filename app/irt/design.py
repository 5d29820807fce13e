"""What one calibration is given, in the form that its estimators share."""

from dataclasses import dataclass

import numpy as np

from app.irt.data import Cohorts, Floats, Ints, Responses
from app.irt.expectation import Mapper
from app.irt.penalty import Penalty
from app.irt.quadrature import EVERYDAY, EXACTING, Accuracy

# Even a typed answer is sometimes hit blindly, and a guesser's slip must not be impossible.
RAREST_GUESS = 1e-3


@dataclass(frozen=True, eq=False)
class Design:
    """answers is each item's number of them, (n_items,)."""

    responses: Responses
    answers: Ints
    penalty: Penalty
    cohorts: Cohorts
    guessing: Floats | None
    mapper: Mapper

    @property
    def accuracy(self) -> Accuracy:
        return EVERYDAY if self.penalty.prior else EXACTING


def make_design(
    responses: Responses,
    penalty: Penalty,
    cohorts: Cohorts | None,
    guessing: Floats | None,
    mapper: Mapper,
) -> Design:
    """Without cohorts, everyone is in one that is N(0, 1)."""
    return Design(
        responses=responses,
        answers=np.bincount(responses.item, minlength=responses.n_items),
        penalty=penalty,
        cohorts=cohorts or Cohorts(np.zeros(responses.n_persons, np.int8), np.ones(1, bool)),
        guessing=None if guessing is None else guessing.clip(RAREST_GUESS, 1 - RAREST_GUESS),
        mapper=mapper,
    )
