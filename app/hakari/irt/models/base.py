"""What a model provides: Items to score and select with, and an ItemModel to calibrate with.

An item's categories are its possible marks, from 0 to its maximum. Every table of log chances or
of counts is (n_categories, n_items, n_nodes), which flattens to the columns of data.indicator.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import binom

from hakari.irt.data import Bools, D, Floats, Ints, Prior

# The log chance of marks above an item's maximum. It is finite, since 0 × inf would be NaN.
IMPOSSIBLE = -700.0


class Items(ABC):
    """Items with known parameters. a is the discrimination and b the location, both (n_items,)."""

    a: Floats
    b: Floats

    @property
    @abstractmethod
    def max_marks(self) -> Ints: ...

    @abstractmethod
    def __getitem__(self, index: Any) -> Self:
        """The items at an array of indices."""

    @abstractmethod
    def log_table(self, nodes: Floats) -> Floats:
        """The log chance of each category of each item at each node."""

    @abstractmethod
    def information(self, theta: float) -> Floats:
        """Each item's Fisher information about θ."""

    @property
    def n_categories(self) -> int:
        return int(self.max_marks.max(initial=1)) + 1

    @property
    def most_information(self) -> Floats:
        """An upper bound on each item's information, which sets the spacing of nodes."""
        return (D * self.a * self.max_marks) ** 2 / 4

    def information_rank(self, candidates: Ints, theta: float) -> Floats:
        """Any value that falls as a candidate's information rises."""
        return -self[candidates].information(theta)

    def draw(self, item: int, theta: float, uniform: float) -> int:
        """The marks of a simulated answer, given a uniform random number."""
        chances = np.exp(self[np.array([item])].log_table(np.array([theta]))).ravel()
        return int((uniform < chances[:0:-1].cumsum()).sum())


class MixedItems(Items):
    """Items of several models. Item j is the order[j]th of all the parts' items, end to end."""

    def __init__(self, parts: Sequence[Items], order: Ints) -> None:
        self.parts, self.order = parts, order
        self.a = np.concatenate([part.a for part in parts])[order]
        self.b = np.concatenate([part.b for part in parts])[order]

    @property
    def max_marks(self) -> Ints:
        return np.concatenate([part.max_marks for part in self.parts])[self.order]

    def __getitem__(self, index: Any) -> Self:
        used, order = np.unique(self.order[index], return_inverse=True)
        starts = np.cumsum([0, *(len(part.b) for part in self.parts)])
        groups = zip(
            self.parts, np.split(used, used.searchsorted(starts[1:-1])), starts, strict=False
        )
        return type(self)([part[own - start] for part, own, start in groups if len(own)], order)

    def log_table(self, nodes: Floats) -> Floats:
        tables = [part.log_table(nodes) for part in self.parts]
        padding = [((0, self.n_categories - len(table)), (0, 0), (0, 0)) for table in tables]
        padded = [
            np.pad(*pair, constant_values=IMPOSSIBLE) for pair in zip(tables, padding, strict=True)
        ]
        return np.concatenate(padded, axis=1).take(self.order, axis=1)

    def information(self, theta: float) -> Floats:
        return np.concatenate([part.information(theta) for part in self.parts])[self.order]


class ItemModel(ABC):
    """A model as EM sees it, with its prior. max_marks is (n_items,).

    Methods take the item parameters as one array, (n_parameters, n_items). Its first two rows are
    the slope and the intercept in θ, which are all that a change of scale moves.
    """

    def __init__(self, prior: Prior | None, max_marks: Ints, *, shared_slope: bool = False) -> None:
        self.prior, self.max_marks, self.shared_slope = prior, max_marks, shared_slope
        self.n_categories = int(max_marks.max(initial=1)) + 1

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
    """The chance of each category, (n_categories, n_items), if every mark is a random guess."""
    marks = np.arange(max_marks.max(initial=1) + 1)[:, None]
    table: Floats = binom(max_marks, marks) * chance**marks * (1 - chance) ** (max_marks - marks)
    return table
