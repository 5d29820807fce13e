from dataclasses import replace

import numpy as np

from hakari.irt.recalibration.evidence import Sample, arrange_cohorts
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
