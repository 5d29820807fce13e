import numpy as np
import pytest

from hakari.irt.diagnostics import rmse
from hakari.irt.experiments import decomposition
from hakari.irt.experiments.decomposition import Settings, choose_settings, decompose
from hakari.irt.experiments.holdout import split
from tests.support.scenarios.paper_data import UNTUNED, data_a, data_b1


@pytest.mark.parametrize("dense_share", [0, 2], ids=["dense", "sparse"])
@pytest.mark.parametrize("centred", [False, True])
def test_a_full_table_gives_the_shrunken_svd(monkeypatch, dense_share, centred):
    monkeypatch.setattr(decomposition, "DENSE_SHARE", dense_share)
    monkeypatch.setattr(decomposition, "TOLERANCE", 1e-11)
    rng = np.random.default_rng(0)
    responses = data_a(rng)
    centre = responses.marks.mean() * centred
    # With every cell seen, the optimum takes the penalty off each leading singular value.
    left, values, right = np.linalg.svd(responses.marks.reshape(87, 40) - centre)
    expected = centre + left[:, :2] * (values[:2] - 3.0) @ right[:2]
    found = decompose(responses, Settings(2, 3.0, centred), rng).predict(responses)
    np.testing.assert_allclose(found, expected.ravel(), atol=2e-3)


def test_sparse_and_dense_descents_agree_on_a_table_with_gaps(monkeypatch):
    train, test = split(data_a(np.random.default_rng(0)), 0.6, np.random.default_rng(0))
    found = []
    for dense_share in (0, 2):
        monkeypatch.setattr(decomposition, "DENSE_SHARE", dense_share)
        found.append(decompose(train, Settings(3, 1, True), np.random.default_rng(1)).predict(test))
    np.testing.assert_allclose(*found, atol=1e-8)


@pytest.mark.parametrize("make", [data_a, data_b1])
def test_chosen_settings_beat_an_overfitted_decomposition(make):
    rng = np.random.default_rng(0)
    train, test = split(make(rng), 0.2, rng)
    tuned, untuned = (
        rmse(decompose(train, settings, rng).predict(test).clip(0, 1), test.marks)
        for settings in (choose_settings(train, rng), UNTUNED)
    )
    assert tuned < untuned - 0.03
