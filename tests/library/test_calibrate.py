"""hakari.calibrate on paths, frames and arrays."""

import io
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import hakari
from hakari.irt.simulate import simulate_bank, simulate_form, with_marks
from tests.support.command_line import simulated_form

pytestmark = pytest.mark.filterwarnings("ignore::hakari.InputWarning")
CODES = [f"q{number}" for number in range(8)]


def as_array(responses):
    array = np.full((responses.n_persons, responses.n_items), np.nan)
    array[responses.person, responses.item] = responses.marks
    return array


@pytest.fixture(scope="module")
def array():
    array = as_array(simulated_form(200, 8))
    array[np.random.default_rng(0).random(array.shape) < 0.1] = np.nan
    return array


def wide(array):
    return pd.DataFrame(array, columns=CODES)


def with_ids(array):
    return wide(array).rename(index="p{}".format).rename_axis("id").reset_index()


FORMS = {
    "array": lambda array: array,
    "by columns": np.asfortranarray,
    "lists with None": lambda array: np.where(array == array, array, None).tolist(),
    "masked": lambda array: np.ma.masked_equal(np.nan_to_num(array, nan=7).astype(int), 7),
    "mapping": lambda array: dict(zip(CODES, array.T.tolist(), strict=True)),
    "pandas": wide,
    "numbered columns": pd.DataFrame,
    "nullable": lambda array: wide(array).astype("Int64"),
    "booleans": lambda array: wide(array).astype("boolean"),
    "ids": with_ids,
    "a total": lambda array: with_ids(array).assign(total=np.nansum(array, axis=1)),
    "long": lambda array: with_ids(array).melt("id", var_name="item", value_name="correct"),
    "polars": lambda array: pl.DataFrame(array, CODES, nan_to_null=True).cast(pl.Int8),
    "polars with ids": lambda array: pl.read_csv(io.StringIO(with_ids(array).to_csv(index=False))),
}


@pytest.mark.parametrize("form", FORMS)
def test_answers_in_memory_give_what_their_file_does(array, form, tmp_path):
    with_ids(array).to_csv(path := tmp_path / "a.csv", index=False)
    expected, found = hakari.calibrate(path), hakari.calibrate(FORMS[form](array))
    assert_allclose(found.items["b"], expected.items["b"], atol=1e-4)
    assert_allclose(found.persons["theta"], expected.persons["theta"], atol=1e-4)
    assert found.log_likelihood == pytest.approx(expected.log_likelihood)


@pytest.mark.parametrize("missing", [np.nan, -1])
def test_results_line_up_with_rows_and_columns_that_have_no_answer(array, missing):
    gappy = np.insert(np.insert(array, 3, np.nan, axis=0), 1, np.nan, axis=1)
    options = {"missing": -1} if missing == -1 else {}
    with pytest.warns(hakari.InputWarning, match="item2"):
        found = hakari.calibrate(np.nan_to_num(gappy, nan=missing), **options)
    expected = hakari.calibrate(array)
    assert_allclose(found.items["a"], np.insert(expected.items["a"], 1, np.nan), atol=1e-4)
    assert_allclose(found.persons["se"], np.insert(expected.persons["se"], 3, np.nan), atol=1e-4)
    assert (found.persons["id"][3], found.persons["answers"][3]) == ("4", 0)
    assert_allclose(hakari.score(gappy, found)["theta"], found.persons["theta"])


def test_an_index_names_the_people(array):
    frame = with_ids(array).set_index("id")
    for source in (frame, frame.astype("boolean")):
        assert hakari.calibrate(source).persons["id"] == list(frame.index)


def test_a_column_is_worked_out_when_first_read(array):
    fit = hakari.calibrate(array)
    assert len(fit.items["a"]) == 8 and "se_a" in fit.items and "errors" not in vars(fit)
    assert fit.items["se_a"] is fit.items["se_a"] and "errors" in vars(fit)
    with pytest.raises(KeyError, match="code, answers, a, b"):
        fit.items["slope"]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, dict])
def test_tables_become_frames(make):
    fit = hakari.calibrate(marks(300, [1, 2, 3, 1, 2]), "gpcm")
    assert list(make(fit.items)["se_b"]) == list(fit.items["se_b"])
    assert len(make(fit.persons)["theta"]) == 300
    assert_allclose(
        hakari.score(marks(300, [1, 2, 3, 1, 2]), make(fit.items))["theta"], fit.persons["theta"]
    )


