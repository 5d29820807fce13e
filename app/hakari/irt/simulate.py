"""Simulated items and answers, in bulk. adaptive/forecast.py follows a test's rules."""

import numpy as np

from hakari.irt.adaptive.selection import first_candidates
from hakari.irt.data import Floats, Ints, Responses
from hakari.irt.models.parameters import Parameters

_BLOCK = 4096


def simulate_bank(n_items: int, rng: np.random.Generator) -> Parameters:
    """2PL items with a ~ U(0.5, 1.5) and b ~ N(0, 1)."""
    return Parameters(rng.uniform(0.5, 1.5, n_items), rng.normal(size=n_items), np.zeros(n_items))


def with_marks(bank: Parameters, max_marks: Ints, rng: np.random.Generator) -> Parameters:
    """An item of several marks gets 0.7 of its a, and sorted steps drawn from N(b, 0.6²)."""
    steps = [
        sorted(rng.normal(b, 0.6, marks).tolist())
        for b, marks in zip(bank.b, max_marks.tolist(), strict=True)
    ]
    a = np.where(max_marks > 1, 0.7 * bank.a, bank.a)
    return Parameters.of(a, bank.b, bank.c, steps, graded=bank.graded)


def simulate_form(truth: Parameters, theta: Floats, rng: np.random.Generator) -> Responses:
    """Every examinee answers every item."""
    asked = np.tile(np.arange(len(truth.b), dtype=np.int32), (len(theta), 1))
    return _as_responses(asked, _answer(truth, asked, theta[:, None], rng), len(truth.b))


def simulate_responses(
    truth: Parameters,
    theta: Floats,
    rng: np.random.Generator,
    *,
    length: int = 5,
    adaptive: bool = True,
    believed: Parameters | None = None,
) -> Responses:
    """Attempts in bulk, a block of examinees at a time, each person's answers in order.

    Adaptive attempts take the item whose believed b (the true one, unless given) is nearest the
    running θ, as a measured bank does by default. Others take items at random.
    """
    if not 0 < length <= len(truth.b):
        raise ValueError(f"length must be from 1 to {len(truth.b)}, got {length}")
    asked = np.empty((len(theta), length), np.int32)
    marks = np.empty((len(theta), length), np.int8)
    for start in range(0, len(theta), _BLOCK):
        rows = slice(start, start + _BLOCK)
        if adaptive:
            _fill_nearest(asked[rows], marks[rows], truth, believed or truth, theta[rows], rng)
        else:
            _fill_random(asked[rows], len(truth.b), rng)
            marks[rows] = _answer(truth, asked[rows], theta[rows, None], rng)
    return _as_responses(asked, marks, len(truth.b))


def _answer(truth: Parameters, items: Ints, theta: Floats, rng: np.random.Generator) -> Ints:
    return truth[items].marks_at(theta, rng.random(items.shape))


def _as_responses(asked: Ints, marks: Ints, n_items: int) -> Responses:
    person = np.repeat(np.arange(len(asked), dtype=np.int32), asked.shape[1])
    return Responses(person, asked.ravel(), marks.ravel(), len(asked), n_items)


def _fill_random(asked: Ints, n_items: int, rng: np.random.Generator) -> None:
    """Floyd's sampling without replacement, for every row at once."""
    for position, top in enumerate(range(n_items - asked.shape[1], n_items)):
        drawn = rng.integers(top + 1, size=len(asked))
        taken = (asked[:, :position] == drawn[:, None]).any(axis=1)
        asked[:, position] = np.where(taken, top, drawn)


def _fill_nearest(
    asked: Ints,
    marks: Ints,
    truth: Parameters,
    believed: Parameters,
    theta: Floats,
    rng: np.random.Generator,
) -> None:
    n_persons, length = asked.shape
    nodes = np.linspace(-5, 5, 41 if length <= 20 else 81)
    curves, row = np.exp(believed.log_table(nodes)), believed.categories.row
    posterior = np.tile(np.exp(-(nodes**2) / 2), (n_persons, 1))
    order = np.argsort(believed.b)
    sorted_b = believed.b[order]
    tied = len(np.unique(sorted_b)) < len(sorted_b)
    item = rng.choice(first_candidates(believed.b), n_persons)
    for position in range(length):
        asked[:, position] = item
        marks[:, position] = _answer(truth, item, theta, rng)
        if position + 1 == length:
            return
        posterior *= curves[row[marks[:, position], item]]
        mass, moment = (posterior @ np.stack([nodes**0, nodes], axis=1)).T
        running = moment / mass
        if position % 16 == 15:  # long products would underflow
            posterior /= mass[:, None]
        # Without ties, the nearest unseen b is among the few on each side of the running θ.
        width = len(order) if tied else min(2 * position + 4, len(order))
        low = (sorted_b.searchsorted(running) - width // 2).clip(0, len(order) - width)
        window = order[low[:, None] + np.arange(width)]
        cost = np.abs(believed.b[window] - running[:, None])
        if tied:
            cost += 1e-9 * rng.random(cost.shape)
        for seen in asked[:, : position + 1].T:
            cost[window == seen[:, None]] = np.inf
        item = window[np.arange(n_persons), cost.argmin(axis=1)]
