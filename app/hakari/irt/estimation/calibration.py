"""Item parameters from answers, by EM-type IRT."""

from dataclasses import replace
from typing import Any

import numpy as np

from hakari.errors import InvalidError
from hakari.irt.data import Bools, Cohorts, Floats, Ints, Prior, Responses, count_marks
from hakari.irt.estimation.design import Design, Estimate, Meter, make_design
from hakari.irt.estimation.expectation import workers
from hakari.irt.estimation.fills import fit_point, fit_posterior, measure
from hakari.irt.estimation.fit import Fit, Method, Progress
from hakari.irt.models.mixed import make_model
from hakari.irt.models.parameters import Parameters
from hakari.irt.priors import GENERIC_SCALE_WEIGHT, with_steps
from hakari.irt.scoring import mean_and_sd

DEFAULT_METHOD = Method()
FILLS = {"posterior": fit_posterior, "point": fit_point}


def calibrate(
    responses: Responses,
    *,
    prior: Prior | None,
    method: Method = DEFAULT_METHOD,
    start: Parameters | None = None,
    cohorts: Cohorts | None = None,
    guessing: Floats | None = None,
    progress: Progress | None = None,
) -> Fit:
    """Estimate every item's parameters. They are always finite.

    With no prior this is plain marginal maximum likelihood, and a slope may be negative. start
    only saves time. guessing is each item's chance of being right by a random click, (n_items,):
    with it, each cohort has a class that only guesses, whose share is estimated. progress is told
    the part of the work that is done, from 0 to 1, in the caller's thread.

    An item with no answers keeps its prior, except that in the 1PL it shares the others' slope.
    Without cohorts everyone is N(0, 1), and a generic prior gives way to that.

    Items have as many marks as the prior has steps. If it has none, then in the gpcm and the
    graded model they have the most that anyone got.
    """
    max_marks = _max_marks(responses, prior, method)
    if prior and prior.offsets is None and max_marks.max(initial=1) > 1:
        prior = with_steps(prior, max_marks, graded=method.model == "graded")
    meter = Meter(progress)
    with workers(method.threads) as mapper:
        model = make_model(method.model, prior, max_marks)
        design: Design[Any] = make_design(
            responses, model, cohorts, guessing, mapper, warm=start is not None
        )
        first = design.first_state(model.first_items(design.counts, start))
        found = Estimate(first, converged=True, iterations=0)
        if design.answers.any():
            found = FILLS[method.fill](design, method, first, meter)
    prior = model.prior
    if prior and model.is_generic and cohorts is None:
        found, prior = _standardise(found, prior, design.answered)
        if method.fill == "posterior" and found.trace:  # it ends at the values that are reported
            found.trace[-1] = measure(design, found.state)
    meter.report(1.0)
    return Fit(
        parameters=model.unpack(found.state.items, design.answered),
        prior=prior,
        method=method,
        converged=bool(found.converged),
        iterations=found.iterations,
        cohort_mean=found.state.mean,
        cohort_sd=found.state.sd,
        guesser_share=found.state.share,
        rmse_trace=tuple(float(rmse) for rmse, _ in found.trace),
        log_likelihood_trace=tuple(float(value) for _, value in found.trace),
        theta=found.theta,
        posterior=found.posterior,
        category_sums=found.category_sums,
    )


def _max_marks(responses: Responses, prior: Prior | None, method: Method) -> Ints:
    offsets = prior.offsets if prior else None
    max_marks = count_marks(offsets, responses.n_items)
    if offsets is None and method.model in ("gpcm", "graded"):
        np.maximum.at(max_marks, responses.item, responses.marks.astype(max_marks.dtype))
    is_marginal = method.fill == "posterior" and method.estimator == "two-stage"
    if max_marks.max(initial=1) > 1 and not is_marginal:
        raise InvalidError(
            "MCMC and the point fill are only for questions that are right or wrong, and some "
            "here have several marks. Use the two-stage estimator with the posterior fill."
        )
    return max_marks


def _standardise(found: Estimate, prior: Prior, answered: Bools) -> tuple[Estimate, Prior]:
    """The fit and its prior, on the scale where the examinees' posteriors add up to N(0, 1).

    A prior counts once for each item, so it stretches the scale of a long test whose items are all
    flatter or easier than it expects. With that undone, it only draws the items toward each other.
    MCMC gives no moments, and needs none: it samples the prior's unit.
    """
    if found.moments is None:
        return found, prior
    size, first, second = found.moments.tolist()
    mean, sd = mean_and_sd(size + GENERIC_SCALE_WEIGHT, first, second + GENERIC_SCALE_WEIGHT)
    state = found.state.at(found.state.vector.copy())
    # Whoever or whatever has no answers stays at the centre of its prior.
    theta = found.theta
    if theta is not None:
        theta = np.where(theta, (theta - mean) / sd, 0)
    shift, unit = mean * answered, np.where(answered, sd, 1)
    state.intercept += shift * state.slope
    state.slope *= sd
    moved = replace(prior, a=prior.a * unit, b=(prior.b - shift) / unit, b_sd=prior.b_sd / unit)
    if prior.offsets is not None:
        moved = replace(moved, offsets=prior.offsets / unit[:, None])
    return replace(found, state=state, theta=theta), moved
