"""Simulated banks, answers and attempts, for forecasts, benchmarks and tests."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from app.irt.adaptive.pool import Ability, Pool
from app.irt.adaptive.selection import Answer, Exposure, Rules, first_candidates, next_step
from app.irt.data import Bools, D, Floats, Ints, Parameters, Responses
from app.irt.model import probability

_BLOCK = 4096


def simulate_bank(n_items: int, rng: np.random.Generator) -> Parameters:
    """2PL items with a ~ U(0.5, 1.5) and b ~ N(0, 1)."""
    return Parameters(rng.uniform(0.5, 1.5, n_items), rng.normal(size=n_items), np.zeros(n_items))


def perturb(
    truth: Parameters, rng: np.random.Generator, *, b_sd: float = 0.4, log_a_sd: float = 0.25
) -> Parameters:
    """The bank as a small pretest would have measured it."""
    a = truth.a * rng.lognormal(0, log_a_sd, len(truth.a))
    return Parameters(a, rng.normal(truth.b, b_sd), truth.c)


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
    right = np.empty((len(theta), length), bool)
    for start in range(0, len(theta), _BLOCK):
        rows = slice(start, start + _BLOCK)
        if adaptive:
            _fill_nearest(asked[rows], right[rows], truth, believed or truth, theta[rows], rng)
        else:
            _fill_random(asked[rows], len(truth.b), rng)
            right[rows] = _answer(truth, asked[rows], theta[rows, None], rng)
    return _as_responses(asked, right, len(truth.b))


@dataclass(frozen=True, eq=False)
class Attempts:
    """responses holds pretest answers too. theta, se and length (scored items) are (n_persons,).

    paths holds each attempt's ability after each of its scored answers.
    """

    responses: Responses
    theta: Floats
    se: Floats
    length: Ints
    paths: list[list[Ability]]
    exposure: Exposure


def run_attempts(
    pool: Pool,
    rules: Rules,
    truth: Parameters,
    theta: Floats,
    rng: np.random.Generator,
    *,
    available: Bools | None = None,
    rested: Bools | None = None,
    exposure: Exposure | None = None,
) -> Attempts:
    """One attempt for each true ability, one after another, through the step of live attempts."""
    exposure = exposure or Exposure.empty(pool.n_items)
    a, b, c = truth.a.tolist(), truth.b.tolist(), truth.c.tolist()

    def respond(true_theta: float, item: int) -> bool:
        knows = (1 + math.tanh(D * a[item] * (true_theta - b[item]) / 2)) / 2
        return bool(rng.random() < c[item] + (1 - c[item]) * knows)

    cells: list[tuple[int, int, bool]] = []
    paths = []
    for person, true_theta in enumerate(theta.tolist()):
        history, path = take_attempt(
            pool,
            rules,
            partial(respond, true_theta),
            rng,
            available=available,
            rested=rested,
            exposure=exposure,
        )
        cells += [(person, item, right) for item, right, _ in history]
        paths.append(path)
    results = [path[-1] if path else pool.ability([], []) for path in paths]
    persons, items, correct = np.array(cells, np.int32).reshape(-1, 3).T.copy()
    return Attempts(
        responses=Responses(persons, items, correct, len(theta), pool.n_items),
        theta=np.array([ability.theta for ability in results]),
        se=np.array([ability.se for ability in results]),
        length=np.array([len(path) for path in paths], int),
        paths=paths,
        exposure=exposure,
    )


def take_attempt(
    pool: Pool,
    rules: Rules,
    respond: Callable[[int], bool],
    rng: np.random.Generator,
    *,
    exposure: Exposure,
    available: Bools | None = None,
    rested: Bools | None = None,
) -> tuple[list[Answer], list[Ability]]:
    """One attempt, marked by respond: its answers, and the ability after each scored one."""
    available = np.ones(pool.n_items, bool) if available is None else available
    rested = np.zeros(pool.n_items, bool) if rested is None else rested
    history: list[Answer] = []
    path = []
    while True:
        step = next_step(
            pool,
            rules,
            history,
            available=available,
            rested=rested,
            avoid=(),
            exposure=exposure,
            rng=rng,
        )
        if history and history[-1][2]:
            path.append(step.ability)
        if step.item is None:
            return history, path
        exposure.record(step.item, first=not history)
        history.append((step.item, respond(step.item), step.scored))


def _answer(truth: Parameters, items: Ints, theta: Floats, rng: np.random.Generator) -> Bools:
    c = truth.c[items]
    chance = c + (1 - c) * expit(D * truth.a[items] * (theta - truth.b[items]))
    right: Bools = rng.random(items.shape) < chance
    return right


def _as_responses(asked: Ints, right: Bools, n_items: int) -> Responses:
    person = np.repeat(np.arange(len(asked), dtype=np.int32), asked.shape[1])
    return Responses(person, asked.ravel(), right.ravel().astype(np.int8), len(asked), n_items)


def _fill_random(asked: Ints, n_items: int, rng: np.random.Generator) -> None:
    """Floyd's sampling without replacement, for every row at once."""
    for position, top in enumerate(range(n_items - asked.shape[1], n_items)):
        drawn = rng.integers(top + 1, size=len(asked))
        taken = (asked[:, :position] == drawn[:, None]).any(axis=1)
        asked[:, position] = np.where(taken, top, drawn)


def _fill_nearest(
    asked: Ints,
    right: Bools,
    truth: Parameters,
    believed: Parameters,
    theta: Floats,
    rng: np.random.Generator,
) -> None:
    n_persons, length = asked.shape
    nodes = np.linspace(-5, 5, 41 if length <= 20 else 81)
    chance = probability(believed, nodes)
    curves = np.stack([1 - chance, chance], axis=1).reshape(-1, len(nodes))
    posterior = np.tile(np.exp(-(nodes**2) / 2), (n_persons, 1))
    order = np.argsort(believed.b)
    sorted_b = believed.b[order]
    tied = len(np.unique(sorted_b)) < len(sorted_b)
    item = rng.choice(first_candidates(believed.b), n_persons)
    for position in range(length):
        asked[:, position] = item
        right[:, position] = _answer(truth, item, theta, rng)
        if position + 1 == length:
            return
        posterior *= curves[2 * item + right[:, position]]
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
