"""Calibration beside PyPI's mirt, on the same answers: python -m benchmarks.irt.beside_mirt.

It needs the bench extra, and takes some minutes, nearly all of them mirt's. Each side is warm,
uses every core, and is timed from its own input in memory to item estimates. mirt's time is the
better of its plain and its SQUAREM runs, and its errors are that run's.
"""

import argparse
import signal
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from statistics import geometric_mean
from typing import NamedTuple

import mirt
import numpy as np

from hakari.irt.data import D
from hakari.irt.diagnostics import rmse
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.priors import generic_prior
from hakari.irt.simulate import simulate_bank, simulate_responses, with_marks

# Examinees, items, and answers from each examinee.
SPARSE_SHAPES = [(10_000, 96, 5), (100_000, 96, 5), (20_000, 500, 20)]
SHAPES = {"adaptive": SPARSE_SHAPES, "random": SPARSE_SHAPES, "full": [(1000, 40, 40)]}
TARGETS = {"adaptive": 50, "random": 15, "full": 4}
# Our name of each model, and mirt's. The last two are given items of four scores.
MODELS = {"2pl": "2PL", "gpcm": "GPCM", "graded": "GRM"}
for model in ("gpcm", "graded"):
    SHAPES |= {f"{model}-full": [(2000, 20, 20)], f"{model}-random": [(20_000, 96, 8)]}
    TARGETS |= {f"{model}-full": 10, f"{model}-random": 20}
SECONDS_OF_REPEATS = 1.5


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    converged: bool
    a: np.ndarray
    steps: np.ndarray


def hakari(responses, model):
    fit = calibrate(responses, prior=generic_prior(responses.n_items), method=Method(model))
    steps = fit.parameters.all_steps.reshape(responses.n_items, -1)
    return fit.converged, fit.parameters.a, steps


def peer(table, model, accelerate):
    scores = {} if model == "2pl" else {"n_categories": 4}
    fit = mirt.fit_mirt(
        table, MODELS[model], compute_standard_errors=False, accelerate=accelerate, **scores
    )
    found = fit.model.parameters
    steps = next(found[name] for name in ("difficulty", "steps", "thresholds") if name in found)
    return fit.converged, found["discrimination"] / D, steps.reshape(table.shape[1], -1)


def best_run(job):
    """The fastest of as many runs as fit in the time allowed, and of one at least."""
    runs = []
    while sum(run.seconds for run in runs) < SECONDS_OF_REPEATS:
        wall, cpu = time.perf_counter(), time.process_time()
        result = job()
        runs.append(Run(time.perf_counter() - wall, time.process_time() - cpu, *result))
    return min(runs, key=lambda run: run.seconds)


@contextmanager
def time_limit(seconds):
    """Give up on a run that can no longer be the better one."""

    def stop(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def compare(kind, shape, seed):
    """The truth, which items were answered, and each side's best run."""
    n_persons, n_items, length = shape
    rng = np.random.default_rng(seed)
    truth = simulate_bank(n_items, rng)
    model = kind.partition("-")[0] if "-" in kind else "2pl"
    if model != "2pl":
        truth = with_marks(replace(truth, graded=model == "graded"), np.full(n_items, 3), rng)
    theta = rng.normal(size=n_persons)
    responses = simulate_responses(truth, theta, rng, length=length, adaptive=kind == "adaptive")
    table = np.full((n_persons, n_items), -1)
    table[responses.person, responses.item] = responses.marks
    ours = best_run(partial(hakari, responses, model))
    theirs = [best_run(partial(peer, table, model, "none"))]
    with suppress(TimeoutError), time_limit(theirs[0].seconds + 2 * SECONDS_OF_REPEATS):
        theirs.append(best_run(partial(peer, table, model, "squarem")))
    return truth, (table >= 0).any(axis=0), ours, min(theirs, key=lambda run: run.seconds)


def describe(name, run, truth, answered):
    a_error = rmse(run.a[answered], truth.a[answered])
    b_error = rmse(run.steps[answered], truth.all_steps.reshape(run.steps.shape)[answered])
    note = "" if run.converged else "  not converged"
    times = f"{run.seconds * 1000:9.1f} ms ({run.cpu_seconds * 1000:9.1f} of CPU)"
    print(
        f"  {name:7}{times}  RMSE of a {a_error:.4f}, of b or steps {b_error:.4f}{note}", flush=True
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    compare("full", (200, 10, 10), options.seed)  # warms both sides
    for kind in options.only:
        ratios = []
        for shape in SHAPES[kind]:
            truth, answered, ours, theirs = compare(kind, shape, options.seed)
            ratios.append(theirs.seconds / ours.seconds)
            print("{}, {:,} x {}, {} answers each: {:.1f}x".format(kind, *shape, ratios[-1]))
            describe("hakari", ours, truth, answered)
            describe("mirt", theirs, truth, answered)
        print(f"{kind}: {geometric_mean(ratios):.1f}x, against a target of {TARGETS[kind]}x\n")


if __name__ == "__main__":
    main()
