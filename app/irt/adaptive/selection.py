"""One step of an attempt: estimate the ability, then stop or choose the next item."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.irt.adaptive.pool import Ability, Pool
from app.irt.adaptive.rules import Rules, check_rules
from app.irt.adaptive.topics import due_items, within_shares
from app.irt.data import Bools, D, Floats, Ints
from app.irt.model import information

__all__ = ["Answer", "Exposure", "Rules", "Step", "Stop", "check_rules", "next_step"]

# The item, whether it was answered rightly, and whether it counts towards the score.
Answer = tuple[int, bool, bool]
Stop = Literal["length", "precision", "exhausted"]

# The paper starts with an item of a little below average difficulty.
FIRST_B = (-1.0, 0.0)
_FIRST_FEW = 3
_STAIR = 0.5
# A provisional item is owed this much of an even share of the answers.
_OWED_SHARE = 0.5
# Each answer owed lets it go to examinees this many more SDs of its b away.
_REACH_PER_DEBT = 0.5


@dataclass(eq=False)
class Exposure:
    """One test's tally: the attempts started, and (n_items,) the times each item was served."""

    attempts: int
    served: Ints

    @classmethod
    def empty(cls, n_items: int) -> "Exposure":
        return cls(0, np.zeros(n_items, int))

    def record(self, item: int, *, first: bool) -> None:
        """Count an item as served. An attempt's first item counts the attempt too."""
        self.attempts += first
        self.served[item] += 1


@dataclass(frozen=True, slots=True)
class Step:
    """The ability so far, and either the next item or the reason to stop."""

    ability: Ability
    item: int | None = None
    scored: bool = True
    stop: Stop | None = None


def next_step(
    pool: Pool,
    rules: Rules,
    history: Sequence[Answer],
    *,
    available: Bools,
    rested: Bools,
    avoid: Sequence[int],
    exposure: Exposure,
    rng: np.random.Generator,
) -> Step:
    """What follows the answers so far. It changes nothing: the caller records the exposure.

    An item that is not available, or is in the history, is never served. Other wishes give way
    when no item meets them, the last first: not rested, not weak, not to be avoided, of the
    topic that is due, under the exposure limit, not kept for pretesting.
    """
    items = [item for item, _, scored in history if scored]
    marks = [right for _, right, scored in history if scored]
    ability = pool.ability(items, marks)
    stop = _reason_to_stop(rules, len(items), ability)
    pretests = rules.pretest_count - (len(history) - len(items))
    if stop and pretests <= 0:
        return Step(ability, stop=stop)

    unseen = available.copy()
    for item, _, _ in history:
        unseen[item] = False
    attempts = max(exposure.attempts + (not history), 1)
    wishes = _wishes(pool, rules, rested, avoid)
    under_limit = []
    if rules.exposure_limit is not None:
        under_limit.append(exposure.served < rules.exposure_limit * attempts)

    # Every order of the pretest items among the scored ones is equally likely.
    if pretests > 0 and rng.random() * (pretests + max(rules.shortest - len(items), 0)) < pretests:
        spare = stop or np.count_nonzero(unseen) > rules.length - len(items)
        trial = np.logical_and.reduce([unseen, pool.provisional, *wishes, *under_limit])
        trial[list(rules.form)] = False
        if spare and trial.any():
            untried = trial.nonzero()[0]
            return Step(ability, _one_of_best(untried, exposure.served[untried], 1, rng), False)
    if stop:
        return Step(ability, stop=stop)

    if rules.selection == "fixed":
        listed = next((int(item) for item in rules.form if unseen[item]), None)
        return Step(ability, listed, stop="exhausted" if listed is None else None)
    if not np.count_nonzero(unseen):
        return Step(ability, stop="exhausted")

    if rules.topic_shares:
        wishes.append(due_items(rules.topic_shares, pool.topic, items, rules.length, rng))
    wishes += under_limit
    if rules.pretest_count:
        wishes.append(~pool.provisional)
    elif pool.has_provisional and items and (rules.length - len(items)) % 2:
        # Only at every other question, so that many new items do not take over an attempt.
        wishes.append(_owed(pool, rules, exposure, ability.theta, available))
    candidates = _narrow(unseen, wishes).nonzero()[0]

    if rules.selection == "random":
        return Step(ability, _one_of(candidates, rng))
    if not items:
        return Step(ability, _first_item(pool, candidates, exposure, rng))
    cost = _cost(pool, rules.selection, ability.theta, items[-1], marks[-1], rng)
    return Step(ability, _one_of_best(candidates, cost[candidates], rules.top_k, rng))


