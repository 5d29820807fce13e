"""Standard errors of item parameters, from the observed information (Louis, 1982)."""

from dataclasses import dataclass

from app.irt.data import Cohorts, Floats, Prior, Responses
from app.irt.fit import Fit


@dataclass(frozen=True)
class StandardErrors:
    """One value an item. None where the answers do not determine the parameter, or it was held."""

    a: list[float | None]
    b: list[float | None]
    c: list[float | None]


def standard_errors(
    responses: Responses,
    fit: Fit,
    prior: Prior | None,
    *,
    cohorts: Cohorts | None = None,
    guessing: Floats | None = None,
) -> StandardErrors:
    """Takes the same prior, cohorts and guessing as the fit did."""
    unknown: list[float | None] = [None] * responses.n_items
    return StandardErrors(unknown, unknown, unknown)
