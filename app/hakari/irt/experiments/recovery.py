"""Does EM-type IRT find the values that a matrix was simulated from? (The paper's §7.)"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hakari.errors import InvalidError
from hakari.irt.data import Floats
from hakari.irt.diagnostics import cell_probability
from hakari.irt.estimation.fit import Method, Progress
from hakari.irt.experiments.evaluate import fit_with_abilities, unsettled
from hakari.irt.experiments.holdout import split
from hakari.irt.models.parameters import Parameters
from hakari.irt.simulate import simulate_bank, simulate_form
from hakari.messages import Message


@dataclass(frozen=True, eq=False)
class Truth:
    parameters: Parameters
    theta: Floats


@dataclass(frozen=True)
class Error:
    """As the paper defines them: the mean error, and the sum of squared errors over n − 1."""

    bias: float
    var: float

    @classmethod
    def of(cls, estimate: Floats, truth: Floats) -> "Error":
        errors = estimate - truth
        return cls(float(errors.mean()), float(errors @ errors / max(errors.size - 1, 1)))


@dataclass(frozen=True)
class Recovery:
    """The errors in p (over the hidden cells), theta, a and b, and in p filled at random.

    runs has them for each matrix, and mean their averages.
    """

    mean: dict[str, Error]
    runs: list[dict[str, Error]]
    kept_share: float
    warnings: list[Message]


def simulate_truth(n_persons: int, n_items: int, rng: np.random.Generator) -> Truth:
    return Truth(simulate_bank(n_items, rng), rng.normal(size=n_persons))


def recover(
    draw_truth: Callable[[np.random.Generator], Truth],
    *,
    runs: int,
    keep: float,
    method: Method,
    rng: np.random.Generator,
    progress: Progress = lambda share: None,
) -> Recovery:
    """Simulate a full matrix from a truth in each run, keep a share of its cells, and fit those."""
    errors, kept, unconverged = [], [], 0
    for done in range(1, runs + 1):
        truth = draw_truth(rng)
        full = simulate_form(truth.parameters, truth.theta, rng)
        train, hidden = split(full, 1 - keep, rng)
        if not len(hidden.marks):
            raise InvalidError("Recovery needs at least two examinees and two items.")
        fit, theta = fit_with_abilities(train, method)
        true_p = cell_probability(hidden, truth.parameters, truth.theta)
        errors.append(
            {
                "p": Error.of(cell_probability(hidden, fit.parameters, theta), true_p),
                "theta": Error.of(theta, truth.theta),
                "a": Error.of(fit.parameters.a, truth.parameters.a),
                "b": Error.of(fit.parameters.b, truth.parameters.b),
                "random": Error.of(rng.random(true_p.size), true_p),
            }
        )
        kept.append(len(train.marks) / len(full.marks))
        unconverged += not fit.converged
        progress(done / runs)
    mean = {
        name: Error(*np.mean([(run[name].bias, run[name].var) for run in errors], axis=0).tolist())
        for name in errors[0]
    }
    warnings = [unsettled(f"em-{method.fill}", unconverged, runs)] if unconverged else []
    return Recovery(mean, errors, float(np.mean(kept)), warnings)
