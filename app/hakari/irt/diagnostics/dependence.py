"""Whether one ability is enough: pairs of items that go together, and a second ability."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from hakari.irt.data import Bools, Floats, Ints, Responses
from hakari.irt.diagnostics import cell_probability
from hakari.irt.diagnostics.residuals import Residuals
from hakari.irt.models.parameters import Parameters

FEWEST_WITH_BOTH = 30
FEWEST_ITEMS, FEWEST_PERSONS = 4, 100
# The chance of flagging any pair at all in a sound test, and that of finding a second ability.
FALSE_ALARMS = 0.05
# Smaller effects are real in any large file, and harm no score.
LEAST_Q3, LEAST_VARIANCE = 0.2, 0.1
_DENSE_FROM = 0.12
_FEWEST_ANSWERS = 8
_ITERATIONS = 60


@dataclass(frozen=True, eq=False)
class Pairs:
    """The pairs of items that enough people had, the most dependent first. All (n_pairs,).

    q3 is Yen's (1984) correlation of residuals at the EAP, which runs below 0 in a sound test.
    adjusted is that of the residuals over the posterior, which does not, and z is its test.
    """

    first: Ints
    second: Ints
    answers: Ints
    q3: Floats
    adjusted: Floats
    z: Floats

    @property
    def significant(self) -> Bools:
        return np.asarray(self.z > -ndtri(FALSE_ALARMS / max(len(self.z), 1)))

    @property
    def flagged(self) -> Bools:
        return self.significant & (self.adjusted > LEAST_Q3)


def dependent_pairs(responses: Responses, parameters: Parameters, left: Residuals) -> Pairs:
    had = _matrix(left, np.ones(len(left.item)))
    both = sparse.triu(sparse.coo_array(had.T @ had), k=1)
    enough = both.data >= FEWEST_WITH_BOTH
    first, second, count = both.row[enough], both.col[enough], both.data[enough]
    if not len(count):
        return Pairs(first, second, first, count, count, count)

    def products(one: Any, other: Any) -> tuple[Floats, Floats]:
        whole = one.T @ other
        return whole[first, second], whole[second, first]

    plain = responses.marks / parameters.max_marks[responses.item]
    plain = _matrix(responses, plain - cell_probability(responses, parameters, left.theta))
    sums, squares = np.array(products(plain, had)), np.array(products(plain * plain, had))
    spreads = (squares - sums**2 / count).clip(1e-12).prod(axis=0)
    q3 = (products(plain, plain)[0] - sums.prod(axis=0) / count) / np.sqrt(spreads)

    mean, tilt = _matrix(left, left.mean), _matrix(left, left.tilt)
    terms = (mean, tilt, mean * mean, mean * tilt, tilt * tilt)
    of_means, of_tilts, *parts = (products(term, term)[0] for term in terms)
    together, variance = of_means + of_tilts, parts[0] + 2 * parts[1] + parts[2]
    sizes = np.prod(products(terms[2] + terms[4], had), axis=0)
    adjusted = together / np.sqrt(sizes.clip(1e-24))
    # Rare answers seldom coincide, and their products then show less spread than they have.
    z = together / np.sqrt(np.maximum(variance, sizes / count).clip(1e-24))
    order = np.argsort(-adjusted)
    return Pairs(*(one[order] for one in (first, second, count.astype(int), q3, adjusted, z)))


@dataclass(frozen=True, eq=False)
class SecondAbility:
    """The strongest contrast between items that the first ability leaves.

    loadings is (n_items,), with a mean square of 1. variance is that of the second ability, where
    the first has 1: two halves of a test that correlate at r give about (1 − r) / (1 + r).
    """

    loadings: Floats
    variance: float
    p: float

    @property
    def matters(self) -> bool:
        return self.p < FALSE_ALARMS and self.variance > LEAST_VARIANCE


def second_ability(left: Residuals) -> SecondAbility | None:
    """Half of the examinees suggest the contrast and the others test it, as in Stout's (1987)
    DIMTEST, so that chance cannot do both. None if the answers are too few to tell.
    """
    n_persons = len(left.theta)
    if left.n_items < FEWEST_ITEMS or n_persons < FEWEST_PERSONS:
        return None
    rng = np.random.default_rng(0)
    suggests = rng.permutation(n_persons) < n_persons // 2
    mean, tilt, information = (
        _matrix(left, one) for one in (left.mean, left.tilt, left.information)
    )
    weight = information.sum(axis=0) + 1e-9
    loadings = _contrast(mean[suggests], tilt[suggests], weight, rng)

    def over_pairs(matrix: Any, by: Floats) -> Floats:
        """For each of the other examinees, the sum of products over pairs of different items."""
        matrix = matrix[~suggests]
        return np.asarray((matrix @ by) ** 2 - (matrix * matrix) @ by**2)

    terms = over_pairs(mean, loadings) + over_pairs(tilt, loadings)
    for_unit_variance = over_pairs(information, loadings**2).sum()
    if for_unit_variance < 1e-9:
        return None
    variance, se = np.array([terms.sum(), terms.std() * len(terms) ** 0.5]) / for_unit_variance
    found = SecondAbility(loadings, max(float(variance), 0), float(ndtr(-variance / (se + 1e-12))))
    # In very short attempts the items' own parameters can take up a second ability unseen.
    is_short = len(left.item) < min(_FEWEST_ANSWERS, 0.9 * left.n_items) * n_persons
    return found if found.matters or (se < LEAST_VARIANCE and not is_short) else None


def _contrast(mean: Any, tilt: Any, weight: Floats, rng: np.random.Generator) -> Floats:
    """The first eigenvector of the residuals' correlations, by the power method."""
    root, products = np.sqrt(weight), mean.T @ mean + tilt.T @ tilt
    own, vector = products.diagonal(), rng.normal(size=len(weight))
    for _ in range(_ITERATIONS):
        loadings = vector / root
        # Adding the vector makes the most positive eigenvalue the largest.
        vector = (products @ loadings - own * loadings) / root + vector / 2
        vector -= root * (root @ vector) / weight.sum()  # what moves all alike is the first ability
        vector /= np.linalg.norm(vector) + 1e-300
    return np.asarray(vector / root * np.sqrt(weight.sum()))


def _matrix(cells: Residuals | Responses, values: Floats) -> Any:
    """Persons × items, dense where that is the quicker."""
    n_persons = cells.n_persons if isinstance(cells, Responses) else len(cells.theta)
    matrix = sparse.coo_array((values, (cells.person, cells.item)), (n_persons, cells.n_items))
    is_dense = len(values) > _DENSE_FROM * n_persons * cells.n_items
    return matrix.toarray() if is_dense else matrix.tocsr()
