"""A bank that lives as it does in the service: classes take tests, and runs publish new sets."""

import numpy as np

from hakari.irt import priors
from hakari.irt.adaptive.forecast import take_attempt
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import Rules
from hakari.irt.adaptive.selection import Exposure, Selector
from hakari.irt.data import Prior, Responses
from hakari.irt.models.parameters import Parameters
from hakari.irt.recalibration.evidence import AnswerList, Evidence
from hakari.irt.recalibration.run import recalibrate
from hakari.irt.simulate import simulate_bank, simulate_form, simulate_responses
from tests.support.adaptive import perturb

OPTIONS = 4


class SimulatedBank:
    """Four-option items whose right option is the first, and whose distractors draw unevenly.

    start is what the items come with: "measured" (b 0.4 off the truth), "guessed" (b 0.7 off,
    provisional) or "nothing". key may be changed to plant a wrong one.
    """

    def __init__(self, seed, start="measured", n_items=96):
        self.rng = rng = np.random.default_rng(seed)
        self.truth = simulate_bank(n_items, rng)
        self.measured = np.full(n_items, start == "measured")
        zeros = np.zeros(n_items)
        if start == "measured":
            self.live = perturb(self.truth, rng)
            spread = priors.MEASURED_LOG_A_SD, priors.MEASURED_B_SD
        else:
            b = rng.normal(self.truth.b, 0.7) if start == "guessed" else zeros
            self.live = Parameters(
                zeros + priors.PROVISIONAL_A, b, zeros + priors.FLOOR_SHARE / OPTIONS
            )
            spread = priors.PROVISIONAL_LOG_A_SD, priors.PROVISIONAL_B_SD
        self.prior = Prior(self.live.a, zeros + spread[0], self.live.b, zeros + spread[1], zeros)
        self.b_sd, self.settled = self.prior.b_sd, self.measured
        self.key = np.zeros(n_items, int)
        self.lures = rng.dirichlet(np.full(OPTIONS - 1, 3), n_items).cumsum(axis=1)
        self.exposure = Exposure.empty(n_items)
        self.cohorts, self.n_seen = [], 0

    @property
    def guessing(self):
        """The curves of someone who clicks at random."""
        ones = np.ones(len(self.key))
        return Parameters(ones, 100 * ones, ones / OPTIONS)

    def give_test(self, n, *, mean=0.0, selection="nearest"):
        """Store a cohort of five-question attempts through the live step, marked by the key."""
        topic = np.zeros(len(self.key), int)
        pool = Pool(self.live, b_sd=self.b_sd, provisional=~self.settled, topic=topic)
        selector = Selector(pool, Rules(selection))
        knows = simulate_form(self.truth, self.rng.normal(mean, 1, n), self.rng)
        would_choose = self.choices(knows).reshape(n, -1)
        asked = [
            take_attempt(selector, marks.item, self.exposure, self.rng)[0]
            for marks in would_choose == self.key
        ]
        item, correct, _ = np.array(asked).reshape(-1, 3).T
        person = np.repeat(np.arange(n), 5)
        responses = Responses(person, item, correct, n, len(self.key))
        self.cohorts.append((responses, would_choose[person, item]))

    def bulk_attempts(self, n, *, mean=0.0, curves=None):
        theta = self.rng.normal(mean, 1, n)
        return simulate_responses(curves or self.truth, theta, self.rng, believed=self.live)

    def forms(self, n, *, curves=None):
        return simulate_form(curves or self.truth, self.rng.normal(size=n), self.rng)

    def choices(self, responses):
        lure = (self.rng.random((len(responses.item), 1)) > self.lures[responses.item]).sum(axis=1)
        return np.where(responses.marks, 0, 1 + lure)

    def add(self, *parts):
        """Store the responses as one cohort, with the options behind their marks."""
        responses = join(parts)
        self.cohorts.append((responses, self.choices(responses)))

    def evidence(self):
        parts, options = zip(*self.cohorts, strict=True)
        given, chosen = join(parts), np.concatenate(options)
        marks = (chosen == self.key[given.item]).astype(np.int8)
        order = np.arange(len(parts))
        return Evidence(
            responses=Responses(given.person, given.item, marks, given.n_persons, given.n_items),
            chosen=chosen,
            listed=[AnswerList("ABCD", [key]) for key in self.key.tolist()],
            chance=np.full(given.n_items, 1 / OPTIONS),
            prior=self.prior,
            measured=self.measured,
            live=self.live,
            cohort=np.repeat(order, [part.n_persons for part in parts]),
            group=0 * order,
            seen=order < self.n_seen,
        )

    def recalibrate(self, **options):
        outcome = recalibrate(self.evidence(), **options)
        if outcome.passed:
            self.live, self.b_sd, self.settled = outcome.parameters, outcome.b_sd, outcome.settled
            self.n_seen = len(self.cohorts)
        return outcome


def join(parts):
    firsts = np.cumsum([0] + [part.n_persons for part in parts])
    return Responses(
        np.concatenate([part.person + first for part, first in zip(parts, firsts, strict=False)]),
        np.concatenate([part.item for part in parts]),
        np.concatenate([part.marks for part in parts]),
        int(firsts[-1]),
        parts[0].n_items,
    )
