"""Our counterparts of the paper's figures. Each function gives charts by file name."""

from functools import cache

import numpy as np

from benchmarks.paper.tables import markdown
from hakari.charts.matrix import MatrixLabels, response_matrix
from hakari.charts.plots import Axis, Paths, plot
from hakari.irt.estimation.fit import Method
from hakari.irt.experiments.evaluate import fit_with_abilities
from hakari.irt.experiments.holdout import split
from hakari.reports.figures import Figures
from tests.support.scenarios import paper_data as data

SPLITS = 30
ROUNDS_SHOWN = 60
MATRICES = {"B1": data.data_b1, "B2": data.data_b2}


def figure_7():
    responses = data.data_b2(np.random.default_rng(0))
    _, theta = fit_with_abilities(responses, Method())
    person = np.arange(responses.n_persons)
    rows = "Pretest by booklet, then adaptive attempts by ability"
    chart = response_matrix(
        "Simulated data B2",
        person=responses.person,
        item=responses.item,
        correct=responses.marks,
        theta=np.where(person < data.ADAPTIVE_EXAMINEES, theta, 1000 - person),
        b=np.arange(data.BANK),
        labels=MatrixLabels(rows, "30 old items, then 66 new", "Right", "Wrong", "No answer"),
    )
    return {"figure-7": chart}


def figure_10():
    rng = np.random.default_rng(0)
    full = data.data_a(rng)
    fit, theta = fit_with_abilities(full, Method())
    return {
        f"figure-10{panel}": Figures().matrix(split(full, share, rng)[0], theta, fit.parameters.b)
        for panel, share in [("a", 0.2), ("b", 0.8)]
    }


@cache
def _point_fits(name):
    rng = np.random.default_rng(0)
    responses = MATRICES[name](rng)
    trainings = (split(responses, 0.1, rng)[0] for _ in range(SPLITS))
    return [fit_with_abilities(training, Method(fill="point"))[0] for training in trainings]


def figures_11_12():
    charts = {}
    for number, label, field in [(11, "S", "rmse_trace"), (12, "log L", "log_likelihood_trace")]:
        for panel, name in zip("ab", MATRICES, strict=True):
            lines = np.full((SPLITS, ROUNDS_SHOWN), np.nan)
            for line, fit in zip(lines, _point_fits(name), strict=True):
                trace = getattr(fit, field)[:ROUNDS_SHOWN]
                line[: len(trace)] = trace
            charts[f"figure-{number}{panel}"] = plot(
                f"{label} in each round of the point fill, on {name}",
                [Paths(np.arange(1, ROUNDS_SHOWN + 1), lines)],
                x=Axis("Round", 0, ROUNDS_SHOWN),
                y=Axis(f"{label} on {name}"),
            )
    return charts


def convergence():
    rows = []
    for name in MATRICES:
        fits = _point_fits(name)
        counts = [
            sum(fit.converged for fit in fits),
            sum((np.diff(fit.rmse_trace) <= 0).all() for fit in fits),
            sum((np.diff(fit.log_likelihood_trace) >= 0).all() for fit in fits),
        ]
        rounds = np.median([fit.iterations for fit in fits])
        rows.append([f"**paper**, {name}", *["30 of 30"] * 3, ""])
        rows.append([name, *(f"{count} of {SPLITS}" for count in counts), f"{rounds:.0f}"])
    return markdown(["data", "converged", "S always fell", "log L always rose", "rounds"], rows)