def test_a_result_shows_in_a_notebook_and_can_be_kept(array, tmp_path):
    fit = hakari.calibrate(wide(array).rename(columns={"q0": "<b>"}))
    fit.report(tmp_path / "report.html")
    for page in (fit._repr_html_(), (tmp_path / "report.html").read_text()):
        assert "&lt;b&gt;" in page
    assert "Rows: 200" in repr(fit.persons)
    assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)


@pytest.mark.parametrize("table", ["items", "persons", "pairs"])
def test_a_result_can_be_kept_with_columns_still_unread(array, table):
    fit = hakari.calibrate(array)
    getattr(fit, table)
    kept = pickle.loads(pickle.dumps(fit))
    assert list(getattr(kept, table).records()) == list(getattr(fit, table).records())


def test_a_path_may_start_at_the_home_folder(array, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    wide(array).to_csv(tmp_path / "answers.csv", index=False)
    hakari.calibrate("~/answers.csv").report("~/report.html")
    assert "answers.csv" in (tmp_path / "report.html").read_text()


def test_groups_come_from_a_column_or_a_list(array):
    groups = ["x", "y", None, "y"] * 50
    frame = with_ids(array).assign(q99=pd.Series(groups).map({"x": 0, "y": 1}))
    long = frame.melt(["id", "q99"], var_name="item", value_name="correct")
    for source in (frame, long):
        file = hakari.calibrate(source, group="Q99").file
        assert (file.items, file.groups) == (CODES, ["0", "1", "", "1"] * 50)
    assert hakari.calibrate(array, group=groups).file.groups[:3] == ["x", "y", ""]


@pytest.mark.parametrize(
    ("spoil", "options", "why"),
    [
        (lambda x: wide(x).astype(object).replace({"q3": {0: "oops"}}), {}, '"q3".*"oops"'),
        (lambda x: wide(x).assign(q3="text"), {}, '"q3"'),
        (lambda x: wide(x).assign(q3=0.5), {}, '"q3"'),
        (lambda x: wide(x).rename(columns={"q3": "q2"}), {}, '"q2" heads another'),
        (lambda x: np.where(np.arange(8) == 2, 2, x), {}, '"item3".*gpcm'),
        (lambda x: np.where(np.arange(8) == 2, np.inf, x), {}, '"item3"'),
        (lambda x: np.where(np.arange(8) == 2, 256, x), {}, '"item3"'),
        (lambda x: np.nan_to_num(x, nan=9), {"model": "gpcm"}, "If 9 means no answer"),
        (lambda x: np.nan_to_num(x, nan=-1), {}, "If -1 means no answer"),
        (lambda x: x * np.nan, {}, "no answers"),
        (lambda x: x[0], {}, "2-D array"),
        (lambda x: [[1, 0], [1]], {}, "2-D array"),
        (lambda x: pd.DataFrame(), {}, "at least one row"),
        (lambda x: "absent.csv", {}, "Cannot read"),
        (lambda x: x, {"model": "4pl"}, "1pl, 2pl"),
        (lambda x: x, {"prior": "flat"}, "default, none"),
        (wide, {"group": "sex"}, 'no column "sex"'),
        (wide, {"group": ["x"]}, "1 groups for 200"),
    ],
)
def test_bad_input_is_a_value_error_that_names_the_cause(array, spoil, options, why):
    with pytest.raises(ValueError, match=why):
        hakari.calibrate(spoil(array), **options)


def marks(n_persons, max_marks, seed=0):
    rng = np.random.default_rng(seed)
    bank = with_marks(simulate_bank(len(max_marks), rng), np.array(max_marks), rng)
    return as_array(simulate_form(bank, rng.normal(size=n_persons), rng))


def as_options(right, keys, seed=0):
    """Options 1 to 4, with the wrong answers spread over the others."""
    other = np.random.default_rng(seed).integers(1, 4, right.shape)
    return np.where(right == 1, keys, (keys - 1 + other) % 4 + 1)


@pytest.mark.parametrize("model", ["gpcm", "graded"])
@pytest.mark.parametrize(("n_persons", "first"), [(40, 1), (500, 1), (500, 0)])
def test_a_table_of_chosen_options_is_refused(model, n_persons, first):
    chosen = as_options(marks(n_persons, [1] * 20), np.arange(20) % 4 + 1)
    with pytest.raises(hakari.InputError, match="chosen options"):
        hakari.calibrate(chosen - 1 + first, model)


@pytest.mark.parametrize("key", [1, 2, 3, 4])
def test_one_column_of_options_among_marks_is_named(key):
    table = marks(500, [1] * 10 + [2, 3])
    table[:, 4] = as_options(table[:, 4], key)
    with pytest.raises(hakari.InputError, match="numbers in item5 look"):
        hakari.calibrate(table, "gpcm")


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("n_persons", [25, 400])
def test_marks_and_reversed_ratings_are_not_taken_for_options(seed, n_persons):
    table = marks(n_persons, [4] * 10, seed)
    table[:, :seed] = 4 - table[:, :seed]
    assert np.isfinite(hakari.calibrate(table + seed % 2, "graded").items["b"]).all()


@pytest.mark.parametrize("model", ["gpcm", "graded"])
@pytest.mark.parametrize("prior", ["default", "none"])
def test_a_score_that_nobody_got_and_an_item_of_one_score_are_finite(model, prior):
    table = marks(200, [3] * 6)
    table[table[:, 0] == 1, 0], table[:, 1], table[:, 2] = 0, 2, 0
    fit = hakari.calibrate(table, model, prior)
    assert np.isfinite([*fit.items["a"], *fit.items["b"], *fit.persons["theta"]]).all()
    assert any("item1, item2" in warning for warning in fit.warnings)


@pytest.mark.parametrize("key", [1, 2])
def test_a_column_of_options_is_told_in_a_small_class(key):
    table = marks(20, [1] * 12)
    table[:, 4] = as_options(table[:, 4], key)
    with pytest.raises(hakari.InputError, match="numbers in item5 look"):
        hakari.calibrate(table, "gpcm")


@pytest.mark.parametrize("model", ["2pl", "gpcm"])
def test_a_frame_may_have_a_key_row(model):
    right, keys = marks(60, [1] * 8), np.arange(8) % 4 + 1
    ids = ["key", *(f"p{number}" for number in range(60))]
    frame = pd.DataFrame(np.vstack([keys, as_options(right, keys)]), ids, CODES)
    for given in (frame, frame.reset_index(names="id")):
        assert hakari.calibrate(given, model).persons["correct"].tolist() == right.sum(1).tolist()


def test_a_lazy_frame_is_read(array):
    lazy = pl.DataFrame(array, CODES).lazy()
    assert_allclose(hakari.calibrate(lazy).items["b"], hakari.calibrate(array).items["b"])


def test_a_series_of_groups_goes_by_its_index(array):
    frame = pd.DataFrame(array, columns=CODES)
    groups = pd.Series(np.random.default_rng(0).choice(["f", "m"], len(frame)))
    expected = hakari.calibrate(frame, group=groups.tolist()).bias["delta"]
    assert_allclose(hakari.calibrate(frame, group=groups.sort_values()).bias["delta"], expected)
    assert_allclose(hakari.calibrate(frame[::-1], group=groups).bias["delta"], expected, atol=1e-6)


@pytest.mark.parametrize("several", [False, True])
def test_options_beside_the_marks_are_counted_and_show_a_wrong_key(several):
    table = marks(400, [1] * 11 + [1 + several])
    chosen = np.array(list(" ABCD"))[as_options(table, 2)]
    table[:, 0] = chosen[:, 0] == "C"
    chosen[::2, 1] = "B"  # right for some and wrong for others
    person, item = np.indices(table.shape).reshape(2, -1)
    long = {"person": person, "item": item, "correct": table.ravel(), "option": chosen.ravel()}
    fit = hakari.calibrate(long, "gpcm" if several else "2pl")
    options = pd.DataFrame(fit.options).set_index(["code", "option"])
    assert options.loc["2", "count"].to_dict() == pd.Series(chosen[:, 2]).value_counts().to_dict()
    assert options.loc["2", "is_key"].tolist() == [False, True, False, False]
    assert "1" not in fit.options["code"]
    assert fit.items["suggested_answer"] == ["B", *[None] * 11]
    assert "option B" in fit.report()
