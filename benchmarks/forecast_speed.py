"""A quick forecast's CPU time, by bank and settings: python -m benchmarks.forecast_speed.

The settings form leaves out the errors by ability, which the forecast's own page shows.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import usage
from hakari.irt.adaptive.forecast import forecast
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules
from hakari.irt.simulate import simulate_bank
from hakari.services.tests.forecasts import LONGEST_FORECAST, quick_size

TOPICS = 5
SHARES = dict.fromkeys(range(TOPICS), 1 / TOPICS)
HEAVY = Rules("informative", length=20, topic_shares=SHARES, exposure_limit=0.5, top_k=3)
SETTINGS = {"default": Rules(), "heavy": HEAVY, "longest": replace(HEAVY, length=LONGEST_FORECAST)}


def make_pool(n_items):
    """3PL items, of which three in ten are provisional."""
    rng = np.random.default_rng(0)
    bank = replace(simulate_bank(n_items, rng), c=np.full(n_items, 0.2))
    provisional, topic = rng.random(n_items) < 0.3, np.arange(n_items) % TOPICS
    return Pool(bank, b_sd=np.full(n_items, 0.5), provisional=provisional, topic=topic)


if __name__ == "__main__":
    for n_items in (200, 2000, 5000):
        pool, every = make_pool(n_items), np.ones(n_items, bool)
        run = partial(forecast, pool, available=every, rested=~every, size=quick_size(n_items))
        for name, rules in SETTINGS.items():
            _, form = usage.cpu_timed(run, rules, abilities=())
            _, page = usage.cpu_timed(run, rules)
            print(f"{n_items:5} items, {name:8} form {form:.2f} s, page {page:.2f} s")
