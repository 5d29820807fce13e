from itertools import pairwise, product

import numpy as np
import pytest

from hakari.irt.adaptive.forecast import run_attempts
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.rules import SELECTIONS, Rules, check_rules
from hakari.irt.adaptive.selection import Exposure, Links, Selector
from hakari.irt.models.parameters import Parameters
from hakari.irt.simulate import simulate_bank
from tests.support.adaptive import make_pool, step
from tests.support.scenarios import selection as scenarios
from tests.support.scenarios.real_answers import read_table
from tests.support.scenarios.seeds import over_seeds

ADAPTIVE = [name for name in SELECTIONS if name != "fixed"]


def attempts(pool, rules, n, seed=0):
    rng = np.random.default_rng(seed)
    check_rules(pool, rules, np.ones(pool.n_items, bool))
    return run_attempts(Selector(pool, rules), rng.normal(size=n), rng)


def items_asked(run):
    return np.array(run.histories)[:, :, 0]


def walk(pool, rules, marks, **given):
    """Every step of one attempt whose answers are the given marks."""
    history, steps = [], []
    rng = np.random.default_rng(given.pop("seed", 0))
    for right in [*marks, None]:
        steps.append(step(pool, rules, history, rng=rng, **given))
        if steps[-1].stop:
            return steps
        history.append((steps[-1].item, right, steps[-1].scored))
    raise AssertionError("the attempt did not stop")


@pytest.mark.parametrize("selection", ADAPTIVE)
@pytest.mark.parametrize("span", [(2.5, 6), (-6, -2.5), (-3, 3)], ids=["hard", "easy", "mixed"])
def test_theta_follows_the_answers_on_all_32_paths(span, selection):
    pool = make_pool(np.linspace(*span, 12), a=np.linspace(0.4, 2.5, 12))
    for marks in product([False, True], repeat=5):
        steps = walk(pool, Rules(selection), marks)
        assert len({s.item for s in steps[:-1]}) == 5
        assert steps[-1].stop == "length"
        for right, (before, after) in zip(marks, pairwise(steps), strict=True):
            assert 0 < after.ability.se < 2
            assert (after.ability.theta - before.ability.theta) * (1 if right else -1) >= 0


@pytest.mark.parametrize("b", [np.zeros(5), np.repeat([-1.0, 0, 1], 4)], ids=["five", "tied"])
def test_five_thousand_attempts_repeat_no_item(b):
    asked = items_asked(attempts(make_pool(b), Rules(), 5000))
    assert (np.diff(np.sort(asked), axis=1) > 0).all()


def test_the_first_item_is_a_little_easy_and_favours_the_least_served():
    pool = make_pool([-2, -1, -0.5, 0, 0.1, 1])
    assert {step(pool, Rules(), seed=seed).item for seed in range(50)} == {1, 2, 3}
    exposure = Exposure(20, np.array([0, 10, 0, 10, 0, 0]))
    firsts = [step(pool, Rules(), exposure=exposure, seed=seed).item for seed in range(50)]
    assert firsts.count(2) > 45


def test_a_hard_bank_starts_with_one_of_its_easiest_few():
    pool = make_pool([5, 4, 3, 2, 1, 6])
    assert {step(pool, Rules(), seed=seed).item for seed in range(50)} == {2, 3, 4}


def test_ties_are_broken_evenly():
    served = attempts(make_pool(np.zeros(20)), Rules(), 800).exposure.served
    assert served.min() > 160
    assert served.max() < 240


@pytest.mark.parametrize("k", [1, 4])
def test_top_k_picks_only_among_the_best_k(k):
    pool = Pool.measured(simulate_bank(40, np.random.default_rng(1)))
    history = [(0, True, True)]
    theta = pool.ability([0], [True]).theta
    best = sorted(range(1, 40), key=lambda item: abs(pool.parameters.b[item] - theta))[:k]
    rng = np.random.default_rng(2)
    assert {step(pool, Rules(top_k=k), history, rng=rng).item for _ in range(1000)} == set(best)


