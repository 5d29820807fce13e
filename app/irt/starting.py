"""Where a calibration starts."""

import numpy as np

from app.irt.data import Parameters
from app.irt.design import Design
from app.irt.priors import generic_prior
from app.irt.state import State

FIRST_GUESSER_SHARE = 0.1
SMALLEST_FIRST_C = 0.01


def prior_centre(design: Design) -> Parameters:
    """What an item keeps if nobody has answered it."""
    penalty = design.penalty
    prior = penalty.prior or generic_prior(design.responses.n_items)
    return Parameters(prior.a, prior.b, penalty.c_centre if penalty.model == "3pl" else prior.c)


def first_state(design: Design, start: Parameters | None) -> State:
    """start where it is usable, and else the prior."""
    centre = prior_centre(design)
    a, b, c = centre.a, centre.b, centre.c
    if start:
        usable = (design.answers > 0) & (start.a > 0) & np.isfinite(start.a * start.b)
        a, b = np.where(usable, start.a, a), np.where(usable, start.b, b)
        if design.penalty.model == "3pl":
            c = np.where(usable & (start.c >= SMALLEST_FIRST_C), start.c, c)
    if design.penalty.model == "1pl":
        a = np.full(len(a), np.exp(np.log(a).mean()))
    ones = np.ones(len(design.cohorts.fixed))
    share = 0.0 if design.guessing is None or not design.answers.any() else FIRST_GUESSER_SHARE
    return State.of(Parameters(a, b, c), 0 * ones, ones, share * ones)
