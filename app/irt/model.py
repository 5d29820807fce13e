"""The item response curves. Each function takes θ as (n_theta,) and gives a row an item."""

import numpy as np
from scipy.special import expit

from app.irt.data import D, Floats, Parameters


def probability(parameters: Parameters, theta: Floats) -> Floats:
    """The chance of a right answer, (n_items, n_theta)."""
    c = parameters.c[:, None]
    chance: Floats = c + (1 - c) * expit(_logits(parameters, theta))
    return chance


def information(parameters: Parameters, theta: Floats) -> Floats:
    """Fisher information about θ, (n_items, n_theta)."""
    logits = _logits(parameters, theta)
    c = parameters.c[:, None]
    knows = expit(logits)
    right = c + (1 - c) * knows
    earned = np.divide((1 - c) * knows, right, out=np.ones_like(right), where=right > 0)
    result: Floats = (D * parameters.a[:, None]) ** 2 * knows * expit(-logits) * earned
    return result


def log_curves(parameters: Parameters, theta: Floats) -> Floats:
    """The log chance of a wrong and of a right answer, (n_items, 2, n_theta)."""
    return np.stack(log_chances(_logits(parameters, theta), parameters.c[:, None]), axis=1)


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


def _logits(parameters: Parameters, theta: Floats) -> Floats:
    return D * parameters.a[:, None] * (theta - parameters.b[:, None])