@pytest.mark.parametrize("pass_theta", [None, -0.5])
@pytest.mark.parametrize("seed", range(4))
def test_precise_choice_leaves_the_least_variance_by_brute_force(seed, pass_theta):
    rng, theta = np.random.default_rng(seed), np.linspace(-6, 6, 2400)
    a, b, c = rng.uniform(0.5, 2, 30), rng.normal(size=30), rng.uniform(0, 0.3, 30)
    right = c + (1 - c) / (1 + np.exp(-1.7 * a * (theta[:, None] - b)))
    posterior = np.exp(-(theta**2) / 2) * right[:, 0] * (1 - right[:, 1])
    target = theta if pass_theta is None else theta > pass_theta

    def left(item):
        joints = [posterior * right[:, item], posterior * (1 - right[:, item])]
        return sum(joint.sum() * np.cov(target, aweights=joint, ddof=0) for joint in joints)

    rules = Rules("precise", pass_theta=pass_theta, confidence=None)
    chosen = step(Pool.measured(Parameters(a, b, c)), rules, [(0, 1, True), (1, 0, True)]).item
    assert left(chosen) == pytest.approx(min(map(left, range(2, 30))), rel=1e-3)


def test_precise_choice_and_decisions_meet_their_figures():
    errors = over_seeds(scenarios.rules, range(2), attempts=1000, selections=["precise"])
    decisions = over_seeds(scenarios.decisions, range(8), attempts=1000)
    assert errors["precise"].mean() <= 0.425
    assert decisions["questions"].mean() <= 8.5
    assert decisions["wrong"].mean() <= 0.07


def test_a_repeat_is_asked_only_if_it_is_old_and_the_new_items_tell_little():
    def first(new_b, questions_since):
        """Item 0 is new, item 1 is well aimed and was seen, and the rest were seen since."""
        pool = make_pool([new_b, 0, *[6] * questions_since])
        return step(pool, Rules("precise"), avoid=[*range(2, pool.n_items), 1]).item

    assert (first(4, 4), first(4, 10)) == (0, 1)
    assert (first(2, 10), first(2, 60)) == (0, 1)
    assert first(0.8, 500) == 0


def test_links_go_to_items_that_suit_the_examinee_and_spread_over_them():
    pool = make_pool([*[0] * 9, 0, 0.1, -0.1, 5], provisional=True, topic=[0] * 9 + [1] * 4)
    selector = Selector(pool, Rules(topics=[0], link_count=1, pretest_count=1))
    links, exposure = Links(pool.topic == 1, np.full(13, 0.05)), Exposure.empty(13)
    rng = np.random.default_rng(0)
    for _ in range(90):
        history = []
        while not (now := selector.next_step(history, exposure, rng, links=links)).stop:
            exposure.record(now.item, first=not history)
            history.append((now.item, len(history) % 2, now.scored))
        assert sorted(pool.topic[item] for item, _, scored in history if not scored) == [0, 1]
    assert exposure.served[9:] == pytest.approx([30, 30, 30, 0], abs=8)


def test_up_down_is_a_staircase():
    pool = make_pool(np.arange(-12, 13) / 4)
    marks = [True, True, True, False, True]
    asked = pool.parameters.b[[s.item for s in walk(pool, Rules("up-down"), marks)[:-1]]]
    assert np.diff(asked[:4]).tolist() == [0.5, 0.5, 0.5]
    assert asked[4] < asked[3]


def test_a_fixed_form_is_served_in_order_without_its_retired_items():
    pool, rules = make_pool(np.zeros(6)), Rules("fixed", length=3, form=(4, 0, 2))
    assert [s.item for s in walk(pool, rules, [True] * 3)] == [4, 0, 2, None]
    steps = walk(pool, rules, [True] * 3, available=np.arange(6) != 0)
    assert [s.item for s in steps] == [4, 2, None]
    assert steps[-1].stop == "exhausted"


@pytest.mark.parametrize("selection", ADAPTIVE)
def test_seen_weak_and_rested_items_come_only_when_nothing_else_remains(selection):
    pool = make_pool([0, 0, 0, 0, 3, 4], a=[1, 1, 0.2, 1, 1, 1])
    given = {"available": np.arange(6) != 0, "rested": np.arange(6) == 1, "avoid": [3]}
    steps = walk(pool, Rules(selection, length=6), [True] * 6, **given)
    assert [s.item for s in steps[2:]] == [3, 2, 1, None]
    assert steps[-1].stop == "exhausted"


