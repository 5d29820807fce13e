"""Telling the numbers of chosen options from marks, which a file writes in the same way.

Marks and ratings rise with ability. Among options one is right, wherever it stands.
"""

import numpy as np
from scipy import sparse

from hakari.irt.adaptive.pool import weak_items
from hakari.irt.data import Bools, Floats, Ints, Responses
from hakari.irt.estimation.fit import Fit

# In standard errors: how far a middle number's examinees stand above those on both sides of it,
# and how far the agreement between commonest answers is beyond chance.
PEAK_Z, AGREEMENT_Z = 4.0, 3.0
# That agreement must also be this many times the one between the numbers.
AGREEMENT_RATIO = 1.5
# With this many answers, marks with no 0 that fall with ability are not just an easy question.
ENOUGH_ANSWERS = 20
_MOST_PAIRS = 2_000_000


def find_options(responses: Responses, fit: Fit) -> Ints:
    """The items whose numbers behave as chosen options do."""
    found, categories = fit.parameters, fit.parameters.categories
    several = found.max_marks > 1
    if fit.category_sums is None or not several.any():
        return np.empty(0, int)
    count, total = np.zeros((2, *categories.row.shape))
    count[categories.marks, categories.item], total[categories.marks, categories.item] = (
        fit.category_sums
    )
    # Of each number: its examinees' lead in mean θ over those below it, and over those above.
    leads = [_lead(count[::way], total[::way])[::way] for way in (1, -1)]
    if not (several & ((leads[0] < 0).any(axis=0) | weak_items(found))).any():
        return np.empty(0, int)
    if _commonest_agree_more(responses, count.argmax(axis=0), several):
        return np.flatnonzero(several)
    peaks = (np.minimum(*leads) > PEAK_Z).any(axis=0)
    # Beside marks that count from 0, a column that counts from 1 and whose lowest is no worse.
    has_zero, kinds = count[0] > 0.5, (count > 0.5).sum(axis=0)
    is_odd = ~has_zero & (kinds > 2) & (count.sum(axis=0) > ENOUGH_ANSWERS - 0.5)
    is_odd &= (leads[1][1] > 0) & (2 * (has_zero & ~several).sum() > len(several))
    return np.flatnonzero(peaks | is_odd)


def _lead(count: Floats, total: Floats) -> Floats:
    """In standard errors of a mean θ, whose SD is at most 1. It is 0 if either side is empty."""
    before, of_before = count.cumsum(axis=0) - count, total.cumsum(axis=0) - total
    spread = np.sqrt((count * before * (count + before)).clip(1e-9))
    return np.where(np.minimum(count, before) > 0.5, (total * before - of_before * count) / spread, 0)


def _commonest_agree_more(responses: Responses, commonest: Ints, several: Bools) -> bool:
    """Whether items agree more when the commonest answer is taken for the key than as numbers.

    It holds up in a class of 30, where no one item can show anything.
    """
    kept = several[responses.item]
    pairs = np.square(np.bincount(responses.person[kept])).sum()
    kept &= responses.person % (1 + pairs // _MOST_PAIRS) == 0
    person, item, marks = responses.person[kept], responses.item[kept], responses.marks[kept]
    sizes, shape = np.bincount(item).clip(1), (responses.n_persons, responses.n_items)

    def products(values: Floats) -> sparse.coo_array:
        matrix = sparse.csr_array((values, (person, item)), shape)
        return sparse.triu(matrix.T @ matrix, 1)

    def agreement(values: Floats) -> float:
        """The sum of squared correlations beyond chance, in its own SDs. Signs do not count."""
        centred = values - (np.bincount(item, values) / sizes)[item]
        unit = centred / np.sqrt(np.bincount(item, centred**2) / sizes + 1e-9)[item]
        chance = products(unit**2).data
        excess = np.square(products(unit).data).sum() - chance.sum()
        return float(excess / np.sqrt(2 * chance @ chance + 1e-9))

    as_keys = agreement(1.0 * (marks == commonest[item]))
    return as_keys > max(AGREEMENT_Z, AGREEMENT_RATIO * agreement(1.0 * marks))
