"""The options of a calibration, and its result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from hakari.irt.data import Floats, Prior
from hakari.irt.models.mixed import ModelName
from hakari.irt.models.parameters import Parameters

Fill = Literal["posterior", "point"]
FirstFill = Literal["item-mean", "person-mean"]
Estimator = Literal["two-stage", "mcmc"]
Progress = Callable[[float], None]


@dataclass(frozen=True)
class Method:
    """The choices of EM-type IRT.

    make_model says what each model is. The 1PL has one slope, estimated, for its items.
    first_fill is what the point fill starts from. trace asks the posterior fill for the traces,
    which the point fill always keeps.
    threads limits the cores that a fit uses; None is all of them.
    """

    model: ModelName = "2pl"
    fill: Fill = "posterior"
    estimator: Estimator = "two-stage"
    seed: int = 0
    first_fill: FirstFill = "item-mean"
    trace: bool = False
    threads: int | None = None


@dataclass(frozen=True, eq=False)
class Summary:
    """The posterior of one kind of parameter, with its 95% credible interval. All (n_items,)."""

    sd: Floats
    low: Floats
    high: Floats
    r_hat: Floats
    effective_size: Floats


@dataclass(frozen=True, eq=False)
class Posterior:
    """The MCMC summaries of each kind of parameter. c is None unless the model is the 3PL."""

    a: Summary
    b: Summary
    c: Summary | None
    draws: int


@dataclass(frozen=True, eq=False)
class Fit:
    """The result of a calibration.

    cohort_mean, cohort_sd and guesser_share are (n_cohorts,). The traces hold the paper's S and
    log L after each iteration: the marginal likelihood of the observed cells for the posterior
    fill, and the paper's equation 2 on the observed cells (§9) for the point fill. theta
    (n_persons,) is given by the point fill alone: the abilities at which it filled the matrix.
    prior is the items' prior with what was learnt about it: its families' offsets, or its scale.
    category_sums is (2, n_categories): each one's answers and the sum of their θ, from marginal EM.
    """

    parameters: Parameters
    prior: Prior | None
    method: Method
    converged: bool
    iterations: int
    cohort_mean: Floats
    cohort_sd: Floats
    guesser_share: Floats
    rmse_trace: tuple[float, ...] = ()
    log_likelihood_trace: tuple[float, ...] = ()
    theta: Floats | None = None
    posterior: Posterior | None = None
    category_sums: Floats | None = None
