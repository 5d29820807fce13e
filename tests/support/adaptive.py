"""Banks, pools and single steps, with everything that a test does not care about filled in."""

import numpy as np

from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.selection import Exposure, Selector
from hakari.irt.models.parameters import Parameters


def make_pool(b, *, a=1.0, provisional=False, topic=0):
    b = np.asarray(b, float)
    return Pool(
        Parameters(np.full(len(b), a, float), b, np.zeros(len(b))),
        b_sd=np.where(np.full(len(b), provisional), 1.0, 0.2),
        provisional=np.full(len(b), provisional),
        topic=np.full(len(b), topic),
    )


def step(pool, rules, history=(), *, seed=0, rng=None, exposure=None, avoid=(), **masks):
    exposure, rng = exposure or Exposure.empty(pool.n_items), rng or np.random.default_rng(seed)
    return Selector(pool, rules, **masks).next_step(history, exposure, rng, avoid=avoid)


def perturb(truth, rng, *, b_sd=0.4, log_a_sd=0.25):
    """The bank as a small pretest would have measured it."""
    a = truth.a * rng.lognormal(0, log_a_sd, len(truth.a))
    return Parameters(a, rng.normal(truth.b, b_sd), truth.c)
