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
# That takes a while to find, so this share of the items must first fail to rise with ability.
IN_DOUBT = 0.15
# Where this many got one mark, some would have got none.
MANY_ONES = 12
_MOST_OPTIONS = 5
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
    # Among items that are mostly right or wrong, one that counts from 1. A few examinees may
    # all have got a mark, but then their marks rise with ability.
    seen = count > 0.5
    falls = seen[1] & ~seen[_MOST_OPTIONS + 1 :].any(axis=0) & (leads[0] < 0).any(axis=0)
    is_odd = (count[1] > MANY_ONES - 0.5) | falls
    own = ~seen[0] & is_odd & (seen.sum(axis=0) > 2)
    own &= 2 * (seen[0] & ~several).sum() > len(several)
    own |= (np.minimum(*leads) > PEAK_Z).any(axis=0)
    in_doubt = (several & ((leads[0] < 0).any(axis=0) | weak_items(found))).sum()
    if own.any() and 2 * several.sum() < len(several):
        return np.flatnonzero(own)
    are_all = in_doubt > IN_DOUBT * several.sum() and _commonest_agree_more(
        responses, count.argmax(axis=0), several
    )
    return np.flatnonzero(several if are_all else own)


def _lead(count: Floats, total: Floats) -> Floats:
    """In standard errors of a mean θ, whose SD is at most 1. It is 0 if either side is empty."""
    before, of_before = count.cumsum(axis=0) - count, total.cumsum(axis=0) - total
    spread = np.sqrt((count * before * (count + before)).clip(1e-9))
    return np.where(
        np.minimum(count, before) > 0.5, (total * before - of_before * count) / spread, 0
    )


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
    return as_keys > max(AGREEMENT_Z, AGREEMENT_RATIO * agreement(marks.astype(float)))
