"""How fast the numerics are: python -m benchmarks.irt.speed SUBJECT

recalibration needs HAKARI_REFERENCE_DIR.
"""

import argparse
import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np

from benchmarks import usage
from hakari.irt.adaptive.forecast import LONGEST_FORECAST, forecast
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules
from hakari.irt.data import Cohorts
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.estimation.standard_errors import standard_errors
from hakari.irt.priors import generic_prior
from hakari.irt.recalibration.run import recalibrate
from hakari.irt.simulate import simulate_bank, simulate_responses
from hakari.services.tests.forecasts import quick_size
from tests.support.scenarios.real_answers import first_import, read_table
from tests.support.scenarios.simulated_bank import SimulatedBank

METHOD = Method(threads=1)
TOPICS = 5
SHARES = dict.fromkeys(range(TOPICS), 1 / TOPICS)
HEAVY = Rules("informative", length=20, topic_shares=SHARES, exposure_limit=0.5, top_k=3)
SETTINGS = {"default": Rules(), "heavy": HEAVY, "longest": replace(HEAVY, length=LONGEST_FORECAST)}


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
    timed("  standard errors", partial(standard_errors, responses, job()), runs=1)


def calibration():
    """How a calibration's time and memory grow."""
    many_attempts()
    many_cohorts()
    many_items()


def simulated(n_items, cohorts, attempts):
    bank = SimulatedBank(0, "guessed", n_items)
    for _ in range(cohorts):
        bank.add(bank.bulk_attempts(attempts // cohorts))
    return bank.evidence()


def report(name, evidence):
    _, fit = usage.cpu_timed(calibrate, evidence.responses, prior=evidence.prior, method=METHOD)
    outcome, run = usage.cpu_timed(recalibrate, evidence, method=METHOD)
    print(f"{name:44} {run:5.2f} s, {run / fit:4.0f} bare fits: {outcome.status}")


def recalibration():
    """A whole run beside one bare fit, in CPU seconds on one thread, as in the worker."""
    folder = Path(os.environ["HAKARI_REFERENCE_DIR"])
    report("TIMSS, 4,668 × 174", first_import(read_table(folder, "timss2011_g4_aut")))
    report("a million answers, 96 items, 1 cohort", simulated(96, 1, 200_000))
    report("a million answers, 96 items, 1,000 cohorts", simulated(96, 1000, 200_000))
    report("a million answers, 5,000 items, 20 cohorts", simulated(5000, 20, 200_000))


def make_pool(n_items):
    """3PL items, of which three in ten are provisional."""
    rng = np.random.default_rng(0)
    bank = replace(simulate_bank(n_items, rng), c=np.full(n_items, 0.2))
    provisional, topic = rng.random(n_items) < 0.3, np.arange(n_items) % TOPICS
    return Pool(bank, b_sd=np.full(n_items, 0.5), provisional=provisional, topic=topic)


def forecasts():
    """A quick forecast's CPU time. The settings form leaves out the errors by ability."""
    for n_items in (200, 2000, 5000):
        pool, every = make_pool(n_items), np.ones(n_items, bool)
        run = partial(forecast, pool, available=every, rested=~every, size=quick_size(n_items))
        for name, rules in SETTINGS.items():
            _, form = usage.cpu_timed(run, rules, abilities=())
            _, page = usage.cpu_timed(run, rules)
            print(f"{n_items:5} items, {name:8} form {form:.2f} s, page {page:.2f} s")


if __name__ == "__main__":
    subjects = {one.__name__: one for one in (calibration, recalibration, forecasts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=subjects)
    subjects[parser.parse_args().subject]()
