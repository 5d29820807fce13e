"""Where a calibration starts."""

import numpy as np

from hakari.irt.data import D, Floats, Parameters
from hakari.irt.engine.design import Design
from hakari.irt.engine.state import State
from hakari.irt.priors import GENERIC_B_SD, generic_prior

FIRST_GUESSER_SHARE = 0.1
SMALLEST_FIRST_C = 0.01


def prior_centre(design: Design) -> Parameters:
    """What an item keeps if nobody has answered it."""
    penalty = design.penalty
    prior = penalty.prior or generic_prior(design.responses.n_items)
    return Parameters(prior.a, prior.b, penalty.c_centre if penalty.model == "3pl" else prior.c)


def first_state(design: Design) -> State:
    """The given start where it is usable, else the prior, or the share right if that says little.

    The share right comes last because an adaptive test makes it a half for every item.
    """
    centre, prior = prior_centre(design), design.penalty.prior
    a, b, c = centre.a, centre.b, centre.c
    is_unknown = design.answered & (prior is None or prior.b_sd >= GENERIC_B_SD)
    b = np.where(is_unknown, _difficulty_of_share(design, centre), b)
    if start := design.start:
        usable = design.answered & (start.a > 0) & np.isfinite(start.a * start.b)
        a, b = np.where(usable, start.a, a), np.where(usable, start.b, b)
        if design.penalty.model == "3pl":
            c = np.where(usable & (start.c >= SMALLEST_FIRST_C), start.c, c)
    if design.penalty.model == "1pl":
        a = np.full(len(a), np.exp(np.log(a).mean()))
    ones = np.ones(len(design.cohorts.fixed))
    share = FIRST_GUESSER_SHARE if design.guessing is not None and design.answers.any() else 0.0
    return State.of(Parameters(a, b, c), 0 * ones, ones, share * ones)


def _difficulty_of_share(design: Design, centre: Parameters) -> Floats:
    """The b at which N(0, 1) examinees would get each item right about as often as they did."""
    share = (design.right + 1) / (design.answers + 2)
    knew = np.maximum((share - centre.c) / (1 - centre.c), share / 4)
    b: Floats = -np.log(knew / (1 - knew)) * np.hypot(1, centre.a) / (D * centre.a)
    return b
