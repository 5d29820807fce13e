"""One run of recalibration: screen the answers, fit, judge the candidate and flag items."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from hakari.irt.adaptive.pool import weak_items
from hakari.irt.data import Bools, Cohorts, Floats, Ints, Prior
from hakari.irt.equating import Line
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Fit, Method, Progress
from hakari.irt.models.parameters import Parameters
from hakari.irt.priors import MEASURED_B_SD
from hakari.irt.recalibration.difficulties import borne_out
from hakari.irt.recalibration.evidence import USEFUL_SIZE, Evidence, Sample, split_returning, sums
from hakari.irt.recalibration.flags import Flag, find_flags
from hakari.irt.recalibration.floors import screen_with_floors, without_floors
from hakari.irt.recalibration.gate import Scores, judge, judge_against_priors
from hakari.irt.recalibration.leave_one_out import difficulty_sd, leave_out
from hakari.irt.recalibration.scale import flattened, line_to_bank, onto_bank, with_families
from hakari.irt.recalibration.screening import Screened, screen
from hakari.irt.recalibration.slopes import pooled_slopes
from hakari.messages import Message

Status = Literal["passed", "no_answers", "too_few", "not_converged", "refused"]

# An item has settled once each step is known this well: of m steps, each has about m times the
# error of b. A flat or far-out item never gets there, and settles by its number of answers instead.
_SETTLED_SD, _SETTLED_ANSWERS = 0.3, 200
_MOVERS, _LEAST_MOVE = 10, 0.01


@dataclass(frozen=True)
class Move:
    item: int
    before: float
    after: float


@dataclass(frozen=True)
class CohortSummary:
    """mean and sd are None for a cohort that is empty or was set aside whole.

    Merged cohorts share their mean and sd. set_aside counts attempts taken for random clicking.
    """

    attempts: int
    set_aside: int
    mean: float | None
    sd: float | None


@dataclass(frozen=True, eq=False)
class Outcome:
    """parameters is the candidate (the live set, if nothing could be fitted).

    b_sd, settled and answers (those that were used) are (n_items,). scores is None unless the
    gate compared the sets. mean_shift and movers tell how b changed for the items with answers.
    cohorts follows the evidence's. flags holds at most one for an item. up_to_date says that
    the live set is fitted to all the attempts, or to all but too few to check on.
    """

    status: Status
    reason: Message
    parameters: Parameters
    b_sd: Floats
    settled: Bools
    answers: Ints
    cohorts: list[CohortSummary]
    set_aside: list[Message]
    flags: list[Flag]
    scores: Scores | None = None
    against_priors: bool = False
    up_to_date: bool = False
    iterations: int = 0
    mean_shift: float = 0.0
    movers: list[Move] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return self.status == "passed"


def recalibrate(
    evidence: Evidence,
    *,
    method: Method | None = None,
    floors: bool = True,
    progress: Progress | None = None,
) -> Outcome:
    """Propose new parameters and say whether they may go live. The same input gives the same.

    With floors, unmeasured items get one if the answers favour it. The 3PL estimates its own.
    """
    method, report = method or Method(), progress or (lambda _: None)
    # Screening and flags need the marginal likelihood, whichever method makes the candidate.
    marginal = replace(method, fill="posterior", estimator="two-stage")
    notes = []
    if method != marginal and evidence.live.max_marks.max(initial=1) > 1:
        method = marginal
        notes.append(
            Message(
                "The usual method was used, because MCMC and the point fill cannot fit questions "
                "with several marks."
            )
        )
    everyone = Sample.of(evidence)
    prior = with_families(evidence, everyone)

    def fit_with(
        prior: Prior,
        sample: Sample,
        cohorts: Cohorts,
        guessing: Floats | None,
        method: Method = marginal,
        start: Parameters = evidence.live,
    ) -> Fit:
        return calibrate(
            sample.responses,
            prior=prior,
            method=method,
            start=start,
            cohorts=cohorts,
            guessing=guessing,
        )

    if floors and method.model != "3pl":
        evidence, screened = screen_with_floors(
            evidence, everyone, lambda c: partial(fit_with, replace(prior, c=c))
        )
    else:
        screened = screen(evidence, everyone, partial(fit_with, prior))
    if screened is None:
        return _nothing_to_fit(evidence, everyone)
    report(0.4)
    sample, guessing, final = screened.sample, screened.guessing, screened.fit
    # Not before the screening, which would take a weak and narrow band for clickers.
    cohorts = split_returning(evidence, sample, screened.cohorts)
    left_out, answers = leave_out(screened), sample.answers
    final_prior = replace(prior, c=evidence.prior.c)
    # A flat item is a fault, and must not borrow a slope from the sound ones.
    sound = (answers > 0) & ~weak_items(final.parameters)
    if (pooled := sound & ~evidence.measured & (evidence.live.max_marks > 1)).any():
        final_prior = pooled_slopes(final_prior, screened, left_out, pooled)
    if (given := sound & evidence.measured & (prior.b_sd == MEASURED_B_SD)).any():
        final_prior = borne_out(final_prior, screened, left_out, given)
    fit = partial(fit_with, final_prior)
    if method != marginal or cohorts is not screened.cohorts or (pooled | given).any():
        final = fit(sample, cohorts, guessing, method)
    report(0.5)

    def refit(persons: Bools) -> Parameters:
        some = Cohorts(cohorts.of_person[persons], cohorts.fixed)
        quick = replace(method, estimator="two-stage")
        return fit(sample.keep(persons), some, guessing, quick, final.parameters).parameters

    unseen = round(screened.honest[~evidence.seen[sample.cohort]].sum())
    # Outdated values need replacing, new attempts or not. They would win on the attempts that
    # they were fitted to, so the candidate is compared with the priors instead.
    against_priors = evidence.outdated and unseen < USEFUL_SIZE
    if against_priors:
        unseen = round(screened.honest.sum())
    up_to_date = unseen < USEFUL_SIZE and bool(evidence.seen.any()) and not evidence.outdated
    status: Status
    scores = None
    if unseen < USEFUL_SIZE:
        status, reason = "too_few", _too_few(unseen, up_to_date)
    elif not final.converged:
        status = "not_converged"
        reason = Message("The estimates did not converge, so the values in use stay.")
    else:
        rng = np.random.default_rng(method.seed)
        check = judge_against_priors if against_priors else judge
        compared = evidence if floors else without_floors(evidence)
        verdict = check(compared, screened, final.parameters, refit, rng)
        status = "passed" if verdict.passed else "refused"
        reason, scores = verdict.reason, verdict.scores
    report(0.8)

    b_sd = difficulty_sd(screened, left_out, evidence.prior)
    rough = (answers > 0) & ~evidence.measured & floors & (method.model != "1pl")
    fitted = flattened(final.parameters, b_sd * rough)
    line = line_to_bank(evidence, sample, screened.honest, fitted)
    candidate = onto_bank(line, fitted, answers > 0, shared_slope=method.model == "1pl")
    in_use = candidate if status == "passed" else evidence.live
    flags = find_flags(evidence, screened, left_out, b_sd, in_use)
    b_sd = np.where(answers > 0, line.slope * b_sd, b_sd)
    before, after = evidence.live.b, candidate.b
    shift = np.where(answers > 0, after - before, 0)
    summaries = _summarise(evidence, everyone, screened, line)
    step_sd = b_sd * candidate.max_marks
    report(1.0)
    return Outcome(
        status=status,
        reason=reason,
        parameters=candidate,
        b_sd=b_sd,
        settled=evidence.measured | (step_sd <= _SETTLED_SD) | (answers >= _SETTLED_ANSWERS),
        answers=answers,
        cohorts=summaries,
        set_aside=notes + _notes(summaries),
        flags=flags,
        scores=scores,
        against_priors=against_priors,
        up_to_date=up_to_date,
        iterations=final.iterations,
        mean_shift=float(shift[answers > 0].mean()),
        movers=[
            Move(item, float(before[item]), float(after[item]))
            for item in np.argsort(-np.abs(shift))[:_MOVERS].tolist()
            if abs(shift[item]) >= _LEAST_MOVE
        ],
    )


def _nothing_to_fit(evidence: Evidence, everyone: Sample) -> Outcome:
    summaries = _summarise(evidence, everyone, None, Line(1.0, 0.0))
    status: Status = "no_answers"
    reason = Message("There are no answers to learn from yet, so the values in use stay.")
    if everyone.responses.n_persons:
        status = "refused"
        reason = Message(
            "The answers so far cannot be told from random clicking, so the values in use stay."
        )
    return Outcome(
        status=status,
        reason=reason,
        parameters=evidence.live,
        b_sd=evidence.prior.b_sd,
        settled=evidence.measured,
        answers=np.zeros(len(evidence.measured), int),
        cohorts=summaries,
        set_aside=_notes(summaries),
        flags=[],
    )


def _too_few(unseen: int, up_to_date: bool) -> Message:
    if up_to_date:
        return Message(
            "The values in use are up to date: there are too few new attempts to change them. "
            "They stay until there are {missing} more.",
            missing=USEFUL_SIZE - unseen,
        )
    return Message(
        "There are too few new attempts to check new values on: {unseen} of the {needed} "
        "needed. The values in use stay until there are {missing} more.",
        unseen=unseen,
        needed=USEFUL_SIZE,
        missing=USEFUL_SIZE - unseen,
    )


def _summarise(
    evidence: Evidence, everyone: Sample, screened: Screened | None, line: Line
) -> list[CohortSummary]:
    sizes = np.bincount(everyone.cohort, minlength=len(evidence.group)).tolist()
    summaries = [CohortSummary(size, size, None, None) for size in sizes]
    if screened:
        fit, cohort = screened.fit, screened.sample.cohort
        counted = sums(cohort, screened.honest, len(sizes))
        for index, person in zip(*np.unique(cohort, return_index=True), strict=True):
            merged = screened.cohorts.of_person[person]
            summaries[index] = CohortSummary(
                attempts=sizes[index],
                set_aside=sizes[index] - round(counted[index]),
                mean=float(line.slope * fit.cohort_mean[merged] + line.shift),
                sd=float(line.slope * fit.cohort_sd[merged]),
            )
    return summaries


def _notes(summaries: list[CohortSummary]) -> list[Message]:
    notes = []
    if whole := sum(cohort.set_aside for cohort in summaries if cohort.mean is None):
        notes.append(
            Message(
                "Attempts set aside because their whole group's answers cannot be told from "
                "random clicking: {count}. Their results are unchanged.",
                count=whole,
            )
        )
    if some := sum(cohort.set_aside for cohort in summaries if cohort.mean is not None):
        notes.append(
            Message(
                "Attempts given next to no weight because they look random, or wrong on purpose, "
                "among honest ones: about {count}. Their results are unchanged.",
                count=some,
            )
        )
    return notes
