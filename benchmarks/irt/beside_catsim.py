"""One step (estimate, then choose) beside catsim's: python -m benchmarks.irt.beside_catsim.

It needs the bench extra. Both get the same histories of one to four answers, on eight banks.
"""

import time
from contextlib import redirect_stdout
from functools import partial

import numpy as np
from catsim.estimation import NumericalSearchEstimator
from catsim.item_bank import ItemBank
from catsim.selection import MaxInfoSelector, UrrySelector

from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules
from hakari.irt.adaptive.selection import Exposure, Selector
from hakari.irt.data import D
from hakari.irt.simulate import simulate_bank, simulate_responses

PEERS = {"nearest": UrrySelector(), "informative": MaxInfoSelector()}
ESTIMATOR = NumericalSearchEstimator()


def catsim_step(bank, selector, history):
    items, marks = [item for item, _, _ in history], [bool(right) for _, right, _ in history]
    given = {"item_bank": bank, "administered_items": items}
    theta = ESTIMATOR.estimate(**given, response_vector=marks, est_theta=0.0)
    return selector.select(**given, est_theta=theta)


def microseconds(step, histories):
    """For one step, in the best of three passes."""
    passes = []
    for _ in range(3):
        start = time.process_time()
        for history in histories:
            step(history)
        passes.append(time.process_time() - start)
    return 1e6 * min(passes) / len(histories)


def compare(seed, n_items, selection):
    rng = np.random.default_rng(seed)
    truth = simulate_bank(n_items, rng)
    given = simulate_responses(truth, rng.normal(size=25), rng)
    answers = [(int(i), int(x), True) for i, x in zip(given.item, given.marks, strict=True)]
    histories = [answers[first : first + n] for first in range(0, 125, 5) for n in range(1, 5)]
    selector = Selector(Pool.measured(truth), Rules(selection))
    ours = partial(selector.next_step, exposure=Exposure.empty(n_items), rng=rng)
    with redirect_stdout(None):  # it prints an empty line
        bank = ItemBank(np.column_stack([D * truth.a, truth.b, truth.c, np.ones(n_items)]))
    theirs = partial(catsim_step, bank, PEERS[selection])
    return microseconds(ours, histories), microseconds(theirs, histories)


if __name__ == "__main__":
    for n_items in (96, 5000):
        for selection in PEERS:
            ours, theirs = np.mean([compare(seed, n_items, selection) for seed in range(8)], axis=0)
            print(
                f"{n_items:5} items, {selection:12} {ours:6.1f} µs, catsim {theirs:7.1f} µs: "
                f"{theirs / ours:.1f} times as fast"
            )
