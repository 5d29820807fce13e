"""--group, --seconds, --cut and --evidence, on good and on bad input."""

from pathlib import Path

import numpy as np
import pytest

from tests.support.command_line import simulated_form

MARKS = simulated_form(120, 6).marks.reshape(120, 6)
CODES = [f"q{number}" for number in range(6)]
SECONDS = np.random.default_rng(0).integers(40, 80, MARKS.shape)
SECONDS[7] = 5


def write(name, header, rows):
    Path(name).write_text("\n".join(",".join(map(str, row)) for row in [header, *rows]))
    return name


def answers(groups=None, marks=MARKS):
    rows = ([f"p{n}", (groups or "ab" * 60)[n], *row] for n, row in enumerate(marks))
    return write("a.csv", ["id", "team", *CODES], rows)


def test_each_small_group_is_named_and_the_rest_are_compared(hakari):
    file = answers("a" * 45 + "A" * 5 + "b" * 40 + "c" * 27 + "ddd")
    found = hakari("calibrate", file, "--group", "team", "--reference", "B", "--json").json
    assert found["reference"] == "b"
    assert [row["group"] for row in found["bias"]] == list("aaaaaacccccc")
    assert all(np.isfinite(row["delta"]) and row["class"] in "ABC" for row in found["bias"])
    assert "not checked for bias: d." in found["warnings"][-1]


@pytest.mark.parametrize(
    ("groups", "more", "said"),
    [
        ("a" * 117 + "bbb", ["--group", "team"], '"team" needs from 2 to 100 groups of 20'),
        (None, ["--group", "team", "--reference", "z"], 'no group "z"'),
        (None, ["--reference", "a"], "needs a column of groups"),
        (None, ["--cut", "60"], "A cut is an ability"),
    ],
)
def test_what_cannot_be_compared_is_refused(hakari, groups, more, said):
    run = hakari("calibrate", answers(groups), *more)
    assert (run.status, run.out) == (1, "")
    assert said in run.err


def test_an_item_with_one_score_and_a_score_that_nobody_got_break_nothing(hakari):
    marks = MARKS * [0, 1, 1, 1, 1, 1] + MARKS[:, [2]] * [0, 2, 0, 0, 0, 0] * MARKS[:, [1]]
    more = "--model", "gpcm", "--group", "team", "--evidence", "--report", "r.html", "--trust-marks"
    found = hakari("calibrate", answers(marks=marks), *more, "--json").json
    assert found["bias"][0]["class"] is None
    assert all(None not in (one["wle"], one["lz"]) for one in found["persons"])
    assert all(None not in (one["infit"], one["outfit"]) for one in found["items"])
    assert "nan" not in Path("r.html").read_text(encoding="utf-8").replace("dominant", "")
    assert "One ability is enough" in hakari("calibrate", "a.csv", *more).out


def test_times_in_any_shape_name_the_same_attempt(hakari):
    def clock(seconds):
        return f"{seconds // 60}:{seconds % 60:02}"

    by_id = [[f"p{n}", *map(clock, row[::-1])] for n, row in enumerate(SECONDS)][::-1]
    long = [[f"p{n}", CODES[at], one] for (n, at), one in np.ndenumerate(SECONDS)]
    files = [
        write("rows.csv", CODES, SECONDS),
        write("ids.csv", ["id", *map(str.upper, CODES[::-1])], by_id),
        write("long.csv", ["person", "item", "seconds"], long),
    ]
    runs = [hakari("calibrate", answers(), "--seconds", one, "--json").json for one in files]
    assert runs[0]["unusual"] == runs[1]["unusual"] == runs[2]["unusual"]
    first = runs[0]["unusual"][0]
    assert (first["id"], first["speed"]) == ("p7", pytest.approx(11.8, abs=0.5))
    assert "p7        11." in hakari("calibrate", "a.csv", "--seconds", "rows.csv").out


@pytest.mark.parametrize(
    ("header", "rows", "said"),
    [
        (CODES, SECONDS[:-1], "119 rows and the answers 120"),
        (CODES, [["soon", *SECONDS[0, 1:]], *SECONDS[1:]], "cell A2"),
        (CODES, [[-4, *SECONDS[0, 1:]], *SECONDS[1:]], "cell A2"),
        (["id", *CODES], [[f"x{n}", *row] for n, row in enumerate(SECONDS)], "other people"),
        (list("uvwxyz"), SECONDS, "a column for each question"),
        (CODES, 0 * SECONDS, "None of the times"),
    ],
)
def test_times_that_do_not_fit_the_answers_are_refused(hakari, header, rows, said):
    run = hakari("calibrate", answers(), "--seconds", write("s.csv", header, rows))
    assert run.status == 1
    assert said in run.err


def test_the_options_are_counted_with_the_ability_of_those_who_chose_them(hakari):
    chosen = np.where(MARKS, "B", np.where(np.arange(120)[:, None] % 3, "A", "C"))
    rows = [["key", *"BBBBBB"], *([f"p{n}", *row] for n, row in enumerate(chosen))]
    found = hakari("calibrate", write("o.csv", ["id", *CODES], rows), "--evidence", "--json").json
    theta = np.array([one["theta"] for one in found["persons"]])
    assert len(found["options"]) == 18
    for row in found["options"]:
        chose = chosen[:, CODES.index(row["code"])] == row["option"]
        assert (row["count"], row["is_key"]) == (chose.sum(), row["option"] == "B")
        expected = theta[chose].mean(), np.corrcoef(chose, theta)[0, 1]
        assert (row["theta"], row["correlation"]) == pytest.approx(expected)
