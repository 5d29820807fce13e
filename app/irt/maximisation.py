"""The M-step: one Newton step for all items at once, and the cohorts' moments."""

import numpy as np

from app.irt.data import Bools, Floats
from app.irt.penalty import Penalty
from app.irt.state import State

# Newton's step is trusted this far in an item's slope and intercept, or half their size if more.
LONGEST_STEP = 1.0
NARROWEST_COHORT = 0.25

# A class of guessers must explain about this many examinees to exist at all. That sends an
# honest cohort's share to 0, where plain likelihood leaves it at a few per cent by chance.
GUESSER_COST = 2.0
SMALL_SHARE = 0.01


def item_derivatives(
    state: State, nodes: Floats, counts: Floats, penalty: Penalty
) -> tuple[Floats, Floats]:
    """The gradient (k, n_items) and Fisher information (k, k, n_items) of the expected log
    posterior in slope, intercept and, for the 3PL, c. counts is as the E-step gives it.
    """
    n_items, size = len(state.slope), 3 if penalty.model == "3pl" else 2
    right = counts[n_items : 2 * n_items, : len(nodes)]
    seen = right + counts[:n_items, : len(nodes)]
    powers = nodes ** np.array([[2], [1], [0]])
    knows = 1 / (1 + np.exp(np.minimum(-state.logits(nodes), 200)))
    gradient, information = np.empty((size, n_items)), np.empty((size, size, n_items))
    if state.c.any():
        c = state.c[:, None]
        chance = c + (1 - c) * knows
        surprise, spread = (right - seen * chance) / chance, seen * (1 - chance) / chance
        residual, weight = surprise * knows, spread * knows**2
        if size == 3:
            gradient[2] = surprise.sum(axis=1) / (1 - state.c)
            information[2, 2] = spread.sum(axis=1) / (1 - state.c) ** 2
            information[2, :2] = powers[1:] @ (spread * knows).T / (1 - state.c)
            information[:2, 2] = information[2, :2]
    else:
        expected = seen * knows
        residual, weight = right - expected, expected * (1 - knows)
    gradient[:2] = powers[1:] @ residual.T
    moments = powers @ weight.T
    information[0, :2], information[1, :2] = moments[:2], moments[1:]
    penalty.add_derivatives(state.items, gradient, information)
    return gradient, information


def item_step(state: State, gradient: Floats, information: Floats, penalty: Penalty) -> Floats:
    """Newton's step, shortened item by item to stay in range, shaped like the gradient."""
    step = _solve(gradient, information, shared_slope=penalty.model == "1pl")
    room = np.maximum(LONGEST_STEP, 0.5 * np.abs(state.items[: len(step)]))
    if penalty.prior:
        room[0] = np.where(step[0] < 0, 0.5 * state.slope, room[0])
    if len(step) == 3:
        room[2] = np.where(step[2] < 0, 0.7 * state.c, 0.2 * (1 - state.c))
    overshoot = np.maximum((np.abs(step) / room).max(axis=0), 1)
    shortened: Floats = step / overshoot
    if penalty.model == "1pl":
        shortened[0] = step[0] / overshoot.max()
    return shortened


def _solve(gradient: Floats, information: Floats, *, shared_slope: bool) -> Floats:
    """Eliminate the last parameter until only the slope is left, which the items may share."""
    if len(gradient) == 1:
        if shared_slope:
            return np.full_like(gradient, gradient.sum() / information.sum())
        slope_step: Floats = gradient / information[0]
        return slope_step
    pivot, last = information[-1, -1], information[-1, :-1]
    ratio = last / pivot
    rest = _solve(
        gradient[:-1] - ratio * gradient[-1],
        information[:-1, :-1] - ratio[:, None] * last,
        shared_slope=shared_slope,
    )
    return np.concatenate([rest, [gradient[-1] / pivot - (ratio * rest).sum(axis=0)]])


def cohort_moments(state: State, nodes: Floats, mass: Floats, fixed: Bools) -> Floats:
    """New means and SDs, (2, n_cohorts), from the honest examinees' mass (n_cohorts, n_nodes)."""
    size = mass.sum(axis=1)
    # Only the departure from the nodes' own moments counts. Their small error would otherwise
    # push the scale the same way once for every examinee.
    surplus = mass - size[:, None] * np.exp(state.log_weights(nodes))
    mean = (size * state.mean + surplus @ nodes) / (size + 1)
    square = (size * (state.mean**2 + state.sd**2) + surplus @ nodes**2 + 1) / (size + 1)
    sd = np.sqrt(np.maximum(square - mean**2, NARROWEST_COHORT**2))
    return np.where(fixed, [[0.0], [1.0]], [mean, sd])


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
