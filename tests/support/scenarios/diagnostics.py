"""Each test of irt/diagnostics on fitted parameters: its false alarms, and what it finds."""

from dataclasses import replace

import numpy as np

from hakari.irt.data import Responses
from hakari.irt.diagnostics import bias, dependence, totals, unusual
from hakari.irt.diagnostics.decisions import decisions
from hakari.irt.diagnostics.persons import PersonFit
from hakari.irt.diagnostics.residuals import residuals
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.priors import generic_prior
from hakari.irt.recalibration.fairness import unfair_items
from hakari.irt.scoring import score_persons
from hakari.irt.simulate import simulate_bank, simulate_responses, with_marks

# The items, the length of an attempt, whether it adapts, and an item's most marks.
DESIGNS = {
    "full": (30, 30, False, 1),
    "marks": (15, 15, False, 3),
    "sparse": (30, 12, False, 1),
    "adaptive": (30, 12, True, 1),
    "guessing": (30, 30, False, 1),  # a fifth of blind answers are right, which the fit ignores
}


def draw_bank(design, rng):
    n_items, _, _, most = DESIGNS[design]
    bank = with_marks(simulate_bank(n_items, rng), rng.integers(most, size=n_items) + 1, rng)
    return replace(bank, c=bank.c + 0.2 * (design == "guessing"))


def answer(design, truth, theta, rng, believed=None):
    _, length, adaptive, _ = DESIGNS[design]
    return simulate_responses(
        truth, theta, rng, length=length, adaptive=adaptive, believed=believed
    )


def joined(first, second):
    return Responses(
        np.append(first.person, second.person + first.n_persons),
        np.append(first.item, second.item),
        np.append(first.marks, second.marks),
        first.n_persons + second.n_persons,
        first.n_items,
    )


def fitted(responses):
    method = Method(model="gpcm", threads=1)
    return calibrate(responses, prior=generic_prior(responses.n_items), method=method).parameters


class Behaviour:
    """A truth for the simulator, whose marks come from a function of the items and abilities."""

    def __init__(self, bank, marks, items=None):
        self.b, self.bank, self.marks, self.items = bank.b, bank, marks, items

    def __getitem__(self, items):
        return Behaviour(self.bank, self.marks, items)

    def marks_at(self, theta, uniform):
        return self.marks(self.items, theta, uniform)


def item_misfit(seed, design):
    """One easy item levels off: above θ = 0, nobody does any better on it."""
    rng = np.random.default_rng(seed)
    bank = draw_bank(design, rng)
    odd = np.abs(bank.b + 0.5).argmin()

    def marks(items, theta, uniform):
        return bank[items].marks_at(np.where(items == odd, theta.clip(None, 0), theta), uniform)

    found = {}
    for name, truth in {"false alarms at 5%": bank, "power": Behaviour(bank, marks)}.items():
        responses = answer(design, truth, rng.normal(size=1000), rng, bank)
        items = fitted(responses)
        forms = totals.fixed_forms(responses, score_persons(responses, items).theta)
        p = totals.s_x2(forms, items, items.max_marks + 1).p
        if forms:
            found[f"S-X², {name}"] = p[odd] < 0.05 if name == "power" else p[p >= 0] < 0.05
    return found


def one_ability(seed, design):
    """Half of those who have two items answer them alike; two halves of a test correlate at 0.6."""
    rng = np.random.default_rng(seed)
    bank, theta = draw_bank(design, rng), rng.normal(size=1000)
    pair = np.argsort(np.abs(bank.b))[:2]

    def own_noise(values):
        """A standard normal for each examinee, the same whenever they are asked."""
        return noise[order[theta[order].searchsorted(values)]]

    noise, order = rng.normal(size=len(theta)), np.argsort(theta)

    def alike(items, theta, uniform):
        own = own_noise(theta)
        shared = np.isin(items, pair) & (own > 0)
        return bank[items].marks_at(theta, np.where(shared, 1000 * own % 1, uniform))

    def two(items, theta, uniform):
        own = 0.8**0.5 * theta + 0.2**0.5 * own_noise(theta) * (-1.0) ** items
        return bank[items].marks_at(own, uniform)

    def checks(truth):
        responses = answer(design, truth, theta, rng, bank)
        items = fitted(responses)
        left = residuals(responses, items)
        return dependence.dependent_pairs(responses, items, left), dependence.second_ability(left)

    (pairs, second), (with_pair, _) = checks(bank), checks(Behaviour(bank, alike))
    _, real = checks(Behaviour(bank, two))
    is_pair = np.isin(with_pair.first, pair) & np.isin(with_pair.second, pair)
    return {
        "Q3, false alarms at 5% a test": pairs.significant.any(),
        "Q3, false flags a test": pairs.flagged.any(),
        "Q3, power": with_pair.flagged[is_pair].any(),
        "second ability, no verdict": second is None,
        "second ability, false alarms at 5%": bool(second and second.p < 0.05),
        "second ability, false flags": bool(second and second.matters),
        "second ability, power": bool(real and real.matters),
    }


