"""What a model provides to be calibrated by EM."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np
from scipy.special import binom

from hakari.irt.data import Bools, Categories, Floats, Ints, Prior
from hakari.irt.models.parameters import Parameters
from hakari.irt.priors import GENERIC_B_SD


class ItemModel(ABC):
    """A model as EM sees it, with its prior. max_marks is (n_items,).

    Methods take the item parameters as one array, (n_parameters, n_items). Its first two rows are
    the slope and the intercept in θ, which are all that a change of scale moves. Tables of log
    chances and of counts are (*table_shape, n_nodes), and flatten to a row for each category.
    """

    # The most parameters that are estimated for one item.
    n_free: int

    def __init__(self, prior: Prior | None, max_marks: Ints, *, shared_slope: bool = False) -> None:
        self.prior, self.max_marks, self.shared_slope = prior, max_marks, shared_slope
        self.categories = Categories(max_marks)
        self.table_shape: tuple[int, ...] = self.categories.row.shape
        self.is_generic = prior is not None and bool((prior.b_sd >= GENERIC_B_SD).all())

    def recentre(self, b: Floats) -> None:
        """Move the prior of b."""
        self.prior = self.prior and replace(self.prior, b=b)

    def steepness(self, items: Floats) -> Floats:
        """The slope of a right-or-wrong item with the same peak of information."""
        return np.asarray(items[0])

    @abstractmethod
    def pack(self, parameters: Parameters) -> Floats: ...

    @abstractmethod
    def unpack(self, items: Floats, answered: Bools) -> Parameters: ...

    @abstractmethod
    def first_items(self, counts: Ints, start: Parameters | None) -> Floats:
        """Where a fit starts, given the answers in each category."""

    @abstractmethod
    def log_table(self, items: Floats, nodes: Floats) -> Floats:
        """The log chance of each category of each item at each node."""

    @abstractmethod
    def log_prior(self, items: Floats) -> Floats:
        """Up to a constant, (n_items,)."""

    @abstractmethod
    def m_step(self, items: Floats, nodes: Floats, counts: Floats, blur: float = 0.0) -> Floats:
        """The step for the expected counts, then the information and the gradient of each entry.

        blur is the usual posterior variance of θ. A model may lengthen its step for the
        information that it hides, as EM would otherwise need many steps on a short test.
        """

    @abstractmethod
    def scale_information(self, items: Floats, moved: Bools) -> Floats:
        """The prior's curvature against a shift and against a log stretch of the moved items."""

    @abstractmethod
    def keep_in_range(self, items: Floats, before: Floats) -> None:
        """Pull extrapolated items back from their bounds, in place."""

    @abstractmethod
    def column_gradients(self, items: Floats, nodes: Floats) -> Floats:
        """Of each category's log chance, (n_categories, n_free, n_nodes), for standard errors.

        An item's free parameters are its slope, each step's intercept, and c if that is fitted.
        """

    @abstractmethod
    def complete_information(self, items: Floats, nodes: Floats, counts: Floats) -> Floats:
        """Minus the Hessian of the log posterior at known abilities, (n_items, n_free, n_free)."""


def guessing_table(chance: Floats, max_marks: Ints) -> Floats:
    """The chance of each number of marks, (most marks + 1, n_items), if each is a guess."""
    marks = np.arange(max_marks.max(initial=1) + 1)[:, None]
    table: Floats = binom(max_marks, marks) * chance**marks * (1 - chance) ** (max_marks - marks)
    return table
