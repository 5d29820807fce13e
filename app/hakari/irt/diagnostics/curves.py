"""Each item's curve beside its answers, and their mean squares: infit and outfit."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hakari.irt.data import Floats, Responses, indicator
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import posteriors

MOST_GROUPS = 8
ANSWERS_A_GROUP = 8


@dataclass(frozen=True, eq=False)
class ItemFit:
    """Each item's examinees in equal groups, from the weakest up.

    theta, observed and expected are (n_items, MOST_GROUPS): a group's mean ability, its share of
    the marks, and the share that the curve gives it. An item with few answers has fewer
    groups, and NaN in the rest. The others are (n_items,): correlation is that of ability with the
    marks, and gap the root mean square of observed less expected. infit and outfit are
    Wright and Masters' (1982) mean squares, averaged over the posterior as Wu (1997) does, so that
    they are near 1 for a sound item on a test of any length, adaptive or not.
    """

    theta: Floats
    observed: Floats
    expected: Floats
    correlation: Floats
    gap: Floats
    chi_square: Floats
    infit: Floats
    outfit: Floats


def item_fit(responses: Responses, parameters: Parameters) -> ItemFit:
    """An answer is spread over its examinee's posterior. Grouping by EAP instead would make every
    item look steeper than it is, as its own answer is part of the EAP.
    """
    answers = indicator(responses, parameters.categories)
    categories, n_items = parameters.categories, responses.n_items
    counts, nodes = np.zeros((len(categories), 1)), np.zeros(1)
    for rows, block_nodes, posterior, _ in posteriors(answers, parameters):
        counts, nodes = counts + answers[rows].T @ posterior, block_nodes
    # These sum an item's categories, weighted by 1, by their share of the marks, and by its square.
    share, cells = categories.marks / parameters.max_marks[categories.item], np.arange(len(counts))
    by_item = [sparse.csr_array((share**power, (categories.item, cells))) for power in range(3)]
    mass, right, right_squared = (weights @ counts for weights in by_item)
    chances = np.exp(parameters.log_table(nodes))
    mean, mean_square = (weights @ chances for weights in by_item[1:])
    variance = (mean_square - mean**2).clip(1e-9)
    errors = by_item[0] @ (counts * (share[:, None] - mean[categories.item]) ** 2)
    total = mass.sum(axis=1, keepdims=True).clip(1e-12)
    n_groups = (np.rint(total) // ANSWERS_A_GROUP).clip(2, MOST_GROUPS)
    group = ((mass.cumsum(axis=1) - mass / 2) / total * n_groups).clip(0, n_groups - 1).astype(int)
    cell = (group + MOST_GROUPS * np.arange(n_items)[:, None]).ravel()
    size, *sums = (
        np.bincount(cell, values.ravel(), MOST_GROUPS * n_items).reshape(-1, MOST_GROUPS)
        for values in (mass, mass * nodes, right, mass * mean, mass * mean_square)
    )
    theta, observed, expected, square = (
        values / np.where(size > 0.1, size, np.nan) for values in sums
    )
    squares = size * (observed - expected) ** 2
    centred = nodes - (mass @ nodes)[:, None] / total
    spread = right_squared.sum(axis=1) - right.sum(axis=1) ** 2 / total[:, 0]
    variances = (mass * centred**2).sum(axis=1) * spread.clip(0)
    within = (square - expected**2).clip(0.01 / parameters.max_marks[:, None])
    return ItemFit(
        theta=theta,
        observed=observed,
        expected=expected,
        correlation=(right * centred).sum(axis=1) / np.sqrt(variances).clip(1e-9),
        gap=np.sqrt(np.nansum(squares, axis=1) / total[:, 0]),
        chi_square=np.nansum(squares / within, axis=1),
        infit=errors.sum(axis=1) / (mass * variance).sum(axis=1).clip(1e-12),
        outfit=(errors / variance).sum(axis=1) / total[:, 0],
    )
