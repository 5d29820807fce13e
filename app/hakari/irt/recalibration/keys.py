"""Finds a wrong key: an answer that is marked wrong, and behaves like the right one.

An item's answers fall in three classes: the key, one rival answer, and the rest. Four hypotheses
are compared by their marginal likelihoods:

- sound: the key follows a curve, and the rival is a fixed share of the wrong answers
- misconception: the key follows a curve, and the rival draws the abler of those who are wrong
- wrong key: the rival follows a curve, and the key is a fixed share of the other answers
- incomplete key: the key and the rival follow one curve together, in fixed shares

Each gap or pair of an item is searched as if it were an item.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaln

from hakari.irt.data import Floats, Prior
from hakari.irt.models.parameters import Parameters
from hakari.irt.priors import GENERIC_B_SD, PROVISIONAL_A
from hakari.irt.recalibration.bayes_factors import (
    binned,
    capped,
    log_marginal,
    log_weights,
    needed_log_odds,
)
from hakari.irt.recalibration.evidence import AnswerList, Sample
from hakari.irt.recalibration.leave_one_out import LeftOut
from hakari.messages import Message

# An answer is named only if this many gave it, so that it tells nothing about one examinee.
FEWEST_GIVERS = 3
FEWEST_ANSWERS = 10
# However well b was measured, it may be this far off for the examinees here.
_LEAST_B_SD = 0.4
# How far the difficulty of one part of an item, or of all its marks together, may be from its b.
_PART_SD = 1.0
# The prior odds that the right answer's curve is nowhere near what the item came with.
_FAR_OFF = 0.03
# The Dirichlet weight of each distractor: some draw several times as many as others.
_EVENNESS = 3.0
# The same for open answers. Hardly anybody gives a key that is wrong.
_OPEN_WEIGHTS = (0.15, 1.0, 2.0)
# The least log odds of a wrong key, and of an incomplete one, against a misconception.
_OVER_MISCONCEPTION = np.array([[-0.75], [1.0]])
# A fault loses these log odds where a wrong answer can earn marks, as it draws the abler anyway.
_OVER_NEAR_MISS = 1.5


@dataclass(frozen=True)
class Rival:
    """answer is an index into its item's or part's list. With key_is_right, both look right."""

    item: int
    answer: int
    key_is_right: bool
    detail: Message
    part: int | None = None


def find_rivals(
    listed: Sequence[AnswerList],
    prior: Prior,
    fitted: Parameters,
    floors: Floats,
    sample: Sample,
    left_out: LeftOut,
) -> Iterator[Rival]:
    """At most one for an item. floors is each item's c."""
    item, log_odds = sample.responses.item, needed_log_odds(sample)
    sizes = np.array([len(one.names) + one.open_ended for one in listed], int)
    known = (sample.chosen >= 0) & (sample.chosen < sizes[item])
    first_row = np.concatenate([[0], np.cumsum(sizes)])
    table = binned(first_row[item] + sample.chosen, first_row[-1], left_out, known)
    # A wrong key in one part leaves the others to show roughly how hard the item is.
    several = fitted.max_marks > 1
    b = np.where(several, (prior.b + fitted.b) / 2, prior.b)
    a = np.where(several, PROVISIONAL_A, prior.a)
    b_sd = np.hypot(prior.b_sd.clip(_LEAST_B_SD), several * _PART_SD)
    read = np.flatnonzero(sample.chosen >= 0)
    read = read[np.argsort(item[read], kind="stable")]
    for index, rows in enumerate(np.split(read, item[read].searchsorted(range(1, len(listed))))):
        if len(rows) < FEWEST_ANSWERS:
            continue
        answers, weights = listed[index], log_weights(a[index], b[index], b_sd[index])
        counts = table[first_row[index] : first_row[index + 1]]
        found = list(_best_rival(index, answers, counts, weights, floors[index], several[index]))
        for number, part in enumerate(answers.parts):
            chosen = part.chosen[sample.chosen[rows]]
            counts = binned(chosen, len(part.answers.names) + 1, left_out[rows], chosen >= 0)
            for odds, rival in _best_rival(index, part.answers, counts, weights, 0.0):
                detail = Message("{part}: {why}", part=part.name, why=rival.detail)
                among_parts = odds - np.log(len(answers.parts))
                found.append((among_parts, replace(rival, detail=detail, part=number)))
        odds, best = max(found, key=lambda one: one[0], default=(0.0, None))
        if best and odds > log_odds:
            yield best


