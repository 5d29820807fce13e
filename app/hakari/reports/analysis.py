"""A response file calibrated, with everything that its tables and its report show."""

from dataclasses import dataclass
from functools import cached_property
from time import perf_counter

import numpy as np

from hakari.formats.responses.reading import ResponseFile
from hakari.irt.data import Ints, Prior
from hakari.irt.diagnostics import ItemFit, item_fit, observed_rmse
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Fit, Method, Progress
from hakari.irt.estimation.standard_errors import StandardErrors, standard_errors
from hakari.irt.priors import generic_prior
from hakari.irt.scoring import Abilities, Scored, score_persons
from hakari.messages import Message
from hakari.reports.findings import Concern, find_concerns, find_warnings


@dataclass(frozen=True, eq=False)
class Analysis:
    """Each figure is worked out when it is first asked for: some take longer than the fit."""

    file: ResponseFile
    fit: Fit
    prior: Prior | None
    fit_seconds: float

    @cached_property
    def answers(self) -> Ints:
        """How many answers each item got."""
        responses = self.file.responses
        return np.bincount(responses.item, minlength=responses.n_items)

    @cached_property
    def right(self) -> Ints:
        """How many of those were right."""
        responses = self.file.responses
        return np.bincount(responses.item, responses.marks, responses.n_items).astype(int)

    @cached_property
    def errors(self) -> StandardErrors:
        return standard_errors(self.file.responses, self.fit, self.prior)

    @property
    def abilities(self) -> Abilities:
        """The point fill's θ gets the error of the real answers: filled cells add no evidence."""
        own = self.fit.theta
        return self._scored if own is None else Abilities(own, self._scored.se)

    @property
    def log_likelihood(self) -> float:
        return float(self._scored.log_likelihood.sum())

    @property
    def rmse(self) -> float:
        return observed_rmse(self.file.responses, self.fit.parameters, self.abilities.theta)

    @property
    def reliability(self) -> float:
        """The share of the variance in ability that the scores capture."""
        between, within = self._scored.theta.var(), np.square(self._scored.se).mean()
        return float(between / (between + within))

    @cached_property
    def curves(self) -> ItemFit:
        return item_fit(self.file.responses, self.fit.parameters)

    @cached_property
    def concerns(self) -> dict[int, Concern]:
        """By the item's index."""
        return find_concerns(self.answers, self.right, self.fit, self.curves)

    @cached_property
    def warnings(self) -> list[Message]:
        return find_warnings(self.file, self.answers, self.right, self.fit)

    @cached_property
    def _scored(self) -> Scored:
        return score_persons(self.file.responses, self.fit.parameters)


def analyse(
    file: ResponseFile, method: Method, *, with_prior: bool = True, progress: Progress | None = None
) -> Analysis:
    started = perf_counter()
    prior = generic_prior(file.responses.n_items) if with_prior else None
    fit = calibrate(file.responses, prior=prior, method=method, progress=progress)
    return Analysis(file, fit, prior, perf_counter() - started)
