from dataclasses import replace

import numpy as np

from hakari.irt.recalibration.evidence import Sample, arrange_cohorts, split_returning
from tests.support.scenarios.real_answers import first_import


def test_small_cohorts_merge_within_their_test():
    sizes, groups = [5, 20, 30, 10, 30, 8], [7, 9, 7, 9, 7, 7]
    evidence = replace(
        first_import(np.ones((sum(sizes), 3))),
        cohort=np.repeat(np.arange(6), sizes),
        group=np.array(groups),
    )
    cohorts = arrange_cohorts(evidence, Sample.of(evidence))
    assert cohorts.of_person.tolist() == np.repeat([0, 1, 0, 1, 0, 2], sizes).tolist()
    assert not cohorts.fixed.any()


def test_returning_examinees_are_banded_by_their_earlier_results():
    nan = np.full(10, np.nan)
    # A first test; then 30 who return, the ablest first, and newcomers; then too few to band.
    earlier = np.hstack([nan, np.linspace(2, -2, 30), nan, np.linspace(2, -2, 20)])
    evidence = replace(
        first_import(np.ones((70, 3))),
        cohort=np.repeat([0, 1, 2], [10, 40, 20]),
        group=np.arange(3),
        earlier_theta=earlier,
    )
    sample = Sample.of(evidence).keep(np.arange(70) > 0)
    bands = split_returning(evidence, sample, arrange_cohorts(evidence, sample))
    assert bands.of_person.tolist() == np.repeat([0, 3, 2, 1, 4], [9, 15, 15, 10, 20]).tolist()
