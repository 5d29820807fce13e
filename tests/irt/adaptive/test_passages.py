from itertools import groupby

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hakari.errors import InvalidError
from hakari.irt import scoring
from hakari.irt.adaptive.forecast import forecast, run_attempts
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import SELECTIONS, Rules, check_rules
from hakari.irt.adaptive.selection import Exposure, Links, Selector
from hakari.irt.data import Responses
from hakari.irt.simulate import simulate_bank
from tests.support.scenarios import passages

ADAPTIVE = [one for one in SELECTIONS if one != "fixed"]


def pool_of(passage, never_with=None, topic=None, provisional=None):
    zeros = np.zeros(len(passage), int)
    return Pool(
        simulate_bank(len(passage), np.random.default_rng(0)),
        b_sd=zeros + 0.1,
        provisional=zeros if provisional is None else provisional,
        topic=zeros if topic is None else topic,
        passage=np.array(passage),
        never_with=None if never_with is None else np.array(never_with),
    )


def histories(pool, rules, count=25, links=None):
    rng, selector = np.random.default_rng(1), Selector(pool, rules)
    exposure = Exposure.empty(pool.n_items)
    for _ in range(count):
        history = []
        while (step := selector.next_step(history, exposure, rng, links=links)).item is not None:
            exposure.record(step.item, first=not history)
            history.append((step.item, int(rng.random() < 0.5), step.scored))
        yield [item for item, _, _ in history], sum(scored for _, _, scored in history), step.stop


def runs(pool, items):
    """The length of each passage's run. None comes up twice."""
    found = [(label, len(list(run))) for label, run in groupby(pool.passage[items]) if label]
    assert len(dict(found)) == len(found), found
    return [length for _, length in found]


@pytest.mark.parametrize("selection", ADAPTIVE)
@pytest.mark.parametrize(
    ("length", "items", "expected"),
    [(5, 48, [3, 2]), (10, 48, [3, 3, 4]), (20, 24, [8, 12]), (5, 12, [5])],
)
def test_a_passage_gets_its_part_of_the_test_in_one_run(selection, length, items, expected):
    pool = pool_of(np.arange(items) // 12 + 1)
    for asked, _, _ in histories(pool, Rules(selection, length), 5):
        assert runs(pool, asked) == expected


@pytest.mark.parametrize("selection", SELECTIONS)
def test_links_and_trial_questions_part_no_passage_and_meet_no_enemy(selection):
    every = np.arange(60)
    pool = pool_of(np.where(every < 40, every // 5 + 1, 0), every % 20 + 1, None, every % 3 == 0)
    form = [1, 7, 50, 2, 8, 4] if selection == "fixed" else ()
    rules = Rules(selection, 6, form=form, pretest_count=2, link_count=2)
    for asked, scored, _ in histories(pool, rules, links=Links(every % 3 == 1, every * 0 + 0.1)):
        runs(pool, asked)
        assert (scored, len(asked), len(set(pool.never_with[asked]))) == (6, 10, 10)


def test_a_form_brings_a_passages_questions_up_to_its_first():
    pool = pool_of([1, 0, 2, 1, 0, 2])
    [(asked, _, _)] = histories(pool, Rules("fixed", 6, form=[1, 3, 2, 4, 0, 5]), 1)
    assert asked == [1, 3, 0, 2, 5, 4]


def test_topic_shares_are_met_with_passages_whole():
    topic = np.repeat([0, 1, 1, 2], 12)
    pool = pool_of(np.repeat([1, 2, 3, 0], 12), topic=topic)
    for asked, _, _ in histories(pool, Rules(length=10, topic_shares={0: 0.6, 1: 0.2, 2: 0.2})):
        runs(pool, asked)
        assert np.bincount(topic[asked]).tolist() == [6, 2, 2]


@pytest.mark.parametrize("selection", SELECTIONS)
def test_an_attempt_ends_sooner_than_ask_two_enemies(selection):
    pool = pool_of([0] * 6, [1, 1, 1, 2, 2, 0])
    rules = Rules(selection, 4, form=[0, 1, 3, 5] if selection == "fixed" else ())
    for asked, _, stop in histories(pool, rules, 5):
        assert (sorted(pool.never_with[asked]), stop) == ([0, 1, 2], "exhausted")
    said = "Questions 1 and 2" if selection == "fixed" else "3 at most"
    with pytest.raises(InvalidError, match=said):
        check_rules(pool, rules, np.ones(6, bool))


def test_a_replay_gives_the_errors_that_were_given_live():
    pool, rng = pool_of(np.arange(40) // 6), np.random.default_rng(2)
    taken = run_attempts(Selector(pool, Rules(length=12)), rng.normal(size=10), rng)
    item, marks, _ = np.array(taken.histories).reshape(-1, 3).T
    answers = Responses(np.repeat(np.arange(10), 12), item, marks.astype(np.int8), 10, 40)
    replay = scoring.score_paths(answers, pool.parameters, passage=pool.passage[item])
    assert_allclose(replay.se, np.array(taken.paths)[..., 1].ravel(), atol=1e-5)


def test_the_range_holds_only_because_it_allows_for_passages(monkeypatch):
    name = "informative 10, passages of 6, SD 1.0: held"
    assert passages.ranges(0, 500, [("informative", 10, 6)], [1.0])[name] >= 0.92
    monkeypatch.setattr(scoring, "PASSAGE_SD", 0.0)
    assert passages.ranges(0, 200, [("informative", 10, 6)], [1.0])[name] < 0.85


def test_the_forecast_is_of_examinees_with_a_passage_effect():
    pool, rules, rng = pool_of(np.arange(48) // 6 + 1), Rules(length=10), np.random.default_rng(3)
    told = forecast(pool, rules, available=np.ones(48, bool), rested=np.zeros(48, bool))
    theta = rng.normal(size=400)
    error = run_attempts(Selector(pool, rules), theta, rng).theta - theta
    assert told.rmse == pytest.approx(error.std(), rel=0.12)