def _best_rival(
    item: int,
    answers: AnswerList,
    counts: Floats,
    weights: Floats,
    floor: float,
    has_near_misses: bool = False,
) -> Iterator[tuple[float, Rival]]:
    """The likeliest fault and its log odds, if any answer is common enough to be a rival."""
    given = counts.sum(axis=1)
    common = np.flatnonzero(given[: len(answers.names)].round() >= FEWEST_GIVERS).tolist()
    rivals = [one for one in common if one not in answers.right]
    if not rivals or not answers.right:
        return
    sound, misconception, faults = _hypotheses(answers, capped(counts), rivals, weights, floor)
    faults -= has_near_misses * _OVER_NEAR_MISS
    odds = faults - sound
    if given[list(answers.right)].any():  # or else nothing tells a misconception from a key
        odds[faults - misconception < _OVER_MISCONCEPTION[: len(faults)]] = -np.inf
    key_is_right, best = divmod(int(odds.argmax()), len(rivals))
    rival = rivals[best]
    detail = _detail(answers.names[rival], given[rival] / given.sum(), bool(key_is_right))
    yield float(odds.max()), Rival(item, rival, bool(key_is_right), detail)


def _hypotheses(
    answers: AnswerList, counts: Floats, rivals: list[int], weights: Floats, floor: float
) -> tuple[Floats, Floats, Floats]:
    """Log marginal likelihoods, each (n_rivals,): sound, misconception, and a row for each fault.

    counts is (n_answers, n_bins), and weights is the prior on the right answer's curve.
    """
    key, rival = counts[list(answers.right)].sum(axis=0, keepdims=True), counts[rivals]
    rest = (counts.sum(axis=0) - key - rival).clip(0)
    on_key, on_rival, on_rest = _OPEN_WEIGHTS
    if not answers.open_ended:
        others = len(counts) - len(answers.right) - 1
        on_key, on_rival, on_rest = _EVENNESS * np.array([len(answers.right), 1, max(others, 1e-9)])

    keyed = log_marginal(key, rival[:1] + rest[:1], weights, floor)
    sound = keyed + _log_split(rival, rest, on_rival, on_rest)
    any_curve = log_weights(PROVISIONAL_A, 0.0, GENERIC_B_SD)
    misconception = keyed + log_marginal(rival, rest, any_curve, 0.0)
    # Values that were measured or guessed under a faulty key may be far off.
    weights = np.logaddexp(weights, np.log(_FAR_OFF) + any_curve)
    faults = [
        log_marginal(rival, key + rest, weights, floor) + _log_split(key, rest, on_key, on_rest)
    ]
    if answers.extendable:
        faults.append(
            log_marginal(key + rival, rest, weights, floor) + _log_split(key, rival, 2, 2)
        )
    return sound, misconception, np.array(faults)


def _log_split(first: Floats, second: Floats, on_first: float, on_second: float) -> Floats:
    """The beta-binomial log chance of how answers divide in two, whatever their givers' ability."""
    after = betaln(first.sum(axis=1) + on_first, second.sum(axis=1) + on_second)
    chance: Floats = after - betaln(on_first, on_second)
    return chance


def _detail(answer: Message, share: float, key_is_right: bool) -> Message:
    if key_is_right:
        return Message(
            "The key may be incomplete: {answer} behaves like a right answer too, and {percent}% "
            "of examinees gave it. Check whether it should count.",
            answer=answer,
            percent=round(100 * share),
        )
    return Message(
        "The key may be wrong: {answer} behaves like the right answer, and {percent}% of "
        "examinees gave it. Check the key.",
        answer=answer,
        percent=round(100 * share),
    )
