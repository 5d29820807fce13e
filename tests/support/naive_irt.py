"""The model written out plainly on a dense table, for the fast code to be checked against."""

from dataclasses import replace

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from hakari.irt.data import Responses
from hakari.irt.priors import C_WEIGHT, GENERIC_C
from hakari.irt.simulate import simulate_bank, simulate_responses

THETA = np.linspace(-8, 8, 101)


def simulated(n_persons, n_items, length=None, *, seed=0, c=0.0, adaptive=False):
    """A true bank, and the answers of N(0, 1) examinees: to every item unless length is given."""
    rng = np.random.default_rng(seed)
    truth = replace(simulate_bank(n_items, rng), c=np.full(n_items, c))
    theta = rng.normal(size=n_persons)
    return truth, simulate_responses(truth, theta, rng, length=length or n_items, adaptive=adaptive)


def from_table(rows):
    """None or NaN is an empty cell."""
    marks = np.array(rows, float)
    person, item = np.nonzero(~np.isnan(marks))
    return Responses(person, item, marks[person, item].astype(np.int8), *marks.shape)


def to_table(responses):
    marks = np.full((responses.n_persons, responses.n_items), np.nan)
    marks[responses.person, responses.item] = responses.marks
    return marks


def with_clickers(responses, is_clicker, seed=0):
    """The answers of the chosen persons become right one time in four."""
    blind = np.random.default_rng(seed).random(len(responses.item)) < 0.25
    marks = np.where(is_clicker[responses.person], blind, responses.marks)
    return replace(responses, marks=marks.astype(np.int8))


def chances(a, b, c, theta):
    """(n_theta, n_items)."""
    return c + (1 - c) * expit(1.7 * a * (theta[:, None] - b))


def joint(marks, a, b, c, mean=0.0, sd=1.0):
    """The chance of each row's answers and of each THETA. A mark may be a fraction."""
    chance = chances(a, b, c, THETA).clip(1e-300, 1 - 1e-16)
    right, wrong = np.nan_to_num(marks), np.nan_to_num(1 - marks)
    density = norm.pdf(THETA, np.reshape(mean, (-1, 1)), np.reshape(sd, (-1, 1)))
    likelihood = np.exp(right @ np.log(chance).T + wrong @ np.log1p(-chance).T)
    return likelihood * density * (THETA[1] - THETA[0])


def log_posterior(marks, prior, model, a, b, c):
    total = np.log(joint(marks, a, b, c).sum(axis=1)).sum()
    if prior is None:
        return total
    on_a = norm.logpdf(np.log(a), np.log(prior.a), prior.log_a_sd)
    total += on_a.mean() if model == "1pl" else on_a.sum()
    total += norm.logpdf(b, prior.b, prior.b_sd).sum()
    if model == "3pl":
        total += C_WEIGHT * (GENERIC_C * np.log(c) + (1 - GENERIC_C) * np.log1p(-c)).sum()
    return total


def as_function(marks, prior, model, parameters):
    """The log posterior over the model's free parameters (a, then b, then c), and their values."""
    n_items = marks.shape[1]
    n_slopes = 1 if model == "1pl" else n_items

    def function(values):
        a, b, c = np.split(values, [n_slopes, n_slopes + n_items])
        return log_posterior(marks, prior, model, a, b, c if len(c) else parameters.c)

    free_c = parameters.c if model == "3pl" else []
    return function, np.concatenate([parameters.a[:n_slopes], parameters.b, free_c])


def derivatives(function, point, step=1e-3):
    """The gradient and the Hessian, by central differences."""
    moves = step * np.eye(len(point))
    gradient = np.array([function(point + u) - function(point - u) for u in moves]) / (2 * step)
    hessian = np.empty((len(point), len(point)))
    for i, j in zip(*np.triu_indices(len(point)), strict=True):
        along, across = moves[i] + moves[j], moves[i] - moves[j]
        corners = function(point + along) + function(point - along)
        corners -= function(point + across) + function(point - across)
        hessian[i, j] = hessian[j, i] = corners / (4 * step**2)
    return gradient, hessian
