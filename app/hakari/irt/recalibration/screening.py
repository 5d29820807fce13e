"""Screens out guessers, who answer at random and would flatten the items' curves."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import binom, xlogy

from hakari.irt.data import Bools, Cohorts, Floats, Ints, Prior, count_marks
from hakari.irt.estimation.fit import Fit
from hakari.irt.models.base import guessing_table
from hakari.irt.recalibration.evidence import Evidence, Sample, arrange_cohorts, sums
from hakari.irt.scoring import score_persons

Fitter = Callable[[Sample, Cohorts, Floats | None], Fit]

# Real classes hold a few examinees who look like guessers, which barely affects the estimates.
_NOTABLE_SHARE = 0.12
# Where guessers have been found, the mixture is kept even for a small remaining share.
_LEFT_OVER_SHARE = 0.02
# The log odds that a class of guessers must add, beyond the cost of each cohort's share.
_CLEAR_GAIN = 4.0
# The log odds for guessing at which a whole cohort is set aside. That costs little, since
# every run looks again.
_GUESS_GAIN = 1.0
_LEAST_HONEST_SD = 0.7
_BURST = 250
# The share of a cohort with nothing right, beyond what blind guessing leaves, that shows intent.
_WRECKED_SHARE = 0.2
# A typical answer's Fisher information on its item's parameters.
_INFORMATION_ON_B, _INFORMATION_ON_LOG_A = 0.2, 0.08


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

    Gives None when nobody remains. Names in _ll hold each person's log-likelihood.
    """
    chance = evidence.chance.clip(0.01, 0.99)
    notable = _NOTABLE_SHARE
    if (wrecked := _wrong_on_purpose(evidence, sample)).any():
        sample = sample.keep(~wrecked)
    while sample.responses.n_persons:
        cohorts = arrange_cohorts(evidence, sample)
        plain, mixed = fitter(sample, cohorts, None), fitter(sample, cohorts, chance)
        guessed = guessing_log_likelihood(sample, guessing_table(chance, evidence.live.max_marks))
        everyone = np.ones(len(guessed))
        optimism = _optimism(evidence.prior, sample, everyone)
        plain_ll = _mixture(sample, cohorts, plain, guessed)[0] - optimism
        best, best_ll = Screened(sample, cohorts, plain, None, everyone), plain_ll
        if mixed.guesser_share.max() >= notable:
            mixed_ll, honest = _mixture(sample, cohorts, mixed, guessed)
            mixed_ll -= _optimism(evidence.prior, sample, honest)
            shares = np.count_nonzero(mixed.guesser_share >= notable)
            cost = shares * np.log1p(len(cohorts.fixed))
            if (mixed_ll - plain_ll).sum() > _CLEAR_GAIN + cost:
                best, best_ll = Screened(sample, cohorts, mixed, chance, honest), mixed_ll

        constant_ll = _constant_log_likelihood(sample, cohorts, evidence.live.max_marks)
        aside = _clearly_above(constant_ll, best_ll, cohorts)
        # Guessers fit as a weak class only with an SD near 0, which no real class has.
        if plain.cohort_sd.min() < _LEAST_HONEST_SD:
            spread = replace(plain, cohort_sd=plain.cohort_sd.clip(_LEAST_HONEST_SD))
            plain_ll = _mixture(sample, cohorts, spread, guessed)[0] - optimism
        guess_fits = _by_cohort(guessed - plain_ll, cohorts) > _GUESS_GAIN
        aside |= guess_fits & ~_clearly_above(best_ll, guessed, cohorts)
        dropped = aside[cohorts.of_person]
        if best.guessing is not None:
            # Short attempts give only a rough share, but a long run of guessers is easy to detect.
            run = np.arange(len(guessed)) // _BURST
            bursts = Cohorts(run, np.zeros(run[-1] + 1, bool))
            dropped |= _clearly_above(guessed, best_ll, bursts)[run]
            notable = _LEFT_OVER_SHARE
        if not dropped.any():
            return best
        sample = sample.keep(~dropped)
    return None


