"""Items for a teacher to check: a wrong key, drift, or no discrimination."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from hakari.irt.adaptive.pool import WEAK_A
from hakari.irt.data import Bools, Floats, Ints
from hakari.irt.models.parameters import Parameters
from hakari.irt.recalibration.bayes_factors import flat_log_odds, needed_log_odds
from hakari.irt.recalibration.evidence import Evidence, Sample, sums
from hakari.irt.recalibration.keys import Rival, find_rivals
from hakari.irt.recalibration.leave_one_out import LeftOut
from hakari.irt.recalibration.screening import Screened
from hakari.messages import Message

_FLATTENED = 0.8
# The chance that either test of drift flags anything at all in a sound bank.
_FALSE_DRIFT = 0.025
_LEAST_DRIFT = 0.5
_FEWEST_ANSWERS = 20
# Where a bank's history is cut in two, as shares of its attempts: more finely near the present.
_CUTS = np.array([1 / 8, 1 / 4, 3 / 8, 1 / 2, 5 / 8, 3 / 4, 7 / 8, 15 / 16, 63 / 64, 255 / 256])


@dataclass(frozen=True)
class Flag:
    """rival, for a wrong key, is the answer that looks right."""

    item: int
    kind: Literal["wrong_key", "drift", "no_discrimination", "unfair"]
    detail: Message
    rival: Rival | None = None
    group: str | None = None


def find_flags(
    evidence: Evidence, screened: Screened, left_out: LeftOut, b_sd: Floats, in_use: Parameters
) -> list[Flag]:
    """The worst fault that the answers show in each item. in_use is the set that will be live."""
    sample, floors = screened.sample, screened.fit.parameters.c
    flat = flat_log_odds(sample, left_out, floors) > needed_log_odds(sample)
    # The odds come from binned abilities, so the exact fit must agree.
    flat &= screened.fit.parameters.a < _FLATTENED * evidence.prior.a
    # Selection stops serving a weak item, so its teacher must be told.
    flat |= (in_use.steepness < WEAK_A) & (sample.answers > 0)
    # With a floor that was only assumed, a wrong key would pass for a very hard question.
    known = floors * evidence.measured
    flags = [
        *(
            Flag(rival.item, "wrong_key", rival.detail, rival)
            for rival in find_rivals(
                evidence.listed, evidence.prior, screened.fit.parameters, known, sample, left_out
            )
        ),
        *_undiscriminating(flat),
        *_drift_over_time(sample, left_out),
        *_drift_from_measured(evidence, screened.fit.parameters.b, b_sd),
    ]
    worst = {flag.item: flag for flag in reversed(flags)}
    return [worst[item] for item in sorted(worst)]


def _undiscriminating(items: Bools) -> list[Flag]:
    detail = Message(
        "Strong examinees do little or no better on this question than weak ones, so it says "
        "little about ability. Check its key and its wording."
    )
    return [Flag(item, "no_discrimination", detail) for item in np.flatnonzero(items).tolist()]


def _drift_over_time(sample: Sample, left_out: LeftOut) -> list[Flag]:
    """A score test for a change of b between earlier and later cohorts, at a few cuts."""
    responses = sample.responses
    cuts = np.unique(np.quantile(sample.cohort, _CUTS, method="higher"))
    cuts = np.union1d(cuts, [sample.cohort.max()])
    period = cuts.searchsorted(sample.cohort, side="right")[responses.person]
    shape = (len(cuts) + 1, responses.n_items)
    cell = period * responses.n_items + responses.item
    running = np.array(
        [
            sums(cell, values, shape[0] * shape[1]).reshape(shape).cumsum(axis=0)
            for values in (left_out.weight, left_out.score, left_out.information, left_out.score**2)
        ]
    )
    # Each of these is (before and after, cut, item).
    count, score, information, squares = np.stack(
        [running[:, :-1], running[:, -1:] - running[:, :-1]], axis=1
    )
    testable = (count >= _FEWEST_ANSWERS).all(axis=0)
    information = information.clip(1e-9)
    change = np.diff(score / information, axis=0)[0]
    variance = (np.maximum(information, squares) / information**2).sum(axis=0)
    z = np.where(testable & (np.abs(change) >= _LEAST_DRIFT), np.abs(change) / variance**0.5, 0)
    return [
        Flag(item, "drift", _drift_detail(harder=change[z[:, item].argmax(), item] > 0))
        for item in _beyond_chance(z.max(axis=0), np.count_nonzero(testable)).tolist()
    ]


def _drift_detail(*, harder: bool) -> Message:
    if harder:
        return Message(
            "This question has become harder than it was for earlier examinees of the same "
            "ability. Check whether its wording or the teaching of it has changed."
        )
    return Message(
        "This question has become easier than it was for earlier examinees of the same ability. "
        "Its answer may have got around, or it may have been taught since."
    )


def _drift_from_measured(evidence: Evidence, b: Floats, b_sd: Floats) -> list[Flag]:
    prior = evidence.prior
    # With no drift, the estimate's change has the prior's variance less the posterior's.
    variance = prior.b_sd**2 - b_sd**2
    testable = evidence.measured & (variance > 0.05 * prior.b_sd**2)
    change = np.abs(b - prior.b)
    z = np.where(testable & (change >= _LEAST_DRIFT), change / np.sqrt(variance.clip(1e-12)), 0)
    return [
        Flag(
            item,
            "drift",
            Message(
                "This question came with a measured difficulty of {given}, but its answers here "
                "point to {found}. Check that it is still the same question.",
                given=round(float(prior.b[item]), 2),
                found=round(float(b[item]), 2),
            ),
        )
        for item in _beyond_chance(z, np.count_nonzero(testable)).tolist()
    ]


def _beyond_chance(z: Floats, tests: int | np.integer) -> Ints:
    """The items that pass a two-sided Bonferroni bound over all the tests made."""
    return np.flatnonzero(z > -ndtri(_FALSE_DRIFT / 2 / max(tests, 1)))