def test_precision_stops_between_the_least_and_the_greatest_length():
    pool = Pool.measured(simulate_bank(96, np.random.default_rng(3)))
    run = attempts(pool, Rules("informative", length=10, min_length=6, target_se=0.38), 200)
    assert (run.length.min(), run.length.max()) == (6, 10)
    assert (run.se[run.length < 10] <= 0.38).all()
    assert all(ability.se > 0.38 for path in run.paths for ability in path[5:-1])


@pytest.mark.parametrize(
    "shares", [{0: 0.6, 1: 0.4}, {0: 0.5, 1: 0.27, 2: 0.23}, {0: 0.33, 1: 0.33, 3: 0.33}, {2: 0.3}]
)
def test_topic_shares_hold_in_each_attempt_and_on_average(shares):
    pool = make_pool(np.linspace(-2, 2, 40), topic=np.arange(40) % 4)
    topics = pool.topic[items_asked(attempts(pool, Rules(topic_shares=shares), 1000))]
    for topic, share in shares.items():
        counts = (topics == topic).sum(axis=1)
        assert np.abs(counts - 5 * share).max() < 1
        assert counts.mean() / 5 == pytest.approx(share, abs=0.012)


@pytest.mark.parametrize("limit", [0.125, 0.2])
def test_no_item_goes_past_the_exposure_limit(limit):
    pool = Pool.measured(simulate_bank(40, np.random.default_rng(4)))
    assert attempts(pool, Rules("informative"), 400).exposure.served.max() > 0.4 * 400
    limited = attempts(pool, Rules("informative", exposure_limit=limit), 400)
    assert limited.exposure.served.max() <= limit * 400 + 1


def test_pretest_items_are_provisional_unscored_and_anywhere():
    pool = make_pool(np.linspace(-2, 2, 30), provisional=np.arange(30) % 3 == 0)
    places = set()
    for seed in range(40):
        steps = walk(pool, Rules(pretest_count=2), [True] * 7, seed=seed)
        assert sum(not s.scored for s in steps[:-1]) == 2
        for place, (served, after) in enumerate(pairwise(steps)):
            assert pool.provisional[served.item] != served.scored
            if not served.scored:
                assert after.ability == served.ability
                places.add(place)
    assert places == set(range(7))


def test_pretesting_ends_when_no_item_is_provisional():
    assert len(walk(make_pool(np.zeros(9)), Rules(pretest_count=2), [True] * 7)) == 6


@pytest.mark.parametrize("selection", ["nearest", "informative", "explore"])
def test_provisional_items_get_their_share_however_far_out(selection):
    b = np.linspace(-3, 3, 60)
    measured = attempts(make_pool(b), Rules(selection), 600).exposure.served
    provisional = attempts(make_pool(b, provisional=True), Rules(selection), 600).exposure.served
    assert measured.min() == 0
    assert provisional.min() >= 0.25 * provisional.mean()


def test_informative_choice_beats_random_choice():
    figures = over_seeds(scenarios.rules, range(2), attempts=1500, selections=["informative"])
    assert figures["informative to random"].mean() <= 0.77


def test_five_precise_questions_do_as_well_as_nine_random_ones_on_real_answers(reference_dir):
    marks, rng = read_table(reference_dir, "credential"), np.random.default_rng(0)
    designs = [Rules("precise"), Rules("random", 9)]
    precise, random = np.mean([scenarios.replay_split(marks, rng, designs) for _ in range(2)], 0)
    assert precise >= random


@pytest.mark.parametrize("name", ["sat12", "fraction", "credential"])
def test_the_default_rule_predicts_real_scores_as_well_as_random_items(reference_dir, name):
    marks, rng = read_table(reference_dir, name)[:600], np.random.default_rng(0)
    designs = [Rules(), Rules("random")]
    nearest, random = np.transpose([scenarios.replay_split(marks, rng, designs) for _ in range(8)])
    # Eight splits leave this much noise.
    assert nearest.mean() >= random.mean() - 2 * np.std(nearest - random) / np.sqrt(8)
