"""Evidence on a fitted model, one module for each question. Here, its predictions of cells."""

import numpy as np

from hakari.irt.data import Floats, Ints, Responses
from hakari.irt.models.parameters import Parameters


def cell_probability(responses: Responses, parameters: Parameters, theta: Floats) -> Floats:
    """The expected share of the marks in each observed cell, (n_answers,)."""
    return parameters[responses.item].probability(theta[responses.person])


def observed_rmse(responses: Responses, parameters: Parameters, theta: Floats) -> float:
    """The paper's S (equation 3): the RMSE of P_j(θ_i) over the observed cells."""
    shares = responses.marks / parameters.max_marks[responses.item]
    return rmse(cell_probability(responses, parameters, theta), shares)


def rmse(found: Floats, truth: Floats | Ints | float = 0.0) -> float:
    """The root mean square error. That of nothing is 0."""
    return float(np.sqrt(np.square(found - truth).sum() / max(found.size, 1)))


def completed_matrix(responses: Responses, parameters: Parameters, theta: Floats) -> Floats:
    """The answers, with the expected marks in each empty cell, (n_persons, n_items)."""
    matrix = parameters.probability(theta[:, None]) * parameters.max_marks
    matrix[responses.person, responses.item] = responses.marks
    return matrix
