"""The M-step: one Newton step for all items at once, the cohorts, and the scale."""

import numpy as np

from hakari.irt.data import Bools, Floats
from hakari.irt.engine.cohort_step import (
    NARROWEST_COHORT,
    SMALL_SHARE,
    WIDEST_COHORT,
    cohort_moments,
    guesser_shares,
)
from hakari.irt.engine.design import Design
from hakari.irt.engine.penalty import Penalty
from hakari.irt.engine.state import State
from hakari.irt.model import log_chances

# Newton's step is trusted this far in an item's slope and intercept, or half their size if more.
LONGEST_STEP = 1.0
# A step this short is taken without a look at where it lands.
SURE_STEP = 0.02
MOST_SHORTENINGS = 6
LONGEST_SCALE_STEP = 0.25


def maximise(design: Design, state: State, nodes: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """The step from state, and the information on each entry, both laid out like its vector."""
    step, weight, gradient = (state.at(part) for part in np.zeros((3, len(state.vector))))
    item_gradient, information = item_derivatives(state, nodes, counts, design.penalty)
    size = len(item_gradient)
    step.items[:size] = _item_step(state, item_gradient, information, design.penalty)
    if design.penalty.prior is None or size == 3:
        step.items *= _safe_fractions(state.items, step.items, nodes, counts, design.penalty)
    weight.items[:size], gradient.items[:size] = information.diagonal().T, item_gradient

    mass = counts[2 * len(state.slope) :]
    sizes, free = mass[:, : len(nodes)].sum(axis=1), ~design.cohorts.fixed
    if design.fits_cohorts:
        mean, sd = cohort_moments(state, nodes, mass[:, : len(nodes)])
        step.cohorts[:2] = ([mean, sd] - state.cohorts[:2]) * free
        weight.cohorts[:2] = [[1], [2]] * ((sizes + 1) / state.sd**2)
        free &= (sd > NARROWEST_COHORT) & (sd < WIDEST_COHORT)
        spread = (sd**2 + step.mean**2 - state.sd**2) / (2 * state.sd)
        gradient.cohorts[:2] = weight.cohorts[:2] * [step.mean, spread] * free
    if design.guessing is not None and not design.holds_shares:
        step.share[:] = guesser_shares(state, mass) - state.share
        weight.share[:] = mass.sum(axis=1) / (state.share * (1 - state.share) + SMALL_SHARE)
    step.vector += _scale_step(design, state, gradient, sizes, free)
    return step.vector, weight.vector


def _scale_step(
    design: Design, state: State, gradient: State, sizes: Floats, free: Bools
) -> Floats:
    """A shift and a stretch of the whole scale, as in parameter expansion (Liu et al., 1998).

    Plain EM is slowest in these two directions, because it holds the abilities while the items
    move. Only the priors and the cohorts that are not free resist them, which gives Newton's step.
    """
    moved = design.answered | (design.penalty.model == "1pl")
    directions = np.zeros((2, len(state.vector)))
    shift, stretch = state.at(directions[0]), state.at(directions[1])
    shift.intercept[:] = stretch.slope[:] = state.slope * moved
    if design.fits_cohorts:
        shift.mean[:] = -1.0 * free
        stretch.cohorts[:2] = -state.cohorts[:2] * free
    held = sizes * ~free + 1
    cohorts = [held @ state.sd**-2, held @ (2 + (state.mean / state.sd) ** 2)]
    lengths = directions @ gradient.vector
    lengths /= design.penalty.scale_information(state.items, moved) + cohorts
    step: Floats = lengths / max(np.abs(lengths).max() / LONGEST_SCALE_STEP, 1) @ directions
    return step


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


def _item_step(state: State, gradient: Floats, information: Floats, penalty: Penalty) -> Floats:
    """Newton's step, shortened item by item to stay in range, shaped like the gradient."""
    step = _solve(gradient, information, shared_slope=penalty.model == "1pl")
    room = np.maximum(LONGEST_STEP, 0.5 * np.abs(state.items[: len(step)]))
    if penalty.prior:
        room[0] = np.where(step[0] < 0, 0.5 * state.slope, room[0])
    if len(step) == 3:
        room[2] = np.where(step[2] < 0, 0.7 * state.c, 0.2 * (1 - state.c))
    overshoot = (np.abs(step) / room).max(axis=None if penalty.model == "1pl" else 0)
    shortened: Floats = step / np.maximum(overshoot, 1)
    return shortened


def _safe_fractions(
    items: Floats, step: Floats, nodes: Floats, counts: Floats, penalty: Penalty
) -> Floats:
    """Shorten each long step that overshoots. Where the likelihood is nearly flat, as it can be
    with no prior or with a free c, Newton's method would otherwise swing to and fro for ever.
    """
    fraction = np.ones(items.shape[1])
    doubtful = np.flatnonzero(np.abs(step).max(axis=0) > SURE_STEP)
    if penalty.model == "1pl" or not len(doubtful):
        return fraction
    answers = counts[: 2 * len(fraction), : len(nodes)].reshape(2, len(fraction), -1)

    def heights(trial: Floats) -> Floats:
        fit = item_log_likelihood(trial[:, doubtful], nodes, answers[:, doubtful])
        return fit + penalty.log_density(trial)[doubtful]

    before = heights(items)
    for _ in range(MOST_SHORTENINGS):
        is_worse = heights(items + fraction * step) < before
        doubtful, before = doubtful[is_worse], before[is_worse]
        if not len(doubtful):
            break
        fraction[doubtful] /= 3
    return fraction


def item_log_likelihood(items: Floats, nodes: Floats, answers: Floats) -> Floats:
    """Of the wrong and right answers at each node, (2, n_items, n_nodes), item by item."""
    slope, intercept, c = items[:, :, None]
    wrong, right = log_chances(slope * nodes + intercept, c)
    result: Floats = np.vecdot(answers[0], wrong) + np.vecdot(answers[1], right)
    return result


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
