"""The items of a bank that are harder for one group than for their equally able classmates."""

import numpy as np

from hakari.irt.data import Ints, Responses
from hakari.irt.diagnostics.bias import MODERATE, irt_bias, residuals_by_cohort
from hakari.irt.models.parameters import Parameters

# From the group and from the others, for each item. A flag then says nothing of any one person.
FEWEST_ANSWERS = 50
# The chance that one run flags anything at all in a fair bank.
_FALSE_FLAGS = 0.025
_MOST_GROUPS = 20


def unfair_items(
    responses: Responses, parameters: Parameters, group: Ints, school_class: Ints, test: Ints
) -> dict[int, int]:
    """Each such item, with the group that it wrongs most.

    group, school_class and test are (n_persons,), from 0. group is −1 for those who are left out.
    A group is set only against the classes that have it: others may call the same people otherwise.
    """
    sizes = np.bincount(group[group >= 0])
    large = [one for one in np.argsort(-sizes)[:_MOST_GROUPS] if sizes[one] >= FEWEST_ANSWERS]
    if not large:
        return {}
    own = np.where(np.isin(group, large), group + 2, group >= 0)
    cohort = np.unique(test.astype(np.int64) * (len(sizes) + 2) + own, return_inverse=True)[1]
    left, tests = residuals_by_cohort(responses, parameters, cohort), []
    for one in large:
        focal = group == one
        classmates = np.isin(school_class, school_class[focal]) & (group >= 0) & ~focal
        tests.append(irt_bias(left, parameters, classmates, focal, FEWEST_ANSWERS))
    delta, p = np.array([(one.delta, one.p) for one in tests]).swapaxes(0, 1)
    # One-sided, since what is easier for one group is found as harder for another.
    found = (delta <= -MODERATE) & (p / 2 * np.count_nonzero(p >= 0) < _FALSE_FLAGS)
    worst = np.where(found, p, 1).argmin(axis=0)
    return {item: int(large[worst[item]]) for item in np.flatnonzero(found.any(axis=0)).tolist()}
