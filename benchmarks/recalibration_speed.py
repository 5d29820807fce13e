"""A whole run beside one bare fit of the same answers: python -m benchmarks.recalibration_speed.

Times are CPU seconds on one thread, as in the worker. It needs HAKARI_REFERENCE_DIR.
"""

import os
from pathlib import Path

from benchmarks import usage
from benchmarks.real_answers import first_import, read_table
from benchmarks.simulated_bank import SimulatedBank
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.recalibration.run import recalibrate

METHOD = Method(threads=1)


def simulated(n_items, cohorts, attempts):
    bank = SimulatedBank(0, "guessed", n_items)
    for _ in range(cohorts):
        bank.add(bank.bulk_attempts(attempts // cohorts))
    return bank.evidence()


def report(name, evidence):
    _, fit = usage.cpu_timed(calibrate, evidence.responses, prior=evidence.prior, method=METHOD)
    outcome, run = usage.cpu_timed(recalibrate, evidence, method=METHOD)
    print(f"{name:44} {run:5.2f} s, {run / fit:4.0f} bare fits: {outcome.status}")


if __name__ == "__main__":
    folder = Path(os.environ["HAKARI_REFERENCE_DIR"])
    report("TIMSS, 4,668 × 174", first_import(read_table(folder, "timss2011_g4_aut")))
    report("a million answers, 96 items, 1 cohort", simulated(96, 1, 200_000))
    report("a million answers, 96 items, 1,000 cohorts", simulated(96, 1000, 200_000))
    report("a million answers, 5,000 items, 20 cohorts", simulated(5000, 20, 200_000))
