"""Item parameters from answers, by EM-type IRT."""

from hakari.irt.data import Cohorts, Floats, Prior, Responses
from hakari.irt.estimation.design import Estimate, Meter, make_design
from hakari.irt.estimation.expectation import workers
from hakari.irt.estimation.fills import fit_point, fit_posterior
from hakari.irt.estimation.fit import Fit, Method, Progress
from hakari.irt.models.logistic import LogisticModel, Parameters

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
    """
    meter = Meter(progress)
    with workers(method.threads) as mapper:
        model = LogisticModel(method.model, prior, responses.n_items)
        design = make_design(responses, model, cohorts, guessing, mapper, warm=start is not None)
        first = design.first_state(model.first_items(design.counts, start))
        found = Estimate(first, converged=True, iterations=0)
        if design.answers.any():
            found = FILLS[method.fill](design, method, first, meter)
    meter.report(1.0)
    return Fit(
        parameters=model.unpack(found.state.items, design.answered),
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
