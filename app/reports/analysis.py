"""A response file calibrated, with everything that its tables and its report show."""

from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from app.formats.responses.reading import ResponseFile
from app.irt.calibration import calibrate
from app.irt.data import Ints
from app.irt.fit import Fit, Method, Progress
from app.irt.item_fit import ItemFit, item_fit
from app.irt.priors import generic_prior
from app.irt.scores import Abilities, log_likelihood, observed_rmse, score_persons
from app.irt.standard_errors import StandardErrors, standard_errors
from app.messages import Message
from app.reports.findings import Concern, find_concerns, find_warnings


@dataclass(frozen=True, eq=False)
class Analysis:
    """answers and right count each item's answers; concerns is keyed by the item's index.

    reliability is the share of the variance in ability that the scores capture.
    """

    file: ResponseFile
    fit: Fit
    with_prior: bool
    fit_seconds: float
    errors: StandardErrors
    abilities: Abilities
    log_likelihood: float
    rmse: float
    reliability: float
    answers: Ints
    right: Ints
    curves: ItemFit
    concerns: dict[int, Concern]
    warnings: list[Message]


def analyse(
    file: ResponseFile, method: Method, *, with_prior: bool = True, progress: Progress | None = None
) -> Analysis:
    responses = file.responses
    started = perf_counter()
    prior = generic_prior(responses.n_items) if with_prior else None
    fit = calibrate(responses, prior=prior, method=method, progress=progress)
    fit_seconds = perf_counter() - started
    abilities = score_persons(responses, fit.parameters)
    between, within = abilities.theta.var(), np.square(abilities.se).mean()
    if fit.theta is not None:
        # The point fill's own θ, with the error of the real answers: filled cells add no evidence.
        abilities = replace(abilities, theta=fit.theta)
    answers = np.bincount(responses.item, minlength=responses.n_items)
    right = np.bincount(responses.item, responses.correct, responses.n_items).astype(int)
    curves = item_fit(responses, fit.parameters)
    return Analysis(
        file=file,
        fit=fit,
        with_prior=with_prior,
        fit_seconds=fit_seconds,
        errors=standard_errors(responses, fit, prior),
        abilities=abilities,
        log_likelihood=log_likelihood(responses, fit.parameters),
        rmse=observed_rmse(responses, fit.parameters, abilities.theta),
        reliability=float(between / (between + within)),
        answers=answers,
        right=right,
        curves=curves,
        concerns=find_concerns(answers, right, fit, curves),
        warnings=find_warnings(file, answers, right, fit),
    )
