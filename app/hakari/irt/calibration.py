"""Item parameters from answers, by EM-type IRT."""

import numpy as np

from hakari.irt.data import Cohorts, Floats, Parameters, Prior, Responses
from hakari.irt.engine.design import Design, make_design
from hakari.irt.engine.estimate import Estimate, Meter
from hakari.irt.engine.expectation import workers
from hakari.irt.engine.penalty import Penalty
from hakari.irt.engine.point_fill import fit_point
from hakari.irt.engine.posterior_fill import fit_posterior
from hakari.irt.engine.starting import first_state, prior_centre
from hakari.irt.fit import Fit, Method, Progress

__all__ = ["Cohorts", "Fit", "Method", "calibrate"]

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
    only saves time. guessing is each item's chance of being right by a blind click, (n_items,):
    with it, each cohort has a class that only guesses, whose share is estimated. progress is told
    the part of the work that is done, from 0 to 1, in the caller's thread.

    An item with no answers keeps its prior, except that in the 1PL it shares the others' slope.
    """
    meter = Meter(progress)
    with workers(method.threads) as mapper:
        penalty = Penalty(prior, method.model, responses.n_items)
        design = make_design(responses, penalty, cohorts, guessing, mapper, start)
        found = Estimate(first_state(design), converged=True, iterations=0)
        if design.answers.any():
            found = FILLS[method.fill](design, method, found.state, meter)
    meter.report(1.0)
    return Fit(
        parameters=_with_unanswered_items(design, found.state.parameters()),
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
    )


def _with_unanswered_items(design: Design, found: Parameters) -> Parameters:
    centre, answered = prior_centre(design), design.answered
    return Parameters(
        a=found.a if design.penalty.model == "1pl" else np.where(answered, found.a, centre.a),
        b=np.where(answered, found.b, centre.b),
        c=np.where(answered, found.c, centre.c),
    )