def _wrong_on_purpose(evidence: Evidence, sample: Sample) -> Bools:
    """Those with nothing right, in a cohort that has far more of them than guessing would leave.

    One person under many names would otherwise pass for a weak class that never guesses.
    """
    cohorts = arrange_cohorts(evidence, sample)
    none_right = sample.total(sample.responses.marks) == 0
    misses = guessing_table(evidence.chance.clip(0, 0.99), evidence.live.max_marks)[0]
    by_chance = np.exp(sample.total(np.log(misses)[sample.responses.item]))
    is_many = _by_cohort(none_right - by_chance - _WRECKED_SHARE, cohorts) > 0
    is_clear = _clearly_above(1.0 * none_right, by_chance, cohorts)
    result: Bools = none_right & (is_many & is_clear)[cohorts.of_person]
    return result


def guessing_log_likelihood(sample: Sample, table: Floats) -> Floats:
    """The log chance of each person's answers if all were guesses, from a guessing_table."""
    return sample.total(np.log(table.clip(1e-300))[sample.responses.marks, sample.responses.item])


def explain(screened: Screened) -> tuple[Floats, Floats]:
    """Each remaining person's log-likelihood under the fit, and their chance of having tried."""
    sample, fit = screened.sample, screened.fit
    guessed = np.full(sample.responses.n_persons, -np.inf)
    if screened.guessing is not None:
        table = guessing_table(screened.guessing, fit.parameters.max_marks)
        guessed = guessing_log_likelihood(sample, table)
    return _mixture(sample, screened.cohorts, fit, guessed)


def _mixture(sample: Sample, cohorts: Cohorts, fit: Fit, guessed: Floats) -> tuple[Floats, Floats]:
    """Each person's log-likelihood under the fit, and their chance of having tried."""
    own = cohorts.of_person
    share = fit.guesser_share[own].clip(1e-12, 1 - 1e-12)
    scored = score_persons(
        sample.responses, fit.parameters, fit.cohort_mean[own], fit.cohort_sd[own]
    )
    trying = np.log1p(-share) + scored.log_likelihood
    total = np.logaddexp(trying, np.log(share) + guessed)
    return total, np.exp(trying - total)


def _optimism(prior: Prior, sample: Sample, weight: Floats) -> Floats:
    """How much each person's log-likelihood is inflated by being in the fit (Akaike, 1974).

    That is 1 for each parameter, shared by its item's answers; less where the prior dominates.
    """
    responses = sample.responses
    answers = sums(responses.item, weight[responses.person], responses.n_items)
    on_b = 1 / (answers + 1 / (_INFORMATION_ON_B * prior.b_sd**2))
    on_a = 1 / (answers + 1 / (_INFORMATION_ON_LOG_A * prior.log_a_sd**2))
    steps = count_marks(prior.offsets, len(on_b))
    return weight * sample.total((steps * on_b + on_a)[responses.item])


def _constant_log_likelihood(sample: Sample, cohorts: Cohorts, max_marks: Ints) -> Floats:
    """Each person's log-likelihood if all of a cohort's marks had one chance of being won."""
    marks, most = sample.responses.marks, max_marks[sample.responses.item]
    right, lengths = sample.total(marks), sample.total(most)
    rate = (_by_cohort(right, cohorts) / _by_cohort(lengths, cohorts))[cohorts.of_person]
    result: Floats = xlogy(right, rate) + xlogy(lengths - right, 1 - rate)
    if max_marks.max() > 1:
        result += sample.total(np.log(binom(most, marks)))
    return result


def _clearly_above(first: Floats, second: Floats, cohorts: Cohorts) -> Bools:
    """For each cohort, whether the first values exceed the second by 2.5 standard errors."""
    gap = first - second
    # The root of the raw squares, unlike an SD, cannot be passed by a handful of equal gaps.
    return _by_cohort(gap, cohorts) > 2.5 * np.sqrt(_by_cohort(gap**2, cohorts))


def _by_cohort(per_person: Floats | Ints, cohorts: Cohorts) -> Floats:
    return sums(cohorts.of_person, per_person, len(cohorts.fixed))
