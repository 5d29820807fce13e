"""Matrix decomposition (the paper's §4.2): the rival that EM-type IRT is compared with.

The answers are approximated by centre + U Mᵀ. Gradient descent minimises half the squared error
on the observed cells plus penalty / 2 × (‖U‖² + ‖M‖²).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from hakari.irt.data import Floats, Responses
from hakari.irt.diagnostics import rmse
from hakari.irt.experiments.holdout import split

RANKS = (1, 2, 4, 8)
# As shares of the singular value that coin tosses in the same cells would reach.
PENALTY_SHARES = tuple(1.4 * 0.6**step for step in range(9))
VALIDATION_SHARE = 0.2
# Small tables are split again until the choice rests on about this many answers.
VALIDATION_ANSWERS = 600
MOST_VALIDATIONS = 3
TOLERANCE = 1e-5
MOST_STEPS = 2000
# A table with at least this share of its cells filled is quicker as a dense array.
DENSE_SHARE = 0.08


@dataclass(frozen=True)
class Settings:
    """The paper's form is not centred: its penalty pulls predictions to 0, not to the mean."""

    rank: int
    penalty: float
    centred: bool


@dataclass(frozen=True, eq=False)
class Decomposition:
    """persons is U, (n_persons, rank); items is M, (n_items, rank)."""

    centre: float
    persons: Floats
    items: Floats

    def predict(self, cells: Responses) -> Floats:
        """Unclipped, so a prediction may lie outside [0, 1] (§10.1)."""
        rows, columns = self.persons.take(cells.person, 0), self.items.take(cells.item, 0)
        return np.asarray(self.centre + np.einsum("nk,nk->n", rows, columns))


def decompose(responses: Responses, settings: Settings, rng: np.random.Generator) -> Decomposition:
    table = _Table(responses)
    return table.descend(table.random_start(settings.rank, settings.centred, rng), settings.penalty)


def choose_settings(training: Responses, rng: np.random.Generator) -> Settings:
    """The settings that best predict training answers that were held back from their fit."""
    wanted = VALIDATION_ANSWERS / (VALIDATION_SHARE * len(training.marks))
    repeats = int(np.clip(round(wanted), 1, MOST_VALIDATIONS))
    splits = [split(training, VALIDATION_SHARE, rng) for _ in range(repeats)]
    answers = len(training.marks)
    noise = (np.sqrt(answers / training.n_persons) + np.sqrt(answers / training.n_items)) / 2
    penalties = [float(noise * share) for share in PENALTY_SHARES]
    if not len(splits[0][1].marks):
        return Settings(1, penalties[0], centred=True)
    folds = [(_Table(seen), hidden) for seen, hidden in splits if len(hidden.marks)]
    errors: dict[Settings, float] = {}
    for centred in (True, False):
        best = np.inf
        for rank in RANKS:
            path = dict(_errors_along(folds, rank, centred, penalties, rng))
            errors |= path
            if min(path.values()) > best - 1e-4:
                break
            best = min(path.values())
    return min(errors, key=errors.__getitem__)


def _errors_along(
    folds: list[tuple["_Table", Responses]],
    rank: int,
    centred: bool,
    penalties: list[float],
    rng: np.random.Generator,
) -> Iterator[tuple[Settings, float]]:
    """Ever weaker penalties, each fit starting from the last, until they plainly overfit."""
    fits = [table.random_start(rank, centred, rng) for table, _ in folds]
    best = np.inf
    for penalty in penalties:
        error = 0.0
        for index, (table, hidden) in enumerate(folds):
            fits[index] = table.descend(_shaken(fits[index], rng), penalty)
            error += rmse(fits[index].predict(hidden).clip(0, 1), hidden.marks) / len(folds)
        yield Settings(rank, penalty, centred), error
        if error > best + 1e-3:
            return
        best = min(best, error)


def _shaken(fit: Decomposition, rng: np.random.Generator) -> Decomposition:
    """A factor that a strong penalty took to zero has no gradient to leave zero by."""
    persons, items = (rng.normal(factor, 0.05) for factor in (fit.persons, fit.items))
    return Decomposition(fit.centre, persons, items)


class _Table:
    """The observed cells, laid out for many gradients."""

    def __init__(self, responses: Responses) -> None:
        self.shape = responses.n_persons, responses.n_items
        self.mean = float(responses.marks.mean())
        # Stored as 1 and 2, so that a wrong answer is not taken for an empty cell.
        marks = sparse.csr_array(
            (responses.marks + 1.0, (responses.person, responses.item)), self.shape
        )
        self.dense = marks.nnz >= DENSE_SHARE * self.shape[0] * self.shape[1]
        if self.dense:
            self.values = marks.toarray() - 1
            self.seen: Any = (self.values >= 0).astype(float)
        else:
            person, item = marks.tocoo().coords
            self.cells = Responses(person, item, marks.data - 1, *self.shape)
            self.seen = marks.sign()
            self.misses = marks

    def random_start(self, rank: int, centred: bool, rng: np.random.Generator) -> Decomposition:
        # Uncentred, the first factor starts at the mean, or signs could settle against each other.
        first = np.eye(1, rank) * (0 if centred else np.sqrt(self.mean))
        persons, items = (first + rng.normal(0, 0.1, (size, rank)) for size in self.shape)
        return Decomposition(self.mean if centred else 0.0, persons, items)

    def descend(self, start: Decomposition, penalty: float) -> Decomposition:
        """Steps in U and in M by turns.

        Each row's learning rate is one over a bound on its curvature, so none needs tuning.
        """
        fit = Decomposition(start.centre, start.persons.copy(), start.items.copy())
        u, m = fit.persons, fit.items
        seen, seen_by_item = self.seen, self.seen.T
        last = np.inf
        for _ in range(MOST_STEPS):
            misses, _ = self._misses(fit)
            rate = 1 / (seen @ np.square(m).sum(axis=1) + penalty)
            u += rate[:, None] * (misses @ m - penalty * u)
            misses, squares = self._misses(fit)
            loss = squares + penalty * (np.vdot(u, u) + np.vdot(m, m))
            rate = 1 / (seen_by_item @ np.square(u).sum(axis=1) + penalty)
            m += rate[:, None] * (misses.T @ u - penalty * m)
            if last - loss <= TOLERANCE * loss:
                break
            last = loss
        return fit

    def _misses(self, fit: Decomposition) -> tuple[Any, float]:
        """Answer less prediction in each observed cell, as a matrix, and their sum of squares."""
        if not self.dense:
            self.misses.data = self.cells.marks - fit.predict(self.cells)
            return self.misses, float(self.misses.data @ self.misses.data)
        misses = fit.persons @ fit.items.T
        misses += fit.centre
        np.subtract(self.values, misses, out=misses)
        misses *= self.seen
        return misses, float(np.vdot(misses, misses))
