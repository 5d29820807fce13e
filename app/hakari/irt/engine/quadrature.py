"""The nodes on which a calibration sums over ability: as few as the posteriors allow.

On evenly spaced nodes h apart, the sum over a normal posterior of SD σ errs by about
2 exp(−2π²σ²/h²), in either direction. Five answers need 16 nodes, and 300 need about 80.
"""

import math

import numpy as np

from hakari.irt.data import Floats
from hakari.irt.engine.design import Design
from hakari.irt.engine.state import State

NO_NODES = np.empty(0)
MOST_NODES = 240
# The information of one answer at the best-measured ability, over the squared slope.
INFORMATION_PER_ANSWER = 0.2
# An item that is steep beside the spacing would settle between two nodes, and grow steeper.
LOGITS_BETWEEN_NODES = 2.5
# New nodes are this much closer than needed, so that they need not change at every step.
HEADROOM = 1.1


def choose_nodes(design: Design, state: State, longest: int, present: Floats = NO_NODES) -> Floats:
    """The present nodes if they still serve, or else new ones, no coarser and no narrower.

    longest is the most answers that one examinee gave.
    """
    accuracy, squares = design.accuracy, state.slope**2 * design.answered
    steepness = design.answers @ squares / max(len(design.responses.item), 1)
    precision = INFORMATION_PER_ANSWER * longest * steepness + state.sd.min() ** -2
    spacing = min(
        accuracy.spacing / math.sqrt(precision),
        accuracy.widest,
        LOGITS_BETWEEN_NODES / math.sqrt(max(squares.max(), 1)),
    )
    reach = accuracy.reach * state.sd
    low, high = (state.mean - reach).min(), (state.mean + reach).max()
    if len(present):
        gap = present[1] - present[0]
        is_fine = gap <= spacing or len(present) >= MOST_NODES - 1
        if is_fine and present[0] - gap <= low and high <= present[-1] + gap:
            return present
        low, high = min(low, present[0]), max(high, present[-1])
        spacing = min(spacing, gap * HEADROOM)
    # The sparse product takes four columns at a time, and a part of four costs more than a whole.
    guessers = int(design.guessing is not None)
    columns = 4 * math.ceil((HEADROOM * (high - low) / spacing + 1 + guessers) / 4)
    return np.linspace(low, high, min(columns, MOST_NODES) - guessers)
