"""What a test will be like before anyone takes it, from simulated attempts by the live rules."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from hakari.errors import field_error
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.posterior import chance_of_wrong_decision, squared_error
from hakari.irt.adaptive.rules import Rules, check_rules
from hakari.irt.adaptive.selection import Answer, Exposure, Selector
from hakari.irt.data import Bools, Floats, Ints
from hakari.irt.diagnostics import rmse
from hakari.irt.scoring import NODES, PASSAGE_SD, Ability
from hakari.messages import Message

LEVEL_CUTS = (-1.5, -0.5, 0.5, 1.5)
ABILITIES = (-3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0)
# Sizes, in simulated answers: for a form that someone is waiting on, and for a report.
QUICK, THOROUGH = 4_000, 60_000
# The error at which a test's reliability is 0.9, the usual bar for grading individuals.
GRADING_RMSE = math.sqrt(1 - 0.9)
LONGEST_SUGGESTED = 40
# Simulating enough attempts of a longer test would take too long.
LONGEST_FORECAST = 100

_DIFFICULTIES = (-2.0, -1.0, 0.0, 1.0, 2.0)
_FEWEST_ATTEMPTS = 12
_ENOUGH_NEARBY = 8
# How far an ability may have moved since the earlier tests.
_CHANGE_SD = 0.25


class KnownExaminee(NamedTuple):
    """What earlier tests tell of one of a class, and the items that they asked, latest first."""

    theta: float
    se: float
    seen: tuple[int, ...]

    @classmethod
    def after(cls, results: Sequence[tuple[float, float]], seen: Iterable[int]) -> "KnownExaminee":
        """From each earlier θ and se. They all hold the N(0, 1) prior, which counts only once."""
        precision = 1 + sum(max(se**-2 - 1, 0) for _, se in results)
        theta = sum(theta / se**2 for theta, se in results) / precision
        sd = math.hypot(precision**-0.5, _CHANGE_SD) if len(results) else 1.0
        return cls(theta, sd, tuple(dict.fromkeys(seen)))


@dataclass(frozen=True)
class AtAbility:
    """How examinees of one true ability fare: their error, mean se and mean length."""

    theta: float
    rmse: float
    bias: float
    se: float
    length: float


@dataclass(frozen=True)
class Gap:
    """The bank has this many useful items with b within 0.5 of here, and needs more."""

    b: float
    items: int
    needed: int


@dataclass(frozen=True)
class Suggestion:
    """The least length that is precise enough for grading, and its wrong levels in 100."""

    length: int
    wrong_level: int


@dataclass(frozen=True)
class Forecast:
    """For a class, or for examinees drawn from N(0, 1), of whom attempts were simulated.

    wrong_level and wrong_decision are how many in 100 get the wrong level, and the wrong one of
    pass and fail. exposure is the share of attempts that see each item, unused counts the available
    items that none saw, and already_seen those that one of the class has met, on average.
    suggestion is None when no length up to LONGEST_SUGGESTED will do. It is None too, with
    long_enough true, for a test just short of that precision which gets no more levels wrong, or
    goes on until it has it.
    """

    attempts: int
    rmse: float
    wrong_level: int
    wrong_decision: int | None
    mean_length: float
    shortest: int
    longest: int
    by_ability: list[AtAbility]
    exposure: list[float]
    unused: int
    already_seen: int
    provisional: int
    gaps: list[Gap]
    suggestion: Suggestion | None
    long_enough: bool

    def most_seen(self, codes: Sequence[str]) -> dict[str, float]:
        """exposure by code, most seen first, without the items that no attempt saw."""
        shares = zip(codes, self.exposure, strict=True)
        return dict(sorted((one for one in shares if one[1]), key=lambda one: -one[1]))


def forecast(
    pool: Pool,
    rules: Rules,
    *,
    available: Bools,
    rested: Bools,
    cuts: Sequence[float] = LEVEL_CUTS,
    abilities: Sequence[float] = ABILITIES,
    examinees: Sequence[KnownExaminee] = (),
    size: int = QUICK,
    seed: int = 0,
) -> Forecast:
    """Simulate about size answers. Settings that cannot be met are refused, as on saving.

    abilities are those of by_ability. The other figures do not depend on them. examinees are the
    class, if it has taken tests before.
    """
    check_rules(pool, rules, available)
    if rules.length + rules.unscored > LONGEST_FORECAST:
        why = Message("A forecast covers tests of up to {most} questions.", most=LONGEST_FORECAST)
        raise field_error("length", why)
    selector, rng = Selector(pool, rules, available, rested), np.random.default_rng(seed)
    available = selector.available
    # Most decisions come early, which leaves time for more attempts.
    length = (rules.length + rules.shortest) // 2 if rules.stops_once_sure else rules.length
    attempts = size // (length + rules.pretest_count + 1)
    typical, drawn = _run_population(selector, 0.4 * attempts, examinees, rng)
    suggestion = _suggest(typical, cuts)
    if suggestion is None:
        longer = Selector(pool, _open_ended(rules, selector.n_available), available, rested)
        count = 0.25 * size / longer.rules.length
        suggestion = _suggest(_run_population(longer, count, examinees, rng)[0], cuts)
    error, wrong_decision = _expected_errors(pool, typical, drawn, rules.pass_theta)
    wrong_level = _wrong_level(typical.theta, typical.se, cuts)
    long_enough = error <= GRADING_RMSE
    if suggestion and not long_enough:
        # A few examinees beyond the bank's reach raise the error, though their level is plain.
        no_gain = bool(cuts) and wrong_level <= suggestion.wrong_level
        goes_on = suggestion.length <= rules.length and 0 < (rules.target_se or 0) <= GRADING_RMSE
        if no_gain or goes_on:
            long_enough, suggestion = True, None
    exposure, each = typical.exposure, max(int(0.35 * attempts / len(ABILITIES)), 3)
    seen = [np.count_nonzero(available[list(one.seen)]) for one in examinees]
    return Forecast(
        attempts=exposure.attempts,
        rmse=error,
        wrong_level=wrong_level,
        wrong_decision=wrong_decision,
        mean_length=float(typical.length.mean()),
        shortest=int(typical.length.min()),
        longest=int(typical.length.max()),
        by_ability=[
            _at_ability(selector, theta, each, examinees, exposure, rng) for theta in abilities
        ],
        exposure=(exposure.served / exposure.attempts).tolist(),
        unused=int(np.count_nonzero(available & (exposure.served == 0))),
        already_seen=round(sum(seen) / max(len(seen), 1)),
        provisional=int(np.count_nonzero(available & pool.provisional)),
        gaps=_gaps(pool.parameters.b[available & ~rested & ~pool.weak], rules, typical),
        suggestion=suggestion,
        long_enough=long_enough,
    )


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
    selector: Selector,
    theta: Floats,
    rng: np.random.Generator,
    exposure: Exposure | None = None,
    seen: Sequence[Sequence[int]] = (),
    passage_sd: float = PASSAGE_SD,
) -> Attempts:
    """One attempt for each true ability, with the pool's parameters taken as true.

    seen holds the items that each examinee has met before, if any have.
    """
    pool = selector.pool
    exposure = exposure or Exposure.empty(pool.n_items)

    def respond(true_theta: float, effects: dict[int, float], item: int) -> int:
        if pool.has_passages and (passage := int(pool.passage[item])):
            true_theta += effects.setdefault(passage, passage_sd * rng.standard_normal())
        return pool.parameters.draw(item, true_theta, rng.random())

    taken = [
        take_attempt(selector, partial(respond, one, {}), exposure, rng, avoid)
        for one, avoid in zip(theta.tolist(), seen or [()] * len(theta), strict=True)
    ]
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
    selector: Selector,
    respond: Callable[[int], int],
    exposure: Exposure,
    rng: np.random.Generator,
    avoid: Sequence[int] = (),
) -> tuple[list[Answer], list[Ability]]:
    """One attempt, marked by respond: its answers, and the ability after each scored one."""
    history: list[Answer] = []
    path = []
    step = selector.next_step(history, exposure, rng, avoid=avoid)
    while step.item is not None:
        exposure.record(step.item, first=not history)
        history.append((step.item, respond(step.item), step.scored))
        scored, step = step.scored, selector.next_step(history, exposure, rng, avoid=avoid)
        if scored:
            path.append(step.ability)
    return history, path


def _at_ability(
    selector: Selector,
    theta: float,
    count: int,
    examinees: Sequence[KnownExaminee],
    exposure: Exposure,
    rng: np.random.Generator,
) -> AtAbility:
    # Exposure counts come from typical examinees, scaled so that these few do not shift them.
    crowd = Exposure(10 * exposure.attempts, 10 * exposure.served)
    nearest = sorted(examinees, key=lambda one: abs(one.theta - theta))[:1]
    seen = [one.seen for one in nearest] * count
    alike = run_attempts(selector, np.full(count, theta), rng, crowd, seen)
    error = alike.theta - theta
    means = (float(values.mean()) for values in (error, alike.se, alike.length))
    return AtAbility(theta, rmse(error), *means)


def _open_ended(rules: Rules, n_available: int) -> Rules:
    """The same way of choosing, for as long as may be suggested."""
    length, limit = min(LONGEST_SUGGESTED, n_available), rules.exposure_limit
    return Rules(
        selection="random" if rules.selection == "fixed" else rules.selection,
        length=length,
        topic_shares=rules.topic_shares,
        exposure_limit=limit if limit and limit * n_available >= length else None,
        top_k=rules.top_k,
    )


def _run_population(
    selector: Selector, count: float, examinees: Sequence[KnownExaminee], rng: np.random.Generator
) -> tuple[Attempts, list[KnownExaminee]]:
    """The attempts, and who made each. What one has seen stays with them: it suited them best."""
    normal = rng.permutation(_quantiles(max(int(count), _FEWEST_ATTEMPTS)))
    ranked = sorted(examinees) or [KnownExaminee(0.0, 1.0, ())]
    drawn = [ranked[int((place + 0.5) / len(normal) * len(ranked))] for place in range(len(normal))]
    theta, se, seen = zip(*drawn, strict=True)
    return run_attempts(selector, np.array(theta) + np.array(se) * normal, rng, seen=seen), drawn


def _quantiles(n: int) -> Floats:
    """Evenly spaced quantiles of N(0, 1)."""
    return np.asarray(ndtri((np.arange(n) + 0.5) / n))


def _wrong_level(theta: Floats, se: Floats, cuts: Sequence[float]) -> int:
    """The posterior mass outside the level that each examinee is given, in 100.

    With so few attempts, the number near a cut is noisy. So the estimates are replaced by quantiles
    of their theoretical distribution, each with the se of the attempts around it.
    """
    spread = math.sqrt(max(1 - rmse(se) ** 2, 0)) * _quantiles(1000)
    order = np.argsort(theta)
    theta, se = spread, np.interp(spread, theta[order], se[order])
    edges = np.array([-np.inf, *sorted(cuts), np.inf])
    level = edges.searchsorted(theta, side="right")
    inside = ndtr((edges[level] - theta) / se) - ndtr((edges[level - 1] - theta) / se)
    return round(100 * float(1 - inside.mean()))


def _expected_errors(
    pool: Pool, attempts: Attempts, examinees: Sequence[KnownExaminee], pass_theta: float | None
) -> tuple[float, int | None]:
    """The RMSE and the wrong decisions in 100, from posteriors: far steadier than from a count."""
    squares, chances = [], []
    for history, path, one in zip(attempts.histories, attempts.paths, examinees, strict=True):
        items, marks, _ = zip(*(answer for answer in history if answer[2]), strict=True)
        log_posterior = pool.log_posterior(items, marks)
        # Their own prior, in place of the N(0, 1) that they are scored under.
        known = (NODES**2 - ((NODES - one.theta) / one.se) ** 2) / 2
        squares.append(squared_error(log_posterior, path[-1], known))
        if pass_theta is not None:
            chances.append(chance_of_wrong_decision(log_posterior, path[-1], pass_theta, known))
    return math.sqrt(np.mean(squares)), round(100 * float(np.mean(chances))) if chances else None


def _suggest(attempts: Attempts, cuts: Sequence[float]) -> Suggestion | None:
    """Among the lengths that all of these attempts reached."""
    for length in range(1, min(attempts.length.min(), LONGEST_SUGGESTED) + 1):
        so_far = [path[length - 1] for path in attempts.paths]
        theta, se = np.array([(ability.theta, ability.se) for ability in so_far]).T
        if rmse(se) <= GRADING_RMSE:
            return Suggestion(length, _wrong_level(theta, se, cuts))
    return None


def _gaps(b: Floats, rules: Rules, typical: Attempts) -> list[Gap]:
    """Anyone should find half an attempt's items near their ability, within the exposure limit."""
    length, gaps = float(typical.length.mean()), []
    for centre in _DIFFICULTIES:
        needed = math.ceil(min(length / 2, _ENOUGH_NEARBY))
        if rules.exposure_limit:
            crowd = ndtr(centre + 0.5) - ndtr(centre - 0.5)
            needed = max(needed, math.ceil(length * crowd / rules.exposure_limit))
        items = int(np.count_nonzero((centre - 0.5 <= b) & (b < centre + 0.5)))
        if items < needed:
            gaps.append(Gap(centre, items, needed))
    return gaps
