import numpy as np
import pytest

from hakari.errors import InvalidError
from hakari.irt.adaptive.rules import Rules, check_rules
from tests.support.adaptive import make_pool

# Twenty items in use: topic 0 has two, and topics 1 to 6 have three each.
POOL = make_pool(np.zeros(21), topic=np.arange(21) % 7)
AVAILABLE = np.arange(21) > 0


@pytest.mark.parametrize(
    ("rules", "field", "says"),
    [
        (Rules("best"), "selection", "nearest, informative"),
        (Rules(length=0), "length", "1 or more"),
        (Rules(length=21), "length", "(21) than the bank has in use (20)"),
        (Rules(pretest_count=16), "pretest_count", "(21)"),
        (Rules(top_k=0), "top_k", "1 or more"),
        (Rules(min_length=6, target_se=0.3), "min_length", "above the greatest, 5"),
        (Rules(target_se=float("nan")), "target_se", "between 0 and 1"),
        (Rules(exposure_limit=0.24), "exposure_limit", "25.0%"),
        (Rules(exposure_limit=2), "exposure_limit", "at most 100%"),
        (Rules(exposure_limit=0.5, topic_shares={0: 0.4}), "exposure_limit", "100.0%"),
        (Rules(topic_shares=dict.fromkeys(range(6), 1 / 6)), "topic_shares", "length 6 or more"),
        (Rules(topic_shares={0: 0.6}), "topic_shares", "(2, and it needs 3)"),
        (Rules(topic_shares={9: 0.2}), "topic_shares", "(0, and it needs 1)"),
        (Rules(topic_shares={1: 0.6, 2: 0.6}), "topic_shares", "120%"),
        (Rules(topic_shares={1: float("nan")}), "topic_shares", "from 0% to 100%"),
        (Rules(topic_shares={1: 1e-320}), "topic_shares", "less than one question"),
        (Rules(topic_shares=dict.fromkeys(range(7), 0)), "topic_shares", "other topics"),
        (Rules(form=(1, 2)), "form", "Only a fixed test"),
        (Rules("fixed"), "form", "Choose the questions"),
        (Rules("fixed", length=2, form=(1, 1)), "form", "twice"),
        (Rules("fixed", length=2, form=(1, 0)), "form", "Question 2"),
        (Rules("fixed", form=(1, 2)), "length", "length to 2"),
        (Rules("fixed", length=1, form=(1,), exposure_limit=0.5), "exposure_limit", "fixed"),
        (Rules("fixed", length=1, form=(1,), topic_shares={1: 1}), "topic_shares", "fixed"),
    ],
)
def test_settings_that_cannot_be_met_are_refused(rules, field, says):
    with pytest.raises(InvalidError) as refusal:
        check_rules(POOL, rules, AVAILABLE)
    assert [problem.where for problem in refusal.value.problems] == [field]
    assert says in refusal.value.message


def test_an_empty_bank_is_refused():
    with pytest.raises(InvalidError, match=r"in use \(0\)"):
        check_rules(make_pool([]), Rules(), np.zeros(0, bool))
