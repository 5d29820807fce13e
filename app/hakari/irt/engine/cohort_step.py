"""The M-step for each cohort's ability distribution and its share of guessers."""

import numpy as np

from hakari.irt.data import Floats
from hakari.irt.engine.state import State

# Examinees who all answer alike, or who each get all right or all wrong, would take an SD to 0
# or to infinity.
NARROWEST_COHORT, WIDEST_COHORT = 0.25, 4.0

# A class of guessers must explain about this many examinees to exist at all. That sends an
# honest cohort's share to 0, where plain likelihood leaves it at a few per cent by chance.
GUESSER_COST = 2.0
SMALL_SHARE = 0.01


def cohort_moments(state: State, nodes: Floats, mass: Floats) -> Floats:
    """New means and SDs, (2, n_cohorts), from the honest examinees' mass (n_cohorts, n_nodes)."""
    size = mass.sum(axis=1)
    # Only the departure from the nodes' own moments counts. Their small error would otherwise
    # push the scale the same way once for every examinee.
    surplus = mass - size[:, None] * np.exp(state.log_weights(nodes))
    mean = (size * state.mean + surplus @ nodes) / (size + 1)
    square = (size * (state.mean**2 + state.sd**2) + surplus @ nodes**2 + 1) / (size + 1)
    sd = np.sqrt((square - mean**2).clip(NARROWEST_COHORT**2, WIDEST_COHORT**2))
    return np.stack([mean, sd])


def guesser_shares(state: State, mass: Floats) -> Floats:
    """New shares, from each cohort's mass at every node, of which the last is the guessers'."""
    against = GUESSER_COST * (1 - state.share) / (state.share + SMALL_SHARE)
    shares: Floats = mass[:, -1] / (mass.sum(axis=1) + against + 1)
    return shares


def cohort_log_prior(state: State) -> float:
    """What the two updates above maximise beside the likelihood."""
    ability = np.log(state.sd) + (1 + state.mean**2) / (2 * state.sd**2)
    guessers = GUESSER_COST * np.log1p(state.share / SMALL_SHARE) - np.log1p(-state.share)
    return -float((ability + guessers).sum())
