import csv
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from hakari.cli import terminal
from hakari.irt.estimation import fills
from hakari.irt.experiments.holdout import split
from tests.support.command_line import as_csv, simulated_form


@pytest.fixture(autouse=True)
def answers(tmp_path):
    """answers.csv: 60 examinees and 6 items, with a fifth of the cells empty."""
    responses, _ = split(simulated_form(60, 6), 0.2, np.random.default_rng(0))
    (tmp_path / "answers.csv").write_bytes(as_csv(responses))
    return responses


def read_csv(name):
    return list(csv.DictReader(Path(name).read_text(encoding="utf-8-sig").splitlines()))


def test_a_file_of_chosen_options_gets_the_likely_key_named(hakari, reference_dir):
    header, *rows = (reference_dir / "data/sat12_raw.csv").read_text().splitlines()
    key = ",".join(row["key"] for row in read_csv(reference_dir / "data/sat12_key.csv"))
    people = (f"p{number},{row}" for number, row in enumerate(rows))
    Path("raw.csv").write_text("\n".join([f"id,{header}", f"key,{key}", *people]))
    items = hakari("calibrate", "raw.csv", "--json").json["items"]
    named = [(one["code"], one["flag"], one["suggested_answer"]) for one in items]
    assert [one for one in named if one[2]] == [("Item.32", "wrong_key", "3")]
    shown = hakari("calibrate", "raw.csv", "--report", "r.html").out
    assert "Item.32: The key may be wrong: option 3 " in shown
    assert "option 3 behaves" in Path("r.html").read_text()


@pytest.mark.parametrize("method", ["", "--fill point", "--model 3pl", "--prior none"])
def test_a_file_of_typed_answers_does_too(hakari, method):
    marks = simulated_form(100, 12).marks.reshape(100, 12)
    rows = [["id", *(f"q{n}" for n in range(12))], ["key", "Lyon", *["Paris"] * 11]]
    for number, own in enumerate(marks):
        cells = [("Paris", "paris")[number % 2] if right else f"x{number}" for right in own]
        rows.append([f"p{number}", *cells])
    Path("typed.csv").write_text("\n".join(map(",".join, rows)))
    items = hakari("calibrate", "typed.csv", "--json", *method.split()).json["items"]
    assert [(one["suggested_answer"] or "").title() for one in items] == ["Paris", *[""] * 11]


def test_json_without_a_prior_matches_r(hakari, reference_dir):
    found = hakari("calibrate", reference_dir / "data/lsat7.csv", "--prior", "none", "--json").json
    (row,) = (row for row in read_csv(reference_dir / "data/ref/loglik.csv") if "lsat7" in str(row))
    assert found["converged"] is True
    assert found["log_likelihood"] == pytest.approx(float(row["loglik"]), abs=0.05)
    in_r = read_csv(reference_dir / "data/ref/lsat7_mirt.csv")
    for item, known in zip(found["items"], in_r, strict=True):
        for name in ("a", "b", "se_a", "se_b"):
            assert item[name] == pytest.approx(float(known[name]), abs=0.01)


@pytest.mark.parametrize("fill", ["posterior", "point"])
def test_every_output_tells_the_same_story(hakari, answers, fill):
    outputs = "--out i.csv --persons p.csv --matrix m.csv --trace t.csv --report r.html --json"
    found = hakari("calibrate", "answers.csv", "--fill", fill, *outputs.split()).json
    a, b = (np.array([item[name] for item in found["items"]]) for name in "ab")
    theta = np.array([person["theta"] for person in found["persons"]])
    assert [float(row["b"]) for row in read_csv("i.csv")] == b.tolist()
    assert [float(row["theta"]) for row in read_csv("p.csv")] == theta.tolist()
    assert [person["answers"] for person in found["persons"]] == list(np.bincount(answers.person))
    expected = 1 / (1 + np.exp(-1.7 * a * (theta[:, None] - b)))
    errors = expected[answers.person, answers.item] - answers.marks
    assert found["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert float(read_csv("t.csv")[-1]["rmse"]) == pytest.approx(found["rmse"], abs=1e-4)
    expected[answers.person, answers.item] = answers.marks
    matrix = np.loadtxt("m.csv", delimiter=",", skiprows=1, usecols=range(1, 7))
    np.testing.assert_allclose(matrix, expected)
    assert f"{found['reliability']:.2f}" in Path("r.html").read_text(encoding="utf-8")


def test_a_workbook_holds_items_and_persons_with_names_as_text(hakari):
    Path("odd.csv").write_text("id,=1+1,q2,q3\n@me,1,0,1\n007,0,1,1\nx,0,0,0\n")
    assert hakari("calibrate", "odd.csv", "--out", "out.xlsx").status == 0
    book = CalamineWorkbook.from_path("out.xlsx")
    items, persons = (
        book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in ("items", "persons")
    )
    assert [row[0] for row in items] == ["code", "=1+1", "q2", "q3"]
    assert [row[0] for row in persons] == ["id", "@me", "007", "x"]


def test_the_table_has_a_line_for_each_item(hakari):
    item = hakari("calibrate", "answers.csv", "--model", "3pl", "--json").json["items"][2]
    line = hakari("calibrate", "answers.csv", "--model", "3pl").out.splitlines()[4].split()
    assert line[0] == "q2"
    assert line[3:9:2] == [f"{item[name]:.2f}" for name in "abc"]


def test_mcmc_adds_intervals_and_diagnostics(hakari):
    for item in hakari("calibrate", "answers.csv", "--estimator", "mcmc", "--json").json["items"]:
        assert item["b_low"] < item["b"] < item["b_high"]
        assert item["r_hat_b"] < 1.1 < item["ess_b"]


@pytest.mark.parametrize("prior", ["default", "none"])
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("q1\n1\n0\n1\n", "fewer than 3 questions"),
        ("q1,q2,q3\n1,1,0\n1,1,0\n", "all right or all wrong"),
        ("id,q1,q2,q3,q4\na,1,0,1,\nb,,,,\nc,0,1,1,\n", "Questions with no answer.*q4"),
        ("id,q1,q2,q3,q4\na,1,0,,\nb,0,1,,\nc,,,1,0\nd,,,0,1\n", "2 unlinked booklets.*q1, q3"),
    ],
)
def test_thin_files_get_finite_values_and_an_explanation(hakari, text, said, prior):
    Path("thin.csv").write_text(text)
    run = hakari("calibrate", "thin.csv", "--prior", prior, "--json", "--report", "r.html")
    assert np.isfinite([(item["a"], item["b"]) for item in run.json["items"]]).all()
    assert re.search(said, run.err)
    assert not re.search(r"\b(nan|inf)\b", Path("r.html").read_text(encoding="utf-8"))


