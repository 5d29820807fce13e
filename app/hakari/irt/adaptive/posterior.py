"""What needs the whole posterior: the precise rule, and how sure a pass or a fail is.

The rule is minimum expected posterior variance (van der Linden, 1998). With a pass mark, the
variance is that of "θ is above the mark", and not of θ.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from hakari.irt.adaptive.pool import Pool
from hakari.irt.data import Floats
from hakari.irt.scoring import NODES, Ability

# Nodes whose log weight is this far below the peak are left out.
_NEGLIGIBLE = 9.0
_TINY = 1e-6
_SPACING = float(NODES[1] - NODES[0])


def target_at_nodes(pass_theta: float | None) -> Floats:
    """What the test is to find out, (n_nodes,). The node at the mark is split in proportion."""
    if pass_theta is None:
        return NODES
    above: Floats = np.clip((NODES - pass_theta) / _SPACING + 0.5, 0, 1)
    return above


def variance_removed(pool: Pool, log_posterior: Floats, target: Floats) -> Floats:
    """(n_items,): the variance, over an item's possible marks, of the target's posterior mean."""
    log_weights = log_posterior - log_posterior.max()
    held = (log_weights > -_NEGLIGIBLE).nonzero()[0]
    nodes = slice(held[0], held[-1] + 1)
    weights, target = np.exp(log_weights[nodes]), target[nodes]
    weights /= weights.sum()
    moments = np.array([weights, weights * (target - weights @ target)], np.float32)
    chance, shift = moments @ _chances(pool)[nodes]

    def by_item(values: Floats) -> Floats:
        if len(values) == pool.n_items:
            return values
        return np.asarray(np.bincount(pool.parameters.categories.item[pool.n_items :], values))

    # The chances add up to 1 and the shifts to 0, which gives both for no marks.
    of_none = by_item(shift) ** 2 / np.maximum(1 - by_item(chance), _TINY)
    removed: Floats = of_none + by_item(shift**2 / np.maximum(chance, _TINY))
    return removed


def chance_of_wrong_decision(
    log_posterior: Floats, ability: Ability, pass_theta: float, known: Floats | float = 0.0
) -> float:
    """That the true θ is on the other side of the mark from the estimate.

    Questions aimed at the mark leave a skewed posterior, so a normal curve would overstate this.
    known is the log-likelihood at NODES of anything else that is known about the examinee.
    """
    # The parameters' error blurs the mark, and so does a node's own width.
    blur = math.sqrt(max(_from_parameters(log_posterior, ability), _SPACING**2 / 12))
    above = float(_normalised(log_posterior + known) @ ndtr((NODES - pass_theta) / blur))
    return 1 - above if ability.theta >= pass_theta else above


def squared_error(log_posterior: Floats, ability: Ability, known: Floats) -> float:
    """Of the estimate, as expected. It is se² if nothing else is known."""
    spread = _normalised(log_posterior + known) @ (NODES - ability.theta) ** 2
    return float(spread) + _from_parameters(log_posterior, ability)


def _from_parameters(log_posterior: Floats, ability: Ability) -> float:
    """What se² holds beyond the posterior's variance."""
    return ability.se**2 - float(_normalised(log_posterior) @ (NODES - ability.theta) ** 2)


def _normalised(log_weights: Floats) -> Floats:
    weights: Floats = np.exp(log_weights - log_weights.max())
    return weights / float(weights.sum())


@lru_cache(32)
def _chances(pool: Pool) -> NDArray[np.float32]:
    """Of one mark or more, with a row for each node. Single precision halves a step's time."""
    # The floor keeps out subnormal numbers, which are very slow to multiply.
    table = np.exp(np.maximum(pool.parameters.log_table(NODES)[pool.n_items :], -30))
    return np.ascontiguousarray(table.T, np.float32)
