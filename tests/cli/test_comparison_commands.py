from pathlib import Path

import numpy as np
import pytest

from hakari.irt.simulate import simulate_bank, simulate_form
from tests.support.command_line import as_csv, simulated_form


def write_table(name, codes, a, b):
    rows = [f"{code},{x},{y}" for code, x, y in zip(codes, a, b, strict=True)]
    Path(name).write_text("\n".join(["code,a,b", *rows]))


def test_evaluate_gives_every_method_its_three_figures(hakari):
    Path("answers.csv").write_bytes(as_csv(simulated_form(40, 10)))
    methods = hakari("evaluate", "answers.csv", "--splits", 2, "--json").json["methods"]
    assert list(methods) == [
        "em-posterior",
        "em-point",
        "md",
        "md-unclipped",
        "item-mean",
        "random",
    ]
    for figures in methods.values():
        assert list(figures) == ["train_rmse", "test_rmse", "misclassification"]
        assert all(list(figure) == ["mean", "sd"] for figure in figures.values())
    table = hakari("evaluate", "answers.csv", "--splits", 2, "--methods", "md").out
    assert f"{methods['md']['test_rmse']['mean']:.4f}" in table
    assert "item-mean" not in table


def test_evaluate_says_when_answers_cannot_be_spared(hakari):
    Path("one.csv").write_text("q1\n1\n0\n1\n")
    Path("two.csv").write_bytes(as_csv(simulated_form(20, 2)))
    assert "too few answers" in hakari("evaluate", "one.csv").err
    assert "Only 50.0%" in hakari("evaluate", "two.csv", "--test-share", 0.8, "--splits", 1).err


def test_recovery_takes_its_truth_from_a_file_or_from_its_options(hakari):
    Path("answers.csv").write_bytes(as_csv(simulated_form(50, 12)))
    assert "50 by 12" in hakari("simulate", "recovery", "answers.csv", "--runs", 2).out
    small, large = (
        hakari("simulate", "recovery", "--persons", persons, "--runs", 2, "--json").json
        for persons in (40, 1000)
    )
    assert list(small["mean"]) == ["p", "theta", "a", "b", "random"]
    assert large["mean"]["b"]["var"] < small["mean"]["b"]["var"] / 4


def test_equate_mixes_tables_and_responses(hakari):
    rng = np.random.default_rng(0)
    bank, codes = simulate_bank(16, rng), [f"q{number}" for number in range(16)]
    write_table("base.csv", codes[:10], bank.a[:10], bank.b[:10])
    write_table("table.csv", [*codes[:9], "own"], bank.a[:10] * 1.1, (bank.b[:10] + 0.3) / 1.1)
    Path("answers.csv").write_bytes(as_csv(simulate_form(bank, rng.normal(0.6, 1, 2000), rng)))
    command = ["equate", "base.csv", "table.csv", "answers.csv", "--method", "stocking-lord"]
    found = hakari(*command, "--json", "--out", "all.csv", "--report", "r.html").json
    table, answers = ([link[key] for key in ("A", "B", "common")] for link in found["links"])
    assert table == pytest.approx([1.1, -0.3, 9])
    assert answers == pytest.approx([1, 0.6, 10], abs=0.08)
    assert [item["code"] for item in found["items"]] == [*codes[:10], "own", *codes[10:]]
    assert Path("r.html").read_text(encoding="utf-8").count("before and after equating") == 2
    assert "1.1000  -0.3000" in hakari("equate", "all.csv", "table.csv").out


def test_equate_reads_what_calibrate_writes(hakari):
    Path("answers.csv").write_bytes(as_csv(simulated_form(100, 8)))
    hakari("calibrate", "answers.csv", "--out", "items.xlsx")
    (link,) = hakari("equate", "items.xlsx", "answers.csv", "--json").json["links"]
    assert (link["A"], link["B"]) == pytest.approx((1, 0), abs=1e-6)


def test_equate_names_the_file_at_fault(hakari):
    write_table("base.csv", "xyz", [1, 1, 1], [-1, 0, 1])
    write_table("apart.csv", "uvw", [1, 1, 1], [-1, 0, 1])
    write_table("broken.csv", "xyz", [1, 1, 1], [-1, "hard", 1])
    assert "apart.csv: It is unlinked" in hakari("equate", "base.csv", "apart.csv").err
    run = hakari("equate", "base.csv", "broken.csv")
    assert run.status == 1
    assert "broken.csv" in run.err
    assert '"hard"' in run.err
