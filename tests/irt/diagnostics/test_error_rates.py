"""The benchmark's scenarios, over a few seeds."""

import pytest

from tests.support.scenarios import diagnostics
from tests.support.scenarios.seeds import over_seeds


def rates(scenario, design, seeds):
    found = over_seeds(scenario, range(seeds), design=design)
    return {name: values.mean() for name, values in found.items()}


@pytest.mark.parametrize("design", ["full", "marks", "adaptive"])
def test_bias_is_found_and_seldom_where_there_is_none(design):
    for name, rate in rates(diagnostics.biased_items, design, 8).items():
        if "a bank's flag" in name:
            assert rate > 0.3 if "found" in name else rate < 0.3, name
        elif "false alarms" in name:
            assert 0.01 < rate < 0.1, name
        else:
            assert rate >= 0.7 if "power" in name else rate < 0.1, name


def test_s_x2_finds_an_item_that_levels_off():
    found = rates(diagnostics.item_misfit, "full", 6)
    assert 0.01 < found["S-X², false alarms at 5%"] < 0.1
    assert found["S-X², power"] > 0.6


@pytest.mark.parametrize("design", ["marks", "adaptive"])
def test_dependent_pairs_and_a_second_ability_are_found_only_where_they_are(design):
    found = rates(diagnostics.one_ability, design, 8)
    assert found["Q3, false flags a test"] == found["second ability, false flags"] == 0
    assert min(found["Q3, power"], found["second ability, power"]) > 0.6


def test_odd_attempts_are_named_and_few_others():
    found = rates(diagnostics.odd_attempts, "full", 6)
    for check in ("pattern", "speed"):
        assert 0.001 < found[f"{check}, false alarms at 0.5%"] < 0.009
    assert found["speed, power"] > 0.9
    assert found["pattern, power"] > 0.15


@pytest.mark.parametrize("design", ["marks", "adaptive"])
def test_one_sitting_foretells_the_decisions_of_the_next(design):
    assert max(map(abs, rates(diagnostics.pass_or_fail, design, 3).values())) < 0.012
