import numpy as np
import pytest

from hakari.irt.data import Responses
from hakari.irt.experiments.evaluate import Spread, evaluate
from hakari.irt.experiments.holdout import split
from tests.support.scenarios.paper_data import data_a, data_b2


def cells(responses):
    return set(zip(responses.person, responses.item, responses.marks, strict=True))


@pytest.mark.parametrize("share", [0.1, 0.8, 0.999])
@pytest.mark.parametrize("seed", range(4))
def test_a_split_leaves_every_row_and_column_an_answer(seed, share):
    rng = np.random.default_rng(seed)
    responses = data_b2(rng)
    train, test = split(responses, share, rng)
    assert cells(train) | cells(test) == cells(responses)
    assert not cells(train) & cells(test)
    assert (set(train.person), set(train.item)) == (set(responses.person), set(responses.item))
    if share < 0.9:
        assert len(test.item) == round(share * len(responses.item))


def test_spread_uses_the_sample_sd():
    assert Spread.of([1, 2, 3]) == Spread(2, 1)
    assert Spread.of([4]) == Spread(4, 0)


def test_methods_rank_as_they_should_on_irt_data():
    found = evaluate(data_a(np.random.default_rng(0)), test_share=0.2, splits=4, seed=0).methods
    test = {name: accuracy.test_rmse.mean for name, accuracy in found.items()}
    assert test["em-posterior"] < test["md"] <= test["md-unclipped"] < test["item-mean"]
    assert test["em-point"] == pytest.approx(test["em-posterior"], abs=0.005)
    # A uniform guess misses a 0 or a 1 by √(1/3), and is on the wrong side half the time.
    assert test["random"] == pytest.approx(3**-0.5, abs=0.02)
    assert found["random"].misclassification.mean == pytest.approx(0.5, abs=0.03)


def test_no_method_can_predict_coin_tosses():
    """It could, if a hidden answer leaked into a fit."""
    rng = np.random.default_rng(0)
    person, item = np.indices((60, 20)).reshape(2, -1)
    tosses = Responses(person, item, rng.integers(2, size=1200), 60, 20)
    for accuracy in evaluate(tosses, test_share=0.3, splits=3, seed=0).methods.values():
        assert accuracy.test_rmse.mean > 0.495


def test_a_methods_result_depends_on_the_seed_and_not_on_its_company():
    responses = data_a(np.random.default_rng(0))

    def md(seed, methods):
        return evaluate(responses, test_share=0.2, splits=2, seed=seed, methods=methods).methods[
            "md"
        ]

    assert md(1, ["md"]) == md(1, ["random", "em-posterior", "md"]) != md(2, ["md"])
