"""What holds a bank's scale: its questions at first, and the live set from then on.

A fit leaves every cohort free, so it comes out on the scale of the items' priors, whoever
answered. That scale moves when items are added or the model changes, so each fit is then equated.
"""

from dataclasses import replace

import numpy as np

from hakari.irt.data import Bools, Floats, Ints, Prior, Responses
from hakari.irt.equating import FEWEST_COMMON, LEAST_AGREEMENT, Criterion, Line, find_line
from hakari.irt.models.parameters import Parameters
from hakari.irt.recalibration.evidence import USEFUL_SIZE, Evidence, Sample
from hakari.irt.scoring import score_persons

_SAME = Line(1.0, 0.0)
# With fewer answers, an item's slope is mostly its prior's and says nothing about the unit.
_ANSWERS_FOR_UNIT = 30
# More than these would only cost time.
_MOST_ITEMS, _MOST_ATTEMPTS = 200, 2000


def with_families(evidence: Evidence, sample: Sample) -> Prior:
    """The prior, in which the guessed items of one topic that one test introduced share an offset.

    "Medium" in chapter 2 need not be as hard as "medium" in chapter 1.
    """
    responses, n_cohorts = sample.responses, len(evidence.group)
    first = np.full(responses.n_items, n_cohorts)
    np.minimum.at(first, responses.item, sample.cohort[responses.person].astype(first.dtype))
    guessed = ~evidence.measured & (first < n_cohorts)
    topic = np.zeros_like(first) if evidence.topic is None else evidence.topic
    family = np.full(responses.n_items, -1)
    pairs = [topic[guessed], evidence.group[first[guessed]]]
    family[guessed] = np.unique(pairs, axis=1, return_inverse=True)[1]
    # An offset that all the items share would be a mere shift of the scale.
    is_one = len(np.unique(family[first < n_cohorts])) < 2
    return evidence.prior if is_one else replace(evidence.prior, family=family)


def flattened(fitted: Parameters, b_sd: Floats) -> Parameters:
    """Each curve, averaged over the doubt in its b. With D = 1.7 it is nearly a normal ogive.

    Steep curves at rough difficulties would draw classes together, and later sets part them again.
    """
    return replace(fitted, a=fitted.a / np.hypot(1, fitted.a * b_sd))


def line_to_bank(evidence: Evidence, sample: Sample, honest: Floats, fitted: Parameters) -> Line:
    """From the scale of a fit to the bank's. honest weighs each of the sample's persons."""
    prior, live, responses = evidence.prior, evidence.live, sample.responses
    earliest = sample.cohort <= np.sort(sample.cohort)[:USEFUL_SIZE][-1]
    if evidence.measured[responses.item[earliest[responses.person]]].mean() >= 0.5:
        return _SAME

    # A set that was inherited from another bank has seen no attempts here.
    seen = evidence.seen[sample.cohort] | ~evidence.seen[sample.cohort].any()
    learnt = live.b != prior.b
    answers = sample.keep(seen).answers * learnt
    common = answers > 0
    if np.count_nonzero(common) < FEWEST_COMMON or (
        evidence.outdated and not _agree(live.b[common], fitted.b[common])
    ):
        return _onto_guesses(evidence, sample.answers, fitted)

    line = _SAME
    busiest = np.argsort(-answers, kind="stable")[:_MOST_ITEMS]
    if len(known := busiest[answers[busiest] >= _ANSWERS_FOR_UNIT]) >= FEWEST_COMMON:
        line = find_line(live[known], fitted[known], Criterion("haebara", "normal"))
    # Better values widen the gaps between classes. New attempts count too, so that the classes
    # share that move, and the earliest count most, since their results meet the most later sets.
    some = np.arange(len(seen)) % -(-len(seen) // _MOST_ATTEMPTS) == 0
    reference, weight = (
        _answers_to(sample.keep(some).responses, learnt),
        honest / (1 + sample.cohort),
    )
    return _keeping_mean_score(line, reference, weight[some], live, fitted)


def onto_bank(line: Line, fitted: Parameters, answered: Bools, *, shared_slope: bool) -> Parameters:
    """An item with no answers keeps what it came with."""
    moved = line.apply(fitted)
    a = np.where(answered | shared_slope, moved.a, fitted.a)
    offsets = fitted.offsets
    if offsets is not None:
        offsets = offsets * np.where(answered, line.slope, 1)[:, None]
    return replace(fitted, a=a, b=np.where(answered, moved.b, fitted.b), offsets=offsets)


def _onto_guesses(evidence: Evidence, answers: Ints, fitted: Parameters) -> Line:
    """A bank's first set: its mean difficulty is that of the guesses, unless some were measured."""
    if np.count_nonzero(answers[evidence.measured]) >= FEWEST_COMMON:
        return _SAME
    return Line(1.0, float((evidence.prior.b - fitted.b)[answers > 0].mean()))


def _agree(live: Floats, fitted: Floats) -> bool:
    """A set that was learnt from answers since removed, such as a wrong file, has no scale."""
    live, fitted = live - live.mean(), fitted - fitted.mean()
    return bool(live @ fitted > LEAST_AGREEMENT * np.sqrt((live @ live) * (fitted @ fitted)))


def _answers_to(responses: Responses, items: Bools) -> Responses:
    kept = items[responses.item]
    person, item, marks = responses.person[kept], responses.item[kept], responses.marks[kept]
    return replace(responses, person=person, item=item, marks=marks)


def _keeping_mean_score(
    line: Line, responses: Responses, weight: Floats, live: Parameters, fitted: Parameters
) -> Line:
    """The line, shifted until these answers have the same mean score under both sets.

    Unlike a match of difficulties, this also holds when an item gains or loses a guessing floor.
    """
    wanted = score_persons(responses, live).theta
    for _ in range(2):
        found = score_persons(responses, line.apply(fitted))
        # Newton's step. A score follows a shift of the items by its reliability.
        reliability = (1 - found.se**2).clip(0.05)
        step = weight @ (wanted - found.theta) / (weight @ reliability)
        line = Line(line.slope, line.shift + float(step))
    return line
