"""Items with known parameters, to score and select with.

A right-or-wrong item has P(right) = c + (1 − c) / (1 + exp(−1.7 a (θ − b))). An item with several
marks has a step for each (steps.py), b is their mean, and c is 0.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.special import expit

from hakari.irt.data import Bools, Categories, D, Floats, Ints, count_marks
from hakari.irt.models import steps

# Further out, the odds or their square would overflow or vanish.
FARTHEST_LOGIT = 200.0
# Where the information of a bank with several marks is stored, for selection to look up.
_RANK_REACH, _RANK_SPACING = 6.0, 1 / 16


@dataclass(frozen=True, eq=False)
class Parameters:
    """a, b and c are (n_items,). They broadcast against θ: for a table, use parameters[:, None].

    offsets is each step less its item's b, (n_items, most marks), with NaN after an item's last.
    It may be None if every item has one mark. graded says which model the steps are of.
    """

    a: Floats
    b: Floats
    c: Floats
    offsets: Floats | None = None
    graded: bool = False

    @classmethod
    def of(
        cls,
        a: Floats,
        b: Floats,
        c: Floats,
        item_steps: Sequence[Sequence[float] | None],
        *,
        graded: bool = False,
    ) -> Self:
        """An item with two steps or more takes its b from them, and has no floor."""
        several = {item: own for item, own in enumerate(item_steps) if own and len(own) > 1}
        if not several:
            return cls(a, b, c, None, graded)
        b, c = b.astype(float), c.astype(float)
        offsets = np.full((len(b), max(map(len, several.values()))), np.nan)
        offsets[:, 0] = 0
        for item, own in several.items():
            b[item], c[item] = sum(own) / len(own), 0
            offsets[item, : len(own)] = own - b[item]
        return cls(a, b, c, offsets, graded)

    @cached_property
    def steps(self) -> list[list[float] | None]:
        """As of takes them: None for an item with one mark."""
        found: list[list[float] | None] = [None] * len(self.b)
        for items, offsets in self._groups:
            for item, own in zip(items[0], (self.b[items] + offsets).T.tolist(), strict=True):
                found[item] = own
        return found

    @cached_property
    def max_marks(self) -> Ints:
        return count_marks(self.offsets, self.b.shape)

    @cached_property
    def categories(self) -> Categories:
        return Categories(self.max_marks)

    @cached_property
    def steepness(self) -> Floats:
        """The a of a 2PL item with the same peak of information. It sets the spacing of nodes."""
        result = np.abs(self.a).astype(float)
        for items, offsets in self._groups:
            peak = steps.peak_information(-D * self.a[items] * offsets, self.graded)
            result[items] *= 2 * np.sqrt(peak)
        return result

    @property
    def all_steps(self) -> Floats:
        """Of all the items, end to end. An item of one mark has its b."""
        if self.offsets is None:
            return self.b
        return np.asarray((self.b[:, None] + self.offsets)[np.isfinite(self.offsets)])

    @property
    def most_information(self) -> Floats:
        return (D * self.steepness) ** 2 / 4

    def __getitem__(self, index: Any) -> Self:
        offsets = None if self.offsets is None else self.offsets[index]
        return type(self)(self.a[index], self.b[index], self.c[index], offsets, self.graded)

    def probability(self, theta: Floats | float) -> Floats:
        """The expected share of the marks, which for one mark is the chance of a right answer."""
        chance: Floats = self.c + (1 - self.c) * expit(self._logits(theta))
        for cells, logits, _ in self._step_logits(theta):
            chance[cells] = steps.chances_passed(logits, self.graded).mean(axis=0)
        return chance

    def information(self, theta: Floats | float) -> Floats:
        """Each item's Fisher information about θ."""
        odds = np.exp(self._logits(theta).clip(-FARTHEST_LOGIT, FARTHEST_LOGIT))
        steepness = D * self.a * odds / (1 + odds)
        result: Floats = steepness**2 * (1 - self.c) / (self.c + odds)
        for cells, logits, slope in self._step_logits(theta):
            result[cells] = slope**2 * steps.logit_information(logits, self.graded)
        return result

    def log_table(self, nodes: Floats) -> Floats:
        """The log chance of each of the categories at each node, (n_categories, n_nodes)."""
        logits = D * self.a[:, None] * (nodes - self.b[:, None])
        table = log_chances(logits, self.c[:, None]).reshape(-1, len(nodes))
        if self._groups:
            table = np.concatenate(
                [table, np.empty((len(self.categories) - len(table), len(nodes)))]
            )
        for (items,), offsets in self._groups:
            own = logits[items] - (D * self.a[items] * offsets)[..., None]
            table[self.categories.row[: len(own) + 1, items]] = steps.log_marks(own, self.graded)
        return table

    def information_rank(self, candidates: Ints, theta: float) -> Floats:
        """Any value that falls as a candidate's information rises."""
        if self._groups and abs(theta) < _RANK_REACH:
            node, part = divmod((theta + _RANK_REACH) / _RANK_SPACING, 1)
            between = (part - 1, -part) @ self._information_table[int(node) : int(node) + 2]
            return np.asarray(between[candidates])
        if self._groups or self._has_guessing:
            return -self[candidates].information(theta)
        # With c = 0, information falls with the square of this, which is quicker to compute.
        a = self.a[candidates]
        growth = np.exp(D / 2 * a * (theta - self.b[candidates]))
        rank: Floats = (growth + 1 / growth) / a
        return rank

    def marks_at(self, theta: Floats, uniform: Floats) -> Ints:
        """The marks of simulated answers, given a uniform random number for each."""
        marks = (uniform < self.probability(theta)).astype(np.int8)
        for cells, logits, _ in self._step_logits(theta):
            marks[cells] = (uniform[cells] < steps.chances_passed(logits, self.graded)).sum(axis=0)
        return marks

    def draw(self, item: int, theta: float, uniform: float) -> int:
        """As marks_at, and quicker, for one answer."""
        if self._groups and (own := self.steps[item]):
            logits = D * self.a.item(item) * (theta - np.array(own))
            return int(np.count_nonzero(uniform < steps.chances_passed(logits, self.graded)))
        a, b, c = self.a.item(item), self.b.item(item), self.c.item(item)
        return int(uniform < c + (1 - c) * expit(D * a * (theta - b)))

    @cached_property
    def _groups(self) -> list[tuple[tuple[Ints, ...], Floats]]:
        """For each number of marks above 1, its items and their offsets, (n_steps, n_such)."""
        if self.offsets is None:
            return []
        sizes = np.unique(self.max_marks[self.max_marks > 1])
        found = [(size, np.nonzero(self.max_marks == size)) for size in sizes]
        return [(items, self.offsets[items][:, :size].T) for size, items in found]

    def _step_logits(self, theta: Floats | float) -> Iterator[tuple[Bools, Floats, Floats]]:
        """Group by group: its cells of items × θ, their steps' logits, and their slopes."""
        if self.offsets is None:
            return
        logits, slope, marks = np.broadcast_arrays(self._logits(theta), D * self.a, self.max_marks)
        for _, of_group in self._groups:
            cells, size = marks == len(of_group), len(of_group)
            offsets = np.broadcast_to(self.offsets[..., :size], (*cells.shape, size))[cells].T
            yield cells, logits[cells] - slope[cells] * offsets, slope[cells]

    @cached_property
    def _information_table(self) -> Floats:
        nodes = np.arange(-_RANK_REACH, _RANK_REACH + 2 * _RANK_SPACING, _RANK_SPACING)
        return self.information(nodes[:, None])

    @cached_property
    def _has_guessing(self) -> bool:
        return bool(self.c.any())

    def _logits(self, theta: Floats | float) -> Floats:
        return D * self.a * (theta - self.b)


def log_chances(logits: Floats, c: Floats) -> Floats:
    """The log chance of a wrong and of a right answer, (2, *logits.shape). c broadcasts."""
    table = np.empty((2, *logits.shape))
    wrong, right = table[0], table[1]
    steps.log_expit(logits, right)
    np.subtract(right, logits, out=wrong)
    if c.any():
        with np.errstate(divide="ignore"):
            np.logaddexp(right, wrong + np.log(c), out=right)
        wrong += np.log1p(-c)
    return table
