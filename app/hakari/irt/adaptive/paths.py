"""The ability after each answer, for many attempts at once."""

import numpy as np

from hakari.irt.adaptive.pool import exact_spacing
from hakari.irt.data import D, Floats, Ints, Parameters, Responses
from hakari.irt.model import log_curves
from hakari.irt.scores import BLOCK_CELLS, REACH, Abilities


def score_paths(responses: Responses, parameters: Parameters) -> Abilities:
    """EAP under N(0, 1) after each answer, as (n_answers,).

    The answers are sorted by person, and each person's are in the order given.
    """
    theta, se = np.empty((2, len(responses.correct)))
    if not len(theta):
        return Abilities(theta, se)
    used, item = np.unique(responses.item, return_inverse=True)
    asked = parameters[used]
    nodes = _nodes(asked, responses.person, item)
    curves = log_curves(asked, nodes).reshape(-1, len(nodes))
    curve_of = 2 * item + responses.correct
    moments = np.stack([nodes**0, nodes, nodes**2], axis=1)

    lengths = np.bincount(responses.person)
    starts = lengths.cumsum() - lengths
    longest_first = np.argsort(-lengths)
    size = max(BLOCK_CELLS // len(nodes), 1)
    for first in range(0, len(lengths), size):
        block = longest_first[first : first + size]
        log_posterior = np.tile(-(nodes**2) / 2, (len(block), 1))
        for position in range(lengths[block[0]]):
            cells = starts[block[lengths[block] > position]] + position
            going = log_posterior[: len(cells)]
            going += curves[curve_of[cells]]
            going -= going.max(axis=1, keepdims=True)
            mass, mean, square = (np.exp(going) @ moments).T
            theta[cells] = mean / mass
            se[cells] = np.sqrt(np.maximum(square / mass - theta[cells] ** 2, 0))
    return Abilities(theta, se)


def _nodes(asked: Parameters, person: Ints, item: Ints) -> Floats:
    """Close enough for the narrowest posterior and the steepest curve, and past every item."""
    most_information = np.bincount(person, (D * asked.a[item]) ** 2 / 4).max()
    spacing = exact_spacing(most_information, asked.a.max())
    reach = max(REACH, np.abs(asked.b).max() + REACH / 2)
    return np.linspace(-reach, reach, int(2 * reach / spacing) + 2)
