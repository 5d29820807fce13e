"""The score from 0 to 100: the share of some items' marks that is expected at each θ.

It is Bock, Thissen and Zimowski's (1997) domain score, read off the test characteristic curve.
"""

import numpy as np

from hakari.irt.data import RANGE_Z, Floats
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import Number

# From −16 to 16, closest in the middle. Straight lines between them err by about 0.001 of a point.
_NODES = 1.5 * np.sinh(np.linspace(-3.07, 3.07, 401))
_BLOCK_ITEMS = 500


class ScoreCurve:
    """Build it once for a set of items. A score is then a look-up, however many they are."""

    def __init__(self, items: Parameters) -> None:
        expected, index = np.zeros(len(_NODES)), np.arange(len(items.b))
        for first in index[::_BLOCK_ITEMS]:
            block = items[index[first : first + _BLOCK_ITEMS]]
            expected += block.categories.marks @ np.exp(block.log_table(_NODES))
        share = expected / max(items.max_marks.sum(), 1)
        # A wrongly keyed item can slope downwards, but a higher θ must never score less.
        self._scores = 100 * np.maximum.accumulate(share).clip(0, 1)

    def at(self, theta: Number) -> Number:
        score: Number = np.interp(theta, _NODES, self._scores)
        return score

    def with_range(self, theta: Number, se: Number) -> tuple[Number, Number, Number]:
        """The score, and the low and the high end of its 95% range."""
        margin = RANGE_Z * se
        scores: Floats = self.at(np.array([theta, theta - margin, theta + margin]))
        return tuple(scores.tolist() if scores.ndim == 1 else scores)

    def theta_at(self, score: float) -> float:
        """Where the curve reaches this score. Past either end of the curve, a θ that nobody has."""
        return float(np.interp(score, self._scores, _NODES))
