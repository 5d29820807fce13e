"""Which examinees share an ability distribution, and what keeps θ = 0 in its place."""

import numpy as np

from hakari.irt.data import Cohorts
from hakari.irt.recalibration.evidence import Evidence, Sample

# As many attempts as a verdict needs, so the cohort that holds the scale is whole by the first
# publication and never changes afterwards.
USEFUL_SIZE = 20
_MERGED_SIZE = 50
_FEWEST_ANCHOR_ITEMS = 3


def arrange_cohorts(evidence: Evidence, sample: Sample) -> Cohorts:
    """Merge each test's small cohorts with its next ones, and fix the first if nothing else can.

    Items that came measured hold the scale through their priors. Without them, the earliest
    examinees are N(0, 1).
    """
    sizes = np.bincount(sample.cohort, minlength=len(evidence.group))
    by_items = np.count_nonzero(sample.answers[evidence.measured]) >= _FEWEST_ANCHOR_ITEMS

    merged = np.zeros(len(sizes), int)
    merged_sizes = [] if by_items else [0]
    latest: dict[int, int] = {}
    for cohort in np.flatnonzero(sizes):
        group = int(evidence.group[cohort])
        if by_items or merged_sizes[0] >= USEFUL_SIZE:
            if group not in latest or merged_sizes[latest[group]] >= _MERGED_SIZE:
                latest[group] = len(merged_sizes)
                merged_sizes.append(0)
            merged[cohort] = latest[group]
        merged_sizes[merged[cohort]] += sizes[cohort]
    fixed = np.zeros(len(merged_sizes), bool)
    fixed[:1] = not by_items
    return Cohorts(merged[sample.cohort], fixed)
