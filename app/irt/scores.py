"""What item parameters say about examinees and their answers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from app.irt.data import D, Floats, Parameters, Responses
from app.irt.model import log_curves, probability
from app.irt.patterns import indicator

REACH = 7.0
MOST_NODES = 801
BLOCK_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class Abilities:
    """Each examinee's posterior mean and SD, both (n_persons,)."""

    theta: Floats
    se: Floats


def score_persons(responses: Responses, parameters: Parameters) -> Abilities:
    """EAP under N(0, 1) (Bock and Mislevy, 1982). Someone with no answers gets 0 ± 1."""
    theta, se = np.empty((2, responses.n_persons))
    for rows, nodes, posterior, _ in posteriors(indicator(responses), parameters):
        theta[rows] = posterior @ nodes
        se[rows] = np.sqrt(np.maximum(posterior @ nodes**2 - theta[rows] ** 2, 0))
    return Abilities(theta, se)


def person_log_likelihood(
    responses: Responses,
    parameters: Parameters,
    mean: Floats | float = 0.0,
    sd: Floats | float = 1.0,
) -> Floats:
    """The log chance of each examinee's answers when θ ~ N(mean, sd²), (n_persons,).

    mean and sd are scalars or (n_persons,).
    """
    result = np.empty(responses.n_persons)
    for rows, _, _, log_total in posteriors(indicator(responses), parameters, mean, sd):
        result[rows] = log_total
    return result


def log_likelihood(responses: Responses, parameters: Parameters) -> float:
    """The marginal log-likelihood of the observed cells under N(0, 1), without item priors."""
    return float(person_log_likelihood(responses, parameters).sum())


def cell_probability(responses: Responses, parameters: Parameters, theta: Floats) -> Floats:
    """The chance of a right answer in each observed cell, (n_answers,)."""
    return probability(parameters[responses.item], theta[responses.person])


def observed_rmse(responses: Responses, parameters: Parameters, theta: Floats) -> float:
    """The paper's S (equation 3): the RMSE of P_j(θ_i) over the observed cells."""
    errors = cell_probability(responses, parameters, theta) - responses.correct
    return float(np.sqrt(np.square(errors).sum() / max(len(errors), 1)))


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
        total = posterior.sum(axis=1)
        posterior /= total[:, None]
        yield rows, nodes, posterior, peak + np.log(total)


def _exact_nodes(
    answers: sparse.csr_array, parameters: Parameters, mean: Floats | float, sd: Floats | float
) -> Floats:
    """Nodes no further apart than the narrowest posterior's SD, where the sum errs by 1e-8."""
    most_information = (answers @ np.tile((D * parameters.a) ** 2 / 4, 2)).max()
    spacing = (most_information + np.min(sd) ** -2.0) ** -0.5
    low, high = np.min(mean - REACH * sd), np.max(mean + REACH * sd)
    return np.linspace(low, high, int(np.clip((high - low) / spacing + 2, 41, MOST_NODES)))
