"""How often a pass or a fail is right, and how often a second attempt would repeat it."""

from dataclasses import dataclass

import numpy as np

from hakari.irt.data import Floats, Responses, indicator
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import posteriors


@dataclass(frozen=True, eq=False)
class Decisions:
    """Shares of the examinees, each (n_cuts,). kappa is the consistency beyond chance."""

    passed: Floats
    accuracy: Floats
    false_pass: Floats
    false_fail: Floats
    consistency: Floats
    kappa: Floats


def decisions(responses: Responses, parameters: Parameters, cuts: Floats) -> Decisions:
    """An examinee passes if their EAP is at the cut or above.

    The posteriors of those who passed, over those of all, give the chance of passing at each true
    θ. That holds for whatever chose the items, so an adaptive test needs no simulation.
    """
    everyone, passing, nodes = np.zeros(1), np.zeros((len(cuts), 1)), np.zeros(2)
    answers = indicator(responses, parameters.categories)
    for _, nodes, posterior, _ in posteriors(answers, parameters):
        everyone = everyone + posterior.sum(axis=0) / responses.n_persons
        passing = passing + (posterior @ nodes >= cuts[:, None]) @ posterior / responses.n_persons
    failing = everyone - passing
    above = ((nodes - cuts[:, None]) / (nodes[1] - nodes[0]) + 0.5).clip(0, 1)
    false_pass, false_fail = (passing * (1 - above)).sum(axis=1), (failing * above).sum(axis=1)
    passed = passing.sum(axis=1)
    differing = 2 * (passing * failing / everyone.clip(1e-300)).sum(axis=1)
    by_chance = 2 * passed * (1 - passed)
    return Decisions(
        passed=passed,
        accuracy=1 - false_pass - false_fail,
        false_pass=false_pass,
        false_fail=false_fail,
        consistency=1 - differing,
        kappa=np.where(by_chance > 1e-9, 1 - differing / by_chance.clip(1e-9), np.nan),
    )
