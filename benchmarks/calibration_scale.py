"""How calibration's time and memory grow: python -m benchmarks.calibration_scale."""

from functools import partial
from timeit import repeat

import numpy as np

from benchmarks import usage
from hakari.irt.data import Cohorts
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.estimation.standard_errors import standard_errors
from hakari.irt.priors import generic_prior
from hakari.irt.simulate import simulate_bank, simulate_responses


def attempts(n_persons, n_items, **design):
    rng = np.random.default_rng(0)
    truth = simulate_bank(n_items, rng)
    responses = simulate_responses(truth, rng.normal(size=n_persons), rng, **design)
    return responses, generic_prior(n_items)


def timed(name, job, runs=3):
    seconds = min(repeat(job, number=1, repeat=runs))
    megabytes = usage.peak_megabytes()
    print(
        f"{name:56} {seconds:7.3f} s   peak of the process so far {megabytes:4.0f} MB", flush=True
    )
    return seconds


def many_attempts():
    for kind in ("adaptive", "random"):
        seconds = []
        for n_persons in (100_000, 1_000_000):
            responses, prior = attempts(n_persons, 96, adaptive=kind == "adaptive")
            job = partial(calibrate, responses, prior=prior)
            seconds.append(timed(f"{n_persons:,} {kind} attempts of 5 answers", job))
        print(f"  ten times the attempts take {seconds[1] / seconds[0]:.1f} times as long")


def many_cohorts():
    responses, prior = attempts(20_000, 96)
    job = partial(calibrate, responses, prior=prior)
    cohorts = Cohorts(np.arange(20_000) % 500, np.arange(500) == 0)
    timed("20,000 attempts in one cohort", job)
    timed("  in 500 cohorts", partial(job, cohorts=cohorts))
    timed("  and with guessers", partial(job, cohorts=cohorts, guessing=np.full(96, 0.25)))


def many_items():
    responses, prior = attempts(100_000, 5000, length=20)
    job = partial(calibrate, responses, prior=prior)
    timed("100,000 adaptive attempts of 20 answers on 5,000 items", job, runs=1)
    timed("  on one thread", partial(job, method=Method(threads=1)), runs=1)
    timed("  standard errors", partial(standard_errors, responses, job(), prior), runs=1)


if __name__ == "__main__":
    many_attempts()
    many_cohorts()
    many_items()
