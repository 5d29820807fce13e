"""The time of whole commands, and of charts on big data: python -m benchmarks.irt.commands.

It needs HAKARI_REFERENCE_DIR.
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import timeit

import numpy as np

from hakari.charts.plots import Axis, Points, scatter
from hakari.irt.simulate import simulate_bank, simulate_responses
from hakari.reports.figures import Figures

ROUNDS = 5
# Long files of 480,000 answers: examinees, items, answers from each, and whether adaptive.
LONG_FILES = [
    (96_000, 96, 5, True),
    (24_000, 500, 20, False),
    (12_000, 40, 40, False),
    (16_000, 2000, 30, False),
    (48_000, 5000, 10, False),
]


def best_times(jobs):
    """The jobs take turns, so that a busy moment slows them all alike."""
    rounds = [[timeit(job, number=1) for job in jobs.values()] for _ in range(ROUNDS)]
    return dict(zip(jobs, np.min(rounds, axis=0), strict=True))


def long_file(folder, n_persons, n_items, length, adaptive):
    rng, path = np.random.default_rng(0), Path(folder, f"{n_persons}.csv")
    bank, theta = simulate_bank(n_items, rng), rng.normal(size=n_persons)
    cells = simulate_responses(bank, theta, rng, length=length, adaptive=adaptive)
    rows = np.column_stack([cells.person, cells.item, cells.marks])
    np.savetxt(path, rows, "p%d,q%d,%d", header="person,item,correct", comments="")
    return path


def commands(folder):
    hakari = Path(sys.executable).with_name("hakari")
    calibrate = [hakari, "calibrate", Path(os.environ["HAKARI_REFERENCE_DIR"], "data/sat12.csv")]
    lines = {
        "imports alone": [sys.executable, "-c", "import numpy, scipy.special, scipy.sparse"],
        "hakari --help": [hakari, "--help"],
        "hakari calibrate sat12.csv": calibrate,
        "the same with --json": [*calibrate, "--json"],
        "the same with --report": [*calibrate, "--report", Path(folder, "report.html")],
    }
    for shape in LONG_FILES:
        name = "--json, long {:,} x {}".format(*shape)
        lines[name] = [hakari, "calibrate", long_file(folder, *shape), "--json"]
    run = partial(subprocess.run, check=True, capture_output=True)
    times = best_times({name: partial(run, line) for name, line in lines.items()})
    for name, seconds in times.items():
        print(f"{name:32} {seconds * 1000:6.0f} ms  {seconds / times['imports alone']:.2f}x")


def charts():
    rng, figures = np.random.default_rng(0), Figures()
    bank, theta = simulate_bank(5000, rng), rng.normal(size=100_000)
    responses = simulate_responses(bank, theta, rng, adaptive=False)
    jobs = {
        "matrix, 100,000 x 5,000": partial(figures.matrix, responses, theta, bank.b),
        "histogram of 100,000": partial(figures.abilities, theta),
        "scatter of 5,000": partial(scatter, "", [Points(bank.b, bank.a)], x=Axis(""), y=Axis("")),
    }
    for name, seconds in best_times(jobs).items():
        print(f"{name:32} {seconds * 1000:6.1f} ms  {len(jobs[name]()) / 1000:.0f} KB")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        commands(scratch)
    charts()
