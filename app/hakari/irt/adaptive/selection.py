"""One step of an attempt: estimate the ability, then stop or choose the next item."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from hakari.irt.adaptive.passages import (
    Place,
    most_apart,
    place_in_form,
    place_in_test,
    sharing,
    together,
)
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.posterior import (
    chance_of_wrong_decision,
    target_at_nodes,
    variance_removed,
)
from hakari.irt.adaptive.rules import Rules
from hakari.irt.adaptive.topics import Topics
from hakari.irt.data import Bools, Floats, Ints
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import Ability

# The item, the marks that its answer got, and whether it counts towards the score.
Answer = tuple[int, int, bool]
Stop = Literal["length", "precision", "decided", "exhausted"]

# The paper starts with an item of a little below average difficulty.
FIRST_B = (-1.0, 0.0)
# The items of this many of an examinee's attempts are avoided.
REMEMBERED_ATTEMPTS = 20
_FIRST_FEW = 3
_STAIR = 0.5
# A provisional item's quota of answers, as a fraction of an even share.
_QUOTA = 0.5
# For each answer under its quota, it may go to examinees this many more SDs of its b away.
_REACH_PER_ANSWER = 0.5
# A repeated item counts for at most this share of its information, and for half of that once this
# many questions, beyond one attempt's worth, have come since.
_REPEAT_WORTH, _HALF_FORGOTTEN = 0.5, 30


@dataclass(eq=False)
class Exposure:
    """One test's counts: the attempts started, and (n_items,) the times each item was served."""

    attempts: int
    served: Ints

    @classmethod
    def empty(cls, n_items: int) -> "Exposure":
        return cls(0, np.zeros(n_items, int))

    def record(self, item: int, *, first: bool, times: int = 1) -> None:
        """Count an item as served. An attempt's first item counts the attempt too."""
        self.attempts += first * times
        self.served[item] += times


@dataclass(frozen=True, eq=False)
class Links:
    """Whether each item may link a test to earlier ones, and the variance of its b: (n_items,)."""

    usable: Bools
    variance: Floats

    def worth(self, pool: Pool, items: Ints, theta: float, served: Ints) -> Floats:
        """What one more answer to each item adds to the link's precision.

        An item gives 1 / (variance + 1 / (answers × information)), and this is the derivative.
        So answers go to items that suit the examinee, and spread out as each one's own error
        comes to dominate.
        """
        information = pool.parameters[items].information(theta)
        worth: Floats = information / (1 + self.variance[items] * served[items] * information) ** 2
        return worth


class Step(NamedTuple):
    """The ability so far, and either the next item or the reason to stop."""

    ability: Ability
    item: int | None = None
    scored: bool = True
    stop: Stop | None = None


