"""hakari.calibrate, and its result."""

from functools import cached_property
from time import perf_counter
from typing import Any, Literal

from hakari.formats.responses.types import ResponseFile
from hakari.irt.estimation import calibration as estimation
from hakari.irt.estimation.fit import Estimator, Fill, Method, Progress
from hakari.irt.models.mixed import ModelName
from hakari.irt.priors import generic_prior
from hakari.reports import tables
from hakari.reports.analysis import Analysis
from hakari.reports.columns import Table


class Calibration(Analysis):
    """What calibrate gives. A figure or a column is worked out when it is first read."""

    @cached_property
    def items(self) -> Table:
        return tables.item_table(self)

    @cached_property
    def persons(self) -> Table:
        return tables.person_table(self)

    @property
    def converged(self) -> bool:
        return self.fit.converged

    @property
    def iterations(self) -> int:
        return self.fit.iterations

    def fields(self) -> dict[str, Any]:
        """Every figure and table, as `hakari calibrate --json` names them."""
        return {
            "converged": self.converged,
            "iterations": self.iterations,
            "log_likelihood": self.log_likelihood,
            "rmse": self.rmse,
            "fit_seconds": self.fit_seconds,
            "reliability": self.reliability,
            "warnings": self.warnings,
            "notes": self.file.notes,
            "layout": self.file.preview.layout,
            "items": self.items,
            "persons": self.persons,
        }


def calibrate(
    answers: ResponseFile,
    model: ModelName = "2pl",
    prior: Literal["default", "none"] = "default",
    *,
    fill: Fill = "posterior",
    first_fill: Literal["item-mean", "person-mean"] = "item-mean",
    estimator: Estimator = "two-stage",
    seed: int = 0,
    trace: bool = False,
    progress: Progress | None = None,
) -> Calibration:
    """Estimate item parameters and abilities from marked answers."""
    method = Method(model, fill, estimator, seed, first_fill, trace)
    started = perf_counter()
    belief = generic_prior(answers.responses.n_items) if prior == "default" else None
    fit = estimation.calibrate(answers.responses, prior=belief, method=method, progress=progress)
    return Calibration(answers, fit, perf_counter() - started)
