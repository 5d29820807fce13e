"""How much a class changed between two tests, and how well the bank's answers link the two.

The answers are fitted afresh, with the class as one cohort at each test. A mean of the scores
would understate the change, since each is shrunk toward 0, and would take guesses for facts.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import ndtr, stdtrit

from hakari.irt.data import RANGE_Z, Cohorts, Floats, Ints, Prior, Responses
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.recalibration.evidence import Evidence, Sample, sums
from hakari.irt.recalibration.scale import line_to_bank, with_families
from hakari.irt.scoring import score_persons

# Wider than in a recalibration, which must place even an unlinked chapter somewhere.
_FAMILY_SD = 1.0
# Guesses alone leave at least _FAMILY_SD. A link this rough is hardly more than those.
_ROUGHEST_LINK = 0.7
_LEAST_RELIABILITY = 0.1
# The link takes the slopes as known. Their errors stretch a change by about this share of it.
_STRETCH_SD = 0.1


@dataclass(frozen=True)
class Change:
    """On the bank's scale. The true change is within noise of mean 95 times in 100.

    link_sd is the part of its error that comes from the items. of_scores is the mean change in
    the persons' scores under the fitted items. measured says that all their items came so.
    """

    mean: float
    noise: float
    link_sd: float
    of_scores: float
    measured: bool


def estimate_change(evidence: Evidence, before: Ints, after: Ints) -> Change | None:
    """None if nothing links the tests. Every person of the evidence must have an answer.

    before and after are (n_pairs,): each pupil's two persons. Each of them is a whole cohort.
    """
    sample = Sample.of(evidence)
    responses, cohort = sample.responses, np.unique(sample.cohort, return_inverse=True)[1]
    prior = replace(with_families(evidence, sample), family_sd=_FAMILY_SD)
    cohorts = Cohorts(cohort, np.zeros(cohort.max() + 1, bool))
    fit = calibrate(
        responses, prior=prior, method=Method(threads=1), start=evidence.live, cohorts=cohorts
    )
    mean, sd = fit.cohort_mean[cohort], fit.cohort_sd[cohort]
    scored = score_persons(responses, fit.parameters, mean, sd)
    information = fit.parameters[responses.item].information(scored.theta[responses.person])
    ends = cohort[[before[0], after[0]]]
    link_sd = _link_variance(responses, information, cohort, sd, prior, ends) ** 0.5
    if link_sd > _ROUGHEST_LINK:
        return None

    # Each score with its shrinkage undone, so that a cohort's scores average its mean.
    reliability = (1 - (scored.se / sd) ** 2).clip(_LEAST_RELIABILITY)
    typical = (sums(cohort, reliability, len(cohorts.fixed)) / np.bincount(cohort))[cohort]
    theta = mean + (scored.theta - mean) / typical
    variance = reliability * (scored.se / typical) ** 2
    changes = theta[after] - theta[before]
    item_sd = np.hypot(link_sd, _STRETCH_SD * changes.mean())
    noise = np.hypot(_paired_noise(changes, variance[after] + variance[before]), RANGE_Z * item_sd)

    line = line_to_bank(evidence, sample, np.ones(len(cohort)), fit.parameters)
    scores = score_persons(responses, line.apply(fit.parameters)).theta
    return Change(
        mean=line.slope * float(changes.mean()),
        noise=line.slope * float(noise),
        link_sd=line.slope * link_sd,
        of_scores=float((scores[after] - scores[before]).mean()),
        measured=bool(
            evidence.measured[responses.item[np.isin(cohort, ends)[responses.person]]].all()
        ),
    )


def _paired_noise(changes: Floats, variances: Floats) -> float:
    """A paired t interval, but never narrower than the scores' own errors allow."""
    count = len(changes)
    noise = RANGE_Z * np.sqrt(variances.sum()) / count
    if count > 1:
        t = stdtrit(count - 1, ndtr(RANGE_Z))
        noise = max(noise, t * changes.std(ddof=1) / np.sqrt(count))
    return float(noise)


def _link_variance(
    responses: Responses, information: Floats, cohort: Ints, sd: Floats, prior: Prior, ends: Ints
) -> float:
    """What the unknown difficulties add to the variance of the gap between two cohorts' means.

    The unknowns are each item's b, each cohort's mean and each family's offset, in that order. An
    answer informs θ − b, and each person's θ is integrated out as in a linear mixed model.
    """
    n_items, person = responses.n_items, responses.person
    family = np.full(n_items, -1) if prior.family is None else prior.family
    first_family = n_items + int(cohort.max()) + 1
    size = first_family + int(family.max()) + 1

    def picks(columns: Ints, weights: Floats) -> sparse.csr_array:
        """A row for each of the columns, with its weight there."""
        rows = np.arange(len(columns))
        return sparse.csr_array((weights, (rows, columns)), shape=(len(columns), size))

    root = np.sqrt(information)
    answers = picks(n_items + cohort[person], root) - picks(responses.item, root)
    total = sums(person, information, len(cohort)) + sd**-2
    shares = (root / np.sqrt(total)[person], (person, np.arange(len(person))))
    persons = sparse.csr_array(shares, shape=(len(cohort), len(person))) @ answers
    guesses = picks(np.arange(n_items), 1 / prior.b_sd)
    guesses -= picks(first_family + family, (family >= 0) / prior.b_sd)
    offsets = sparse.diags_array((np.arange(size) >= first_family) / prior.family_sd**2)
    known = answers.T @ answers + guesses.T @ guesses + offsets

    diagonal = known.diagonal() - persons.power(2).sum(axis=0)
    precision = LinearOperator((size, size), lambda x: known @ x - persons.T @ (persons @ x))
    gap = np.zeros(size)
    gap[n_items + ends] = -1, 1
    solved, _ = cg(precision, gap, M=sparse.diags_array(1 / diagonal))
    return max(float(gap @ solved - gap**2 @ (1 / diagonal)), 0.0)
