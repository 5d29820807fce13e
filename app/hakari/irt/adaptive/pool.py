"""One parameter set, made ready for scoring and selection."""

from collections.abc import Collection

import numpy as np

from hakari.irt.data import Bools, Floats, Ints
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import Adjustments, Scorer

# An item with a lower a says next to nothing about ability.
WEAK_A = 0.3
# A provisional b with a greater error than this is still largely a guess.
_GUESS_SD = 0.5


def weak_items(parameters: Parameters) -> Bools:
    """With several marks, a lower a tells as much."""
    return np.sign(parameters.a) * parameters.steepness < WEAK_A


class Pool(Scorer):
    """A bank's items as attempts see them. It never changes, so build it once for each set.

    b_sd (how well b is known), provisional and topic (any integer labels) are (n_items,).
    So is never_with, labelled as passage is. An attempt asks one item at most with each label.
    """

    def __init__(
        self,
        parameters: Parameters,
        *,
        b_sd: Floats,
        provisional: Bools,
        topic: Ints,
        adjustments: Adjustments | None = None,
        passage: Ints | None = None,
        never_with: Ints | None = None,
    ) -> None:
        super().__init__(parameters, adjustments, passage)
        self.never_with = np.zeros(self.n_items, int) if never_with is None else never_with
        self.keeps_apart = bool(self.never_with.any())
        self.max_marks = parameters.max_marks
        self.b_sd = np.asarray(b_sd, float)
        self.provisional = np.asarray(provisional, bool)
        self.topic = np.asarray(topic, int)
        self.weak = weak_items(parameters)
        self.has_provisional = bool(self.provisional.any())
        guessed = self.provisional & (self.adjustments.b_error > _GUESS_SD)
        self._guessed = frozenset(np.flatnonzero(guessed).tolist())

    def mostly_provisional(self, items: Collection[int]) -> bool:
        """Whether a result from these items rests mostly on guessed difficulties."""
        return 2 * len(self._guessed.intersection(items)) > len(items)

    @classmethod
    def measured(
        cls, parameters: Parameters, passage: Ints | None = None, never_with: Ints | None = None
    ) -> "Pool":
        """Items of one topic whose parameters are taken as known."""
        zeros = np.zeros(len(parameters.b), int)
        return cls(
            parameters,
            b_sd=zeros * 0.0,
            provisional=zeros > 0,
            topic=zeros,
            passage=passage,
            never_with=never_with,
        )
