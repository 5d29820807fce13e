"""Moodle's calculated questions, Canvas's formula questions, and variables in a spreadsheet."""

import math

import pytest

from tests.formats.questions import test_qti1 as v1
from tests.formats.questions.test_moodle import answer, moodle
from tests.support.quizzes import accepted, notes, only, options, read, why_refused, why_skipped


def datasets(**values):
    definitions = ""
    for name, column in values.items():
        items = "".join(
            f"<dataset_item><number>{number}</number><value>{value}</value></dataset_item>"
            for number, value in enumerate(column, 1)
        )
        inside = f"<name><text>{name}</text></name><dataset_items>{items}</dataset_items>"
        definitions += v1.tag("dataset_definition", inside)
    return v1.tag("dataset_definitions", definitions)


def calculated(formula, tolerance=0.01, kind=1, text="{a} and {pi}"):
    settings = f"<tolerance>{tolerance}</tolerance><tolerancetype>{kind}</tolerancetype>"
    inside = answer(formula, 100, settings) + answer("{a}", 0) + datasets(a=[-3, 5], pi=[4, 1.5])
    return moodle("calculatedsimple", inside, text=f"<text>{text}</text>")


def variants(item):
    return {one.stem: one for one in map(item.variant, item.samples(100))}


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("{a}*{a} - {a}", 12),
        ("-{a}**2 / 2 * {pi}", -18),
        ("pow({a},2) + pow(2,3) + 1.5e2", 167),
        ("PI() * log({pi}) + log(8,2) + log10(100)", math.pi * math.log(4) + 5),
        ("sin(deg2rad(30)) + round({a}/7, 2) + max({a},1,2)", 2.07),
        ("fmod({a}, 2) + 5.", 4),
        ("sqrt({pi}) * 2**3**2", 1024),
    ],
)
def test_a_formula_gives_what_php_would(formula, value):
    variant = variants(only(calculated(formula)))["-3 and 4"]
    assert float(variant.number_keys[0].value) == pytest.approx(value, rel=1e-5)


def test_only_the_stored_sets_of_values_are_drawn():
    item = only(calculated("{a}", text="{a}, {pi}, {={a}/{pi}}, {b}, [[1]]"))
    assert sorted(stem.partition(", {b}")[0] for stem in variants(item)) == [
        "-3, 4, -0.75",
        "5, 1.5, 3.33333",
    ]


@pytest.mark.parametrize(("kind", "right"), [(1, "10 10.4 14.9"), (2, "10 10.4"), (3, "10 10.4")])
def test_tolerances(kind, right):
    variant = variants(only(calculated("2*{a}", 0.5, kind)))["5 and 1.5"]
    assert accepted(variant, "10", "10.4", "14.9" if kind < 3 else "6", "15.1") == right.split()


def test_a_question_with_no_stored_values_draws_from_its_ranges():
    ends = "<minimum><text>1.0</text></minimum><maximum>1.25</maximum><decimals>1</decimals>"
    inside = answer("2*{a}", 100) + datasets(a=[]).replace("</name>", "</name>" + ends)
    read = moodle("calculated", inside, text="<text>{a}</text>")
    assert "its ranges are used" in read.notes[0].why
    keys = {stem: one.answers for stem, one in variants(only(read)).items()}
    assert keys == {"1.0": ["2"], "1.1": ["2.2"], "1.2": ["2.4"]}


def test_options_are_rounded_as_their_author_said():
    places = (
        "<correctanswerformat>1</correctanswerformat><correctanswerlength>2</correctanswerlength>"
    )
    inside = answer("{={a}/3} m", 100, places) + answer("{a} m", 0) + datasets(a=[2])
    (variant,) = variants(only(moodle("calculatedmulti", inside))).values()
    assert options(variant) == ["*0.67 m", "2 m"]


def test_a_formula_that_cannot_be_kept_says_why():
    assert '"z"' in why_refused(calculated("{z} + 1"))
    assert '"^"' in why_skipped(calculated("{a}^2"))
    assert "decbin" in why_skipped(calculated("decbin({a})"))
    assert "has no value" in why_skipped(calculated("sqrt({a} - 9)"))


def test_values_for_which_the_key_fails_are_left_out():
    result = calculated("sqrt({a})")
    assert [*variants(only(result))] == ["5 and 1.5"] and "left out" in notes(result)


def test_canvas_marks_by_its_stored_answers():
    sets = "".join(
        f'<var_set><var name="x">{x}</var><answer>{y}</answer></var_set>'
        for x, y in [("2.50", "6.25"), ("3.00", "9"), ("0", "NaN")]
    )
    extension = (
        "<itemproc_extension><calculated><answer_tolerance>10%</answer_tolerance>"
        f'<vars><var name="x" scale="2"/></vars><var_sets>{sets}</var_sets>'
        "</calculated></itemproc_extension>"
    )
    fields = v1.field("question_type", "calculated_question")
    found = variants(
        only(v1.qti(v1.item(v1.material("[x]²") + v1.box(), "", fields, more=extension)))
    )
    assert sorted(found) == ["2.50²", "3.00²"]
    assert accepted(found["3.00²"], "8", "8.2", "9.9", "6.25") == ["8.2", "9.9"]


def test_variables_in_a_spreadsheet():
    table = (
        "question,answer,variables,conditions\n"
        '[[p]] times [[q]],[[p*q]],"p = 2..3; q: 3, 5",p ≠ q\n'
        "Which is the dependent one?,height,height and age,"
    )
    varied, plain = read(table, "table").items
    keys = {stem: one.answers for stem, one in variants(varied).items()}
    assert keys == {"2 times 3": ["6"], "2 times 5": ["10"], "3 times 5": ["15"]}
    assert (plain.variables, plain.answers) == ({}, ["height"])
