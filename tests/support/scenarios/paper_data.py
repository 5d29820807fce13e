"""Stand-ins for the paper's data, which is not public. Each is made afresh from a generator."""

import os
from functools import cache
from pathlib import Path

import numpy as np

from hakari.irt import priors
from hakari.irt.data import Responses
from hakari.irt.equating import Booklet
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.experiments.decomposition import Settings
from hakari.irt.simulate import simulate_bank, simulate_form, simulate_responses
from tests.support.adaptive import perturb
from tests.support.scenarios.real_answers import read_table

ROWS, COLUMNS = 87, 40
BANK, OLD, COMMON, BOOKLETS = 96, 30, 10, 3
ADAPTIVE_EXAMINEES, PRETEST_EXAMINEES = 138, 51
REAL_SETS = ("sat12", "credential", "fraction")


def data_a(rng):
    return simulate_form(simulate_bank(COLUMNS, rng), rng.normal(size=ROWS), rng)


@cache
def _real_table(name):
    return read_table(Path(os.environ["HAKARI_REFERENCE_DIR"]), name)


def real_sample(name, rng):
    """87 rows of a complete real table, and at most 40 of its columns."""
    marks = rng.permutation(rng.permutation(_real_table(name))[:ROWS], axis=1)[:, :COLUMNS]
    person, item = np.indices(marks.shape).reshape(2, -1)
    return Responses(person, item, marks.ravel().astype(np.int8), *marks.shape)


def booklet_items():
    """For each booklet: 10 of the 30 old items, and a third of the 66 new ones."""
    return [np.r_[:COMMON, new] for new in np.split(np.arange(OLD, BANK), BOOKLETS)]


def data_b1(rng, bank=None):
    """Five adaptive answers each, chosen by parameters as rough as a pretest leaves them."""
    bank = bank or simulate_bank(BANK, rng)
    theta = rng.normal(size=ADAPTIVE_EXAMINEES)
    return simulate_responses(bank, theta, rng, believed=perturb(bank, rng))


def data_b2(rng):
    """B1, followed by the pretest's examinees."""
    bank = simulate_bank(BANK, rng)
    adaptive = data_b1(rng, bank)
    cells, n_persons = [(adaptive.person, adaptive.item, adaptive.marks)], adaptive.n_persons
    for items in booklet_items():
        theta = rng.normal(size=PRETEST_EXAMINEES // BOOKLETS)
        form = simulate_form(bank[items], theta, rng)
        cells.append((form.person + n_persons, items[form.item], form.marks))
        n_persons += form.n_persons
    return Responses(*map(np.concatenate, zip(*cells, strict=True)), n_persons, BANK)


# Overfits about as much as the paper's own did, to judge by its training errors.
UNTUNED = Settings(rank=10, penalty=0.1, centred=False)


GROUPS = [(0.5, 1.0), (-0.5, 1.2), (0.0, 0.8)]


def pretest(rng, examinees):
    """The true bank, its old items, and booklets calibrated on groups of unlike ability."""
    bank = simulate_bank(BANK, rng)
    booklets = []
    for items, (mean, sd) in zip(booklet_items(), GROUPS, strict=True):
        form = simulate_form(bank[items], rng.normal(mean, sd, examinees), rng)
        fit = calibrate(form, prior=priors.generic_prior(len(items)))
        booklets.append(Booklet("booklet", list(map(str, items)), fit.parameters))
    old = np.arange(OLD)
    return bank, Booklet("old", list(map(str, old)), bank[old]), booklets
