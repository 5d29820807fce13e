"""Small runs of the school that benchmarks.school measures."""

import pytest

from tests.support.api import add_user
from tests.support.scenarios import school as scenarios
from tests.support.scenarios.simulated_school import School, write_questions


@pytest.fixture
def school(database):
    return School(database, add_user(database, "teacher"), seed=0)


def test_the_range_holds_on_measured_questions(school):
    figures = scenarios.precise(lambda: school, size=80)
    assert figures["RMSE"] < 0.55
    assert figures["holds"] > 0.85


def test_a_class_calibrates_a_new_bank_with_no_request(school):
    school.upload(write_questions(school.rng, 12))
    sitting = school.give(school.enrol(school.pupils(30, mean=1.0)), length=10)
    rescored = school.results(sitting.test_id, rescore=True)
    assert rescored[0].live_parameter_set > sitting.results[0].parameter_set
    # The class came first, and still is not taken for an average one. Short tests shrink its 1.
    assert 0.3 < sum(row.live_theta for row in rescored) / 30 < 1.2