def biased_items(seed, design, size=500, gap=0.5):
    """The focal group is weaker by gap, and a tenth of its items are harder by 0.5 in b."""
    rng = np.random.default_rng(seed)
    bank, focal = draw_bank(design, rng), np.arange(2 * size) >= size
    is_biased = rng.permutation(len(bank.b)) < len(bank.b) // 10
    found = {}
    for shift in (0, 0.5):
        theirs = replace(bank, b=bank.b + shift * is_biased)
        responses = joined(
            answer(design, bank, rng.normal(gap / 2, size=size), rng),
            answer(design, theirs, rng.normal(-gap / 2, size=size), rng, bank),
        )
        items = fitted(responses)
        left = bias.residuals_by_cohort(responses, items, focal * 1)
        tests = {"IRT bias": bias.irt_bias(left, items, ~focal, focal)}
        for form in totals.fixed_forms(responses, left.theta):
            tests["Mantel-Haenszel"] = bias.mantel_haenszel(form, ~focal, focal, len(bank.b))
        nobody = np.zeros(2 * size, int)
        in_bank = np.isin(
            range(len(bank.b)), [*unfair_items(responses, items, focal * 1, nobody, nobody)]
        )
        found["a bank's flag, found" if shift else "a bank's flag, false in a run"] = (
            in_bank[is_biased] if shift else in_bank.any()
        )
        for name, test in tests.items():
            tested, flagged = test.p >= 0, test.flagged
            if shift:
                found[f"{name}, power at 5%"] = test.p[is_biased] < 0.05
                found[f"{name}, power of B or C"] = flagged[is_biased]
                found[f"{name}, false B or C beside them"] = flagged[tested & ~is_biased]
            else:
                found[f"{name}, false alarms at 5%"] = test.p[tested] < 0.05
    return found


def odd_attempts(seed, design, size=1000):
    """1% of examinees are weak but know a third of the items, and 1% work 2.5 times as fast."""
    rng = np.random.default_rng(seed)
    bank, few = draw_bank(design, rng), size // 100

    def forewarned(items, theta, uniform):
        return bank[items].marks_at(np.where(items % 3, theta, 9), uniform)

    responses = joined(
        answer(design, Behaviour(bank, forewarned), rng.normal(-1, 0.5, few), rng, bank),
        answer(design, bank, rng.normal(size=size - few), rng),
    )
    speed = rng.normal(0, 0.2, size)
    speed[few : 2 * few] = np.log(2.5)
    log_time = rng.normal(4, 0.4, len(bank.b))[responses.item] - speed[responses.person]
    seconds = np.exp(rng.normal(log_time, 0.5)).round()
    pattern_z = PersonFit(responses, fitted(responses)).pattern_z
    found = unusual.unusual(pattern_z, unusual.speeds(responses, seconds))
    return {
        "pattern, false alarms at 0.5%": found.is_unlikely[few:],
        "pattern, power": found.is_unlikely[:few],
        "speed, false alarms at 0.5%": found.is_fast[2 * few :],
        "speed, power": found.is_fast[few : 2 * few],
    }


def pass_or_fail(seed, design, size=2000):
    """The figures from one sitting, less what the true abilities and a second sitting show."""
    rng = np.random.default_rng(seed)
    bank, theta, cut = draw_bank(design, rng), rng.normal(size=size), 0.4
    first, second = (answer(design, bank, theta, rng) for _ in range(2))
    passed, again = (score_persons(one, bank).theta >= cut for one in (first, second))
    found = decisions(first, bank, np.array([cut]))
    return {
        "accuracy, error": found.accuracy - np.mean(passed == (theta >= cut)),
        "consistency, error": found.consistency - np.mean(passed == again),
    }
