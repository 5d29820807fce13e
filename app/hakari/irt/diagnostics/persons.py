"""Weighted likelihood estimates of ability, and how likely each pattern of answers is.

Both are read off the model's table of log chances, so they hold for any model.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import mul
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import sparse

from hakari.irt.data import Bools, Floats, Ints, Responses, indicator
from hakari.irt.models.parameters import Parameters

# θ = 1.5 sinh(u), from −30 to 30 and closest in the middle. A perfect score can lie far out.
_U, _STEP = np.linspace(-3.7, 3.7, 245, retstep=True)
_NODES = 1.5 * np.sinh(_U)
# The peak is sought at every _STRIDE-th node, and then in a window of nodes round the best.
_STRIDE = 6
_WINDOW = 2 * _STRIDE + 5
_BLOCK_ROWS = 4096
# Five values in a row, times this, give the first three derivatives at the middle one.
_DERIVATIVES = np.array([[1, -8, 0, 8, -1], [-1, 16, -30, 16, -1], [-6, 12, 0, -12, 6]]).T / 12
_TINY = 1e-30


class _Cells(NamedTuple):
    """The cells of the table at the two nodes round anyone's WLE. In a large bank they are few.

    answers picks each person's cells at the lower node. The upper node's cell is the next one.
    """

    cells: Ints
    group: Ints  # one for each item and node
    chances: Floats
    answers: sparse.csr_array
    part: Floats  # of the way to the upper node


@dataclass(frozen=True, eq=False)
class PersonFit:
    """Each figure is (n_persons,), and is computed on first use."""

    responses: Responses
    parameters: Parameters

    @cached_property
    def wle(self) -> Floats:
        """The peak of the likelihood times the root of the information. It is always finite.

        That is Warm's (1989) estimate in the 2PL and the gpcm, and what R's mirt gives in all.
        """
        return np.asarray(1.5 * np.sinh(_U[0] + _STEP * self._place))

    @cached_property
    def lz(self) -> Floats:
        """The standardised log-likelihood at the WLE (Drasgow, Levine and Williams, 1985)."""
        variance = self._sum(self._mean(self._surprise**2))
        return np.asarray(self._sum(self._surprise) / np.sqrt(variance.clip(_TINY)))

    @cached_property
    def pattern_z(self) -> Floats:
        """lz made standard normal, so that it can be a test. Far below 0 is an unlikely pattern.

        lz itself varies too little, as θ is fitted to the same answers, and has a long low tail.
        Snijders (2001) takes out the part that θ explains; a gamma curve then allows for the skew.
        """
        log, cells = self._log.ravel(), self._at_wle.cells
        rise = log.take(cells + 1, mode="clip") - log[cells - 1]
        w, s = self._surprise, rise / np.gradient(_NODES)[cells % len(_NODES)] / 2
        ww, ws, ss, www, wws, wss, sss = (
            self._sum(self._mean(reduce(mul, [w] * (order - of_s) + [s] * of_s)))
            for order in (2, 3)
            for of_s in range(order + 1)
        )
        k = ws / ss.clip(_TINY)
        variance = (ww - k * ws).clip(_TINY)
        z = (self._sum(w) - k * self._sum(s)) / np.sqrt(variance)
        skew = (www - 3 * k * wws + 3 * k**2 * wss - k**3 * sss) / variance**1.5
        skew = skew.clip(-4, -1e-3)
        normal = 6 / skew * (np.cbrt(1 + skew * z / 2) - 1) + skew / 6  # Wilson and Hilferty
        # With one answer, or with items that are all alike, no pattern is likelier than another.
        return np.where(variance > 1e-3, normal, 0)

    @cached_property
    def _answers(self) -> sparse.csr_array:
        return indicator(self.responses, self.parameters.categories, dtype=np.float32)

    @cached_property
    def _log(self) -> Floats:
        return self.parameters.log_table(_NODES)

    @cached_property
    def _surprise(self) -> Floats:
        """Each cell's log chance, less the mean of its item's."""
        log = self._log.ravel()[self._at_wle.cells]
        return log - self._mean(log)

    def _mean(self, values: Floats) -> Floats:
        """What the model expects of the cells of one item and node, in each of those cells."""
        at = self._at_wle
        return np.asarray(np.bincount(at.group, at.chances * values)[at.group], float)

    def _sum(self, values: Floats) -> Floats:
        """Of each person's cells, at their WLE."""
        at = self._at_wle
        low, high = at.answers @ values[:-1], at.answers @ values[1:]
        return np.asarray(low + at.part * (high - low))

    @cached_property
    def _at_wle(self) -> _Cells:
        node, part = np.divmod(self._place, 1)
        answers, item = _spread(self._answers, node, len(_NODES)), self.parameters.categories.item
        answered = np.zeros(self._log.shape, bool)
        answered.ravel()[answers.indices] = True
        needed = np.zeros((self.responses.n_items, len(_NODES)), bool)
        category, node = answered.nonzero()
        needed[item[category], node] = needed[item[category], node + 1] = True
        answers, cells = _narrowed(answers, needed[item].ravel())
        category, node = np.divmod(cells, len(_NODES))
        group = np.unique(item[category] * len(_NODES) + node, return_inverse=True)[1]
        return _Cells(cells, group, np.exp(self._log.ravel()[cells]), answers[:, :-1], part)

    @cached_property
    def _place(self) -> Floats:
        """The WLE, counted in nodes."""
        information = self.parameters[:, None].information(_NODES)
        tables = self._log, information[self.parameters.categories.item] + _TINY
        windows = [sliding_window_view(one, _WINDOW, axis=1)[:, ::_STRIDE] for one in tables]
        coarse = [np.ascontiguousarray(one[..., _WINDOW // 2], np.float32) for one in windows]
        place = np.empty(self.responses.n_persons)
        for first in range(0, len(place), _BLOCK_ROWS):
            answers = self._answers[first : first + _BLOCK_ROWS]
            window = _weighted(answers, *coarse).argmax(axis=1)
            answers = _spread(answers, window, windows[0].shape[1])
            used = np.zeros(answers.shape[1], bool)
            used[answers.indices] = True
            answers, cells = _narrowed(answers, used)
            values = _weighted(answers, *(one[np.divmod(cells, one.shape[1])] for one in windows))
            place[first : first + _BLOCK_ROWS] = _STRIDE * window + _peak(values)
        return place


def _weighted(answers: sparse.csr_array, log: ArrayLike, information: ArrayLike) -> Floats:
    values: Floats = answers @ information
    values += _TINY
    np.log(values, out=values)
    values *= 0.5
    values += answers @ log
    return values


def _spread(answers: sparse.csr_array, choice: Ints | Floats, n_choices: int) -> sparse.csr_array:
    """With n_choices columns for each column, of which each row uses the one of its choice."""
    own = np.repeat(choice.astype(np.int32), np.diff(answers.indptr))
    parts = answers.data, answers.indices * n_choices + own, answers.indptr
    return sparse.csr_array(parts, shape=(answers.shape[0], answers.shape[1] * n_choices))


def _narrowed(answers: sparse.csr_array, kept: Bools) -> tuple[sparse.csr_array, Ints]:
    """Without the other columns, which are empty, and the places of those kept."""
    places = np.flatnonzero(kept)
    column = np.empty(len(kept), np.int32)
    column[places] = np.arange(len(places))
    parts = answers.data, column[answers.indices], answers.indptr
    return sparse.csr_array(parts, shape=(answers.shape[0], len(places))), places


def _peak(values: Floats) -> Floats:
    """Where each row is highest, between its columns."""
    best = values[:, 2:-2].argmax(axis=1)
    near = sliding_window_view(values, 5, axis=1)[np.arange(len(values)), best]
    slope, curve, third = (near @ _DERIVATIVES).T
    step = (-slope / np.minimum(curve, -_TINY)).clip(-1, 1)
    step = -slope / np.minimum(curve + third * step / 2, -_TINY)
    return np.asarray(best + 2 + step.clip(-1, 1))
