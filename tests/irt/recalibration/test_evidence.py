from dataclasses import replace

import numpy as np
import pytest

from hakari.irt.recalibration.evidence import Sample, arrange_cohorts
from tests.support.scenarios.real_answers import first_import


@pytest.mark.parametrize(
    ("measured", "merged", "fixed"),
    [
        (False, [0, 0, 1, 2, 1, 3], [True, False, False, False]),
        (True, [0, 1, 0, 1, 0, 2], [False, False, False]),
    ],
)
def test_small_cohorts_merge_within_their_test(measured, merged, fixed):
    sizes, groups = [5, 20, 30, 10, 30, 8], [7, 9, 7, 9, 7, 7]
    evidence = replace(
        first_import(np.ones((sum(sizes), 3))),
        measured=np.full(3, measured),
        cohort=np.repeat(np.arange(6), sizes),
        group=np.array(groups),
    )
    cohorts = arrange_cohorts(evidence, Sample.of(evidence))
    assert cohorts.of_person.tolist() == np.repeat(merged, sizes).tolist()
    assert cohorts.fixed.tolist() == fixed
