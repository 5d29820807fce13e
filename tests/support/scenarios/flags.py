"""How often faults are flagged, and how often sound items are."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import expit

from hakari.irt.data import D
from hakari.irt.recalibration.evidence import Sample
from hakari.irt.recalibration.run import recalibrate
from hakari.irt.simulate import simulate_form
from tests.support.scenarios.simulated_bank import SimulatedBank

STARTS = ("measured", "guessed", "nothing")


def is_flagged(outcome, item, kind, answer=None):
    found = ((f.item, f.kind, f.rival and f.rival.answer) for f in outcome.flags)
    return (item, kind, answer) in found


class TypedBank(SimulatedBank):
    """Items with open answers. Answer 0 is the right one, 1 a slip that nobody makes, and 2 and 3
    are common errors. Each item has its own shares of those, of stray answers and of skips.
    """

    SLIP, ERROR, STRAY = 1, 2, 4

    def __init__(self, *args):
        super().__init__(*args)
        self.lures = self.rng.dirichlet([0.02, 1.5, 0.7, 2, 1], len(self.key)).cumsum(axis=1)

    def evidence(self):
        evidence = super().evidence()
        return replace(
            evidence,
            chosen=np.where(evidence.chosen > self.STRAY, -1, evidence.chosen),
            listed=[replace(one, open_ended=True, extendable=True) for one in evidence.listed],
            chance=0 * evidence.chance,
        )


def wrong_key_on_form(seed, banks=12, starts=STARTS, kind=SimulatedBank):
    """The share caught, with the right option, of one wrong key in 30 items after 60 examinees."""
    figures = {start: [] for start in starts}
    for start, caught in figures.items():
        for number in range(banks):
            bank = kind((seed, number), start, 30)
            bank.key[0] = bank.rng.integers(1, 4)
            bank.add(bank.forms(60))
            caught.append(is_flagged(bank.recalibrate(), 0, "wrong_key", 0))
    return figures


def wrong_key_in_attempts(seed, banks=3, starts=STARTS, kind=SimulatedBank):
    """The share caught of five wrong keys in 96 items, each at its 60th adaptive answer."""
    figures = {start: [] for start in starts}
    for start, caught in figures.items():
        for number in range(banks):
            bank = kind((seed, number), start)
            bank.key[:5] = bank.rng.integers(1, 4, 5)
            bank.give_test(1500)
            evidence = bank.evidence()
            for item in range(5):
                takers = evidence.responses.person[evidence.responses.item == item]
                if len(takers) >= 60:
                    so_far = Sample.of(evidence).keep(np.arange(1500) <= takers[59])
                    kept = {key: getattr(so_far, key) for key in ("responses", "chosen", "cohort")}
                    outcome = recalibrate(replace(evidence, **kept))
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


def false_flags(seed, runs=8, starts=STARTS, kind=SimulatedBank):
    """Flags a run on sound banks, whose later classes are 0.7 abler in the adaptive test."""
    figures = {}
    for start in starts:
        adaptive, form = kind(seed, start), kind(seed, start, 30)
        for run in range(runs):
            adaptive.give_test(100 * (run + 1), mean=0.7 * (run >= runs / 2))
            form.add(form.forms(60))
            for name, bank in (("adaptive", adaptive), ("form", form)):
                figures.setdefault(f"{start}, {name}", []).append(len(bank.recalibrate().flags))
    return figures


def _means(**scenarios):
    return {
        f"{name}: {case}": np.mean(values)
        for name, figures in scenarios.items()
        for case, values in figures.items()
    }


def typed_keys(seed):
    """The same for typed items, whose wrong key is a slip or a common error. A mean for a seed."""
    return _means(
        form=wrong_key_on_form(seed, kind=TypedBank),
        adaptive=wrong_key_in_attempts(seed, kind=TypedBank),
        false=false_flags(seed, kind=TypedBank),
    )


def missing_spelling(seed, banks=6, sizes=(60, 200)):
    """The share named as a second right answer, of a spelling that 40% of those who know use."""
    figures = {f"{size} answers": [] for size in sizes}
    for size, caught in zip(sizes, figures.values(), strict=True):
        for number in range(banks):
            bank = TypedBank((seed, number), "nothing", 30)
            bank.add(bank.forms(size))
            responses, chosen = bank.cohorts[0]
            knows = (responses.item == 0) & (chosen == 0)
            chosen[knows & (bank.rng.random(len(chosen)) < 0.4)] = bank.SLIP
            rivals = [f.rival for f in bank.recalibrate().flags if f.item == 0 and f.rival]
            caught.append(any(one.answer == bank.SLIP and one.key_is_right for one in rivals))
    return figures


def misconceptions(seed, banks=3, sizes=(60, 200)):
    """The share flagged as wrongly keyed of hard typed items (b 1.5 to 2.5) with a popular error.

    It is 60% of the wrong answers: from everybody alike, or rising with ability (a = 0.5).
    """
    figures = {}
    for size, slope, number in product(sizes, (0, 0.5), range(banks)):
        bank = TypedBank((seed, number), "nothing", 30)
        bank.truth.b[:4] = bank.rng.uniform(1.5, 2.5, 4)
        theta = bank.rng.normal(size=size)
        bank.add(simulate_form(bank.truth, theta, bank.rng))
        responses, chosen = bank.cohorts[0]
        drawn = bank.rng.random(len(chosen)) < expit(0.4 + D * slope * theta[responses.person])
        wrong = (responses.item < 4) & (chosen != 0)
        chosen[wrong] = np.where(drawn, bank.ERROR, bank.STRAY)[wrong]
        flagged = {flag.item for flag in bank.recalibrate().flags if flag.rival}
        case = f"{size} answers, {'rising' if slope else 'even'}"
        figures.setdefault(case, []).extend(item in flagged for item in range(4))
    return figures
