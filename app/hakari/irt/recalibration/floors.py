"""Guessing on unmeasured items: whether their curves keep a floor, and what a skip counts as.

One item's answers are too few to show a floor, so the whole bank's decide for all of them.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hakari.irt.data import Bools, Floats, Responses
from hakari.irt.priors import FLOOR_SHARE
from hakari.irt.recalibration.evidence import Evidence, Sample
from hakari.irt.recalibration.leave_one_out import leave_out, precisions
from hakari.irt.recalibration.screening import Fitter, Screened, explain, screen

# In log odds against a floor. Someone who is wrong on purpose would otherwise outweigh a class.
_MOST_FROM_ONE = 3.0
# The R2 sequence (Roberts, 2018), which spreads points more evenly than random numbers do.
_PERSON_STEP, _ITEM_STEP = 0.7548776662466927, 0.5698402909980532


def guess_for_skips(responses: Responses, skipped: Bools, credit: Floats) -> Responses:
    """With each "I don't know" as a blind guess: on average, it gets its item's credit in marks.

    That is the fraction which scoring gives it, and marks stay whole for the fit.
    """
    person, item, marks = responses.person[skipped], responses.item[skipped], responses.marks.copy()
    marks[skipped] = np.ceil(credit[item] - (0.5 + _PERSON_STEP * person + _ITEM_STEP * item) % 1)
    return replace(responses, marks=marks)


def screen_with_floors(
    evidence: Evidence, sample: Sample, fitter_for: Callable[[Floats], Fitter]
) -> tuple[Evidence, Screened | None]:
    """The evidence with the floors that its answers favour as its prior's c, and its screening.

    Clickers and a floor can pass for each other, so the screening is done with no floor.
    fitter_for gives a fitter that holds c at these values.
    """
    guessable = ~evidence.measured & (evidence.chance > 0) & (evidence.live.max_marks == 1)

    def with_share(share: float) -> Evidence:
        c = np.where(guessable, share * evidence.chance, evidence.prior.c)
        return replace(evidence, prior=replace(evidence.prior, c=c))

    plain, floored = with_share(0), with_share(FLOOR_SHARE)
    screened = screen(plain, sample, fitter_for(plain.prior.c))
    if screened is None or not screened.sample.answers[guessable].any():
        return floored, screened
    fitter, rivals = fitter_for(floored.prior.c), []
    # With a floor, those who looked like clickers may prove to be weak pupils who guess.
    for guessing in [None] if screened.guessing is None else [None, screened.guessing]:
        fit = fitter(screened.sample, screened.cohorts, guessing)
        rival = replace(screened, fit=fit, guessing=guessing)
        rivals.append(replace(rival, honest=explain(rival)[1]))
    each, penalty = explain(screened)[0], _occam_penalty(plain, screened)

    def log_odds(rival: Screened) -> float:
        gains = (explain(rival)[0] - each).clip(-_MOST_FROM_ONE)
        return float(gains.sum()) - _occam_penalty(floored, rival) + penalty

    odds = list(map(log_odds, rivals))
    return (floored, rivals[int(np.argmax(odds))]) if max(odds) > 0 else (plain, screened)


def without_floors(evidence: Evidence) -> Evidence:
    """With the live set's floors taken out, so that they do not beat a model that has none."""
    live = evidence.live
    is_floor = ~evidence.measured & (live.c == FLOOR_SHARE * evidence.chance)
    return replace(evidence, live=replace(live, c=np.where(is_floor, evidence.prior.c, live.c)))


def _occam_penalty(evidence: Evidence, screened: Screened) -> float:
    """What the fit's log-likelihood loses when a and b are integrated out, by Laplace's method.

    What is left is the sum of each attempt's log-likelihood when it is predicted from those before
    it (Dawid, 1984). Folds predict from point estimates, whose noise a floor softens even when
    nobody guesses.
    """
    fitted, prior = screened.fit.parameters, screened.fit.prior or evidence.prior
    misfit = ((fitted.b - prior.b) / prior.b_sd) ** 2
    misfit += (np.log(fitted.a / prior.a) / prior.log_a_sd) ** 2
    on_b, on_a, _ = precisions(screened, leave_out(screened), prior)
    return float((misfit + np.log(on_b * on_a)).sum() / 2)