def _reason_to_stop(rules: Rules, answered: int, ability: Ability) -> Stop | None:
    if answered >= rules.length:
        return "length"
    if rules.target_se is not None and answered >= rules.shortest and ability.se <= rules.target_se:
        return "precision"
    return None


def _wishes(pool: Pool, rules: Rules, rested: Bools, avoid: Sequence[int]) -> list[Bools]:
    """What scored and pretest items alike should be, the strongest wish first."""
    wishes = [within_shares(rules.topic_shares, pool.topic)] if rules.topic_shares else []
    wishes += [~rested, ~pool.weak]
    if len(avoid):
        fresh = np.ones(pool.n_items, bool)
        fresh[list(avoid)] = False
        wishes.append(fresh)
    return wishes


def _narrow(candidates: Bools, wishes: Sequence[Bools]) -> Bools:
    for wish in wishes:
        narrower = candidates & wish
        if np.count_nonzero(narrower):
            candidates = narrower
    return candidates


def _owed(pool: Pool, rules: Rules, exposure: Exposure, theta: float, available: Bools) -> Bools:
    """Provisional items short of their share. The longer one waits, the further it reaches."""
    share = _OWED_SHARE * exposure.attempts * rules.shortest / np.count_nonzero(available)
    reach = (share - 1 - exposure.served) * _REACH_PER_DEBT * pool.b_sd
    owed: Bools = pool.provisional & (np.abs(pool.parameters.b - theta) < reach)
    return owed


def first_candidates(b: Floats) -> Ints:
    """The places of the difficulties fit to start with, or else of the nearest few."""
    low, high = FIRST_B
    outside = np.maximum(low - b, b - high)
    limit = 0.0
    if outside.min() > 0:
        limit = np.sort(outside)[:_FIRST_FEW][-1]
    return (outside <= limit).nonzero()[0]


def _first_item(pool: Pool, candidates: Ints, exposure: Exposure, rng: np.random.Generator) -> int:
    """At random, favouring the least served, so that neighbours start differently."""
    candidates = candidates[first_candidates(pool.parameters.b[candidates])]
    weights = (1 / (1.0 + exposure.served[candidates]) ** 2).cumsum()
    return int(candidates[weights.searchsorted(rng.random() * weights[-1])])


def _cost(
    pool: Pool, selection: str, theta: float, last: int, right: bool, rng: np.random.Generator
) -> Floats:
    """How badly each item suits as the next one, by the rule's own measure."""
    b = pool.parameters.b
    if selection == "informative" and pool.has_guessing:
        return np.negative(information(pool.parameters, np.array([theta]))[:, 0])
    if selection == "informative":
        # Without guessing, information falls with the square of this, which is quicker to find.
        growth = np.exp(D / 2 * pool.parameters.a * (theta - b))
        spread: Floats = (growth + 1 / growth) / pool.parameters.a
        return spread
    if selection == "up-down":
        rise = b - b[last] if right else b[last] - b
        # A step the wrong way comes after every step the right way.
        miss: Floats = np.where(rise > 0, np.abs(rise - _STAIR), 100 - rise)
        return miss
    if selection == "explore" and pool.has_provisional:
        b = b + pool.provisional * pool.b_sd * rng.standard_normal(pool.n_items)
    distance: Floats = np.abs(b - theta)
    return distance


def _one_of_best(candidates: Ints, cost: Floats | Ints, k: int, rng: np.random.Generator) -> int:
    """One of the k of least cost, or of those that tie with them."""
    k = min(k, len(cost))
    limit = cost[cost.argmin()] if k == 1 else np.partition(cost, k - 1)[k - 1]
    return _one_of(candidates[cost <= limit], rng)


def _one_of(candidates: Ints, rng: np.random.Generator) -> int:
    return int(candidates[int(rng.random() * len(candidates)) if len(candidates) > 1 else 0])
