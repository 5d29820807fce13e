"""A calibrated response file, and every figure that follows from it."""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from hakari.formats.responses.reading import ResponseFile
from hakari.irt.data import Floats, Ints
from hakari.irt.diagnostics import observed_rmse
from hakari.irt.diagnostics.curves import ItemFit, item_fit
from hakari.irt.diagnostics.dependence import Pairs, SecondAbility, dependent_pairs, second_ability
from hakari.irt.diagnostics.persons import PersonFit
from hakari.irt.diagnostics.residuals import Residuals, residuals
from hakari.irt.diagnostics.totals import Form, TotalsFit, fixed_forms, s_x2
from hakari.irt.diagnostics.unusual import Speeds, Unusual, speeds, unusual
from hakari.irt.estimation.fit import Fit
from hakari.irt.estimation.standard_errors import StandardErrors, standard_errors
from hakari.irt.scoring import Abilities, Scored, score_persons
from hakari.messages import Message
from hakari.reports.concerns import Concern, find_concerns, find_warnings, named_keys
from hakari.reports.groups import Comparison, compare, small_groups


@dataclass(frozen=True, eq=False)
class Analysis:
    """Each figure is computed on first use, as some take longer than the fit."""

    file: ResponseFile
    fit: Fit
    fit_seconds: float
    reference: str | None = None  # the group that the others are compared with
    seconds: Floats | None = None  # of each answer

    @cached_property
    def answers(self) -> Ints:
        """How many answers each item got."""
        responses = self.file.responses
        return np.bincount(responses.item, minlength=responses.n_items)

    @cached_property
    def right(self) -> Ints:
        """The marks that those got."""
        responses = self.file.responses
        return np.bincount(responses.item, responses.marks, responses.n_items).astype(int)

    @property
    def possible(self) -> Ints:
        """The marks that they could have got."""
        return self.answers * self.fit.parameters.max_marks

    @cached_property
    def errors(self) -> StandardErrors:
        return standard_errors(self.file.responses, self.fit)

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
        named = named_keys(self.file, self.fit)
        return find_concerns(self.answers, self.right, self.fit, self.curves, named)

    @cached_property
    def warnings(self) -> list[Message]:
        found = find_warnings(self.file, self.answers, self.right, self.fit)
        return found + small_groups(self.file.groups)

    @cached_property
    def free_parameters(self) -> Ints:
        """How many were fitted for each item alone."""
        several, model = self.fit.parameters.max_marks, self.fit.method.model
        return np.where(several > 1, several + 1, {"1pl": 1, "3pl": 3}.get(model, 2))

    @property
    def n_parameters(self) -> int:
        return int(self.free_parameters.sum()) + (self.fit.method.model == "1pl")

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return log(self.file.responses.n_persons) * self.n_parameters - 2 * self.log_likelihood

    @cached_property
    def forms(self) -> list[Form]:
        return fixed_forms(self.file.responses, self._scored.theta)

    @cached_property
    def totals_fit(self) -> TotalsFit:
        return s_x2(self.forms, self.fit.parameters, self.free_parameters)

    @cached_property
    def person_fit(self) -> PersonFit:
        return PersonFit(self.file.responses, self.fit.parameters)

    @cached_property
    def dependence(self) -> Pairs:
        return dependent_pairs(self.file.responses, self.fit.parameters, self._residuals)

    @cached_property
    def second_ability(self) -> SecondAbility | None:
        return second_ability(self._residuals)

    @cached_property
    def speeds(self) -> Speeds | None:
        return None if self.seconds is None else speeds(self.file.responses, self.seconds)

    @cached_property
    def oddities(self) -> Unusual:
        return unusual(self.person_fit.pattern_z, self.speeds)

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Of each other group with the reference."""
        if self.reference is None:
            return []
        return compare(self.file, self.fit.parameters, self.forms, self.reference)

    @cached_property
    def _residuals(self) -> Residuals:
        return residuals(self.file.responses, self.fit.parameters)

    @cached_property
    def _scored(self) -> Scored:
        return score_persons(self.file.responses, self.fit.parameters)
