"""Simulated attempts, taken one after another through the step of live ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from hakari.irt.adaptive.pool import Ability
from hakari.irt.adaptive.selection import Answer, Exposure, Selector
from hakari.irt.data import Floats, Ints
from hakari.irt.model import probability


@dataclass(frozen=True, eq=False)
class Attempts:
    """theta, se and length (scored items) are (n_attempts,).

    For each attempt, histories holds its answers, and paths its ability after each scored one.
    """

    theta: Floats
    se: Floats
    length: Ints
    histories: list[list[Answer]]
    paths: list[list[Ability]]
    exposure: Exposure


def run_attempts(
    selector: Selector, theta: Floats, rng: np.random.Generator, exposure: Exposure | None = None
) -> Attempts:
    """One attempt for each true ability, with the pool's parameters taken as true."""
    pool = selector.pool
    exposure = exposure or Exposure.empty(pool.n_items)

    def respond(true_theta: float, item: int) -> bool:
        return bool(rng.random() < probability(pool.parameters[item], true_theta))

    taken = [take_attempt(selector, partial(respond, one), exposure, rng) for one in theta.tolist()]
    paths = [path for _, path in taken]
    results = [path[-1] if path else pool.ability([], []) for path in paths]
    return Attempts(
        theta=np.array([ability.theta for ability in results]),
        se=np.array([ability.se for ability in results]),
        length=np.array([len(path) for path in paths], int),
        histories=[history for history, _ in taken],
        paths=paths,
        exposure=exposure,
    )


def take_attempt(
    selector: Selector, respond: Callable[[int], bool], exposure: Exposure, rng: np.random.Generator
) -> tuple[list[Answer], list[Ability]]:
    """One attempt, marked by respond: its answers, and the ability after each scored one."""
    history: list[Answer] = []
    path = []
    step = selector.next_step(history, exposure, rng)
    while step.item is not None:
        exposure.record(step.item, first=not history)
        history.append((step.item, respond(step.item), step.scored))
        scored, step = step.scored, selector.next_step(history, exposure, rng)
        if scored:
            path.append(step.ability)
    return history, path
