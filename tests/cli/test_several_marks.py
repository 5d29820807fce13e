import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hakari.irt.simulate import simulate_bank, simulate_form, with_marks
from tests.support.naive_irt import to_table

both_models = pytest.mark.parametrize("model", ["gpcm", "graded"])


def marks_of(model, mean=0.0, sd=1.0, n_persons=400):
    """Twelve items, of 1, 2 and 3 marks in turn."""
    rng = np.random.default_rng(4)
    bank = simulate_bank(12, rng)
    bank = replace(bank, a=bank.a + 0.4, b=bank.b / 2, graded=model == "graded")
    truth = with_marks(bank, np.arange(12) % 3 + 1, rng)
    return to_table(simulate_form(truth, rng.normal(mean, sd, n_persons), rng)).astype(int)


def save(name, table):
    header = ",".join(f"q{item}" for item in range(table.shape[1]))
    np.savetxt(name, table, "%d", ",", header=header, comments="")


@both_models
def test_steps_are_in_every_output(hakari, model):
    save("marks.csv", table := marks_of(model))
    outputs = ["--out", "items.csv", "--report", "r.html", "--matrix", "m.csv"]
    found = hakari("calibrate", "marks.csv", "--model", model, "--json", *outputs).json
    one, two, three = found["items"][:3]
    assert (one["steps"], len(two["steps"]), len(three["se_steps"])) == (None, 2, 3)
    assert three["b"] == pytest.approx(np.mean(three["steps"]))
    assert three["share_right"] == pytest.approx(table[:, 2].mean() / 3)
    assert not any(item["flag"] for item in found["items"])
    person = found["persons"][0]
    assert (person["marks"], person["max_marks"]) == (table[0].sum(), 24)
    assert person["correct"] == (table[0] == table.max(axis=0)).sum()

    row = list(csv.DictReader(Path("items.csv").read_text("utf-8-sig").splitlines()))[1]
    assert (row["model"], float(row["step2"]), row["step3"]) == (model, two["steps"][1], "")
    assert "<dt>Steps</dt>" in Path("r.html").read_text()
    assert f"{two['steps'][1]:.2f}" in hakari("calibrate", "marks.csv", "--model", model).out


def test_ratings_from_one_give_the_fit_of_marks_from_zero(hakari):
    save("marks.csv", table := marks_of("graded"))
    save("ratings.csv", table + 1)
    marks, ratings = (
        hakari("calibrate", name, "--model", "graded", "--json").json["items"]
        for name in ("marks.csv", "ratings.csv")
    )
    assert marks == ratings


@both_models
@pytest.mark.parametrize("prior", ["default", "none"])
def test_a_missing_score_and_a_single_score_are_named(hakari, model, prior):
    table = marks_of(model)
    table[table[:, 2] == 1, 2], table[:, 5], table[:, 8] = 0, 2, 0
    save("marks.csv", table)
    found = hakari("calibrate", "marks.csv", "--model", model, "--prior", prior, "--json").json
    assert found["converged"]
    assert any("nobody got" in warning and "q2, q5." in warning for warning in found["warnings"])
    assert [found["items"][at]["flag"] for at in (5, 8)] == ["all_right", "all_wrong"]
    values = [[item["a"], item["b"], *(item["steps"] or [])] for item in found["items"]]
    assert np.isfinite(np.concatenate(values)).all()


@pytest.mark.parametrize("model", ["gpcm", "graded"])
def test_chosen_options_are_refused_unless_the_marks_are_trusted(hakari, reference_dir, model):
    line = ["calibrate", reference_dir / "data/sat12_raw.csv", "--model", model, "--missing", "8"]
    refused = hakari(*line)
    assert refused.status and "Item.1, Item.2" in refused.err and "chosen options" in refused.err
    assert hakari(*line, "--trust-marks", "--json").json["converged"]


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ([], "--model gpcm or graded"),
        (["--model", "gpcm", "--estimator", "mcmc"], "several marks"),
        (["--model", "graded", "--fill", "point"], "several marks"),
    ],
)
def test_what_needs_right_or_wrong_answers_is_refused(hakari, options, why):
    save("marks.csv", marks_of("gpcm", n_persons=30))
    result = hakari("calibrate", "marks.csv", *options)
    assert result.status != 0
    assert why in " ".join(result.err.split())


