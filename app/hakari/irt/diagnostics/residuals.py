"""What is left of each answer once its examinee's ability is allowed for.

Residuals at an estimate of θ are biased, badly so on a short or an adaptive test. Averaged over
the posterior they, and their products, have a mean of 0 however the items were chosen.
"""

from dataclasses import dataclass

import numpy as np

from hakari.irt.data import Floats, Ints, Responses, indicator
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import mean_and_sd, posteriors, powers

_STEP = 1e-4
_CELLS = 60_000
# Up to this many categories for each answer given, a product over all beats picking them out.
_DENSE_UP_TO = 30


@dataclass(frozen=True, eq=False)
class Residuals:
    """theta and sd, of the posteriors, are (n_persons,). The rest are (n_answers,), by person.

    An answer's residual is the slope of its log chance in θ: 1.7 a times the marks less those
    expected, in the 2PL and the gpcm. mean is its posterior mean, and tilt its covariance with
    θ / sd. information is the item's, less what is lost by not knowing θ.
    """

    theta: Floats
    sd: Floats
    person: Ints
    item: Ints
    mean: Floats
    tilt: Floats
    information: Floats
    n_items: int


def residuals(
    responses: Responses,
    parameters: Parameters,
    mean: Floats | float = 0.0,
    sd: Floats | float = 1.0,
) -> Residuals:
    """Under θ ~ N(mean, sd²), each a scalar or (n_persons,)."""
    categories = parameters.categories
    answers = indicator(responses, categories)
    person = np.repeat(np.arange(responses.n_persons), np.diff(answers.indptr))
    theta, spread = np.empty((2, responses.n_persons))
    sums, tables = np.empty((3, answers.nnz)), None
    for rows, nodes, posterior, _ in posteriors(answers, parameters, mean, sd):
        if tables is None:
            slope = parameters.log_table(nodes + _STEP) - parameters.log_table(nodes - _STEP)
            slope /= 2 * _STEP
            information = parameters[:, None].information(nodes)[categories.item]
            tables = np.array([slope, slope * nodes, information])
        theta[rows], spread[rows] = mean_and_sd(*(posterior @ powers(nodes)).T)
        own = slice(answers.indptr[rows.start], answers.indptr[rows.start + len(posterior)])
        sums[:, own] = _averages(tables, answers.indices[own], posterior, person[own] - rows.start)
    tilt = (sums[1] - sums[0] * theta[person]) / spread[person].clip(1e-6)
    known = (sums[2] - tilt**2).clip(1e-12)
    item = categories.item[answers.indices]
    return Residuals(theta, spread, person, item, sums[0], tilt, known, responses.n_items)


def _averages(tables: Floats, category: Ints, posterior: Floats, row: Ints) -> Floats:
    """Each answer's row of each table, over its examinee's posterior: (n_tables, n_answers)."""
    if len(posterior) * tables.shape[1] <= _DENSE_UP_TO * len(row):
        return np.asarray((tables @ posterior.T)[:, category, row])
    found, size = np.empty((len(tables), len(row))), _CELLS // posterior.shape[1]
    for first in range(0, len(row), size):
        part = slice(first, first + size)
        found[:, part] = np.einsum("tan,an->ta", tables[:, category[part]], posterior[row[part]])
    return found
