"""How well a bank calibrates itself."""

from dataclasses import replace

import numpy as np

from hakari.irt.data import Cohorts
from hakari.irt.diagnostics import rmse
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.models.parameters import Parameters
from hakari.irt.recalibration.evidence import Sample
from hakari.irt.recalibration.gate import judge
from hakari.irt.recalibration.screening import screen
from hakari.irt.scoring import score_persons
from hakari.irt.simulate import simulate_form, simulate_responses
from tests.support.scenarios.simulated_bank import SimulatedBank


def one_run(seed, attempts=5000):
    """A measured bank, b 0.4 off, recalibrated once."""
    bank = SimulatedBank(seed)
    bank.add(bank.bulk_attempts(attempts))
    return difficulty_errors(bank, bank.recalibrate())


def closed_loop(seed, rounds=10):
    """A run after every 500 attempts. All cohorts after the second are 0.7 abler."""
    bank = SimulatedBank(seed)
    for number in range(rounds):
        bank.give_test(500, mean=0.7 * (number >= 2))
        outcome = bank.recalibrate()
    return difficulty_errors(bank, outcome)


def difficulty_errors(bank, outcome):
    b, truth, busy = bank.live.b, bank.truth.b, outcome.answers >= 100
    start = rmse(bank.prior.b, truth)
    return {
        "b RMSE": rmse(b, truth),
        "with 100 answers": rmse(b[busy], truth[busy]),
        "of its start": rmse(b, truth) / start,
        "of its start, with 100 answers": rmse(b[busy], truth[busy]) / start,
        "bias": float((b - truth).mean()),
        "error in reported SDs": rmse((b - truth) / outcome.b_sd),
    }


def ability_error(bank, parameters, *, form=False, n=5000):
    """The θ RMSE of new honest examinees, and that after the best linear change of scale."""
    rng = np.random.default_rng(0)
    theta = rng.normal(size=n)
    if form:
        responses = simulate_form(bank.truth, theta, rng)
    else:
        responses = simulate_responses(bank.truth, theta, rng, believed=parameters)
    found = score_persons(responses, parameters).theta
    return rmse(found, theta), rmse(np.polyval(np.polyfit(found, theta, 1), found), theta)


def cold_start(seed, selections=("nearest", "explore")):
    """No parameters at all, and a run after every 500 of 3,000 attempts."""
    figures = {}
    for selection in selections:
        bank = SimulatedBank(seed, "nothing")
        for _ in range(6):
            bank.give_test(500, selection=selection)
            outcome = bank.recalibrate()
        found, best = (ability_error(bank, p)[1] for p in (bank.live, bank.truth))
        figures[f"{selection}: θ RMSE to that of the truth"] = found / best
        figures[f"{selection}: fewest answers to an item"] = outcome.answers.min()
        figures[f"{selection}: share settled"] = outcome.settled.mean()
    return figures


def passes_gate(bank, spoil):
    """Whether the gate lets through a method whose every fit is changed by spoil."""
    evidence = bank.evidence()

    def fit(sample, cohorts, guessing):
        return calibrate(
            sample.responses, prior=bank.prior, start=bank.live, cohorts=cohorts, guessing=guessing
        )

    def refit(persons):
        cohorts = Cohorts(screened.cohorts.of_person[persons], screened.cohorts.fixed)
        return spoil(fit(screened.sample.keep(persons), cohorts, screened.guessing).parameters)

    screened = screen(evidence, Sample.of(evidence), fit)
    return judge(evidence, screened, spoil(screened.fit.parameters), refit, bank.rng).passed


def gate(seed, sizes=(30, 100, 500)):
    """The share of candidates that pass, over five runs in a row on each of two banks."""
    figures = {}
    for size in sizes:
        passes = {"honest": [], "mirrored": [], "b reversed": [], "scrambled": []}
        for start in ("measured", "guessed"):
            bank = SimulatedBank(seed, start)
            order = bank.rng.permutation(96)
            spoilers = {
                "mirrored": lambda p: Parameters(-p.a, -p.b, p.c),
                "b reversed": lambda p: replace(p, b=-p.b),
                "scrambled": lambda p, order=order: Parameters(p.a[order], p.b[order], p.c),
            }
            for run in range(5):
                bank.add(bank.bulk_attempts(size))
                for name, spoil in spoilers.items() if run in (0, 4) else ():
                    passes[name].append(passes_gate(bank, spoil))
                passes["honest"].append(bank.recalibrate().passed)
        figures |= {f"{size} attempts: {name}": np.mean(each) for name, each in passes.items()}
    return figures


def clickers_after_honest(seed):
    """3,000 clickers after 2,000 honest attempts: θ RMSE to what it is without them."""
    figures = {}
    for case in ("own cohort", "same cohort", "coin tossers"):
        bank = SimulatedBank(seed, "guessed")
        honest, guesses = bank.bulk_attempts(2000), bank.live
        bank.add(honest)
        bank.recalibrate()
        without = ability_error(bank, bank.live)[0]
        curves = bank.guessing
        if case == "same cohort":
            bank.cohorts, bank.n_seen, bank.live = [], 0, guesses
            bank.add(honest, bank.bulk_attempts(3000, curves=curves))
        else:
            curves = replace(curves, c=2 * curves.c) if case == "coin tossers" else curves
            bank.add(bank.bulk_attempts(3000, curves=curves))
        bank.recalibrate()
        figures[case] = ability_error(bank, bank.live)[0] / without
    return figures


def clickers_in_class(seed, sizes=(100, 1000)):
    """30% of a class click through a 40-item form: θ RMSE to what it is without them."""
    figures = {}
    for size in sizes:
        clean, mixed = (SimulatedBank(seed, "nothing", 40) for _ in range(2))
        honest = clean.forms(round(0.7 * size))
        clean.add(honest)
        mixed.add(honest, clean.forms(round(0.3 * size), curves=clean.guessing))
        clean.recalibrate()
        figures[f"class of {size}: set aside"] = mixed.recalibrate().cohorts[0].set_aside
        found, without = (ability_error(b, b.live, form=True, n=2000)[0] for b in (mixed, clean))
        figures[f"class of {size}"] = found / without
    return figures