@pytest.mark.parametrize(
    ("model", "method"),
    [
        ("gpcm", "mean-sigma"),
        ("graded", "mean-mean"),
        ("graded", "haebara"),
        ("gpcm", "stocking-lord"),
    ],
)
def test_a_written_table_is_the_base_for_an_abler_group(hakari, model, method):
    save("base.csv", marks_of(model, n_persons=2000))
    save("new.csv", marks_of(model, 0.5, 1.2, 2000))
    base = hakari("calibrate", "base.csv", "--model", model, "--out", "base.xlsx", "--json").json
    options = ["--model", model, "--method", method, "--report", "r.html", "--json"]
    found = hakari("equate", "base.xlsx", "new.csv", *options).json
    assert_allclose([found["links"][0]["A"], found["links"][0]["B"]], [1.2, 0.5], atol=0.08)
    assert_allclose(found["items"][2]["steps"], base["items"][2]["steps"])
    assert found["items"][2]["model"] == model


def table(name, *rows, header="code,a,b,model,step1,step2,step3"):
    common = ["x,1,-1,2pl,,,", "y,1,0,2pl,,,", "z,1,1,2pl,,,"]
    Path(name).write_text("\n".join([header, *common, *rows]))


def test_an_item_with_other_marks_stays_out_of_the_link(hakari):
    table("base.csv", "w,1,0,gpcm,-1,0,1")
    table("new.csv", "w,1,-2,gpcm,-3,-1,", "v,1,0,gpcm,1,-1,")
    found = hakari("equate", "base.csv", "new.csv", "--json").json
    (link,) = found["links"]
    assert (link["common"], link["A"], link["B"]) == (3, 1, 0)
    assert '"w" is 2 here and 3' in link["warnings"][-1]
    assert [item["steps"] for item in found["items"][3:]] == [[-1, 0, 1], [1, -1]]


@pytest.mark.parametrize(
    ("row", "why"),
    [
        ("w,1,0,graded,-1,1,", "different models"),
        ("w,1,0,graded,1,-1,", "must rise"),
        ("w,1,0,gpcm,1,,2", "Type a number"),
    ],
)
def test_steps_that_cannot_be_used_are_refused(hakari, row, why):
    table("base.csv", "w,1,0,gpcm,-1,1,")
    table("new.csv", row)
    result = hakari("equate", "base.csv", "new.csv")
    assert result.status != 0
    assert why in " ".join(result.err.split())


def test_the_steps_of_r_are_read_once_the_model_is_given(hakari):
    Path("r.csv").write_text(",a,b1,b2\nx,1.7,-1,NA\ny,3.4,0,2\nz,1.7,1,NA\nw,1.7,2,NA")
    options = ["equate", "r.csv", "r.csv", "--scale-constant", "1", "--json"]
    assert "several steps" in hakari(*options).err
    item = hakari(*options, "--model", "graded").json["items"][1]
    assert item == {"code": "y", "a": 2, "b": 1, "model": "graded", "steps": [0, 2]}


def test_a_table_of_steps_can_be_forecast(hakari):
    def error(steps):
        rows = [f"q{at},0.7,{b},{steps(b)}" for at, b in enumerate(np.linspace(-2, 2, 30))]
        Path("bank.csv").write_text("\n".join(["code,a,b,model,step1,step2,step3", *rows]))
        return hakari("simulate", "attempts", "bank.csv", "--answers", "1000", "--json").json[
            "rmse"
        ]

    assert error(lambda b: f"gpcm,{b - 0.5},{b},{b + 0.5}") < 0.7 * error(lambda b: "2pl,,,")


def test_a_preview_names_the_columns_of_steps(hakari):
    table("bank.csv", "w,1,0,gpcm,-1,0,1")
    found = hakari("items", "check", "bank.csv", "--json").json
    assert found["layout"].endswith("E-G=step")
    fewer = hakari(
        "items", "check", "bank.csv", "--layout", "G=ignore", "--scale-constant", "1.7", "--json"
    )
    assert fewer.json["parameters"][3]["steps"] == [-1, 0]