class Selector:
    """One test's rules on one pool, with what all of its attempts share worked out once.

    An item in the history is never served, nor one to be kept apart from it, and only a link may
    be unavailable or outside the rules' topics. The other constraints are soft: each is dropped if
    no item meets it with those before it. In order: of a topic with a share, not rested, not weak,
    not of a passage that was left, new to the examinee or worth repeating, of the topic that is
    due, under the exposure limit, not kept for pretesting, of the passage that is open.
    """

    def __init__(
        self, pool: Pool, rules: Rules, available: Bools | None = None, rested: Bools | None = None
    ) -> None:
        self.pool, self.rules = pool, rules
        available = np.ones(pool.n_items, bool) if available is None else available
        self.available = rules.in_topics(pool, available)
        self._target = target_at_nodes(rules.pass_theta)
        self.n_available = int(np.count_nonzero(self.available))
        self._form = together(rules.form, pool.passage)
        shares = rules.topic_shares
        self._topics = Topics(shares, pool.topic, rules.length) if shares else None
        constraints = [self._topics.within_shares()] if self._topics else []
        constraints += [~pool.weak] if rested is None else [~rested, ~pool.weak]
        self._constraints = [constraint for constraint in constraints if not constraint.all()]

    def next_step(
        self,
        history: Sequence[Answer],
        exposure: Exposure,
        rng: np.random.Generator,
        *,
        avoid: Sequence[int] = (),
        links: Links | None = None,
        standing: float | None = None,
    ) -> Step:
        """What follows the answers so far. It changes nothing: the caller records the exposure.

        avoid holds the items of the examinee's earlier attempts, the latest first. standing is a θ
        to choose the first item for, which is then a scored one. It never enters the estimate.
        """
        pool, rules = self.pool, self.rules
        items = [item for item, _, scored in history if scored]
        marks = [mark for _, mark, scored in history if scored]
        ability = pool.ability(items, marks)
        stop = self._reason_to_stop(items, marks, ability)
        unscored = rules.unscored - (len(history) - len(items))
        if stop and unscored <= 0:
            return Step(ability, stop=stop)

        asked = [item for item, _, _ in history]
        unseen = _without(self.available, asked)
        if pool.keeps_apart:
            unseen &= ~sharing(pool.never_with, asked)
        constraints, staying = [*self._constraints], None
        if pool.has_passages:
            allowed, staying = self._place(asked, items, unseen, is_over=bool(stop))
            constraints.append(allowed)
        if len(avoid):
            constraints.append(self._new_or_worth_repeating(unseen, avoid, ability.theta))
        under_limit = []
        if rules.exposure_limit is not None:
            attempts = max(exposure.attempts + (not history), 1)
            under_limit.append(exposure.served < math.ceil(rules.exposure_limit * attempts))

        # Every order of the unscored items among the scored ones is equally likely.
        scored_to_come = max(rules.shortest - len(items), 0)
        suited = None if history else standing
        if (
            unscored > 0
            and suited is None
            and rng.random() * (unscored + scored_to_come) < unscored
        ):
            spare = _without(np.ones(pool.n_items, bool), [*asked, *rules.form])
            if not stop and self._most_left(unseen) <= rules.length - len(items):
                spare &= ~(unseen | sharing(pool.never_with, unseen.nonzero()[0].tolist()))
            if pool.keeps_apart:
                spare &= ~sharing(pool.never_with, [*asked, *rules.form])
            if pool.has_passages:
                spare &= allowed if staying is None else staying
            extras = [item for item, _, scored in history if not scored]
            linked = np.count_nonzero(links.usable[extras]) if links else 0
            if links and linked < rules.link_count and (spare & links.usable).any():
                usable = _narrow(spare & links.usable, [_without(spare, avoid)]).nonzero()[0]
                worth = links.worth(pool, usable, ability.theta, exposure.served)
                return Step(ability, _one_of_best(usable, -worth, 1, rng), False)
            trial = [unseen, spare, pool.provisional, *constraints, *under_limit]
            untried = np.logical_and.reduce([*trial, ~links.usable] if links else trial).nonzero()[
                0
            ]
            if len(extras) - linked < rules.pretest_count and len(untried):
                return Step(ability, _one_of_best(untried, exposure.served[untried], 1, rng), False)
        if stop:
            return Step(ability, stop=stop)
        if rules.selection == "fixed":
            listed = next((int(item) for item in self._form if unseen[item]), None)
            return Step(ability, listed, stop="exhausted" if listed is None else None)

        if self._topics:
            due = self._topics.due_items(items, rng)
            if staying is not None:  # a passage's topic may take its turns early
                due |= staying & self._topics.short_of(items)
            constraints.append(due)
        constraints += under_limit
        if rules.pretest_count:
            constraints.append(~pool.provisional)
        if staying is not None:
            constraints.append(staying)
        candidates: Ints = _narrow(unseen, constraints).nonzero()[0]
        if not len(candidates):
            return Step(ability, stop="exhausted")
        # Only at every other question, so that many new items do not take over an attempt.
        is_their_turn = items and (rules.length - len(items)) % 2
        if pool.has_provisional and not rules.pretest_count and is_their_turn:
            candidates = self._under_quota(candidates, exposure, ability.theta)

        if rules.selection == "random":
            return Step(ability, _one_of(candidates, rng))
        if suited is not None:
            cost = pool.parameters.information_rank(candidates, suited)
            return Step(ability, _one_of_best(candidates, cost, max(rules.top_k, _FIRST_FEW), rng))
        if rules.selection == "precise":
            removed = variance_removed(pool, pool.log_posterior(items, marks), self._target)
            # Before any answer, the best item is the same for everyone.
            few = rules.top_k if items else max(rules.top_k, _FIRST_FEW)
            return Step(ability, _one_of_best(candidates, -removed[candidates], few, rng))
        if not items:
            return Step(ability, _first_item(pool, candidates, exposure, rng))
        cost = self._cost(candidates, ability.theta, items[-1], marks[-1], rng)
        return Step(ability, _one_of_best(candidates, cost, rules.top_k, rng))

    def _place(self, asked: list[int], scored: list[int], unseen: Bools, *, is_over: bool) -> Place:
        passage = self.pool.passage
        if is_over or self._form:
            return place_in_form(
                passage, asked, [one for one in self._form if unseen[one] and not is_over]
            )
        usable = _narrow(unseen, self._constraints)
        return place_in_test(passage, asked, scored, usable, self.rules.length, self._topics)

    def _most_left(self, unseen: Bools) -> int:
        if self.pool.keeps_apart:
            return most_apart(self.pool.never_with[unseen])
        return int(np.count_nonzero(unseen))

    def _reason_to_stop(self, items: list[int], marks: list[int], ability: Ability) -> Stop | None:
        rules = self.rules
        if len(items) >= rules.length:
            return "length"
        if len(items) < rules.shortest:
            return None
        if rules.target_se is not None and ability.se <= rules.target_se:
            return "precision"
        if rules.pass_theta is None or rules.confidence is None or not rules.stops_once_sure:
            return None
        log_posterior = self.pool.log_posterior(items, marks)
        wrong = chance_of_wrong_decision(log_posterior, ability, rules.pass_theta)
        return "decided" if wrong <= 1 - rules.confidence else None

    def _new_or_worth_repeating(self, unseen: Bools, avoid: Sequence[int], theta: float) -> Bools:
        """The new items, and those that tell more than any of them even when discounted.

        The discount shrinks with the questions since. The latest attempt's items are worth nothing.
        """
        rules, seen = self.rules, np.array(avoid, int)
        allowed = self.available.copy()
        allowed[seen] = False
        if len(old := seen[rules.length + rules.unscored :]):
            if rules.selection == "precise" and rules.pass_theta is not None:
                theta = rules.pass_theta
            information = _information_near(self.pool.parameters, round(4 * theta) / 4)
            of_new = information * _narrow(unseen, self._constraints) * allowed
            since = np.arange(1.0, len(old) + 1)
            worth = information[old] * (_REPEAT_WORTH * since / (since + _HALF_FORGOTTEN))
            allowed[old] = worth > of_new[of_new.argmax()]
        return allowed

    def _under_quota(self, candidates: Ints, exposure: Exposure, theta: float) -> Ints:
        """The provisional items under their quota whose b is near enough, or else all."""
        pool = self.pool
        share = _QUOTA * exposure.attempts * self.rules.shortest / self.n_available
        if share <= 1:
            return candidates
        new = candidates[pool.provisional[candidates]]
        reach = (share - 1 - exposure.served[new]) * _REACH_PER_ANSWER * pool.b_sd[new]
        behind: Ints = new[np.abs(pool.parameters.b[new] - theta) < reach]
        return behind if len(behind) else candidates

    def _cost(
        self, candidates: Ints, theta: float, last: int, marks: int, rng: np.random.Generator
    ) -> Floats:
        """Each candidate's cost under the selection rule. The least is best."""
        pool, selection = self.pool, self.rules.selection
        if selection == "informative":
            return pool.parameters.information_rank(candidates, theta)
        b = pool.parameters.b[candidates]
        if selection == "up-down":
            rise = (b - pool.parameters.b[last]) * (1 if 2 * marks > pool.max_marks[last] else -1)
            # A step the wrong way comes after every step the right way.
            miss: Floats = np.where(rise > 0, np.abs(rise - _STAIR), 100 - rise)
            return miss
        if selection == "explore" and pool.has_provisional:
            new = pool.provisional[candidates].nonzero()[0]
            b[new] += pool.b_sd[candidates[new]] * rng.standard_normal(len(new))
        distance: Floats = np.abs(b - theta)
        return distance


