"""What item parameters say about examinees and their answers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hakari.irt.data import D, Floats, Ints, Parameters, Responses
from hakari.irt.model import log_curves, probability
from hakari.irt.patterns import indicator

REACH = 7.0
MOST_NODES = 801
BLOCK_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class Abilities:
    """Each examinee's posterior mean and SD, both (n_persons,)."""

    theta: Floats
    se: Floats


@dataclass(frozen=True, eq=False)
class Scored(Abilities):
    """With the marginal log chance of each examinee's answers, (n_persons,)."""

    log_likelihood: Floats


def score_persons(
    responses: Responses,
    parameters: Parameters,
    mean: Floats | float = 0.0,
    sd: Floats | float = 1.0,
) -> Scored:
    """EAP (Bock and Mislevy, 1982) under θ ~ N(mean, sd²), each a scalar or (n_persons,).

    Someone with no answers keeps that mean and SD.
    """
    theta, square, log_likelihood = np.empty((3, responses.n_persons))
    for rows, nodes, posterior, log_total in posteriors(indicator(responses), parameters, mean, sd):
        theta[rows], square[rows] = posterior @ nodes, posterior @ nodes**2
        log_likelihood[rows] = log_total
    return Scored(theta, np.sqrt(np.maximum(square - theta**2, 0)), log_likelihood)


def cell_probability(responses: Responses, parameters: Parameters, theta: Floats) -> Floats:
    """The chance of a right answer in each observed cell, (n_answers,)."""
    return probability(parameters[responses.item], theta[responses.person])


def observed_rmse(responses: Responses, parameters: Parameters, theta: Floats) -> float:
    """The paper's S (equation 3): the RMSE of P_j(θ_i) over the observed cells."""
    return rmse(cell_probability(responses, parameters, theta), responses.correct)


def rmse(found: Floats, truth: Floats | Ints | float = 0.0) -> float:
    """The root mean square error. That of nothing is 0."""
    return float(np.sqrt(np.square(found - truth).sum() / max(found.size, 1)))


def completed_matrix(responses: Responses, parameters: Parameters, theta: Floats) -> Floats:
    """The answers, with P_j(θ_i) in each empty cell, (n_persons, n_items)."""
    matrix = probability(parameters, theta[:, None])
    matrix[responses.person, responses.item] = responses.correct
    return matrix


def posteriors(
    answers: sparse.csr_array,
    parameters: Parameters,
    mean: Floats | float = 0.0,
    sd: Floats | float = 1.0,
) -> Iterator[tuple[slice, Floats, Floats, Floats]]:
    """Block by block: the rows, the nodes, each row's posterior on them and its log-likelihood."""
    if not answers.shape[0]:
        return
    nodes = _exact_nodes(answers, parameters, mean, sd)
    table = log_curves(parameters, nodes).swapaxes(0, 1).reshape(-1, len(nodes))
    size = BLOCK_CELLS // len(nodes)
    for first in range(0, answers.shape[0], size):
        rows = slice(first, first + size)
        centre, spread = (x[rows, None] if np.ndim(x) else x for x in map(np.asarray, (mean, sd)))
        log_weight = -0.5 * ((nodes - centre) / spread) ** 2
        posterior = answers[rows] @ table
        posterior += log_weight - np.log(np.exp(log_weight).sum(axis=-1, keepdims=True))
        peak = posterior.max(axis=1)
        posterior -= peak[:, None]
        np.exp(posterior, out=posterior)
        total = posterior @ np.ones(len(nodes))  # several times as fast as a sum along short rows
        posterior *= 1 / total[:, None]
        yield rows, nodes, posterior, peak + np.log(total)


def _exact_nodes(
    answers: sparse.csr_array, parameters: Parameters, mean: Floats | float, sd: Floats | float
) -> Floats:
    """Nodes no further apart than the narrowest posterior's SD, where the sum errs by 1e-8."""
    most_information = (answers @ np.tile((D * parameters.a) ** 2 / 4, 2)).max()
    spacing = (most_information + np.min(sd) ** -2.0) ** -0.5
    low, high = np.min(mean - REACH * sd), np.max(mean + REACH * sd)
    return np.linspace(low, high, int(np.clip((high - low) / spacing + 2, 41, MOST_NODES)))
