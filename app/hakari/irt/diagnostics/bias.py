"""Items that are harder for one group than for equally able members of another."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from hakari.irt.data import Bools, D, Floats, Ints, Responses
from hakari.irt.diagnostics.residuals import Residuals, residuals
from hakari.irt.diagnostics.totals import Form, count_by_total
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import score_persons

# An item is tested once each group has given it this many answers.
FEWEST_IN_A_GROUP = 20
# ETS's scale: delta is −2.35 times the log odds ratio, and the classes part at these sizes.
DELTA, MODERATE, LARGE = 2.35, 1.0, 1.5
FALSE_ALARMS = 0.05
_ONE_SIDED_Z = 1.645


@dataclass(frozen=True, eq=False)
class Bias:
    """All (n_items,), and NaN where an item cannot be tested. chi2 has one degree of freedom.

    A delta below 0 means that the item is harder for the focal group.
    """

    delta: Floats
    se: Floats
    chi2: Floats

    @property
    def p(self) -> Floats:
        return np.asarray(chdtrc(1, self.chi2))

    @property
    def classes(self) -> list[str | None]:
        """A is negligible, B moderate and C large (Zieky, 1993)."""
        size, moderate = np.abs(self.delta), self.flagged
        large = moderate & (size >= LARGE) & (size - MODERATE > _ONE_SIDED_Z * self.se)
        names = np.array(["A", "B", "C"], object)[moderate.astype(int) + large]
        names[np.isnan(size)] = None
        return list(names)

    @property
    def flagged(self) -> Bools:
        """Of class B or C."""
        return (self.p < FALSE_ALARMS) & (np.abs(self.delta) >= MODERATE)

    @property
    def beyond_chance(self) -> Bools:
        """Flagged even allowing for the number of items (Benjamini and Hochberg, 1995)."""
        p = np.sort(self.p[self.p >= 0])
        passing = p[p * len(p) <= FALSE_ALARMS * np.arange(1, len(p) + 1)]
        return np.asarray(self.flagged & (self.p <= passing.max(initial=-1)))


def mantel_haenszel(form: Form, reference: Bools, focal: Bools, n_items: int) -> Bias:
    """Matched on the total of the form (Holland and Thayer, 1988). The groups are (n_persons,).

    An item with several marks gets Mantel's (1963) test, and Liu and Agresti's (1996) odds ratio.
    """
    shape = int(form.marks.sum(axis=1).max()) + 1, max(int(form.marks.max()), 1) + 1
    tables = np.array(
        [count_by_total(form.marks[one[form.persons]], *shape) for one in (reference, focal)]
    )
    tables = tables[:, tables[..., 0].any(axis=2).all(axis=0)]  # the totals that both groups have
    sizes, marks = tables.sum(axis=2), np.arange(shape[1])[:, None]
    n, both, several = sizes.sum(axis=0), tables.sum(axis=0), form.marks.max(axis=0) > 1

    mean = (both * marks).sum(axis=1) / n
    excess = np.abs(((tables[1] * marks).sum(axis=1) - sizes[1] * mean).sum(axis=0))
    spread = (both * marks**2).sum(axis=1) / n - mean**2
    variance = (sizes.prod(axis=0) * spread / (n - 1)).sum(axis=0)
    variance = np.where(variance > 1e-9, variance, np.nan)
    chi2 = (excess - 0.5 * (~several & (excess >= 0.5))) ** 2 / variance

    below = tables.cumsum(axis=2)[:, :, :-1] / n[:, None]
    above = (sizes / n)[:, :, None] - below
    ahead, behind = above[0] * below[1] * n[:, None], below[0] * above[1] * n[:, None]
    r, s = ahead.sum(axis=(0, 1)), behind.sum(axis=(0, 1))
    # Where one side is empty, half an examinee on each keeps the ratio finite.
    r, s = np.array([r, s]) + 0.25 * (np.minimum(r, s) < 1e-9)
    log_odds = np.log(r / s) + 0 * variance
    # Robins, Breslow and Greenland's (1986) variance, or else the one that the test implies.
    parts = ((above[0] + below[1]) / r + (below[0] + above[1]) / s) * (ahead / r + behind / s)
    implied = np.abs(log_odds) / np.sqrt(chi2.clip(1e-12))
    se = np.where(several, implied, np.sqrt(parts.sum(axis=(0, 1)) / 2) + 0 * variance)
    found = np.full((3, n_items), np.nan)
    found[:, form.items] = -DELTA * log_odds, DELTA * se, chi2
    return Bias(*found)


def residuals_by_cohort(responses: Responses, parameters: Parameters, cohort: Ints) -> Residuals:
    """With each cohort's own mean and SD, or a weaker group would look wronged by every item.

    Each round takes the likelihoods as normal, which lets EM run on two numbers an examinee.
    """
    sizes = np.bincount(cohort) + 1.0  # one more examinee, at N(0, 1), steadies a small cohort
    mean, variance = np.zeros(len(sizes)), np.ones(len(sizes))
    for _ in range(2):
        scored = score_persons(responses, parameters, mean[cohort], np.sqrt(variance)[cohort])
        precision = (scored.se**-2 - 1 / variance[cohort]).clip(0)
        pull = scored.theta * (precision + 1 / variance[cohort]) - (mean / variance)[cohort]
        for _ in range(25):
            own = 1 / (precision + 1 / variance[cohort])
            theta = own * (pull + (mean / variance)[cohort])
            mean = np.bincount(cohort, theta) / sizes
            variance = (np.bincount(cohort, own + (theta - mean[cohort]) ** 2) + 1) / sizes
    return residuals(responses, parameters, mean[cohort], np.sqrt(variance)[cohort])


def irt_bias(
    left: Residuals,
    parameters: Parameters,
    reference: Bools,
    focal: Bools,
    fewest: int = FEWEST_IN_A_GROUP,
) -> Bias:
    """A score test of a shift in b for the focal group (Glas, 1998), for any design and model.

    left must come from residuals_by_cohort, with no cohort in both groups. delta is the shift in
    log odds, on Mantel-Haenszel's scale.
    """
    is_focal, is_compared = focal[left.person], (reference | focal)[left.person]

    def by_item(values: Floats | Bools, among: Bools = is_compared) -> Floats:
        return np.bincount(left.item, values * among, left.n_items).astype(float)

    # The item's own b and a were fitted to these answers, so what they explain is taken out.
    theta = left.theta[left.person]
    stretch = theta * left.mean + left.sd[left.person] * left.tilt
    on_b, joint, on_a = (by_item(left.information * theta**power) for power in range(3))
    on_a += by_item(left.information * left.sd[left.person] ** 2)
    own = np.array([[on_b, joint], [joint, on_a]]).T + 1e-6 * np.eye(2)
    shared = np.array([by_item(left.information * theta**power, is_focal) for power in range(2)]).T
    explained = np.linalg.solve(own, shared[..., None])[..., 0].T
    fitted = explained[0] * by_item(left.mean) + explained[1] * by_item(stretch)
    score = by_item(left.mean, is_focal) - fitted
    information = (shared[:, 0] - (explained * shared.T).sum(axis=0)).clip(1e-9)

    testable = (np.minimum(by_item(is_focal), by_item(~is_focal)) >= fewest) & (information > 1e-3)
    to_delta = DELTA * D * parameters.steepness
    shift, weight = score / information, information * testable
    # A shift that all items share is a difference in ability. The fair items say how much that is.
    anchors = weight
    for _ in range(5):
        centred = shift - (anchors @ shift) / max(anchors.sum(), 1e-9)
        is_fair = (np.abs(centred) * to_delta < MODERATE) | (centred**2 * information < 3.84)
        if 2 * (weight @ is_fair) > weight.sum():
            anchors = weight * is_fair
    se = np.where(testable, information**-0.5, np.nan)
    return Bias(centred * to_delta + 0 * se, se * to_delta, (centred / se) ** 2)