@lru_cache(512)
def _information_near(parameters: Parameters, theta: float) -> Floats:
    """Not keyed by the pool, whose large table the cache would then keep alive."""
    return parameters.information(theta)


def _without(mask: Bools, items: Sequence[int]) -> Bools:
    mask = mask.copy()
    for item in items:  # quicker than indexing by a list, which NumPy must first convert
        mask[item] = False
    return mask


def _narrow(candidates: Bools, constraints: Sequence[Bools]) -> Bools:
    for constraint in constraints:
        narrower = candidates & constraint
        if np.count_nonzero(narrower):
            candidates = narrower
    return candidates


def first_candidates(b: Floats) -> Ints:
    """The indices of the difficulties within FIRST_B, or else of the nearest few."""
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


def _one_of_best(candidates: Ints, cost: Floats | Ints, k: int, rng: np.random.Generator) -> int:
    """One of the k of least cost, or of those that tie with them."""
    k = min(k, len(cost))
    limit = cost[cost.argmin()] if k == 1 else np.partition(cost, k - 1)[k - 1]
    return _one_of(candidates[cost <= limit], rng)


def _one_of(candidates: Ints, rng: np.random.Generator) -> int:
    return int(candidates[int(rng.random() * len(candidates)) if len(candidates) > 1 else 0])
