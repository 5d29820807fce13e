"""The nodes on which a calibration sums over ability: as few as the posteriors allow.

On evenly spaced nodes h apart, the sum over a normal posterior of SD σ errs by about
2 exp(−2π²σ²/h²), in either direction. Five answers need a dozen nodes, and 200 need a hundred.
"""

from dataclasses import dataclass

import numpy as np

from app.irt.data import Floats, Ints
from app.irt.state import State

MOST_NODES = 241
# The information of one answer at the best-measured ability, over the squared slope.
INFORMATION_PER_ANSWER = 0.2
# New nodes are this much closer than needed, so that they need not change at every step.
HEADROOM = 1.1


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


EVERYDAY = Accuracy(reach=4.2, spacing=1.6, widest=0.8, tolerance=1e-3)
# Plain maximum likelihood is what gets compared with other programs, to the last digit.
EXACTING = Accuracy(reach=5.9, spacing=1.2, widest=0.22, tolerance=1e-4)


def choose_nodes(
    state: State, answers: Ints, longest: int, accuracy: Accuracy, present: Floats
) -> Floats:
    """The present nodes if they still serve, or else new ones, no coarser and no narrower.

    answers is each item's number of them; longest is the most that one examinee gave.
    """
    steepness = answers @ state.slope**2 / max(answers.sum(), 1)
    information = INFORMATION_PER_ANSWER * longest * steepness
    spacing = min(accuracy.spacing / (information + state.sd.min() ** -2) ** 0.5, accuracy.widest)
    reach = accuracy.reach * state.sd
    low, high = (state.mean - reach).min(), (state.mean + reach).max()
    if len(present):
        gap = present[1] - present[0]
        is_fine = gap <= spacing or len(present) == MOST_NODES
        if is_fine and present[0] - gap <= low and high <= present[-1] + gap:
            return present
        low, high = min(low, present[0]), max(high, present[-1])
        spacing = min(spacing, gap * HEADROOM)
    return np.linspace(low, high, min(int(HEADROOM * (high - low) / spacing) + 2, MOST_NODES))
