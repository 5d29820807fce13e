"""Other people's answers, as the first import into a bank that has no parameters."""

from dataclasses import replace

import numpy as np

from hakari.irt import priors
from hakari.irt.data import Responses
from hakari.irt.models.parameters import Parameters
from hakari.irt.recalibration.evidence import AnswerList, Evidence


def read_table(folder, name):
    return np.genfromtxt(folder / "data" / f"{name}.csv", delimiter=",", skip_header=1)


def first_import(marks, chance=0.25):
    """marks is (n_persons, n_items), with NaN where there is no answer."""
    n_persons, n_items = marks.shape
    person, item = np.nonzero(~np.isnan(marks))
    prior = replace(priors.generic_prior(n_items), b_sd=np.full(n_items, priors.PROVISIONAL_B_SD))
    return Evidence(
        responses=Responses(person, item, marks[person, item].astype(np.int8), n_persons, n_items),
        chosen=np.full(len(item), -1),
        listed=[AnswerList()] * n_items,
        chance=np.full(n_items, chance),
        prior=prior,
        measured=np.zeros(n_items, bool),
        live=Parameters(prior.a, prior.b, prior.c),
        cohort=np.zeros(n_persons, int),
        group=np.zeros(1, int),
        seen=np.zeros(1, bool),
    )


def sat12_with_options(folder):
    """The science test as it was answered, marked by its documented key. An 8 is an omission."""
    options = read_table(folder, "sat12_raw").astype(int) - 1
    key = read_table(folder, "sat12_key")[:, 1].astype(int) - 1
    return replace(
        first_import((options == key) * 1.0, chance=0.2),
        chosen=np.where(options < 5, options, -1).ravel(),
        listed=[AnswerList([f"option {n}" for n in "12345"], [right]) for right in key.tolist()],
    )


def agreement_with_r(folder, name, b):
    """The correlation with the b of R's mirt, over the items whose a there is 0.3 or more."""
    a_in_r, b_in_r = read_table(folder, f"ref/{name}_mirt")[:, 2:4].T
    return float(np.corrcoef(b[a_in_r >= 0.3], b_in_r[a_in_r >= 0.3])[0, 1])
