"""How well the model fits: its predictions beside the answers, overall and item by item."""

from dataclasses import dataclass

import numpy as np

from hakari.irt.data import Floats, Ints, Responses, indicator
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import posteriors

MOST_GROUPS = 8
ANSWERS_A_GROUP = 8


@dataclass(frozen=True, eq=False)
class ItemFit:
    """Each item's examinees in equal groups, from the weakest up.

    theta, observed and expected are (n_items, MOST_GROUPS): a group's mean ability, its share of
    right answers, and the share that the curve gives it. An item with few answers has fewer
    groups, and NaN in the rest. The others are (n_items,): correlation is that of ability with a
    right answer, and gap the root mean square of observed less expected.
    """

    theta: Floats
    observed: Floats
    expected: Floats
    correlation: Floats
    gap: Floats
    chi_square: Floats


def item_fit(responses: Responses, parameters: Parameters) -> ItemFit:
    """An answer is spread over its examinee's posterior. Grouping by EAP instead would make every
    item look steeper than it is, as its own answer is part of the EAP.
    """
    answers = indicator(responses, parameters.categories)
    counts, nodes = np.zeros((2 * responses.n_items, 1)), np.zeros(1)
    for rows, block_nodes, posterior, _ in posteriors(answers, parameters):
        counts, nodes = counts + answers[rows].T @ posterior, block_nodes
    wrong, right = counts.reshape(2, responses.n_items, -1)
    mass = wrong + right
    total = mass.sum(axis=1, keepdims=True).clip(1e-12)
    n_groups = (np.rint(total) // ANSWERS_A_GROUP).clip(2, MOST_GROUPS)
    group = ((mass.cumsum(axis=1) - mass / 2) / total * n_groups).clip(0, n_groups - 1).astype(int)
    cell = (group + MOST_GROUPS * np.arange(responses.n_items)[:, None]).ravel()
    size, *sums = (
        np.bincount(cell, values.ravel(), MOST_GROUPS * responses.n_items).reshape(-1, MOST_GROUPS)
        for values in (mass, mass * nodes, right, mass * parameters[:, None].probability(nodes))
    )
    theta, observed, expected = (values / np.where(size > 0.1, size, np.nan) for values in sums)
    squares = size * (observed - expected) ** 2
    centred = nodes - (mass @ nodes)[:, None] / total
    variances = (
        (mass * centred**2).sum(axis=1) * right.sum(axis=1) * wrong.sum(axis=1) / total[:, 0]
    )
    return ItemFit(
        theta=theta,
        observed=observed,
        expected=expected,
        correlation=(right * centred).sum(axis=1) / np.sqrt(variances).clip(1e-9),
        gap=np.sqrt(np.nansum(squares, axis=1) / total[:, 0]),
        chi_square=np.nansum(squares / (expected * (1 - expected)).clip(0.01), axis=1),
    )


def cell_probability(responses: Responses, parameters: Parameters, theta: Floats) -> Floats:
    """The chance of a right answer in each observed cell, (n_answers,)."""
    return parameters[responses.item].probability(theta[responses.person])


def observed_rmse(responses: Responses, parameters: Parameters, theta: Floats) -> float:
    """The paper's S (equation 3): the RMSE of P_j(θ_i) over the observed cells."""
    return rmse(cell_probability(responses, parameters, theta), responses.marks)


def rmse(found: Floats, truth: Floats | Ints | float = 0.0) -> float:
    """The root mean square error. That of nothing is 0."""
    return float(np.sqrt(np.square(found - truth).sum() / max(found.size, 1)))


def completed_matrix(responses: Responses, parameters: Parameters, theta: Floats) -> Floats:
    """The answers, with P_j(θ_i) in each empty cell, (n_persons, n_items)."""
    matrix = parameters.probability(theta[:, None])
    matrix[responses.person, responses.item] = responses.marks
    return matrix
