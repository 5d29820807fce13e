"""Everything that a calibration estimates, as one vector that can be extrapolated."""

from typing import Self

import numpy as np

from hakari.irt.data import D, Floats, Parameters
from hakari.irt.model import log_chances

# A flat curve has no difficulty. This keeps b finite there, and changes no chance noticeably.
FLATTEST = 1e-6


class State:
    """Named views of the vector: the first three are (n_items,), the last three (n_cohorts,).

    An item's logit is slope θ + intercept. In that form the 2PL's M-step is concave, and a slope
    can pass through zero. share is the part of a cohort that only guesses.
    """

    def __init__(self, vector: Floats, n_items: int) -> None:
        self.vector = vector
        self.items = vector[: 3 * n_items].reshape(3, -1)
        self.cohorts = vector[3 * n_items :].reshape(3, -1)
        self.slope, self.intercept, self.c = self.items[0], self.items[1], self.items[2]
        self.mean, self.sd, self.share = self.cohorts[0], self.cohorts[1], self.cohorts[2]

    @classmethod
    def of(cls, parameters: Parameters, mean: Floats, sd: Floats, share: Floats) -> Self:
        slope = D * parameters.a
        parts = [slope, -slope * parameters.b, parameters.c, mean, sd, share]
        return cls(np.concatenate(parts, dtype=float), len(slope))

    def at(self, vector: Floats) -> "State":
        return State(vector, len(self.slope))

    def parameters(self) -> Parameters:
        slope = np.where(np.abs(self.slope) < FLATTEST, FLATTEST, self.slope)
        return Parameters(a=slope / D, b=-self.intercept / slope, c=self.c.copy())

    def logits(self, nodes: Floats) -> Floats:
        """(n_items, n_nodes)."""
        logits: Floats = self.slope[:, None] * nodes + self.intercept[:, None]
        return logits

    def log_weights(self, nodes: Floats) -> Floats:
        """Each cohort's ability distribution on the nodes, (n_cohorts, n_nodes)."""
        log_density = -0.5 * ((nodes - self.mean[:, None]) / self.sd[:, None]) ** 2
        result: Floats = log_density - np.log(np.exp(log_density).sum(axis=1, keepdims=True))
        return result

    def log_table(self, nodes: Floats, guessing: Floats | None) -> Floats:
        """The log chance of each indicator column at each node, (2 n_items + n_cohorts, n_nodes).

        With guessing, the class that only guesses is one more node, the last.
        """
        wrong, right = log_chances(self.logits(nodes), self.c[:, None])
        if guessing is None:
            return np.concatenate([wrong, right, self.log_weights(nodes)])
        honest = self.log_weights(nodes) + np.log1p(-self.share)[:, None]
        blind = np.log(np.concatenate([1 - guessing, guessing, self.share]).clip(1e-12))
        return np.column_stack([np.concatenate([wrong, right, honest]), blind])
