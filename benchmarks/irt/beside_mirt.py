"""hakari.calibrate beside PyPI's mirt and theta-irt: python -m benchmarks.irt.beside_mirt.

It needs the bench extra, and takes some minutes, nearly all of them mirt's. Each side is warm,
may use every core, and is timed from a table in memory to item estimates. mirt's time is the
better of its plain and its SQUAREM runs, and its errors are that run's. theta-irt is timed on full
right-or-wrong tables, after it has compiled itself for their shape.
"""

import argparse
import signal
import time
import warnings
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from statistics import geometric_mean
from typing import NamedTuple

import mirt
import numpy as np
import theta

import hakari
from hakari.irt.data import D
from hakari.irt.diagnostics import rmse
from hakari.irt.simulate import simulate_bank, simulate_responses, with_marks

# Examinees, items, and answers from each examinee.
SPARSE_SHAPES = [(10_000, 96, 5), (100_000, 96, 5), (20_000, 500, 20)]
FULL_SHAPES = [(1000, 40, 40), (5000, 60, 60), (20_000, 100, 100)]
SHAPES = {"adaptive": SPARSE_SHAPES, "random": SPARSE_SHAPES, "full": FULL_SHAPES}
TARGETS = {"adaptive": 200, "random": 30, "full": 10}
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


def by_hakari(table, model):
    fit = hakari.calibrate(table, model)
    steps = fit.items["b"][:, None] if model == "2pl" else fit.items["steps"]
    return fit.converged, fit.items["a"], np.array(steps)


def by_theta(table):
    fit = theta.fit(table, "2PL")
    return fit.converged, np.asarray(fit.a) / D, np.asarray(fit.b)[:, None]


def by_mirt(table, model, **settings):
    scores = {} if model == "2pl" else {"n_categories": 4}
    fit = mirt.fit_mirt(table, MODELS[model], compute_standard_errors=False, **settings, **scores)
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


def compare(kind, shape, seed, tol):
    """The truth, which items were answered, and each side's best run."""
    n_persons, n_items, length = shape
    rng = np.random.default_rng(seed)
    truth = simulate_bank(n_items, rng)
    model = kind.partition("-")[0] if "-" in kind else "2pl"
    if model != "2pl":
        truth = with_marks(replace(truth, graded=model == "graded"), np.full(n_items, 3), rng)
    abilities = rng.normal(size=n_persons)
    responses = simulate_responses(
        truth, abilities, rng, length=length, adaptive=kind == "adaptive"
    )
    table = np.full((n_persons, n_items), -1)
    table[responses.person, responses.item] = responses.marks
    with_nan, peer = np.where(table < 0, np.nan, table), partial(by_mirt, table, model, tol=tol)
    runs = {"hakari": best_run(partial(by_hakari, with_nan, model)), "mirt": best_run(peer)}
    with suppress(TimeoutError), time_limit(runs["mirt"].seconds + 2 * SECONDS_OF_REPEATS):
        squarem = best_run(partial(peer, accelerate="squarem"))
        runs["mirt"] = min(runs["mirt"], squarem, key=lambda run: run.seconds)
    if kind == "full":
        by_theta(with_nan)
        runs["theta"] = best_run(partial(by_theta, with_nan))
    return truth, (table >= 0).any(axis=0), runs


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
    parser.add_argument("--tol", type=float, default=1e-4, help="mirt's, which has this default")
    options = parser.parse_args()
    warnings.simplefilter("ignore", hakari.InputWarning)  # of items that nobody was asked
    compare("random", (200, 10, 10), options.seed, options.tol)  # warms both sides
    for kind in options.only:
        ratios = []
        for shape in SHAPES[kind]:
            truth, answered, runs = compare(kind, shape, options.seed, options.tol)
            ours, theirs = runs["hakari"], runs["mirt"]
            ratios.append(theirs.seconds / ours.seconds)
            both = f"{ratios[-1]:.1f}x ({theirs.cpu_seconds / ours.cpu_seconds:.1f}x by CPU time)"
            print("{}, {:,} x {}, {} answers each: {}".format(kind, *shape, both))
            for name, run in runs.items():
                describe(name, run, truth, answered)
        print(f"{kind}: {geometric_mean(ratios):.1f}x, against a target of {TARGETS[kind]}x\n")


if __name__ == "__main__":
    main()
