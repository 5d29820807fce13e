"""Finds examinees who answered at random, so that they do not flatten the items' curves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from app.irt.data import Bools, Cohorts, Floats, Ints
from app.irt.evidence import Evidence, Sample, sums
from app.irt.fit import Fit
from app.irt.scale import arrange_cohorts
from app.irt.scores import person_log_likelihood

Fitter = Callable[[Sample, Cohorts, Floats | None], Fit]

# Real classes hold a few examinees who look like guessers, and the items bear those well.
NOTABLE_SHARE = 0.12
# The log odds that a class of guessers must add, beyond the cost of each cohort's share.
_CLEAR_GAIN = 4.0


@dataclass(frozen=True, eq=False)
class Screened:
    """The examinees who remain, and the fit to them.

    guessing is None unless the fit needed a class of guessers. honest is each person's chance of
    not being in that class.
    """

    sample: Sample
    cohorts: Cohorts
    fit: Fit
    guessing: Floats | None
    honest: Floats


def screen(evidence: Evidence, sample: Sample, fitter: Fitter) -> Screened | None:
    """Drop the cohorts that show no ability, and allow for guessers in the rest if need be.

    Gives None when nobody remains.
    """
    chance = evidence.chance.clip(0.01, 0.99)
    while sample.responses.n_persons:
        cohorts = arrange_cohorts(evidence, sample)
        plain, mixed = fitter(sample, cohorts, None), fitter(sample, cohorts, chance)
        blind = blind_log_likelihood(sample, chance)
        plain_score, _ = _scores(sample, cohorts, plain, blind)
        mixed_score, honest = _scores(sample, cohorts, mixed, blind)
        gain = (mixed_score - plain_score).sum()
        gain += _log_prior(evidence, mixed) - _log_prior(evidence, plain)
        needed = (
            mixed.guesser_share.max() >= NOTABLE_SHARE
            and gain > _CLEAR_GAIN + len(cohorts.fixed) / 2
        )

        optimism = _optimism(sample)
        score = (mixed_score if needed else plain_score) - optimism
        aside = _clearly_above(_constant_log_likelihood(sample, cohorts), score, cohorts)
        if needed:
            beats_plain = _by_cohort(blind - plain_score + optimism, cohorts) > 0
            only_guessers = ~_clearly_above(score, blind, cohorts) & (mixed.guesser_share > 0.5)
            aside |= beats_plain & only_guessers
        if aside.any():
            sample = sample.keep(~aside[cohorts.of_person])
        elif needed:
            return Screened(sample, cohorts, mixed, chance, honest)
        else:
            return Screened(sample, cohorts, plain, None, np.ones(len(honest)))
    return None


def blind_log_likelihood(sample: Sample, chance: Floats) -> Floats:
    """The log chance of each person's answers if every one was a blind guess."""
    table = np.log([1 - chance, chance])
    return sample.total(table[sample.responses.correct, sample.responses.item])


def _scores(sample: Sample, cohorts: Cohorts, fit: Fit, blind: Floats) -> tuple[Floats, Floats]:
    """Each person's log-likelihood under the fit, and their chance of having tried."""
    own = cohorts.of_person
    share = fit.guesser_share[own].clip(1e-12, 1 - 1e-12)
    trying = np.log1p(-share) + person_log_likelihood(
        sample.responses, fit.parameters, fit.cohort_mean[own], fit.cohort_sd[own]
    )
    total = np.logaddexp(trying, np.log(share) + blind)
    return total, np.exp(trying - total)


def _log_prior(evidence: Evidence, fit: Fit) -> float:
    prior, found = evidence.prior, fit.parameters
    z = [np.log(found.a / prior.a) / prior.log_a_sd, (found.b - prior.b) / prior.b_sd]
    return float(-np.square(z).sum() / 2)


def _optimism(sample: Sample) -> Floats:
    """How much a fit flatters each person's answers by having seen them (Akaike, 1974).

    That is about 1 for each item, shared by its answers; less while its prior still holds it.
    """
    return sample.total((1 / (sample.answers + 30))[sample.responses.item])


def _constant_log_likelihood(sample: Sample, cohorts: Cohorts) -> Floats:
    """Each person's log-likelihood if all of a cohort's answers had one chance of being right."""
    right, lengths = sample.total(sample.responses.correct), sample.lengths
    rate = (_by_cohort(right, cohorts) / _by_cohort(lengths, cohorts))[cohorts.of_person]
    result: Floats = xlogy(right, rate) + xlogy(lengths - right, 1 - rate)
    return result


def _clearly_above(first: Floats, second: Floats, cohorts: Cohorts) -> Bools:
    """For each cohort, whether its first scores exceed its second by 2.5 standard errors."""
    gap = first - second
    # The root of the raw squares, unlike an SD, cannot be passed by a handful of equal gaps.
    return _by_cohort(gap, cohorts) > 2.5 * np.sqrt(_by_cohort(gap**2, cohorts))


def _by_cohort(per_person: Floats | Ints, cohorts: Cohorts) -> Floats:
    return sums(cohorts.of_person, per_person, len(cohorts.fixed))