def test_a_fit_that_did_not_converge_says_so_everywhere(hakari, monkeypatch):
    monkeypatch.setattr(fills, "MOST_ROUNDS", 2)
    command = ["calibrate", "answers.csv", "--fill", "point"]
    run = hakari(*command, "--report", "r.html")
    assert "NOT CONVERGED" in run.out
    assert "did not converge" in run.err
    assert "did not converge" in Path("r.html").read_text(encoding="utf-8")
    assert hakari(*command, "--json").json["converged"] is False


def test_a_bad_cell_is_named_and_nothing_is_written(hakari):
    Path("bad.csv").write_text("q1,q2,q3\n1,0,1\n0,maybe,1\n1,1,0\n")
    Path("old.csv").write_text("kept")
    run = hakari("calibrate", "bad.csv", "--out", "old.csv", "--report", "r.html")
    assert (run.status, run.out) == (1, "")
    assert re.search("3.*q2.*maybe", run.err)
    assert Path("old.csv").read_text() == "kept"
    assert not Path("r.html").exists()


def test_reader_options_reach_the_reader(hakari):
    found = hakari("calibrate", "answers.csv", "--ignore", "q0", "--no-answer", "wrong", "--json")
    assert [(item["code"], item["answers"]) for item in found.json["items"]][:1] == [("q1", 60)]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("calibrate nowhere.csv", "No such file"),
        ("calibrate .", "Is a directory"),
        ("calibrate answers.csv --out no/where.csv", "Cannot write"),
        ("calibrate answers.csv --out ./answers.csv", "already read"),
        ("calibrate answers.csv --out x.csv --trace x.csv", "already read or written"),
        ("calibrate answers.csv --out x.pdf", ".csv or .xlsx"),
        ("calibrate answers.csv --model 4pl", "4pl"),
        ("calibrate answers.csv --seed -1", "--seed"),
        ("evaluate answers.csv --test-share nan", "not a share"),
        ("evaluate answers.csv --test-share 1", "not a share"),
        ("evaluate answers.csv --splits 0", "--splits"),
        ("evaluate answers.csv --methods md,svd", 'no method "svd"'),
        ("equate answers.csv nowhere.csv", "nowhere.csv"),
        ("simulate recovery --keep 0", "not a share"),
        ("simulate recovery --persons 1000000 --items 1000", "past the limit"),
    ],
)
def test_bad_arguments_get_a_message(hakari, arguments, said):
    run = hakari(*arguments.split())
    assert run.status != 0
    assert said in run.err


def test_long_work_shows_progress_on_stderr(hakari, monkeypatch):
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 0)
    run = hakari("calibrate", "answers.csv", "--json")
    assert run.json["converged"]
    assert re.search(r"Calibrating: \d+%", run.err)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "numpy pydantic sqlalchemy"),
        (["calibrate", "answers.csv"], "hakari.config sqlalchemy jinja2 rich scipy.optimize"),
    ],
)
def test_commands_import_only_what_they_need(tmp_path, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "hakari.cli", *arguments]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported & set(unwanted.split()) == set()


def test_a_layout_is_taken_and_given_back(hakari, tmp_path):
    (tmp_path / "rows.csv").write_text(",pa,pb,pc\nQ1,1,1,0\nQ2,1,0,0\n")
    found = hakari("calibrate", "rows.csv", "--layout", "turned=yes", "--json").json
    assert [person["id"] for person in found["persons"]] == ["pa", "pb", "pc"]
    assert found["layout"] == "header=1,turned=yes,A=id,B-C=marks"


def test_a_code_for_no_answer_gets_advice_that_works(hakari):
    Path("coded.csv").write_text("i1,i2,i3\n1,9,0\n0,1,9\n9,1,1\n1,0,0\n")
    assert "--missing 9" in hakari("calibrate", "coded.csv").err
    assert hakari("calibrate", "coded.csv", "--missing", "9").status == 0
