"""Whether a bank's scale holds, and whether a class's change is found."""

from dataclasses import replace

import numpy as np

from hakari.irt.recalibration.change import estimate_change
from hakari.irt.scoring import score_persons
from hakari.irt.simulate import simulate_form, simulate_responses
from tests.support.scenarios.simulated_bank import SimulatedBank

CHAPTER = 15


def take(bank, theta, length):
    """Questions at random, much as a bank with no parameters asks them."""
    return simulate_responses(bank.truth, theta, bank.rng, length=length, adaptive=False)


FIRST_CLASSES = {"ordinary": 0.0, "weak": -1.0, "strong": 1.0}
# Their attempts are one person's, who ends up having met every question.
FIRST_PUPILS = {"wrecker": -100.0, "keen": 1.5}


def first_comers(seed, lengths=(5, 25), firsts=(*FIRST_PUPILS, *FIRST_CLASSES), runs=6):
    """A run after each of some growing classes on a new bank: the worst of all the runs."""
    figures = {}
    for length in lengths:
        for name in firsts:
            bank = SimulatedBank(seed, "nothing")
            ordinary = take(bank, bank.rng.normal(size=1000), length)
            first = take(bank, bank.rng.normal(FIRST_CLASSES.get(name, 0), 1, 30), length)
            if name in FIRST_PUPILS:
                bank.add(simulate_form(bank.truth, np.array([FIRST_PUPILS[name]]), bank.rng))
            means = []
            for run in range(runs):
                bank.add(take(bank, bank.rng.normal(size=30 * run), length) if run else first)
                if bank.recalibrate().passed:
                    means.append([mean_score(bank, ordinary), mean_score(bank, first)])
            case = f"{length} questions, {name} first"
            figures[f"{case}: ordinary mean"] = np.abs(means).max(axis=0)[0]
            figures[f"{case}: rescored shift"] = np.abs(np.subtract(means, means[0])).max()
    return figures


def mean_score(bank, responses):
    return score_persons(responses, bank.live).theta.mean()


def chapters(seed, pupils, links, gain=0.6):
    """A class takes two chapters' forms. The second is 1 harder, and asks links of the first's."""
    bank = SimulatedBank(seed, "nothing", 2 * CHAPTER)
    bank.truth.b[CHAPTER:] += 1
    theta = bank.rng.normal(size=pupils)
    later = theta + bank.rng.normal(gain, 0.3, pupils)
    for abilities, items in ((theta, range(CHAPTER)), (later, range(CHAPTER - links, 2 * CHAPTER))):
        form = simulate_form(bank.truth[np.array(items)], abilities, bank.rng)
        bank.add(replace(form, item=form.item + items[0], n_items=2 * CHAPTER))
    return bank, (later - theta).mean()


def change_in(bank):
    evidence = replace(bank.evidence(), group=np.arange(2))
    return estimate_change(evidence, *np.arange(len(evidence.cohort)).reshape(2, -1))


def gain_across_chapters(seed, cases=((300, 0), (300, 3), (30, 3), (30, CHAPTER))):
    """A gain of 0.6 between two chapters with no parameters, by pupils and linking questions."""
    figures = {}
    for pupils, links in cases:
        bank, gain = chapters(seed, pupils, links)
        found, case = change_in(bank), f"{pupils} pupils, {links} links"
        figures[f"{case}: linked"] = found is not None
        errors = [found.mean - gain] if found else []
        if links:
            figures[f"{case}: error"] = errors
            figures[f"{case}: absolute error"] = np.abs(errors)
            figures[f"{case}: noise"] = [found.noise for _ in errors]
            figures[f"{case}: range holds"] = [abs(error) <= found.noise for error in errors]
    return figures
