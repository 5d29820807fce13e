"""One parameter set, made ready for scoring attempts one answer at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from app.irt.data import Bools, Floats, Ints, Parameters
from app.irt.model import log_curves

# An item with a lower a says next to nothing about ability.
WEAK_A = 0.3

_SPACING = 0.125
_NODES = np.linspace(-56 * _SPACING, 56 * _SPACING, 113)
_LOG_PRIOR = -(_NODES**2) / 2
_MOMENTS = np.stack([_NODES**0, _NODES, _NODES**2, np.abs(_NODES) == _NODES[-1]])
# A curve with a greater a turns between two nodes.
_STEEP_A = 5.0
_WIDE_NODES = np.linspace(-16, 16, 321)


@dataclass(frozen=True, slots=True)
class Ability:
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
        mass, first, second, at_ends = _MOMENTS.dot(np.exp(log_posterior)).tolist()
        theta = first / mass
        variance = second / mass - theta**2
        if variance > _SPACING**2 and at_ends < 1e-7 * mass and self._steep.isdisjoint(items):
            return Ability(theta, math.sqrt(variance))
        return self._ability_on_own_nodes(np.asarray(items), np.asarray(correct, int))

    def _ability_on_own_nodes(self, items: Ints, correct: Ints) -> Ability:
        """For a posterior too narrow, too sharp or too far out for the stored curves."""
        whole = self.parameters
        asked = Parameters(whole.a[items], whole.b[items], whole.c[items])

        def weights(nodes: Floats) -> Floats:
            curves = log_curves(asked, nodes)[np.arange(len(items)), correct]
            posterior: Floats = softmax(curves.sum(axis=0) - nodes**2 / 2)
            return posterior

        held = _WIDE_NODES[weights(_WIDE_NODES) > 1e-12]
        nodes = np.linspace(held[0] - 0.1, held[-1] + 0.1, 301)
        posterior = weights(nodes)
        theta = float(posterior @ nodes)
        return Ability(theta, math.sqrt(posterior @ (nodes - theta) ** 2))
