"""One parameter set, made ready for scoring attempts one answer at a time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hakari.irt.data import Bools, D, Floats, Ints, Parameters
from hakari.irt.model import log_curves

# An item with a lower a says next to nothing about ability.
WEAK_A = 0.3

_SPACING = 0.125
_NODES = np.linspace(-56 * _SPACING, 56 * _SPACING, 113)
_LOG_PRIOR = -(_NODES**2) / 2
_MOMENTS = np.stack([_NODES**0, _NODES, _NODES**2, np.abs(_NODES) == _NODES[-1]])
# A curve with a greater a turns between two nodes.
_STEEP_A = 5.0
_WIDE_NODES = np.linspace(-16, 16, 321)


class Ability(NamedTuple):
    theta: float
    se: float


class Pool:
    """A bank's items as attempts see them. It never changes, so build it once for each set.

    b_sd (how well b is known), provisional and topic (any integer labels) are (n_items,).
    """

    def __init__(
        self, parameters: Parameters, *, b_sd: Floats, provisional: Bools, topic: Ints
    ) -> None:
        self.parameters = parameters
        self.b_sd = np.asarray(b_sd, float)
        self.provisional = np.asarray(provisional, bool)
        self.topic = np.asarray(topic, int)
        self.n_items = len(parameters.b)
        self.weak: Bools = parameters.a < WEAK_A
        self.has_provisional = bool(self.provisional.any())
        self.has_guessing = bool(parameters.c.any())
        self._steep = frozenset(np.flatnonzero(parameters.a > _STEEP_A).tolist())
        self._curves = log_curves(parameters, _NODES).reshape(-1, len(_NODES))

    @classmethod
    def measured(cls, parameters: Parameters) -> "Pool":
        """Items of one topic whose parameters are taken as known."""
        zeros = np.zeros(len(parameters.b), int)
        return cls(parameters, b_sd=zeros * 0.0, provisional=zeros > 0, topic=zeros)

    def ability(self, items: Sequence[int], correct: Sequence[bool]) -> Ability:
        """Posterior mean and SD under a N(0, 1) prior (Bock and Mislevy, 1982)."""
        if not len(items):
            return Ability(0.0, 1.0)
        rows = [2 * item + right for item, right in zip(items, correct, strict=True)]
        log_posterior = np.add.reduce(self._curves.take(rows, axis=0))
        log_posterior += _LOG_PRIOR
        log_posterior -= log_posterior[log_posterior.argmax()]
        weights = np.exp(log_posterior)
        mass, first, second, at_ends = _MOMENTS.dot(weights).tolist()
        theta = first / mass
        variance = second / mass - theta**2
        is_inside = at_ends < 1e-7 * mass
        if variance > _SPACING**2 and is_inside and self._steep.isdisjoint(items):
            return Ability(theta, math.sqrt(variance))

        # The posterior is too narrow, too sharp or too far out for the stored curves.
        asked, nodes = self.parameters[np.array(items)], _NODES
        if not is_inside:
            nodes, weights = _WIDE_NODES, _weights(asked, correct, _WIDE_NODES)
        held = nodes[weights > 1e-9]
        spacing = exact_spacing(D**2 / 4 * float(asked.a @ asked.a), asked.a.max())
        nodes = np.arange(held[0] - _SPACING, held[-1] + _SPACING + spacing, spacing)
        weights = _weights(asked, correct, nodes)
        weights /= weights.sum()
        theta = float(weights @ nodes)
        return Ability(theta, math.sqrt(weights @ (nodes - theta) ** 2))


def exact_spacing(most_information: float, greatest_a: float) -> float:
    """Of nodes close enough for the narrowest posterior and for the steepest curve."""
    return min(1 / math.sqrt(most_information + 1), 0.5 / max(greatest_a, 1))


def _weights(asked: Parameters, correct: Sequence[bool], nodes: Floats) -> Floats:
    """The posterior at each node, over that at its peak."""
    curves = log_curves(asked, nodes)[np.arange(len(correct)), np.array(correct, int)]
    log_posterior = curves.sum(axis=0) - nodes**2 / 2
    weights: Floats = np.exp(log_posterior - log_posterior.max())
    return weights
