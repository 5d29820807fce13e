"""What a model provides to be calibrated by EM."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import binom

from hakari.irt.data import Bools, Categories, Floats, Ints, Prior


class ItemModel(ABC):
    """A model as EM sees it, with its prior. max_marks is (n_items,).

    Methods take the item parameters as one array, (n_parameters, n_items). Its first two rows are
    the slope and the intercept in θ, which are all that a change of scale moves.
    """

    def __init__(self, prior: Prior | None, max_marks: Ints, *, shared_slope: bool = False) -> None:
        self.prior, self.max_marks, self.shared_slope = prior, max_marks, shared_slope
        self.categories = Categories(max_marks)

    @abstractmethod
    def log_table(self, items: Floats, nodes: Floats) -> Floats:
        """The log chance of each category of each item at each node."""

    @abstractmethod
    def log_prior(self, items: Floats) -> Floats:
        """Up to a constant, (n_items,)."""

    @abstractmethod
    def m_step(self, items: Floats, nodes: Floats, counts: Floats) -> Floats:
        """The step for the expected counts, then the information and the gradient of each entry."""

    @abstractmethod
    def scale_information(self, items: Floats, moved: Bools) -> Floats:
        """The prior's curvature against a shift and against a log stretch of the moved items."""

    @abstractmethod
    def keep_in_range(self, items: Floats, before: Floats) -> None:
        """Pull extrapolated items back from their bounds, in place."""


def guessing_table(chance: Floats, max_marks: Ints) -> Floats:
    """The chance of each number of marks, (most marks + 1, n_items), if each is a guess."""
    marks = np.arange(max_marks.max(initial=1) + 1)[:, None]
    table: Floats = binom(max_marks, marks) * chance**marks * (1 - chance) ** (max_marks - marks)
    return table
