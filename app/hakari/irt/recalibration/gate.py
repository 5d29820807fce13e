"""Whether a candidate set may go live: it must predict unseen attempts as well as the live one."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hakari.irt.data import Bools, Floats, Ints, Prior, indicator
from hakari.irt.models.base import guessing_table
from hakari.irt.models.parameters import Parameters
from hakari.irt.recalibration.evidence import Evidence, Sample, sums
from hakari.irt.recalibration.screening import Screened, guessing_log_likelihood
from hakari.irt.scoring import log_normal, posteriors, powers, score_persons
from hakari.messages import Message

_FOLDS = 5
# Folds stop once this many attempts are scored, and none is larger than the second number.
_ENOUGH, _LARGEST_FOLD = 1500, 5000
# A candidate is refused when it is worse by all of these. The last, odds of 100 to 1, matters
# for a small class, whose standard error is itself a rough guess.
_STANDARD_ERRORS, _PER_ANSWER, _IN_ALL = 2.0, 0.005, math.log(100)
_WIDE_SD = 1.5
_EM_STEPS = 12


@dataclass(frozen=True)
class Scores:
    """Log-likelihood an answer on the attempts held out (higher is better).

    se is the standard error of the difference.
    """

    live: float
    candidate: float
    se: float
    attempts: int
    answers: int

    @property
    def worse(self) -> bool:
        margin = max(_STANDARD_ERRORS * self.se, _PER_ANSWER, _IN_ALL / self.answers)
        return not self.live - self.candidate <= margin


@dataclass(frozen=True)
class Verdict:
    passed: bool
    reason: Message
    scores: Scores | None = None


def judge(
    evidence: Evidence,
    screened: Screened,
    candidate: Parameters,
    refit: Callable[[Bools], Parameters],
    rng: np.random.Generator,
) -> Verdict:
    """Cross-validate on whole attempts that the live set has not seen.

    refit gives what the candidate would be from only the persons marked. Single answers are
    never held out, because an adaptive attempt's next item gives away the answer before it.
    """
    if fault := _fault(evidence, screened.sample, candidate):
        return Verdict(False, fault)

    sample = screened.sample
    unseen = rng.permutation(np.flatnonzero(~evidence.seen[sample.cohort]))
    scored, parts = np.zeros(len(sample.cohort), bool), []
    for fold in np.array_split(unseen[: _FOLDS * _LARGEST_FOLD], _FOLDS):
        held = np.zeros(len(scored), bool)
        held[fold] = scored[fold] = True
        parts.append((held, refit(~held)))
        if np.count_nonzero(scored) >= _ENOUGH:
            break

    live = _log_likelihood(screened, [(scored, evidence.live)])
    lengths = sample.lengths[scored]
    # Each fold's attempts are in the other folds' fits, which adds to the variance of the sum.
    inflation = 1 + (len(parts) > 1) * scored.mean()
    scores = _compare(live, _log_likelihood(screened, parts), lengths, inflation)
    # The folds check the method. This checks the parameters that would go live.
    itself = _compare(live, _log_likelihood(screened, [(scored, candidate)]), lengths, 1)
    if scores.worse or itself.worse:
        reason = Message(
            "The new values predicted {attempts} new attempts worse than the values in use, "
            "so the values in use stay.",
            attempts=scores.attempts,
        )
        return Verdict(False, reason, scores if scores.worse else itself)
    if _is_far_from_prior(evidence.prior, screened, evidence.live, candidate):
        reason = Message(
            "The new values are further from what the questions came with than the answers can "
            "account for, so the values in use stay."
        )
        return Verdict(False, reason, scores)
    if scores.candidate - scores.live > _STANDARD_ERRORS * scores.se:
        reason = Message(
            "The new values predicted {attempts} new attempts better than the values in use.",
            attempts=scores.attempts,
        )
    else:
        reason = Message(
            "The new values predicted {attempts} new attempts about as well as the values in "
            "use, and rest on more answers.",
            attempts=scores.attempts,
        )
    return Verdict(True, reason, scores)


def judge_against_priors(
    evidence: Evidence,
    screened: Screened,
    candidate: Parameters,
    refit: Callable[[Bools], Parameters],
    rng: np.random.Generator,
) -> Verdict:
    """The same on all the attempts, with what the items came with in place of the live set."""
    if fault := _fault(evidence, screened.sample, candidate):
        return Verdict(False, fault)
    prior = evidence.prior
    afresh = replace(
        evidence,
        live=Parameters(prior.a, prior.b, prior.c, prior.offsets),
        seen=np.zeros_like(evidence.seen),
    )
    verdict = judge(afresh, screened, candidate, refit, rng)
    if verdict.passed:
        reason = Message(
            "Answers were corrected or removed, so the values were worked out again from the "
            "answers as they are now. They passed the check."
        )
    else:
        reason = Message(
            "Answers were corrected or removed, but the new values did worse in the check than "
            "those that the questions came with, so the values in use stay."
        )
    return replace(verdict, reason=reason)


def _fault(evidence: Evidence, sample: Sample, candidate: Parameters) -> Message | None:
    """The faults that a comparison of likelihoods would miss."""
    is_usable = np.isfinite([candidate.a, candidate.b]).all() and (candidate.a > 0).all()
    if not is_usable or not np.isfinite(candidate.log_table(np.zeros(1))).all():
        return Message(
            "The new values are not usable: some would count a right answer against the "
            "examinee, or are not numbers. The values in use stay."
        )
    known = evidence.measured & (sample.answers > 0)
    if (count := np.count_nonzero(known)) > 1:
        old, new = (b[known] - b[known].mean() for b in (evidence.prior.b, candidate.b))
        # A correlation that is three standard errors below zero.
        if old @ new * np.sqrt(count - 1) < -3 * np.sqrt((old @ old) * (new @ new)):
            return Message(
                "The new values turn the scale upside down: questions that were measured as easy "
                "come out hard. Check that 1 means right in imported answers. The values in use "
                "stay."
            )
    return None


def _is_far_from_prior(
    prior: Prior, screened: Screened, live: Parameters, candidate: Parameters
) -> bool:
    """Whether the difficulties lose more log prior than all the answers gain in log-likelihood.

    With few attempts, only the priors can expose an implausible set. A posterior mode never loses
    on balance. Other estimates may lose what a posterior draw does: 1 for each answered item.
    """
    before, after = (
        np.square((one.b - prior.b) / prior.b_sd).sum() / 2 for one in (live, candidate)
    )
    sample, fit, own = screened.sample, screened.fit, screened.cohorts.of_person
    loss = after - before - np.count_nonzero(sample.answers) - _IN_ALL
    if loss <= 0:
        return False
    old, new = (
        score_persons(
            sample.responses, one, fit.cohort_mean[own], fit.cohort_sd[own]
        ).log_likelihood
        for one in (live, candidate)
    )
    return bool(screened.honest @ (new - old) < loss)


def _compare(live: Floats, candidate: Floats, lengths: Ints, inflation: float) -> Scores:
    answers, gap = lengths.sum(), candidate - live
    spread = np.sqrt(inflation * np.square(gap - lengths * gap.sum() / answers).sum())
    live_score, candidate_score = float(live.sum() / answers), float(candidate.sum() / answers)
    return Scores(live_score, candidate_score, float(spread / answers), len(lengths), int(answers))


def _log_likelihood(screened: Screened, parts: list[tuple[Bools, Parameters]]) -> Floats:
    """Of the persons of all parts, in order, each under the parameters of their own part.

    Every cohort gets the distribution that suits these parameters best. Otherwise an abler class
    would count against the live set, and a bad candidate could pass for that reason alone.
    """
    scored = np.logical_or.reduce([held for held, _ in parts])
    cohort = np.unique(screened.cohorts.of_person[scored], return_inverse=True)[1]
    count = np.bincount(cohort)
    blocks = []
    for held, parameters in parts:
        places = np.flatnonzero(held[scored])
        answers = indicator(screened.sample.keep(held).responses, parameters.categories)
        for rows, nodes, posterior, total in posteriors(answers, parameters, 0.0, _WIDE_SD):
            blocks.append(
                (places[rows], nodes, posterior / np.exp(log_normal(nodes, 0.0, _WIDE_SD)), total)
            )

    share, guessed = np.zeros(len(count)), np.zeros(len(cohort))
    if screened.guessing is not None:
        share += 0.2
        table = guessing_table(screened.guessing, screened.fit.parameters.max_marks)
        guessed = guessing_log_likelihood(screened.sample.keep(scored), table)
    mean, sd = np.zeros(len(count)), np.ones(len(count))
    trying, moments = np.empty(len(cohort)), np.empty((len(cohort), 2))
    for _ in range(_EM_STEPS):
        for places, nodes, likelihood, total in blocks:
            joint = np.exp(log_normal(nodes, mean, sd)).take(cohort[places], axis=0)
            joint *= likelihood
            weighted = joint @ powers(nodes)
            mass = weighted[:, :1].clip(1e-300)
            trying[places], moments[places] = total + np.log(mass[:, 0]), weighted[:, 1:] / mass
        with np.errstate(divide="ignore"):
            trying += np.log1p(-share)[cohort]
            result: Floats = np.logaddexp(trying, np.log(share)[cohort] + guessed)
        honest = np.exp(trying - result)
        weight, first, second = (sums(cohort, honest * x, len(count)) for x in (1, *moments.T))
        mean = first / (weight + 1)
        sd = np.sqrt((second + 1) / (weight + 1) - mean**2).clip(0.3)
        share = (count - weight).clip(0) / (count + 1)
    return result
