"""Weighted likelihood estimates of ability, and how likely each pattern of answers is.

Both are read off the model's table of log chances, so they hold for any model.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import mul

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import sparse

from hakari.irt.data import Floats, Ints, Responses, indicator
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
        w, s = self._surprise, np.gradient(self._log, _NODES, axis=1)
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
        """Each category's log chance, less the mean of its item's."""
        return self._log - self._mean(self._log)

    @cached_property
    def _chances(self) -> Floats:
        return np.exp(self._log)

    def _mean(self, table: Floats) -> Floats:
        """What the model expects of a table over each item's categories, in each of their rows."""
        item = self.parameters.categories.item
        of_item = sparse.csr_array((np.ones(len(item)), (item, np.arange(len(item)))))
        return np.asarray(of_item @ (self._chances * table))[item]

    def _sum(self, table: Floats) -> Floats:
        """Of each person's rows of a table, at their WLE."""
        rows, part = self._at_wle
        low, high = rows @ table.ravel()[:-1], rows @ table.ravel()[1:]
        return np.asarray(low + part * (high - low))

    @cached_property
    def _at_wle(self) -> tuple[sparse.csr_array, Floats]:
        node, part = np.divmod(self._place, 1)
        return _spread(self._answers, node.astype(np.int32), len(_NODES))[:, :-1], part

    @cached_property
    def _place(self) -> Floats:
        """The WLE, counted in nodes."""
        information = self.parameters[:, None].information(_NODES)
        tables = self._log, information[self.parameters.categories.item] + _TINY
        windows = [sliding_window_view(one, _WINDOW, axis=1)[:, ::_STRIDE] for one in tables]
        coarse = [np.ascontiguousarray(one[..., _WINDOW // 2], np.float32) for one in windows]
        fine = [one.reshape(-1, _WINDOW) for one in windows]
        place = np.empty(self.responses.n_persons)
        for first in range(0, len(place), _BLOCK_ROWS):
            answers = self._answers[first : first + _BLOCK_ROWS]
            window = _weighted(answers, *coarse).argmax(axis=1)
            values = _weighted(_spread(answers, window, windows[0].shape[1]), *fine)
            place[first : first + _BLOCK_ROWS] = _STRIDE * window + _peak(values)
        return place


def _weighted(answers: sparse.csr_array, log: ArrayLike, information: ArrayLike) -> Floats:
    values: Floats = answers @ information
    values += _TINY
    np.log(values, out=values)
    values *= 0.5
    values += answers @ log
    return values


def _spread(answers: sparse.csr_array, choice: Ints, n_choices: int) -> sparse.csr_array:
    """With n_choices columns for each column, of which each row uses the one of its choice."""
    own = np.repeat(choice.astype(np.int32), np.diff(answers.indptr))
    parts = answers.data, answers.indices * n_choices + own, answers.indptr
    return sparse.csr_array(parts, shape=(answers.shape[0], answers.shape[1] * n_choices))


def _peak(values: Floats) -> Floats:
    """Where each row is highest, between its columns."""
    best = values[:, 2:-2].argmax(axis=1)
    near = sliding_window_view(values, 5, axis=1)[np.arange(len(values)), best]
    slope, curve, third = (near @ _DERIVATIVES).T
    step = (-slope / np.minimum(curve, -_TINY)).clip(-1, 1)
    step = -slope / np.minimum(curve + third * step / 2, -_TINY)
    return np.asarray(best + 2 + step.clip(-1, 1))
