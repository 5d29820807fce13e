"""How often faults are flagged, and how often sound items are."""

from dataclasses import replace

import numpy as np

from hakari.irt.recalibration.evidence import Sample
from hakari.irt.recalibration.run import recalibrate
from tests.support.scenarios.simulated_bank import SimulatedBank

STARTS = ("measured", "guessed", "nothing")


def is_flagged(outcome, item, kind, option=None):
    return any((f.item, f.kind, f.option) == (item, kind, option) for f in outcome.flags)


def wrong_key_on_form(seed, banks=12, starts=STARTS):
    """The share caught, with the right option, of one wrong key in 30 items after 60 examinees."""
    figures = {start: [] for start in starts}
    for start, caught in figures.items():
        for number in range(banks):
            bank = SimulatedBank((seed, number), start, 30)
            bank.key[0] = bank.rng.integers(1, 4)
            bank.add(bank.forms(60))
            caught.append(is_flagged(bank.recalibrate(), 0, "wrong_key", 0))
    return figures


def wrong_key_in_attempts(seed, banks=3, starts=STARTS):
    """The share caught of five wrong keys in 96 items, each at its 60th adaptive answer."""
    figures = {start: [] for start in starts}
    for start, caught in figures.items():
        for number in range(banks):
            bank = SimulatedBank((seed, number), start)
            bank.key[:5] = bank.rng.integers(1, 4, 5)
            bank.give_test(1500)
            evidence = bank.evidence()
            for item in range(5):
                takers = evidence.responses.person[evidence.responses.item == item]
                if len(takers) >= 60:
                    so_far = Sample.of(evidence).keep(np.arange(1500) <= takers[59])
                    outcome = recalibrate(replace(evidence, **vars(so_far)))
                    caught.append(is_flagged(outcome, item, "wrong_key", 0))
    return figures


def drift_and_flat_items(seed):
    """The share caught of a leaked item (b 1.5 lower) and a flat one, on a 30-item form."""
    bank = SimulatedBank(seed, "guessed", 30)
    leaked, flat = np.argsort(abs(bank.truth.b - 0.5))[:2]
    bank.truth.a[flat] = 0.01
    bank.add(bank.forms(200))
    bank.recalibrate()
    bank.truth.b[leaked] -= 1.5
    bank.add(bank.forms(100))
    outcome = bank.recalibrate()
    return {
        "drift, after 200 answers and 100 more": is_flagged(outcome, leaked, "drift"),
        "no discrimination, after 300": is_flagged(outcome, flat, "no_discrimination"),
    }


def false_flags(seed, runs=8, starts=STARTS):
    """Flags a run on sound banks, whose later classes are 0.7 abler in the adaptive test."""
    figures = {}
    for start in starts:
        adaptive, form = SimulatedBank(seed, start), SimulatedBank(seed, start, 30)
        for run in range(runs):
            adaptive.give_test(100 * (run + 1), mean=0.7 * (run >= runs / 2))
            form.add(form.forms(60))
            for name, bank in (("adaptive", adaptive), ("form", form)):
                figures.setdefault(f"{start}, {name}", []).append(len(bank.recalibrate().flags))
    return figures
