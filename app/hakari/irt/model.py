"""The item response curves.

Parameters and θ broadcast against each other, entry by entry. For a table with a row an item and a
column an ability, pass parameters[:, None].
"""

import numpy as np
from scipy.special import expit

from hakari.irt.data import D, Floats, Parameters

# Further out, the odds or their square would overflow or vanish.
_FARTHEST_LOGIT = 200.0


def probability(parameters: Parameters, theta: Floats | float) -> Floats:
    """The chance of a right answer."""
    chance: Floats = parameters.c + (1 - parameters.c) * expit(_logits(parameters, theta))
    return chance


def information(parameters: Parameters, theta: Floats | float) -> Floats:
    """Fisher information about θ."""
    odds = np.exp(_logits(parameters, theta).clip(-_FARTHEST_LOGIT, _FARTHEST_LOGIT))
    steepness = D * parameters.a * odds / (1 + odds)
    result: Floats = steepness**2 * (1 - parameters.c) / (parameters.c + odds)
    return result


def log_curves(parameters: Parameters, theta: Floats) -> Floats:
    """The log chance of a wrong and of a right answer at each θ, (n_items, 2, n_theta)."""
    column = parameters[:, None]
    return np.stack(log_chances(_logits(column, theta), column.c), axis=1)


def log_chances(logits: Floats, c: Floats) -> tuple[Floats, Floats]:
    """The log chance of a wrong and of a right answer at each logit; c broadcasts against them."""
    # Several times as fast as scipy.special.log_expit, which is not vectorised.
    right = np.minimum(logits, 0) - np.log1p(np.exp(-np.abs(logits)))
    wrong = right - logits
    if c.any():
        with np.errstate(divide="ignore"):
            right = np.logaddexp(right, wrong + np.log(c))
        wrong += np.log1p(-c)
    return wrong, right


def _logits(parameters: Parameters, theta: Floats | float) -> Floats:
    return D * parameters.a * (theta - parameters.b)
